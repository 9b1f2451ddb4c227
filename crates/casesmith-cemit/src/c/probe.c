void casesmith_signed(int, long long, long long);
void casesmith_unsigned(int, unsigned long long, unsigned long long);
void casesmith_item(int, long long, long long);
void casesmith_char(int, int, int);
void casesmith_near(int, double, double, double);
void casesmith_pointer(int, const void *, const void *);
int casesmith_is_null(int, const void *);
void casesmith_string(int, const void *, const char *);
void casesmith_bytes(int, const void *, const char *, int);
