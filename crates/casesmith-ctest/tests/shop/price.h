typedef struct basket basket;
basket *basket_new(void);
int basket_total(const basket *items);
