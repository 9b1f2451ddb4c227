//! What would let a test reach a region.

use std::collections::BTreeSet;

use super::clues::Clue;
use crate::report::UncoveredLine;

/// Where no test calls the function. `callers` are the user's functions that name it.
pub fn for_function(line: &UncoveredLine, callers: &[&str]) -> String {
    let function = &line.function;
    let direct = format!("`--function {function}`");
    match callers {
        _ if line.reason == "error" || line.reason == "unconfirmed" => for_region(line, None, function),
        [] => format!(
            "No test calls `{function}`, and no other function does. Test it with {direct}, or delete it."
        ),
        [first, rest @ ..] => {
            let others = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
            format!(
                "No test gets to its use in `{first}`{others}. Lift that, or call it directly with {direct}."
            )
        }
    }
}

/// `tested` is a function whose settings bear on the region. `clues` is `None` if no test gets to a decision before it.
pub fn for_region(line: &UncoveredLine, clues: Option<&BTreeSet<Clue>>, tested: &str) -> String {
    let (detail, table) = (&line.detail, format!("`[functions.{tested}]`"));
    // A cut anywhere upstream is blamed for a line. But where tests get as far as its condition, that says more.
    let is_cut_here =
        |clue: &Clue| matches!(clue, Clue::Library(name) if detail.contains(&format!("`{name}`")));
    let is_cut_to_blame = clues.is_none_or(|clues| clues.iter().any(is_cut_here));
    let by_inputs = || by_inputs(clues.and_then(BTreeSet::first), &line.function, tested, &table);
    match line.reason.as_str() {
        "error" => format!(
            "Paths get there, and then end in an error. Fix it, or if `{tested}` lists it as doubtful, give valid `args` under {table}."
        ),
        "unconfirmed" => {
            format!("Native runs overruled the tests that reach it: see what `{tested}` mispredicted.")
        }
        "unsupported" if is_cut_to_blame => {
            format!("A path on the way {detail}. Give a source that fakes that, or add a test of your own.")
        }
        "steps" | "call-depth" if is_cut_to_blame => {
            format!("A path on the way {detail}. Raise `{}` under {table}.", line.reason)
        }
        "memory" if is_cut_to_blame => {
            format!(
                "A path on the way {detail}. Raise `--memory`, or bound the sizes in `shapes` under {table}."
            )
        }
        "solver" => format!("{} More `--solver-time` may do too.", by_inputs()),
        "time" | "paths" => format!("{} More `--time` may do too.", by_inputs()),
        _ => by_inputs(),
    }
}

fn by_inputs(clue: Option<&Clue>, function: &str, tested: &str, table: &str) -> String {
    let directly = if function == tested {
        String::new()
    } else {
        format!(", or test `--function {function}` directly")
    };
    let shape = format!("Give inputs that lead there in `shapes` under {table}{directly}");
    match clue {
        Some(Clue::Allocation(name)) => format!("`{name}` has to fail. Set `malloc-may-fail = true` under {table}."),
        Some(Clue::Fake(name)) => {
            format!("The fake of `{name}` never gave what this needs. Give the source that defines it, or one with a fake of your own.")
        }
        Some(Clue::Callback) => {
            format!("A call through a pointer has to give another result. Name a function, or `returns(N)`, in `shapes` under {table}.")
        }
        Some(Clue::Library(name)) => {
            format!("The C library's `{name}` has to give another result. {shape}. If no input can, give a source that fakes it.")
        }
        Some(Clue::Callee(name, true)) => format!(
            "`{name}` has to give another result, as it may when memory runs out. Set `malloc-may-fail = true` under {table}, or lift what `{name}` itself misses."
        ),
        Some(Clue::Callee(name, false)) => format!("`{name}` has to give another result. Lift what `{name}` itself misses, or give other inputs in `shapes` under {table}."),
        Some(Clue::Limit(number)) if *number > 1 << 24 => "It guards against a size that no test can afford. Leave it, or lower the limit in a build for tests.".into(),
        Some(Clue::Limit(number)) => {
            format!("A size or a count has to be about {number}. Raise `string-size` or `array-size` under {table}, or give a `setup` that gets there.")
        }
        Some(Clue::Global(name)) => format!("`{name}` needs another value. Set it in `globals` or by a `setup` call under {table}."),
        Some(Clue::NullParameter(name)) if function == tested => {
            format!("It turns on whether `{name}` is null. Set `null-pointers = true` under {table}.")
        }
        Some(Clue::NullParameter(name)) => {
            format!("It turns on whether `{name}` is null, which its callers decide. Test `--function {function} --null-pointers` directly.")
        }
        Some(Clue::Byte) => format!("The input needs other text or bytes. Pass a file that has them with `--samples`, or give them in `shapes` under {table}."),
        Some(Clue::State(name)) => {
            format!("`{name}` has to be in another state. Give `setup` calls, or inputs in `shapes`, that get it there under {table}.")
        }
        Some(Clue::Parameter(name)) => format!("`{name}` needs another value. {shape}."),
        None => format!("No input that was tried gets there. Give one that does in `shapes` under {table}, or raise `string-size`."),
    }
}
