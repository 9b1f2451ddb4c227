/* Every function of math.h and complex.h, in each width, with the errno that it sets. */
#include <complex.h>
#include <fenv.h>

#define SEE_REAL(value) do { \
    errno = 0; \
    long double number = (value); \
    long long bits[2] = {0}; \
    memcpy(bits, &number, 10); \
    SEE(((bits[0] ^ bits[1] << 40) & -(long long)(number == number)) ^ errno); \
} while (0)

#define ONE(f, s) SEE_REAL(f##s(x));
#define TWO(f, s) SEE_REAL(f##s(x, y));
#define TRUTH(f, s) SEE((f##s)(x) != 0);
#define MODELLED(s) \
    ONE(fabs, s) ONE(sqrt, s) ONE(floor, s) ONE(ceil, s) ONE(round, s) ONE(trunc, s) ONE(rint, s) ONE(nearbyint, s) \
    ONE(roundeven, s) ONE(lround, s) ONE(llround, s) ONE(lrint, s) ONE(llrint, s) ONE(sin, s) ONE(cos, s) ONE(tan, s) \
    ONE(asin, s) ONE(acos, s) ONE(atan, s) ONE(sinh, s) ONE(cosh, s) ONE(tanh, s) ONE(exp, s) ONE(exp2, s) \
    ONE(expm1, s) ONE(log, s) ONE(log2, s) ONE(log10, s) ONE(log1p, s) ONE(__fpclassify, s) TWO(copysign, s) \
    TWO(fmod, s) TWO(fmin, s) TWO(fmax, s) TWO(fdim, s) TWO(atan2, s) TWO(pow, s) TWO(hypot, s) TRUTH(isnan, s) \
    TRUTH(__isnan, s) TRUTH(isinf, s) TRUTH(__isinf, s) TRUTH(finite, s) TRUTH(__finite, s) SEE(x == x && __signbit##s(x)); \
    SEE_REAL(fma##s(x, y, y)); SEE_REAL(ldexp##s(x, -1030)); SEE_REAL(scalbn##s(x, 200)); \
    SEE_REAL(modf##s(x, &other)); SEE_REAL(other); SEE_REAL(frexp##s(x, &power)); SEE(power); SEE(fegetround());
#define NATIVE_REALS(s) \
    ONE(acosh, s) ONE(asinh, s) ONE(atanh, s) ONE(cbrt, s) ONE(erf, s) ONE(erfc, s) ONE(exp10, s) ONE(gamma, s) \
    ONE(lgamma, s) ONE(tgamma, s) ONE(j0, s) ONE(j1, s) ONE(y0, s) ONE(y1, s) ONE(logb, s) ONE(significand, s) \
    ONE(nextup, s) ONE(nextdown, s) ONE(ilogb, s) ONE(llogb, s) ONE(__issignaling, s) TWO(remainder, s) TWO(drem, s) \
    TWO(nextafter, s) TWO(nexttoward, s) TWO(scalb, s) TWO(fmaxmag, s) TWO(fminmag, s) TWO(fmaximum, s) \
    TWO(fminimum, s) TWO(fmaximum_num, s) TWO(fminimum_num, s) \
    SEE_REAL(scalbln##s(x, 3)); SEE_REAL(jn##s(2, x)); SEE_REAL(yn##s(2, x)); SEE_REAL(nan##s("7")); \
    SEE_REAL(remquo##s(x, y, &power)); SEE(power); SEE_REAL(lgamma##s##_r(x, &power)); SEE(power); \
    sincos##s(x, &x, &other); SEE_REAL(x); SEE_REAL(other);
#define PAIR(call) z = call; SEE_REAL(__real__ z); SEE_REAL(__imag__ z);
#define COMPLEXES(s) \
    SEE_REAL(cabs##s(w)); SEE_REAL(carg##s(w)); SEE_REAL(creal##s(w)); SEE_REAL(cimag##s(w)); PAIR(conj##s(w)) \
    PAIR(cproj##s(w)) PAIR(csqrt##s(w)) PAIR(cexp##s(w)) PAIR(clog##s(w)) PAIR(clog10##s(w)) PAIR(csin##s(w)) \
    PAIR(ccos##s(w)) PAIR(ctan##s(w)) PAIR(casin##s(w)) PAIR(cacos##s(w)) PAIR(catan##s(w)) PAIR(csinh##s(w)) \
    PAIR(ccosh##s(w)) PAIR(ctanh##s(w)) PAIR(casinh##s(w)) PAIR(cacosh##s(w)) PAIR(catanh##s(w)) \
    PAIR(cpow##s(w, w)) PAIR(w * w) PAIR(2 / w)

#define REALS(name, type, s, list) \
    PROBE(name) { type x = as_double(n), y = strtod(a, NULL), other; int power = 0; list(s) }
REALS(math_float, float, f, MODELLED)
REALS(math_double, double, , MODELLED)
REALS(math_long, long double, l, MODELLED)
REALS(native_float, float, f, NATIVE_REALS)
REALS(native_double, double, , NATIVE_REALS)
REALS(native_long, long double, l, NATIVE_REALS)
PROBE(complex_float) { float _Complex z, w = 0; __real__ w = as_double(n); __imag__ w = atof(a); COMPLEXES(f) }
PROBE(complex_double) { double _Complex z, w = 0; __real__ w = as_double(n); __imag__ w = atof(a); COMPLEXES() }
