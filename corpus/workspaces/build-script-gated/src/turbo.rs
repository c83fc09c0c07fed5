define!(boost = 2 + 3);
