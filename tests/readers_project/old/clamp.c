int up(int n) { return n > 5 ? 5 : n; }
int low(int n) { return n > 1 ? n : 2; }
