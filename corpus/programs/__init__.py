"""Small programs whose expansion has to print what they print."""
