//! Writes random C functions that have no undefined behaviour.

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// Signed arithmetic that could overflow is done in `u64` or `u128`. Division and shifts are guarded.
pub const PRELUDE: &str = "#include <stdarg.h>
typedef signed char i8; typedef short i16; typedef int i32; typedef long long i64; typedef __int128 i128;
typedef unsigned char u8; typedef unsigned short u16; typedef unsigned u32; typedef unsigned long long u64;
typedef unsigned __int128 u128;
struct bits { i32 a : 5; u32 b : 11; i32 c : 20; u8 d; };
struct __attribute__((packed)) tight { u8 a; i32 b; u16 c; };
struct big { i64 a; i16 b[3]; double c; };
union pun { u64 word; i32 half[2]; u8 byte[8]; };
static i64 divide(i64 a, i64 b) { return b == 0 || b == -1 ? a : a / b; }
static i32 rest(i32 a, i32 b) { return b == 0 || b == -1 ? a : a % b; }
static u128 wide_divide(u128 a, u128 b) { return b ? a / b : a; }
static i64 whole(double x) { return x > -1e18 && x < 1e18 ? (i64)x : 7; }
static struct big turn(struct big s, i16 x) { s.b[0] = s.b[1]; s.b[1] = s.b[2]; s.b[2] = x; s.c = -s.c; return s; }
static struct tight flip(struct tight s) { s.b = ~s.b; s.a ^= s.c; return s; }
static u64 gather(int n, ...) { va_list l; va_start(l, n); u64 s = 0; while (n--) s = s * 3 + va_arg(l, u64); va_end(l); return s; }
static u64 up(u64 x) { return x + 1; }
static u64 mirror(u64 x) { return __builtin_bswap64(x); }
static u64 (*const steps[2])(u64) = {up, mirror};
static const i16 table[8] = {3, -1, 400, 400, 0, -32768, 9, 77};
";

const LOCALS: &str = "i8 a = x; u16 b = x * 259u; i32 c = x * 0x81020305u; u64 d = y; i128 e = (i128)(i64)y * 77; _Bool t = x & 4;
    i32 v[4] = {1, x, -3}; i32 *p = &c; struct bits f = {1, 2, -3, 4}; struct tight k = {x, y}; union pun u = {y};
    struct big g = {y, {1, 2, x}, 0.5}; float r = x; double s = (i32)y;";
const RESULT: &str = "gather(22, (u64)a, (u64)b, (u64)c, d, (u64)e, (u64)(e >> 64), (u64)t, (u64)v[0], (u64)v[1], (u64)v[2], (u64)v[3],
    (u64)f.a, (u64)f.b, (u64)f.c, (u64)k.a, (u64)k.b, u.word, (u64)g.a, (u64)g.b[1], (u64)whole(g.c), (u64)whole(r), (u64)whole(s))";
const TYPES: [&str; 11] = ["i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "i128", "u128", "_Bool"];
const PLACES: [&str; 16] =
    ["a", "b", "c", "d", "e", "t", "(*p)", "f.a", "f.b", "f.c", "f.d", "k.a", "k.b", "k.c", "u.word", "g.a"];
const NUMBERS: [&str; 10] =
    ["0", "1", "(-1)", "7", "128", "255u", "65536", "0x7fffffff", "0x80000000u", "(-0x123456789abLL)"];

pub struct Writer(Xoshiro256PlusPlus);

impl Writer {
    pub fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    /// `u64 name(u8 x, u64 y)`
    pub fn function(&mut self, name: &str) -> String {
        format!("u64 {name}(u8 x, u64 y) {{\n    {LOCALS}\n{}    return {RESULT};\n}}\n", self.block(6, 2))
    }

    fn pick(&mut self, words: &[&'static str]) -> &'static str {
        words.choose(&mut self.0).unwrap()
    }

    fn block(&mut self, length: usize, depth: u32) -> String {
        (0..length).map(|_| self.statement(depth) + "\n").collect()
    }

    fn statement(&mut self, depth: u32) -> String {
        let (value, inner) = (self.integer(3), depth.saturating_sub(1));
        match self.0.random_range(0..if depth == 0 { 8 } else { 12 }) {
            0..=2 => format!("{} = {value};", self.place(2)),
            3 => format!("{} {}= (u64){value};", self.place(1), self.pick(&["^", "|", "&"])),
            4 => format!("{} = {};", self.pick(&["r", "s", "g.c"]), self.float(2)),
            5 => format!("p = {};", self.pick(&["&c", "v + 1", "&v[x & 3]", "&u.half[t]"])),
            6 => format!("g = turn(g, {value});"),
            7 => "k = flip(k);".into(),
            8 | 9 => {
                format!("if ({value}) {{\n{}}} else {{\n{}}}", self.block(2, inner), self.block(1, inner))
            }
            10 => format!(
                "for (int n = {value} & 3; n > 0; n--) {{\n{}if ({}) break;\n}}",
                self.block(2, inner),
                self.integer(1)
            ),
            _ => {
                let [first, second, third] = [(); 3].map(|()| self.block(1, inner));
                format!(
                    "switch ((int)({value} & 7)) {{\ncase 1: {first}case 2: case 5: {second}break;\ndefault: {third}}}"
                )
            }
        }
    }

    fn place(&mut self, depth: u32) -> String {
        match self.0.random_range(0..if depth == 0 { 1 } else { 6 }) {
            3 => format!("v[{} & 3]", self.integer(depth - 1)),
            4 => format!("u.byte[{} & 7]", self.integer(depth - 1)),
            5 => format!("g.b[(u32){} % 3]", self.integer(depth - 1)),
            _ => self.pick(&PLACES).into(),
        }
    }

    fn integer(&mut self, depth: u32) -> String {
        if depth == 0 {
            return if self.0.random_ratio(1, 4) { self.pick(&NUMBERS).into() } else { self.place(0) };
        }
        let (left, right) = (self.integer(depth - 1), self.integer(depth - 1));
        match self.0.random_range(0..16) {
            0 | 1 => format!(
                "(({}){left} {} (u32){right})",
                self.pick(&["u32", "u64", "u128"]),
                self.pick(&["+", "-", "*"])
            ),
            2 => format!("((i8){left} {} (i16){right})", self.pick(&["+", "-", "*"])),
            3 | 4 => format!("({left} {} {right})", self.pick(&["&", "|", "^", "&&", "||"])),
            5 | 6 => format!("({left} {} {right})", self.pick(&["<", "<=", ">", ">=", "==", "!="])),
            7 => format!("({left} >> ({right} & 31))"),
            8 => format!("(({}){left} << ({right} & 31))", self.pick(&["u32", "u64", "u128"])),
            9 => format!("{}({left}, {right})", self.pick(&["divide", "rest", "wide_divide"])),
            10 => format!("({}({}){left})", self.pick(&["", "~", "!"]), self.pick(&TYPES)),
            11 => format!("({} ? {left} : {right})", self.integer(depth - 1)),
            12 => format!("(steps[{left} & 1](table[{right} & 7]) + __builtin_popcountll({left}))"),
            13 => format!(
                "({} {} {})",
                self.float(depth - 1),
                self.pick(&["<", ">=", "==", "!="]),
                self.float(depth - 1)
            ),
            14 => format!("whole({})", self.float(depth - 1)),
            _ => self.place(depth),
        }
    }

    fn float(&mut self, depth: u32) -> String {
        match self.0.random_range(0..if depth == 0 { 1 } else { 4 }) {
            0 => self.pick(&["r", "s", "g.c", "0.1", "2.5f", "1e30f", "(-0.0)"]).into(),
            1 => format!("(({}){})", self.pick(&["float", "double", "long double"]), self.integer(depth - 1)),
            _ => format!(
                "({} {} {})",
                self.float(depth - 1),
                self.pick(&["+", "-", "*", "/"]),
                self.float(depth - 1)
            ),
        }
    }
}
