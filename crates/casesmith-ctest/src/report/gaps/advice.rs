//! What would let a test reach a region.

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

/// `tested` is a function whose settings bear on the region.
pub fn for_region(line: &UncoveredLine, clue: Option<&Clue>, tested: &str) -> String {
    let (detail, table) = (&line.detail, format!("`[functions.{tested}]`"));
    let by_inputs = || by_inputs(clue, &line.function, tested, &table);
    match line.reason.as_str() {
        "error" => "Every path through it ends in an error. Fix that error, and it gets a test.".into(),
        "unconfirmed" => {
            format!("Native runs overruled the tests that reach it: see what `{tested}` mispredicted.")
        }
        "unsupported" => {
            format!("A path on the way {detail}. Give a source that fakes that, or add a test of your own.")
        }
        "solver" => format!(
            "The solver gave up on the way. Raise `--solver-time`, or give such inputs in `shapes` under {table}."
        ),
        "steps" | "call-depth" => {
            format!("A path on the way {detail}. Raise `{}` under {table}.", line.reason)
        }
        "memory" => format!(
            "A path on the way {detail}. Raise `--memory`, or bound the sizes in `shapes` under {table}."
        ),
        "time" | "paths" => {
            format!("{} The search was not complete, so more `--time` may do too.", by_inputs())
        }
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
        Some(Clue::State(name)) => {
            format!("`{name}` has to be in another state. Give `setup` calls, or inputs in `shapes`, that get it there under {table}.")
        }
        Some(Clue::Parameter(name)) => format!("`{name}` needs another value. {shape}."),
        None => format!("No input that was tried gets there. Give one that does in `shapes` under {table}, or raise `string-size`."),
    }
}
