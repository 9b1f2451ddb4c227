//! The functions that a test file defines for the code under test: stubs, callbacks, and allocators that fail.

use std::collections::{BTreeMap, BTreeSet};

use casesmith_cmodel::{literal, tokens};

use super::{libc, streams};
use crate::case::{Case, Check, Expected, Reply, Stub};

/// The stubs of all the tests in a file.
pub struct Stubs {
    all: Vec<Definition>,
    pub fails_allocations: bool,
    /// The linker makes them fail, and no macro, since a source would undefine that.
    pub wraps_allocators: bool,
    /// Some test asserts the order of their calls.
    keeps_order: bool,
}

struct Definition {
    stub: Stub,
    /// Two functions may each have a callback of one name and different types.
    name: String,
    most_calls: usize,
    arguments: Vec<Recording>,
    outputs: BTreeSet<usize>,
    /// The outputs that a fake of the C library clears unless it is told otherwise, each with its size.
    cleared: BTreeMap<usize, usize>,
    sets_errno: bool,
    stream: streams::Needs,
}

/// How a stub keeps an argument for the test to assert.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Recording {
    Unseen,
    Value,
    /// A copy of a string, in a buffer of this size.
    Text(usize),
    /// The same, of as many bytes as another argument says.
    Bytes(usize),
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
            (Self::Unseen, Some(Expected::Bytes(bytes))) => Self::Bytes(bytes.len().max(1)),
            (Self::Bytes(size), Some(Expected::Bytes(bytes))) => Self::Bytes(size.max(bytes.len())),
            (Self::Text(_) | Self::Bytes(_), _)
            | (Self::Value, Some(Expected::String(_) | Expected::Bytes(_))) => Self::Never,
            _ => Self::Value,
        }
    }
}

impl Stubs {
    pub fn of<'a>(cases: impl Iterator<Item = &'a Case>) -> Self {
        let mut stubs =
            Self { all: Vec::new(), fails_allocations: false, wraps_allocators: false, keeps_order: false };
        for case in cases {
            stubs.fails_allocations |= !case.failed_allocations.is_empty();
            stubs.keeps_order |= !case.script.call_order.is_empty();
            case.script.replies.iter().for_each(|reply| stubs.add(reply));
        }
        stubs
    }

    pub fn renames_allocators(&self) -> bool {
        self.fails_allocations && !self.wraps_allocators
    }

    fn add(&mut self, reply: &Reply) {
        let stub = &reply.stub;
        let index = self.all.iter().position(|known| known.stub.is_like(stub)).unwrap_or_else(|| {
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
                cleared: BTreeMap::new(),
                sets_errno: false,
                stream: streams::Needs::default(),
            });
            self.all.len() - 1
        });
        let definition = &mut self.all[index];
        definition.stub.lengths.extend(&stub.lengths);
        definition.stream.add(reply);
        definition.most_calls = definition.most_calls.max(reply.calls.len());
        for call in &reply.calls {
            for (index, recording) in definition.arguments.iter_mut().enumerate() {
                let argument = call.arguments.get(index).and_then(Option::as_ref);
                if stub.stream.is_some_and(|stream| [stream.pointer, stream.length].contains(&index)) {
                    *recording = Recording::Never;
                } else if argument.is_some() || !stub.lengths.contains_key(&index) {
                    *recording = recording.with(argument);
                }
            }
            // Of bytes, the next call may have room for fewer.
            let is_struct =
                |index: usize| stub.parameters.get(index).is_some_and(|it| it.contains("struct "));
            let blank = call.outputs.iter().filter(|(index, bytes)| is_struct(*index) && is_blank(bytes));
            let blank = blank.filter(|_| call.in_set_up && libc::has(&stub.name));
            definition.cleared.extend(blank.map(|(index, bytes)| (*index, bytes.len())));
            definition.sets_errno |= call.errno.is_some();
            definition
                .outputs
                .extend(call.outputs.iter().filter(|_| stub.stream.is_none()).map(|output| output.0));
        }
    }

    fn of_case<'a>(&'a self, case: &'a Case) -> impl Iterator<Item = (&'a Reply, &'a Definition)> {
        let find =
            |reply: &'a Reply| Some((reply, self.all.iter().find(|known| known.stub.is_like(&reply.stub))?));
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
            self.renames_allocators()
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
        for (reply, Definition { name, stub, stream: needs, cleared, .. }) in self.of_case(case) {
            if let Some(stream) = stub.stream {
                statements.extend(needs.replies(reply, stream, &format!("{name}_stub")));
                let failures = reply
                    .calls
                    .iter()
                    .enumerate()
                    .filter_map(|(index, call)| Some((index, call.errno.as_ref()?)));
                statements
                    .extend(failures.map(|(index, code)| format!("{name}_stub.error[{index}] = {code};")));
                continue;
            }
            for (index, call) in reply.calls.iter().enumerate() {
                // A zero is what the fake gives anyway, and worth a line only if the test may be about it.
                let told = call.result.iter().filter(|value| *value != "0" || index < 2 && !call.in_set_up);
                statements.extend(told.map(|value| format!("{name}_stub.result[{index}] = {value};")));
                statements
                    .extend(call.errno.iter().map(|code| format!("{name}_stub.error[{index}] = {code};")));
                let is_told =
                    |(index, bytes): &&(usize, Vec<u8>)| !(cleared.contains_key(index) && is_blank(bytes));
                for (argument, bytes) in call.outputs.iter().filter(is_told) {
                    let field = format!("{name}_stub.into_{}", stub.name_of(*argument));
                    statements.push(match bytes[..] {
                        [_, kind, _, _, size] if is_stat(stub) => {
                            let mode = if kind & 0x40 == 0 { "S_IFREG | 0644" } else { "S_IFDIR | 0755" };
                            format!("FAKE_STATUS({field}[{index}], {mode}, {size});")
                        }
                        [ref name @ .., kind]
                            if stub.name == "readdir" && stub.head.contains("struct dirent") =>
                        {
                            let kind = if kind == 4 { "FAKE_FOLDER" } else { "FAKE_FILE" };
                            format!(
                                "FAKE_ENTRY({field}[{index}], {kind}, {});",
                                literal::string(literal::until_nul(name))
                            )
                        }
                        _ => format!("FAKE_WRITES({field}[{index}], {});", literal::string(bytes)),
                    });
                }
            }
        }
        statements
    }

    /// How often each stub was called, and with what.
    pub fn checks(&self, case: &Case) -> Vec<Check> {
        const MOST_CALLS_SHOWN: usize = 8;
        let (mut checks, order) = (Vec::new(), &case.script.call_order);
        if !order.is_empty() {
            let names: Vec<_> = order
                .iter()
                .filter_map(|&index| Some(case.script.replies.get(index)?.stub.name.as_str()))
                .collect();
            checks.push(Check::new("calls_so_far", Expected::String(names.join(" ").into())));
        }
        for (reply, definition) in self.of_case(case) {
            if !reply.stub.is_callback
                && !reply.calls.is_empty()
                && reply.calls.iter().all(|call| call.in_set_up)
            {
                continue;
            }
            let record = format!("{}_stub", definition.name);
            let calls: Vec<_> = reply.calls.iter().filter(|call| !call.in_tear_down).collect();
            let count = Check::new(format!("{record}.calls"), Expected::Signed(calls.len().to_string()));
            let stream = definition.stub.stream;
            checks.extend(stream.map_or_else(
                || Vec::from_iter(order.is_empty().then_some(count)),
                |it| streams::checks(reply, it, &record),
            ));
            let shown = if stream.is_some() { 1 } else { MOST_CALLS_SHOWN };
            for (index, call) in calls.iter().enumerate().filter(|(_, call)| !call.in_set_up).take(shown) {
                for (position, (argument, recording)) in
                    call.arguments.iter().zip(&definition.arguments).enumerate()
                {
                    let is_kept = match (argument, recording) {
                        (Some(Expected::Bytes(bytes)), Recording::Bytes(_)) => !bytes.is_empty(),
                        (Some(Expected::String(_)), Recording::Text(_)) | (_, Recording::Value) => true,
                        _ => false,
                    };
                    let actual = format!("{record}.{}[{index}]", definition.stub.name_of(position));
                    checks.extend(
                        argument.clone().filter(|_| is_kept).map(|expected| Check::new(actual, expected)),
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
            libc::ALLOCATORS.iter().filter(|allocator| self.renames_allocators() && declares(allocator.0));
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
            self.all.iter().map(|known| (known.stub.name.clone(), known.text(self.keeps_order))).collect();
        if self.fails_allocations {
            sections.push(("allocation_to_fail".to_owned(), FAILING_ALLOCATION.to_owned()));
            for (name, head, arguments) in libc::ALLOCATORS.iter().filter(|allocator| declares(allocator.0)) {
                let define = |own: &str, real: &str| {
                    let head = head.replace('@', own);
                    format!("{head}\n{{\n    return allocation_fails() ? NULL : {real}({arguments});\n}}\n")
                };
                let text = if self.wraps_allocators {
                    let [own, real] = ["wrap", "real"].map(|prefix| format!("__{prefix}_{name}"));
                    let declare = |name: &str| format!("C_LINKAGE {};\n", head.replace('@', name));
                    [declare(&real), declare(&own), define(&own, &real)].concat()
                } else {
                    define(&format!("fallible_{name}"), name)
                };
                sections.push((format!("fallible_{name}"), text));
            }
        }
        sections
    }
}

impl Definition {
    fn text(&self, keeps_order: bool) -> String {
        let (name, size) =
            (&self.name, (self.most_calls + usize::from(self.stub.stream.is_some())).next_multiple_of(4));
        let record = format!("{name}_stub");
        let (mut fields, mut statements) = (vec!["int calls;".to_owned()], Vec::new());
        for (position, (declaration, recording)) in
            self.stub.parameters.iter().zip(&self.arguments).enumerate()
        {
            let argument = self.stub.name_of(position);
            let slot = format!("{record}.{argument}[call]");
            match recording {
                Recording::Value => {
                    fields.push(declaration.replace('@', &format!("{argument}[{size}]")) + ";");
                    statements.push(format!("{slot} = {argument};"));
                }
                Recording::Text(room) => {
                    fields.push(format!("char {argument}[{size}][{room}];"));
                    statements.push(format!("copy_text({slot}, {argument}, {room});"));
                }
                Recording::Bytes(room) if let Some(&(length, element)) = self.stub.lengths.get(&position) => {
                    let factor = if element > 1 { format!(" * {element}") } else { String::new() };
                    let length = self.stub.name_of(length);
                    fields.push(format!("char {argument}[{size}][{room}];"));
                    statements
                        .push(format!("copy_sent({slot}, {argument}, (size_t){length}{factor}, {room});"));
                }
                _ if self.outputs.contains(&position) => {}
                Recording::Bytes(_) | Recording::Unseen | Recording::Never => {
                    statements.push(format!("(void){argument};"));
                }
            }
            if self.outputs.contains(&position) {
                let reply = format!("{record}.into_{argument}[call]");
                fields.push(format!("struct fake_bytes into_{argument}[{size}];"));
                let clear = |size| {
                    let zeros = format!("static const char zeros[{size}] = \"\";");
                    format!(
                        "if ({argument}) {{\n        {zeros}\n        copy_bytes({argument}, zeros, {size});\n    }}"
                    )
                };
                statements.extend(self.cleared.get(&position).map(clear));
                statements.push(format!("copy_bytes({argument}, {reply}.bytes, {reply}.size);"));
            }
        }
        statements.splice(..0, keeps_order.then(|| format!("note_call(\"{}\");", self.stub.name)));
        if self.sets_errno {
            fields.push(format!("int error[{size}];"));
            statements.push(format!("errno = {record}.error[call] ? {record}.error[call] : errno;"));
        }
        if let Some(stream) = self.stub.stream {
            let (own_fields, own_statements) = self.stream.parts(&self.stub, stream, &record, size);
            let is_used = |statement: &String| {
                [stream.pointer, stream.length]
                    .iter()
                    .any(|&it| *statement == format!("(void){};", self.stub.name_of(it)))
            };
            statements.retain(|statement| !is_used(statement));
            fields.extend(own_fields);
            statements.extend(own_statements);
        } else if let Some(declaration) = &self.stub.result {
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
        if self.name == "fake_open" && !self.stub.is_callback {
            statements
                .insert(0, format!("if (names_the_machine({}))\n        return -1;", self.stub.name_of(0)));
        }
        format!(
            "/* {comment} */\nstatic struct {{\n    {}\n}} {record};\n\n{storage}{}\n{{\n    {}\n}}\n",
            fields.join("\n    "),
            self.stub.head.replace('@', name),
            statements.join("\n    "),
        )
    }
}

/// The executor gives only its mode and its size.
fn is_stat(stub: &Stub) -> bool {
    ["stat", "lstat", "fstat"].contains(&stub.name.as_str()) && stub.head.contains("struct stat")
}

fn is_blank(bytes: &[u8]) -> bool {
    bytes.iter().all(|&byte| byte == 0)
}

const FAILING_ALLOCATION: &str = "\
/* A test sets this to make the first, second or a later allocation fail. */
static int allocation_to_fail;
static int allocation_fails(void)
{
    return allocation_to_fail > 0 && --allocation_to_fail == 0;
}
";
