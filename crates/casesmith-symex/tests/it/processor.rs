//! Vector intrinsics and inline assembly give what this processor gives, on seeded operands.
#![cfg(target_arch = "x86_64")]

use std::fmt::Write;
use std::process::Command;

use casesmith_symex::term::Model;
use casesmith_symex::{Options, replay};

use crate::support;

const SEEDS: u128 = 6;

/// Fills the operands with numbers that are often at an edge, and hashes the result.
const PRELUDE: &str = r#"
#include <immintrin.h>
#include <string.h>
typedef unsigned long long word;
union operand { __m256i wide; __m256 wide_floats; __m128i x; __m128 f; __m128d d; word q[4]; unsigned char bytes[32]; float floats[8]; double doubles[4]; };
static void fill(union operand *to, unsigned seed, int bits) {
    for (int i = 0; i < 32; i++) {
        seed = seed * 1103515245u + 12345;
        unsigned char byte = seed >> 16, edges[] = {0, 0x7f, 0x80, 0xff};
        to->bytes[i] = seed >> 30 ? byte : edges[byte & 3];
    }
    for (int i = 0; i < 8 && bits == 32; i++) to->floats[i] = (signed char)to->bytes[4 * i] / 4.0f;
    for (int i = 0; i < 4 && bits == 64; i++) to->doubles[i] = (signed char)to->bytes[8 * i] / 4.0;
}
static word hash(const void *start, size_t size) {
    word sum = 0;
    for (size_t i = 0; i < size; i++) sum = sum * 131 + ((const unsigned char *)start)[i];
    return sum >> 1;
}
#define CASE(name, bits, ...) __attribute__((target("avx2,bmi,bmi2,pclmul,lzcnt,popcnt"))) word name(unsigned seed) { \
    union operand a, b, c; \
    fill(&a, seed, bits); fill(&b, seed + 100, bits); fill(&c, seed + 200, bits); \
    word x = a.q[0], y = b.q[0]; unsigned u = x, v = y; __m128i count = _mm_set_epi64x(99, seed * 7); \
    __typeof__(__VA_ARGS__) result = __VA_ARGS__; \
    return hash(&result, sizeof result); \
}
"#;

const ON_INTEGERS: &str = "packs_epi16 packs_epi32 packus_epi16 packus_epi32 hadd_epi16 hsub_epi32 hadds_epi16 hsubs_epi16 \
    madd_epi16 maddubs_epi16 sad_epu8 mulhi_epi16 mulhi_epu16 mulhrs_epi16 avg_epu8 avg_epu16 sign_epi8 sign_epi32 \
    shuffle_epi8 adds_epi8 subs_epu16 max_epi16 min_epu8 mul_epu32 cmpgt_epi8 unpackhi_epi16 sllv_epi32 srav_epi32 srlv_epi64";
const SHIFTS: &str = "sll_epi16 srl_epi32 sra_epi16 sll_epi64";
const ON_FLOATS: &str = "min_ps max_ss cmplt_ps cmpneq_ss hadd_ps hsub_ps comilt_ss ucomige_ss floor_ss";
const ON_DOUBLES: &str = "min_sd max_pd cmple_pd cmpunord_sd comieq_sd hadd_pd ceil_sd";
const OTHERS: &str = "_mm_movemask_epi8(a.x); _mm256_movemask_epi8(a.wide); _mm_movemask_ps(a.f); _mm_abs_epi8(a.x); \
    _mm_blendv_epi8(a.x, b.x, c.x); _mm256_permutevar8x32_epi32(a.wide, b.wide); _mm_testz_si128(a.x, b.x); \
    _mm_testc_si128(a.x, a.x); _mm_testnzc_si128(a.x, b.x); _mm_clmulepi64_si128(a.x, b.x, 0x10); _mm_slli_epi32(a.x, seed * 7); \
    _mm_srai_epi16(a.x, seed * 7); _mm_alignr_epi8(a.x, b.x, 5); _mm_crc32_u8(u, v); _mm_crc32_u64(u, y); _bzhi_u64(x, seed * 15); \
    _bextr_u32(u, seed * 7, 9); _pext_u64(x, y); _pdep_u32(u, v); _addcarry_u64(seed, x, y, &x) + x; \
    _subborrow_u32(seed, u, v, &u) + u; (_mm_pause(), _mm_sfence(), __builtin_ffs(u & seed))";
const FROM_FLOATS: &str = "_mm_cvtps_epi32(a.f); _mm256_cvttps_epi32(a.wide_floats); _mm_cvtss_si32(a.f); \
    _mm_round_ps(a.f, 1); _mm_sqrt_ps(_mm_mul_ps(a.f, a.f)); _mm256_cmp_ps(a.wide_floats, b.wide_floats, 29); _mm_blendv_ps(a.f, b.f, c.f)";
const FROM_DOUBLES: &str = "_mm_cvttpd_epi32(a.d); _mm_cvtpd_ps(a.d); _mm_cvtsd_si64(a.d); _mm_cvtsd_ss(_mm_set1_ps(2), a.d); \
    __builtin_powi(a.doubles[0] + 0.125, (int)seed - 2)";
/// Each changes some of `x`, `y`, `u` and `v`.
const ASSEMBLY: [&str; 17] = [
    r#""" : "+r"(x), "+x"(a.x), "+rm"(u) :: "memory""#,
    r#""rep; nop\n\t.p2align 4 # idle\n\tlock; addl $0,(%%rsp)" ::: "memory""#,
    r#""bswap %0" : "+r"(u)"#,
    r#""rorw $8, %w0; xchgb %h0, %b0; rolq $3, %0" : "+Q"(x)"#,
    r#""roll %%cl, %0" : "=r"(u) : "c"(v), "0"(u)"#,
    r#""mulq %3" : "=a"(x), "=d"(y) : "0"(x), "rm"(y)"#,
    r#""addq %2, %0; adcl $0, %1" : "+r"(x), "+r"(u) : "r"(y)"#,
    r#""cmp %1, %0; cmova %1, %0" : "+r"(u) : "r"(v)"#,
    r#""cmpl %2, %1; setl %b0; movzbl %b0, %0" : "=q"(u) : "r"(u), "r"(v)"#,
    r#""neg %1; sbb %0, %0" : "=r"(u), "+r"(v)"#,
    r#""lock; xaddl %0, %1" : "+r"(u), "+m"(v)"#,
    r#""xchg %0, %1; notq %1; incq %0" : "+r"(x), "+m"(y)"#,
    r#""bsrl %1, %0" : "=r"(u) : "r"(v | 1)"#,
    r#""bsfq %1, %0; popcnt %1, %1" : "=&r"(x), "+r"(y)"#,
    r#""lzcnt %1, %0; tzcnt %1, %1" : "=&r"(u), "+r"(v)"#,
    r#""shrl $3, %0; sarq %1; imull %0, %0" : "+r"(u), "+r"(x)"#,
    r#""movl 4(%1), %0; xorl %0, (%1)" : "=&r"(u) : "r"(&x) : "memory""#,
];

/// Each expression, with the width of the floats that its operands hold.
fn cases() -> Vec<(String, u32)> {
    let mut cases = Vec::new();
    for name in ON_INTEGERS.split_whitespace() {
        cases.extend([(format!("_mm_{name}(a.x, b.x)"), 0), (format!("_mm256_{name}(a.wide, b.wide)"), 0)]);
    }
    cases.extend(SHIFTS.split(' ').map(|name| (format!("_mm_{name}(a.x, count)"), 0)));
    cases.extend(ON_FLOATS.split(' ').map(|name| (format!("_mm_{name}(a.f, b.f)"), 32)));
    cases.extend(ON_DOUBLES.split(' ').map(|name| (format!("_mm_{name}(a.d, b.d)"), 64)));
    for (list, bits) in [(OTHERS, 0), (FROM_FLOATS, 32), (FROM_DOUBLES, 64)] {
        cases.extend(list.split(';').map(|expression| (expression.trim().to_owned(), bits)));
    }
    cases.extend(
        ASSEMBLY.map(|text| {
            (format!("({{ __asm__ volatile({text}); x ^ 3 * y ^ 5 * u ^ 7 * v ^ a.q[1]; }})"), 0)
        }),
    );
    cases
}

fn check(clang: Command) {
    static NATIVE: std::sync::OnceLock<String> = std::sync::OnceLock::new();
    if !(is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi2")) {
        return casesmith_testkit::skip("the intrinsics are compared with a processor that has AVX2");
    }
    let (cases, mut source, mut main) = (cases(), PRELUDE.to_owned(), String::new());
    for (index, (expression, bits)) in cases.iter().enumerate() {
        writeln!(source, "CASE(case_{index}, {bits}, {expression})").unwrap();
        writeln!(
            main,
            "for (int seed = 0; seed < {SEEDS}; seed++) __builtin_printf(\"%llu\\n\", case_{index}(seed));"
        )
        .unwrap();
    }
    let native =
        NATIVE.get_or_init(|| support::run_natively(&format!("{source}int main(void) {{\n{main}}}\n")));
    let (program, mut expected, mut wrong) =
        (support::compile_with(clang, &source), native.lines(), Vec::new());
    for (index, (expression, _)) in cases.iter().enumerate() {
        let harness = support::harness(&program, &format!("case_{index}"));
        for (seed, expected) in (0..SEEDS).zip(&mut expected) {
            let mut model = Model::default();
            model.set(harness.variables[0], seed);
            let path = replay(&program, &harness, &Options::default(), &model).unwrap();
            if support::result(&path) != expected.parse().ok() {
                wrong.push(format!("{expression} with seed {seed}: {:?}", path.end));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn with_the_clang_of_zig() {
    check(casesmith_testkit::zig_cc());
}

#[test]
fn with_the_oldest_supported_clang() {
    if let Some(clang) = casesmith_testkit::optional("clang-15") {
        check(Command::new(clang));
    }
}

#[test]
fn other_assembly_ends_only_its_own_paths() {
    let program = support::compile(
        r#"#include <cpuid.h>
        int ticks(int n) { unsigned low = 0, high; if (n) __asm__ volatile("rdtsc" : "=a"(low), "=d"(high)); return low; }
        int tests(int n) { asm goto("testl %0, %0; jz %l1" :: "r"(n) :: out); return 1; out: return 0; }
        int features(void) { unsigned a, b, c, d; __get_cpuid(1, &a, &b, &c, &d); return !!(d & bit_SSE2) + 2 * !!(c & bit_AVX); }"#,
    );
    let outcome = |name| {
        let (paths, summary) = support::explore(&program, name);
        (support::results(&paths), summary.cuts[0].0.detail.clone())
    };
    assert_eq!(outcome("ticks"), (vec![0], "uses the instruction `rdtsc` in inline assembly".into()));
    assert_eq!(outcome("tests"), (vec![], "uses the instruction `jz` in inline assembly".into()));
    assert_eq!(
        outcome("features"),
        (vec![1], "asks what the processor can do, and is told only what every x86-64 can".into())
    );
}
