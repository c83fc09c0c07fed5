define!(pace = 0);
