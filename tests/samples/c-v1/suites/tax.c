int tax_rate(void) { return 2; }
