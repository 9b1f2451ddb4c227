extern void (*const casesmith_tests[])(void);

/* C++ converts less by itself than C does. */
#pragma GCC diagnostic ignored "-Wnarrowing"
#define casesmith_pointer(check, actual, expected) casesmith_pointer(check, (const void *)(actual), (const void *)(expected))
#define casesmith_is_null(check, actual) casesmith_is_null(check, (const void *)(actual))
#define casesmith_bytes(check, actual, expected, size) casesmith_bytes(check, (const void *)(actual), expected, size)
