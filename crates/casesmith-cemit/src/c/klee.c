//@ symbolic_values
/* The driver's symbolic objects get these values, in order. */
static const void **symbolic_values;
//@ klee_make_symbolic
void klee_make_symbolic(void *address, size_t size, const char *name)
{
    (void)name;
    copy_bytes(address, *symbolic_values++, size);
}
//@ klee_range
int klee_range(int begin, int end, const char *name)
{
    (void)begin, (void)end, (void)name;
    return *(const int *)*symbolic_values++;
}
//@ klee_int
int klee_int(const char *name)
{
    (void)name;
    return *(const int *)*symbolic_values++;
}
//@ klee_choose
__UINTPTR_TYPE__ klee_choose(__UINTPTR_TYPE__ count)
{
    (void)count;
    return *(const long long *)*symbolic_values++;
}
//@ klee_assume
void klee_assume(__UINTPTR_TYPE__ condition)
{
    if (!condition)
        exit(1);
}
//@ klee_is_symbolic
unsigned klee_is_symbolic(__UINTPTR_TYPE__ value) { return (void)value, 0; }
//@ klee_get_valuef
float klee_get_valuef(float value) { return value; }
//@ klee_get_valued
double klee_get_valued(double value) { return value; }
//@ klee_get_valuel
long klee_get_valuel(long value) { return value; }
//@ klee_get_valuell
long long klee_get_valuell(long long value) { return value; }
//@ klee_get_value_i32
__INT32_TYPE__ klee_get_value_i32(__INT32_TYPE__ value) { return value; }
//@ klee_get_value_i64
__INT64_TYPE__ klee_get_value_i64(__INT64_TYPE__ value) { return value; }
//@ klee_prefer_cex
void klee_prefer_cex(void *object, __UINTPTR_TYPE__ condition) { (void)object, (void)condition; }
//@ klee_warning
void klee_warning(const char *message) { (void)message; }
//@ klee_warning_once
void klee_warning_once(const char *message) { (void)message; }
//@ klee_print_expr
void klee_print_expr(const char *message, ...) { (void)message; }
//@ klee_silent_exit
void klee_silent_exit(int status) { exit(status); }
//@ klee_abort
void klee_abort(void) { abort(); }
//@ klee_report_error
void klee_report_error(const char *file, int line, const char *message, const char *suffix)
{
    printf("%s:%d: %s (%s)\n", file, line, message, suffix);
    fflush(stdout);
    abort();
}
