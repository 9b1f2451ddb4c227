/* The files of this folder are compiled as one, after this. They include no header, and spell out glibc's types.
   What they call and don't define is modelled in Rust. */

typedef __SIZE_TYPE__ size_t;
typedef __WCHAR_TYPE__ wchar_t;
typedef unsigned wint_t;
typedef __builtin_va_list va_list;
typedef struct FILE FILE;

#define NULL ((void *)0)
#define COUNT(array) (sizeof(array) / sizeof *(array))
#define ALIAS(name, of) __typeof__(of) name __attribute__((alias(#of)))

enum { EPERM = 1, ENOENT = 2, EAGAIN = 11, EBUSY = 16, EINVAL = 22, EDEADLK = 35, EILSEQ = 84 };

int *__errno_location(void);
#define errno (*__errno_location())

extern FILE *stderr;
void *malloc(size_t), *realloc(void *, size_t), free(void *);
void *memcpy(void *, const void *, size_t), *memmove(void *, const void *, size_t), *memset(void *, int, size_t);
size_t strlen(const char *), strcspn(const char *, const char *);
int strcmp(const char *, const char *), strncmp(const char *, const char *, size_t);
char *strchr(const char *, int), *strrchr(const char *, int), *strchrnul(const char *, int);
int vfprintf(FILE *, const char *, va_list);
_Noreturn void exit(int), abort(void);

/* Ends the path. The reason completes "calls `f`, which ...". */
_Noreturn void __casesmith_cut(const char *reason);
/* One value of a number. If it has others, the reason is reported. */
long __casesmith_pin(long number, const char *reason);
/* Makes bytes uninitialized, so that no test asserts what the real library keeps there. */
void __casesmith_forget(void *start, size_t size);

static void __set_errno(int code) { errno = code; }
#define FAIL(code) (__set_errno(code), -1)
