int up(int n) { return n > 4 ? 4 : n; }
int low(int n) { return n < 2 ? 2 : n; }
