/* Lets this machine's compiler build a microcontroller's code for its tests. Written by casesmith.
 *
 * The flags give the target's widths and its macros. This keeps its assembly and its attributes from the host.
 */
#ifndef CASESMITH_TARGET_H
#define CASESMITH_TARGET_H
#pragma GCC system_header

/* The C library must not rename its functions with `__asm__`, which is about to change its meaning. */
#undef _FORTIFY_SOURCE
#include <features.h>
#undef __REDIRECT
#undef __REDIRECT_NTH
#undef __REDIRECT_NTHNL

/* As in GCC for bare metal, where a prototype may say `uint32_t` and its definition `unsigned long`. */
#ifdef CASESMITH_INT32_IS_LONG
#define int32_t host_int32_t
#define uint32_t host_uint32_t
#include <stdint.h>
#undef int32_t
#undef uint32_t
typedef long int32_t;
typedef unsigned long uint32_t;
#endif

/* Newlib's own headers may follow the host's. They get the basic types from those, since the two sets clash. */
#if __has_include(<newlib.h>) && __has_include(<sys/_types.h>)
#define _SYS__TYPES_H
#include <bits/types.h>
typedef long _off_t, _fpos_t;
typedef long long _off64_t, _fpos64_t;
typedef int _ssize_t;
typedef struct { int count; unsigned value; } _mbstate_t;
#include <bits/types/wint_t.h>
#endif

#undef i386
#undef __i386
#undef __i386__
#undef __SSE__
#undef __SSE2__
#ifndef CASESMITH_TARGET_IS_LINUX
#undef linux
#undef __linux
#undef __linux__
#undef __gnu_linux__
#undef unix
#undef __unix
#undef __unix__
#endif

/* Assembly is not run. A test can listen for the text of each `volatile` statement. */
#ifdef CASESMITH_READS
#ifndef CASESMITH_TARGET_IS_LINUX
__attribute__((used)) static const char casesmith_bare_metal = 1;
#endif
#define __asm__(...) __asm__("casesmith " #__VA_ARGS__)
#define volatile(...) volatile("casesmith volatile " #__VA_ARGS__)
#else
__attribute__((weak)) void (*casesmith_listener)(const char *statement);
void casesmith_assembly(const char *statement);
__attribute__((weak)) void casesmith_assembly(const char *statement)
{
    if (casesmith_listener)
        casesmith_listener(statement);
}
#define __asm__ casesmith_assembly
#define casesmith_assembly(...)
#define volatile(...) (#__VA_ARGS__)
#endif
#define asm __asm__
#define __asm __asm__
#define __volatile volatile
#define __volatile__ volatile
#define register

/* Sections and ways of calling are dropped from each list of attributes. */
#define __attribute__(list) __attribute__((CASESMITH_LIST list))
#define CASESMITH_LIST(...) CASESMITH_EACH(__VA_ARGS__, , , , , , )
#define CASESMITH_EACH(a, b, c, d, e, f, ...) \
    CASESMITH_ONE(a), CASESMITH_ONE(b), CASESMITH_ONE(c), CASESMITH_ONE(d), CASESMITH_ONE(e), CASESMITH_ONE(f), __VA_ARGS__
#define CASESMITH_ONE(attribute) CASESMITH_PICK(CASESMITH_DROP_##attribute, attribute, )
#define CASESMITH_PICK(...) CASESMITH_SECOND(__VA_ARGS__)
#define CASESMITH_SECOND(first, second, ...) second
#define CASESMITH_DROP_section ~, ,
#define CASESMITH_DROP___section__ ~, ,
#define CASESMITH_DROP_interrupt ~, ,
#define CASESMITH_DROP___interrupt__ ~, ,
#define CASESMITH_DROP_isr ~, ,
#define CASESMITH_DROP___isr__ ~, ,
#define CASESMITH_DROP_naked ~, ,
#define CASESMITH_DROP___naked__ ~, ,
#define CASESMITH_DROP_long_call ~, ,
#define CASESMITH_DROP___long_call__ ~, ,
#define CASESMITH_DROP_short_call ~, ,
#define CASESMITH_DROP___short_call__ ~, ,
#define CASESMITH_DROP_pcs ~, ,
#define CASESMITH_DROP___pcs__ ~, ,
#define CASESMITH_DROP_target ~, ,
#define CASESMITH_DROP___target__ ~, ,
#define CASESMITH_DROP_cmse_nonsecure_entry ~, ,
#define CASESMITH_DROP___cmse_nonsecure_entry__ ~, ,
#define CASESMITH_DROP_cmse_nonsecure_call ~, ,
#define CASESMITH_DROP___cmse_nonsecure_call__ ~, ,

#define __builtin_arm_nop() ((void)0)
#define __builtin_arm_yield() ((void)0)
#define __builtin_arm_clrex() ((void)0)
#define __builtin_arm_dmb(option) ((void)0)
#define __builtin_arm_dsb(option) ((void)0)
#define __builtin_arm_isb(option) ((void)0)
#define __builtin_arm_wfi() __extension__({ __asm__ volatile("wfi"); })
#define __builtin_arm_wfe() __extension__({ __asm__ volatile("wfe"); })
#define __builtin_arm_sev() __extension__({ __asm__ volatile("sev"); })
#define __builtin_arm_ldrex(address) (*(address))
#define __builtin_arm_strex(value, address) (*(address) = (value), 0)
#define __builtin_arm_rbit(value) __extension__({ \
    unsigned casesmith_bits = __builtin_bswap32(value); \
    casesmith_bits = (casesmith_bits & 0x0f0f0f0fu) << 4 | (casesmith_bits >> 4 & 0x0f0f0f0fu); \
    casesmith_bits = (casesmith_bits & 0x33333333u) << 2 | (casesmith_bits >> 2 & 0x33333333u); \
    (casesmith_bits & 0x55555555u) << 1 | (casesmith_bits >> 1 & 0x55555555u); })
#define CASESMITH_CLAMP(value, low, high) __extension__({ \
    long long casesmith_value = (int)(value); \
    casesmith_value < (low) ? (low) : casesmith_value > (high) ? (high) : casesmith_value; })
#define __builtin_arm_ssat(value, bits) ((int)CASESMITH_CLAMP(value, -(1LL << ((bits) - 1)), (1LL << ((bits) - 1)) - 1))
#define __builtin_arm_usat(value, bits) ((unsigned)CASESMITH_CLAMP(value, 0, (1LL << (bits)) - 1))

/* Of CMSIS's intrinsics, those that compute get C, and those for the core's own registers are left to the tests' fakes. */
#if defined __arm__ && __has_include("cmsis_compiler.h") && __has_include("cmsis_gcc.h")
#define __PROGRAM_START main
#define __ARM_ACLE_H
#define __CMSIS_CLANG_H
#include <stdint.h>
#include "cmsis_gcc.h"
#undef __RBIT
#define __RBIT(value) ((uint32_t)__builtin_arm_rbit(value))
#undef __REV16
#define __REV16(value) __ROR(__builtin_bswap32(value), 16)
#undef __SSAT
#define __SSAT __builtin_arm_ssat
#undef __USAT
#define __USAT __builtin_arm_usat
#undef __LDREXB
#define __LDREXB __builtin_arm_ldrex
#undef __LDREXH
#define __LDREXH __builtin_arm_ldrex
#undef __LDREXW
#define __LDREXW __builtin_arm_ldrex
#undef __STREXB
#define __STREXB(value, address) ((uint32_t)__builtin_arm_strex(value, address))
#undef __STREXH
#define __STREXH(value, address) ((uint32_t)__builtin_arm_strex(value, address))
#undef __STREXW
#define __STREXW(value, address) ((uint32_t)__builtin_arm_strex(value, address))
#define CASESMITH_CORE_REGISTER(name) uint32_t core_get_##name(void); void core_set_##name(uint32_t value);
CASESMITH_CORE_REGISTER(CONTROL)
#define __get_CONTROL core_get_CONTROL
#define __set_CONTROL core_set_CONTROL
CASESMITH_CORE_REGISTER(IPSR)
#define __get_IPSR core_get_IPSR
CASESMITH_CORE_REGISTER(APSR)
#define __get_APSR core_get_APSR
CASESMITH_CORE_REGISTER(xPSR)
#define __get_xPSR core_get_xPSR
CASESMITH_CORE_REGISTER(PSP)
#define __get_PSP core_get_PSP
#define __set_PSP core_set_PSP
CASESMITH_CORE_REGISTER(MSP)
#define __get_MSP core_get_MSP
#define __set_MSP core_set_MSP
CASESMITH_CORE_REGISTER(PRIMASK)
#define __get_PRIMASK core_get_PRIMASK
#define __set_PRIMASK core_set_PRIMASK
CASESMITH_CORE_REGISTER(BASEPRI)
#define __get_BASEPRI core_get_BASEPRI
#define __set_BASEPRI core_set_BASEPRI
CASESMITH_CORE_REGISTER(BASEPRI_MAX)
#define __set_BASEPRI_MAX core_set_BASEPRI_MAX
CASESMITH_CORE_REGISTER(FAULTMASK)
#define __get_FAULTMASK core_get_FAULTMASK
#define __set_FAULTMASK core_set_FAULTMASK
CASESMITH_CORE_REGISTER(FPSCR)
#define __get_FPSCR core_get_FPSCR
#define __set_FPSCR core_set_FPSCR
#endif

#endif
