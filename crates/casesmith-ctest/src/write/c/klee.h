/* Lets a KLEE driver build without KLEE. The test file defines the functions, and replays their values. */
#ifndef CASESMITH_KLEE_H
#define CASESMITH_KLEE_H

#include <stddef.h>
#include <stdint.h>

void klee_make_symbolic(void *address, size_t size, const char *name);
int klee_range(int begin, int end, const char *name);
int klee_int(const char *name);
void klee_assume(uintptr_t condition);

#define klee_assert(condition) ((condition) ? (void)0 : __builtin_abort())
#define klee_abort() __builtin_abort()
#define klee_report_error(file, line, message, suffix) __builtin_abort()
#define klee_silent_exit(status) __builtin_exit(status)
#define klee_prefer_cex(object, condition) ((void)0)
#define klee_warning(message) ((void)0)
#define klee_warning_once(message) ((void)0)
#define klee_print_expr(...) ((void)0)

#endif
