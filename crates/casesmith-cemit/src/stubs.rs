//! The functions that a test file defines for the code under test: stubs, callbacks, and allocators that fail.

use std::collections::{BTreeMap, BTreeSet};

use casesmith_cmodel::{literal, tokens};

use super::libc;
use crate::case::{Case, Check, Expected, Reply, Stub};

/// The stubs of all the tests in a file.
pub struct Stubs {
    all: Vec<Definition>,
    pub fails_allocations: bool,
}

struct Definition {
    stub: Stub,
    /// Two functions may each have a callback of one name and different types.
    name: String,
    most_calls: usize,
    arguments: Vec<Recording>,
    outputs: BTreeSet<usize>,
    sets_errno: bool,
}

/// How a stub keeps an argument for the test to assert.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Recording {
    Unseen,
    Value,
    /// A copy of a string, in a buffer of this size.
    Text(usize),
    /// In some call it can't be asserted, and may not be safe to read.
    Never,
}

impl Recording {
    fn with(self, argument: Option<&Expected>) -> Self {
        match (self, argument) {
            (Self::Never, _) | (_, None) => Self::Never,
            (_, Some(Expected::Null)) => self,
            (Self::Unseen, Some(Expected::String(text))) => Self::Text(text.len() + 2),
            (Self::Text(size), Some(Expected::String(text))) => Self::Text(size.max(text.len() + 2)),
            (Self::Text(_), _) | (Self::Value, Some(Expected::String(_))) => Self::Never,
            _ => Self::Value,
        }
    }
}

impl Stubs {
    pub fn of<'a>(cases: impl Iterator<Item = &'a Case>) -> Self {
        let mut stubs = Self { all: Vec::new(), fails_allocations: false };
        for case in cases {
            stubs.fails_allocations |= !case.failed_allocations.is_empty();
            case.script.replies.iter().for_each(|reply| stubs.add(reply));
        }
        stubs
    }

    fn add(&mut self, reply: &Reply) {
        let stub = &reply.stub;
        let index = self.all.iter().position(|known| known.stub == *stub).unwrap_or_else(|| {
            let name = match self.all.iter().filter(|known| known.stub.name == stub.name).count() {
                0 if libc::has(&stub.name) => format!("fake_{}", stub.name),
                0 => stub.name.clone(),
                namesakes => format!("{}_{}", stub.name, namesakes + 1),
            };
            let arguments = vec![Recording::Unseen; stub.parameters.len()];
            self.all.push(Definition {
                stub: stub.clone(),
                name,
                most_calls: 1,
                arguments,
                outputs: BTreeSet::new(),
                sets_errno: false,
            });
            self.all.len() - 1
        });
        let definition = &mut self.all[index];
        definition.most_calls = definition.most_calls.max(reply.calls.len());
        for call in &reply.calls {
            for (index, recording) in definition.arguments.iter_mut().enumerate() {
                *recording = recording.with(call.arguments.get(index).and_then(Option::as_ref));
            }
            definition.sets_errno |= call.errno.is_some();
            definition.outputs.extend(call.outputs.iter().map(|output| output.0));
        }
    }

    fn of_case<'a>(&'a self, case: &'a Case) -> impl Iterator<Item = (&'a Reply, &'a Definition)> {
        let find = |reply: &'a Reply| Some((reply, self.all.iter().find(|known| known.stub == reply.stub)?));
        case.script.replies.iter().filter_map(find)
    }

    /// The undefined functions that get a definition, each with the name that the definition has.
    pub fn replaced(&self) -> impl Iterator<Item = (&str, &str)> {
        let undefined = self.all.iter().filter(|known| !known.stub.is_callback);
        undefined.map(|known| (known.stub.name.as_str(), known.name.as_str()))
    }

    pub fn with_own_names(&self, case: &Case, code: &str) -> String {
        let callbacks = self.of_case(case).filter(|(reply, _)| reply.stub.is_callback);
        let names: BTreeMap<_, _> =
            callbacks.map(|(reply, known)| (reply.stub.name.clone(), known.name.clone())).collect();
        let code = tokens::rename(code, &names);
        // Where the test passes an allocator, the sources must get the one that they know by that name.
        let parts: Vec<&str> = tokens::split(&code).collect();
        let is_passed = |index: usize| {
            self.fails_allocations
                && libc::ALLOCATORS.iter().any(|known| known.0 == parts[index])
                && parts.get(index + 1) != Some(&"(")
        };
        (0..parts.len())
            .flat_map(|index| [if is_passed(index) { "fallible_" } else { "" }, parts[index]])
            .collect()
    }

    /// The statements that tell the stubs what to return.
    pub fn replies(&self, case: &Case) -> Vec<String> {
        let mut statements = Vec::new();
        for (reply, Definition { name, .. }) in self.of_case(case) {
            for (index, call) in reply.calls.iter().enumerate() {
                statements.extend(
                    call.result.iter().map(|value| format!("{name}_stub.result[{index}] = {value};")),
                );
                statements
                    .extend(call.errno.iter().map(|code| format!("{name}_stub.error[{index}] = {code};")));
                for (argument, bytes) in &call.outputs {
                    let field = format!("{name}_stub.out{}", argument + 1);
                    statements.push(format!("{field}[{index}] = {};", literal::string(bytes)));
                    statements.push(format!("{field}_size[{index}] = {};", bytes.len()));
                }
            }
        }
        statements
    }

    /// How often each stub was called, and with what.
    pub fn checks(&self, case: &Case) -> Vec<Check> {
        const MOST_CALLS_SHOWN: usize = 8;
        let mut checks = Vec::new();
        for (reply, definition) in self.of_case(case) {
            let record = format!("{}_stub", definition.name);
            let calls: Vec<_> = reply.calls.iter().filter(|call| !call.in_tear_down).collect();
            checks.push(Check::new(format!("{record}.calls"), Expected::Signed(calls.len().to_string())));
            for (index, call) in calls.iter().enumerate().take(MOST_CALLS_SHOWN) {
                for (number, (argument, recording)) in
                    (1..).zip(call.arguments.iter().zip(&definition.arguments))
                {
                    let is_text =
                        matches!((argument, recording), (Some(Expected::String(_)), Recording::Text(_)));
                    let expected = argument.clone().filter(|_| is_text || *recording == Recording::Value);
                    checks.extend(
                        expected
                            .map(|expected| Check::new(format!("{record}.arg{number}[{index}]"), expected)),
                    );
                }
            }
        }
        checks
    }

    /// Those of the renamed functions of the C library, for a file in which its headers precede the renames.
    pub fn prototypes(&self, declares: &dyn Fn(&str) -> bool) -> Vec<String> {
        let renamed =
            self.all.iter().filter(|known| !known.stub.is_callback && known.name != known.stub.name);
        let allocators =
            libc::ALLOCATORS.iter().filter(|allocator| self.fails_allocations && declares(allocator.0));
        let allocators = allocators.map(|(name, head, _)| head.replace('@', &format!("fallible_{name}")));
        renamed
            .map(|known| known.stub.head.replace('@', &known.name))
            .chain(allocators)
            .map(|head| head + ";")
            .collect()
    }

    /// The definitions, each with the name that it is about. `declares` says whether the sources call a function that they don't define.
    pub fn definitions(&self, declares: &dyn Fn(&str) -> bool) -> Vec<(String, String)> {
        let mut sections: Vec<_> =
            self.all.iter().map(|known| (known.stub.name.clone(), known.text())).collect();
        if self.fails_allocations {
            sections.push(("allocation_to_fail".to_owned(), FAILING_ALLOCATION.to_owned()));
            for (name, head, arguments) in libc::ALLOCATORS.iter().filter(|allocator| declares(allocator.0)) {
                let head = head.replace('@', &format!("fallible_{name}"));
                let text =
                    format!("{head}\n{{\n    return allocation_fails() ? NULL : {name}({arguments});\n}}\n");
                sections.push((format!("fallible_{name}"), text));
            }
        }
        sections
    }
}

impl Definition {
    fn text(&self) -> String {
        let (name, size) = (&self.name, self.most_calls.next_multiple_of(4));
        let record = format!("{name}_stub");
        let (mut fields, mut statements) = (vec!["int calls;".to_owned()], Vec::new());
        for (number, (declaration, recording)) in (1..).zip(self.stub.parameters.iter().zip(&self.arguments))
        {
            let (argument, slot) = (format!("arg{number}"), format!("{record}.arg{number}[call]"));
            match recording {
                Recording::Value => {
                    fields.push(declaration.replace('@', &format!("{argument}[{size}]")) + ";");
                    statements.push(format!("{slot} = {argument};"));
                }
                Recording::Text(room) => {
                    fields.push(format!("char {argument}[{size}][{room}];"));
                    statements.push(format!("copy_text({slot}, {argument}, {room});"));
                }
                Recording::Unseen | Recording::Never => statements.push(format!("(void){argument};")),
            }
            if self.outputs.contains(&(number - 1)) {
                let out = format!("out{number}");
                fields.extend([format!("const char *{out}[{size}];"), format!("size_t {out}_size[{size}];")]);
                statements.push(format!(
                    "copy_bytes({argument}, {record}.{out}[call], {record}.{out}_size[call]);"
                ));
            }
        }
        if self.sets_errno {
            fields.push(format!("int error[{size}];"));
            statements.push(format!("errno = {record}.error[call] ? {record}.error[call] : errno;"));
        }
        if let Some(declaration) = &self.stub.result {
            fields.push(declaration.replace('@', &format!("result[{size}]")) + ";");
            statements.push(format!("return {record}.result[call];"));
        }
        let count = if fields.len() > 1 {
            format!("int call = {record}.calls++ % {size};")
        } else {
            format!("{record}.calls++;")
        };
        let (comment, storage) = if self.stub.is_callback {
            ("A callback that records its calls.".to_owned(), "static ")
        } else {
            (format!("Stands in for {}, which the sources don't define.", self.stub.name), "")
        };
        statements.insert(0, count);
        format!(
            "/* {comment} */\nstatic struct {{\n    {}\n}} {record};\n\n{storage}{}\n{{\n    {}\n}}\n",
            fields.join("\n    "),
            self.stub.head.replace('@', name),
            statements.join("\n    "),
        )
    }
}

const FAILING_ALLOCATION: &str = "\
/* A test sets this to make the first, second or a later allocation fail. */
static int allocation_to_fail;
static int allocation_fails(void)
{
    return allocation_to_fail > 0 && --allocation_to_fail == 0;
}
";
