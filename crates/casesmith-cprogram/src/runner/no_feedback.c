/* Lets a test program be linked with objects that were built for the search. */
#define IGNORE(name) void __sanitizer_cov_trace_##name(void) {}
IGNORE(pc) IGNORE(switch) IGNORE(cmpf) IGNORE(cmpd)
IGNORE(cmp1) IGNORE(cmp2) IGNORE(cmp4) IGNORE(cmp8)
IGNORE(const_cmp1) IGNORE(const_cmp2) IGNORE(const_cmp4) IGNORE(const_cmp8)
