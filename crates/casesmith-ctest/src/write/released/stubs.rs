//! Reads the stubs and callbacks that a file of format 1 defines, and what each test tells them.

use casesmith_cemit::case::{Check, Expected, Reply, Stub, StubCall};
use casesmith_cmodel::tokens;

use super::assertions::{bytes, list};

pub struct Definition {
    stub: Stub,
    /// As the file defines it. The struct that records its calls has this name and `_stub`.
    name: String,
    /// How many calls that has room for.
    room: usize,
    /// For each parameter.
    is_recorded: Vec<bool>,
}

impl Definition {
    pub fn all_in(text: &str) -> Vec<Self> {
        text.split("\n/* ").filter_map(Self::read).collect()
    }

    fn read(section: &str) -> Option<Self> {
        let (comment, rest) = section.split_once(" */\nstatic struct {\n")?;
        let (fields, rest) = rest.split_once("\n} ")?;
        let (name, rest) = rest.split_once("_stub;\n\n")?;
        let (head, body) = rest.split_once("\n{\n")?;
        let replaced = comment.strip_prefix("Stands in for ").and_then(|rest| rest.split_once(','));
        let count = body.lines().next()?.split_once("% ");
        let room = count.map_or(Some(0), |(_, room)| room.strip_suffix(';')?.parse().ok())?;

        let slot =
            |declaration: &str, name: &str| tokens::rename(declaration, &[(name.into(), "@".into())].into());
        let field = |name: &str| {
            let array = format!("{name}[{room}]");
            let field = fields.lines().find(|field| field.contains(&array))?;
            Some(field.trim().trim_end_matches(';').replace(&array, "@"))
        };
        let head = slot(head.trim_start_matches("static "), name);
        let declared =
            list(head.split_once("@(")?.1).into_iter().filter(|text| !matches!(*text, "void" | "..."));
        let parameter = |(number, declaration): (usize, &str)| {
            let name = format!("arg{number}");
            let recorded = field(&name);
            let is_recorded = recorded.is_some();
            // A string is recorded as a copy, which has another type.
            let own = recorded.filter(|field| !field.starts_with("char @["));
            (own.unwrap_or_else(|| slot(declaration, &name)), is_recorded)
        };
        let (parameters, is_recorded) = (1..).zip(declared).map(parameter).unzip();
        let stub = Stub {
            name: replaced.map_or(name, |(function, _)| function).to_owned(),
            is_callback: replaced.is_none(),
            head,
            result: field("result"),
            parameters,
            ..Stub::default()
        };
        Some(Self { stub, name: name.to_owned(), room, is_recorded })
    }

    pub fn counter(&self) -> String {
        format!("{}_stub.calls", self.name)
    }

    pub fn is_needed(&self, is_passed: &dyn Fn(&str) -> bool) -> bool {
        !self.stub.is_callback || is_passed(&self.name)
    }

    /// For a test that counts so many calls. Later ones, which it doesn't count, fill the room.
    pub fn reply(&self, counted: usize) -> Reply {
        // A null pointer is what leaves the way of recording an argument to the other calls.
        let arguments: Vec<_> =
            self.is_recorded.iter().map(|is_so| is_so.then_some(Expected::Null)).collect();
        let call = |index| StubCall {
            reader: None,
            result: None,
            arguments: arguments.clone(),
            outputs: Vec::new(),
            errno: None,
            counts: None,
            in_set_up: false,
            in_tear_down: index >= counted,
        };
        Reply { stub: self.stub.clone(), calls: (0..counted.max(self.room)).map(call).collect() }
    }

    /// The field and the index in `NAME_stub.field[index]`.
    fn element<'a>(&self, text: &'a str) -> Option<(&'a str, usize)> {
        let (field, index) = text.strip_prefix(&self.name)?.strip_prefix("_stub.")?.split_once('[')?;
        Some((field, index.strip_suffix(']')?.parse().ok()?))
    }

    /// Whether the check is about this stub. If so, the reply now holds it.
    pub fn take_check(&self, reply: &mut Reply, check: &Check) -> bool {
        let mut take = || {
            let (field, call) = self.element(&check.actual)?;
            let argument = field.strip_prefix("arg")?.parse::<usize>().ok()?.checked_sub(1)?;
            *reply.calls.get_mut(call)?.arguments.get_mut(argument)? = Some(check.expected.clone());
            Some(())
        };
        check.actual == self.counter() || take().is_some()
    }

    /// The same for a statement that says what the stub returns or writes.
    pub fn take_statement(&self, reply: &mut Reply, statement: &str) -> bool {
        let mut take = || {
            let (place, value) = statement.strip_suffix(';')?.split_once(" = ")?;
            let (field, call) = self.element(place)?;
            let call = reply.calls.get_mut(call)?;
            match field.strip_prefix("out") {
                None if field == "result" => call.result = Some(value.to_owned()),
                Some(number) if number.ends_with("_size") => {}
                number => call.outputs.push((number?.parse::<usize>().ok()?.checked_sub(1)?, bytes(value)?)),
            }
            Some(())
        };
        take().is_some()
    }
}
