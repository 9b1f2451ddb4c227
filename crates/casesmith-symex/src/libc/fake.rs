//! The calls that reach outside the process, and that a test replaces. Each gives what its manual allows.

use casesmith_llvm::{POINTER_BITS, POINTER_BYTES};

use super::row::{Row, faked};
use super::{Reach, int, non_null, set_errno_if, size};
use crate::Value;
use crate::machine::{Faked, Machine, Step};
use crate::term::Term;

const MOST: u128 = i32::MAX as u128;
const MOST_RANDOM_BYTES: u128 = 256;
const EPERM: (&str, u128) = ("EPERM", 1);
const ENOENT: (&str, u128) = ("ENOENT", 2);
const EIO: (&str, u128) = ("EIO", 5);

pub(super) const ROWS: &[Row] = &[
    faked("time (out)", time),
    faked("clock ()", |m, _| {
        reading(m, "the processor's clock", POINTER_BITS).map(|ticks| Faked::giving(ticks.1))
    }),
    faked("gettimeofday (out handle)", |m, a| clock(m, a, 0, 1000)),
    faked("clock_gettime (number out)", |m, a| clock(m, a, 1, 1)),
    faked("timespec_get (out number)", |m, a| Ok(Faked { result: a[1].clone(), ..clock(m, a, 0, 1)? })),
    faked("sleep usleep alarm (number)", |_, _| Ok(Faked::giving(int(0)))),
    faked("nanosleep thrd_sleep (pointer handle)", |_, _| Ok(Faked::giving(int(0)))),
    faked("getpid getppid gettid getpgrp ()", |m, _| between(m, 32, 1, 1 << 22)),
    faked("getuid geteuid getgid getegid ()", |m, _| between(m, 32, 0, 65_534)),
    faked("isatty (number)", |m, _| between(m, 32, 0, 1)),
    faked("get_nprocs get_nprocs_conf ()", |m, _| between(m, 32, 1, 64)),
    faked("getpagesize ()", |_, _| Ok(Faked::giving(int(4096)))),
    faked("sysconf (number)", sysconf),
    faked("getenv secure_getenv (text)", |m, a| {
        super::scan::length(m, &a[0], None)?;
        Ok(Faked { result: m.stub_block(true)?, ..Faked::giving(int(0)) })
    })
    .real_if(|declares| ["setenv", "putenv", "unsetenv", "clearenv", "environ"].into_iter().any(declares)),
    // Without a seed of the sources' own, the sequence is up to whoever calls them.
    faked("rand ()", |m, _| between(m, 32, 0, MOST))
        .real_if(|declares| is_seeded(declares, ["srand", "srandom"])),
    faked("random ()", |m, _| between(m, POINTER_BITS, 0, MOST))
        .real_if(|declares| is_seeded(declares, ["srand", "srandom"])),
    faked("lrand48 ()", |m, _| between(m, POINTER_BITS, 0, MOST)).real_if(has_seed_48),
    faked("mrand48 ()", |m, _| Ok(Faked::giving(m.fresh(32).sext(POINTER_BITS)))).real_if(has_seed_48),
    faked("drand48 ()", |m, _| between(m, 64, 0, u128::from(1f64.to_bits()) - 1)).real_if(has_seed_48),
    faked("arc4random ()", |m, _| between(m, 32, 0, u32::MAX.into())),
    faked("arc4random_uniform (number)", |m, a| {
        let value = m.fresh(32);
        m.assume(&value.ult(&a[0].term.zext(32)).or(&value.is_zero())).map(|()| Faked::giving(value))
    }),
    faked("arc4random_buf getentropy (buffer size)", |m, a| random_bytes(m, a, int(0))),
    faked("getrandom (buffer size number)", |m, a| random_bytes(m, a, a[1].term.clone())),
    faked("openlog closelog syslog vsyslog setlogmask", |_, _| Ok(Faked::giving(int(0))))
        .reaching(Reach::Harms),
    faked("access (text number)", |m, _| status(m, ENOENT)),
    faked("chdir (text)", |m, _| status(m, ENOENT)),
    faked("chmod truncate (text number)", |m, _| status(m, ENOENT)).reaching(Reach::Harms),
    faked("chown lchown (text number number)", |m, _| status(m, ENOENT)).reaching(Reach::Harms),
    faked("link symlink (text text)", |m, _| status(m, ENOENT)).reaching(Reach::Harms),
    faked("utime utimes (text handle)", |m, _| status(m, ENOENT)).reaching(Reach::Harms),
    faked("fsync fdatasync (number)", |m, _| status(m, EIO)),
    faked("ftruncate fchmod flock shutdown (number number)", |m, _| status(m, EIO)).reaching(Reach::Harms),
    faked("setsockopt (number number number handle number)", |m, _| status(m, EPERM)).reaching(Reach::Harms),
    faked("setuid setgid seteuid setegid (number)", |m, _| status(m, EPERM)),
    faked("mlock munlock (handle number)", |m, _| status(m, EPERM)),
    faked("madvise (handle number number)", |m, _| status(m, EPERM)),
];

/// Whether the sources seed a generator, and have nothing from outside to seed it with.
fn is_seeded(declares: &dyn Fn(&str) -> bool, seeders: [&str; 2]) -> bool {
    const OUTSIDE: [&str; 7] =
        ["time", "clock", "gettimeofday", "clock_gettime", "getpid", "getrandom", "getentropy"];
    seeders.into_iter().any(declares) && !OUTSIDE.into_iter().any(declares)
}

fn has_seed_48(declares: &dyn Fn(&str) -> bool) -> bool {
    is_seeded(declares, ["srand48", "seed48"])
}

fn between(m: &mut Machine<'_>, width: u32, least: u128, most: u128) -> Step<Faked> {
    let value = m.fresh(width);
    m.assume(&value.within(least, most)).map(|()| Faked::giving(value))
}

/// Succeeds, or fails with this `errno`.
fn status(m: &mut Machine<'_>, (name, code): (&'static str, u128)) -> Step<Faked> {
    let fails = m.fresh(1);
    if m.decide(&fails.not())? {
        return Ok(Faked::giving(int(0)));
    }
    set_errno_if(m, &Term::bool(true), code)?;
    Ok(Faked { errno: Some(name), ..Faked::giving(int(-1)) })
}

/// The next reading of a clock that never goes back, and its variable.
fn reading(m: &mut Machine<'_>, clock: &'static str, width: u32) -> Step<(crate::term::Var, Term)> {
    let last = m.library_object(clock, true, || vec![0; 2 * POINTER_BYTES as usize]);
    let ((variable, now), earlier) = (m.fresh_variable(width), m.load(&last, width / 8)?);
    m.assume(&now.within(0, MOST))?;
    m.assume(&earlier.ule(&now))?;
    m.store(&last, Value::new(now.clone()))?;
    Ok((variable, now))
}

fn time(m: &mut Machine<'_>, a: &[Value]) -> Step<Faked> {
    let (variable, now) = reading(m, "the time", POINTER_BITS)?;
    let mut faked = Faked::giving(now.clone());
    if let Some(copy) = non_null(m, &a[0])? {
        m.store(copy, Value::new(now))?;
        faked.outputs.push((0, vec![variable]));
    }
    Ok(faked)
}

/// Writes seconds and their fraction, in units of so many nanoseconds, through the argument at `index`.
fn clock(m: &mut Machine<'_>, a: &[Value], index: usize, unit: u128) -> Step<Faked> {
    let name = if unit == 1 { "the clock in nanoseconds" } else { "the clock in microseconds" };
    let last = m.library_object(name, true, || vec![0; 2 * POINTER_BYTES as usize]);
    let part = |pointer: &Value| pointer.plus(POINTER_BYTES.into());
    let earlier = [m.load(&last, POINTER_BYTES)?, m.load(&part(&last), POINTER_BYTES)?];
    let ((whole, seconds), (rest, fraction)) =
        (reading(m, name, POINTER_BITS)?, m.fresh_variable(POINTER_BITS));
    m.assume(&fraction.within(0, 1_000_000_000 / unit - 1))?;
    m.assume(&earlier[0].ult(&seconds).or(&earlier[1].ule(&fraction)))?;
    m.store(&part(&last), Value::new(fraction.clone()))?;
    m.store(&a[index], Value::new(seconds))?;
    m.store(&part(&a[index]), Value::new(fraction))?;
    Ok(Faked { outputs: vec![(index, vec![whole, rest])], ..Faked::giving(int(0)) })
}

fn sysconf(m: &mut Machine<'_>, a: &[Value]) -> Step<Faked> {
    const TICKS: u128 = 2;
    const OPEN_FILES: u128 = 4;
    const PAGE_SIZE: u128 = 30;
    const PROCESSORS: [u128; 2] = [83, 84];
    match m.concretize(&a[0].term)? {
        TICKS => Ok(Faked::giving(size(100))),
        OPEN_FILES => Ok(Faked::giving(size(1024))),
        PAGE_SIZE => Ok(Faked::giving(size(4096))),
        name if PROCESSORS.contains(&name) => between(m, POINTER_BITS, 1, 64),
        _ => Err(m.unsupported("asks for a limit of the machine that the model lacks")),
    }
}

fn random_bytes(m: &mut Machine<'_>, a: &[Value], result: Term) -> Step<Faked> {
    m.check_room(&a[0], &a[1].term)?;
    let (count, mut variables) = (m.concretize(&a[1].term)?, Vec::new());
    if count > MOST_RANDOM_BYTES {
        return Err(m.unsupported(format!("asks for more than {MOST_RANDOM_BYTES} random bytes")));
    }
    for offset in 0..count as u64 {
        let (variable, byte) = m.fresh_variable(8);
        m.store(&a[0].plus(offset), Value::new(byte))?;
        variables.push(variable);
    }
    Ok(Faked { outputs: vec![(0, variables)], ..Faked::giving(result) })
}
