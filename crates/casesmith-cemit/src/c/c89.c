//@ LLONG_MIN
#ifndef LLONG_MIN
#define LLONG_MIN (-__LONG_LONG_MAX__ - 1)
#endif
//@ LLONG_MAX
#ifndef LLONG_MAX
#define LLONG_MAX __LONG_LONG_MAX__
#endif
//@ ULLONG_MAX
#ifndef ULLONG_MAX
#define ULLONG_MAX (__LONG_LONG_MAX__ * 2ULL + 1)
#endif
//@ INFINITY
#ifndef INFINITY
#define INFINITY __builtin_inff()
#endif
//@ NAN
#ifndef NAN
#define NAN __builtin_nanf("")
#endif
