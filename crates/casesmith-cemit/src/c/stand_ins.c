//@ REFUSE
/* No test needs these calls, and they could change something outside the program, so they fail. */
#define REFUSE(symbol, result) \
    long symbol##_(void) __asm__(#symbol); \
    long symbol##_(void) { return result; }
//@ is_scratch_file
static int is_scratch_file(const char *name)
{
    return __builtin_strncmp(name, "casesmith-", 10) == 0 && !__builtin_strchr(name, '/');
}
//@ OPEN_ONLY_SCRATCH_FILES
/* The code may open the tests' own files, and no other. */
void *real_fopen(const char *name, const char *mode) __asm__("fopen");
#define OPEN_ONLY_SCRATCH_FILES(symbol) \
    void *symbol##_(const char *name, const char *mode) __asm__(#symbol); \
    void *symbol##_(const char *name, const char *mode) { return is_scratch_file(name) ? real_fopen(name, mode) : NULL; }
//@ REMOVE_ONLY_SCRATCH_FILES
/* The code may remove the tests' own files, and no other. */
int real_remove(const char *name) __asm__("remove");
#define REMOVE_ONLY_SCRATCH_FILES(symbol) \
    int symbol##_(const char *name) __asm__(#symbol); \
    int symbol##_(const char *name) { return is_scratch_file(name) ? real_remove(name) : -1; }
//@ MISSING_FUNCTION
/* No source defines these, and no test reaches them. */
#define MISSING_FUNCTION(symbol) \
    __attribute__((weak)) void missing_##symbol(void) __asm__(#symbol); \
    void missing_##symbol(void) { abort(); }
//@ MISSING_VARIABLE
/* The sources only declare these. */
#define MISSING_VARIABLE(symbol, size) \
    __attribute__((weak)) long double missing_##symbol[size / sizeof(long double) + 1] __asm__(#symbol);
//@ SET_TIME_ZONE
/* The expected results are those of this time zone. */
int real_setenv(const char *name, const char *value, int overwrites) __asm__("setenv");
#define SET_TIME_ZONE(zone) \
    __attribute__((constructor)) static void set_time_zone(void) { real_setenv("TZ", zone, 1); }
