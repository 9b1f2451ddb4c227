//! The callbacks through which code reads or writes bytes. A test gives or asserts them all in one piece.

use casesmith_cmodel::fields::{self, Field};
use casesmith_cmodel::literal;

use crate::case::{Check, Expected, Reply, Stream, Stub, StubCall};

/// What all the tests of a file need of one such callback.
#[derive(Default)]
pub struct Needs {
    room: usize,
    /// How often it returns the number of bytes that it was given, and how often 0.
    counts: usize,
    zeros: usize,
}

fn counts(call: &StubCall) -> (i64, i64) {
    call.counts.unwrap_or_default()
}

impl Needs {
    pub fn add(&mut self, reply: &Reply) {
        let sizes = reply.calls.iter().map(|call| counts(call).0.clamp(0, 4096) as usize);
        self.room = self.room.max(sizes.sum());
        for (asked, result) in
            reply.calls.iter().filter(|call| !call.in_tear_down).map(counts).filter(|it| it.0 > 0)
        {
            self.counts += usize::from(result == asked);
            self.zeros += usize::from(result == 0);
        }
    }

    /// Whether a writer tells of success by its count, and not by 0.
    fn gives_count(&self) -> bool {
        self.counts >= self.zeros
    }

    /// Its own fields and statements. `call` is the index of the call.
    pub fn parts(
        &self,
        stub: &Stub,
        stream: Stream,
        record: &str,
        size: usize,
    ) -> (Vec<String>, Vec<String>) {
        let (pointer, length) = (stub.name_of(stream.pointer), stub.name_of(stream.length));
        let (is_set, result) = (format!("{record}.is_set[call]"), format!("{record}.result[call]"));
        let mut fields = vec![
            format!("char is_set[{size}];"),
            stub.result.as_deref().unwrap_or("int @").replace('@', &format!("result[{size}]")) + ";",
        ];
        if stream.is_input {
            fields.push("struct fake_bytes input;".into());
            let take = format!(
                "size_t taken = take_bytes({pointer}, &{record}.input, {is_set} ? (long){result} : (long){length});"
            );
            return (
                fields,
                vec![take, format!("if ({is_set})\n        return {result};"), "return taken;".into()],
            );
        }
        let room = self.room.max(1).next_multiple_of(16);
        fields.extend([format!("char sent[{room}];"), "size_t size;".into()]);
        let keep = format!(
            "if ({record}.size < {room})\n        copy_sent({record}.sent + {record}.size, {pointer}, (size_t){length}, {room} - {record}.size);"
        );
        let usual = if self.gives_count() { length.as_str() } else { "0" };
        (
            fields,
            vec![
                keep,
                format!("{record}.size += (size_t){length};"),
                format!("if ({is_set})\n        return {result};"),
                format!("return {usual};"),
            ],
        )
    }

    /// The bytes to read, and each result that is not the usual one.
    pub fn replies(&self, reply: &Reply, stream: Stream, record: &str) -> Vec<String> {
        let given = |call: &StubCall| {
            let bytes = call.outputs.iter().flat_map(|output| &output.1).copied();
            bytes.take(counts(call).1.max(0) as usize).collect::<Vec<u8>>()
        };
        let pieces: Vec<_> = reply.calls.iter().map(given).collect();
        let input = pieces.concat();
        let fields = pieces.iter().zip(&reply.calls).filter(|(bytes, _)| !bytes.is_empty());
        let fields: Vec<_> =
            fields.map(|(bytes, call)| Field { bytes, reader: call.reader.as_deref() }).collect();
        let text = fields::literals(&fields).unwrap_or_else(|| literal::string(&input));
        let mut statements = Vec::from_iter(
            (!input.is_empty()).then(|| fields::after(&format!("FAKE_WRITES({record}.input,"), &text) + ");"),
        );
        let mut left = input.len() as i64;
        for (index, call) in reply.calls.iter().enumerate().filter(|(_, call)| !call.in_tear_down) {
            let (asked, result) = counts(call);
            let usual =
                if stream.is_input { asked.clamp(0, left) } else { asked * i64::from(self.gives_count()) };
            statements
                .extend((result != usual).then(|| format!("FAKE_RETURNS({record}, {index}, {result});")));
            left -= given(call).len() as i64;
        }
        statements
    }
}

/// That all the input was read, or what the call under test wrote.
pub fn checks(reply: &Reply, stream: Stream, record: &str) -> Vec<Check> {
    let size = |calls: &mut dyn Iterator<Item = &StubCall>| calls.map(|call| counts(call).0).sum::<i64>();
    let own = || reply.calls.iter().filter(|call| !call.in_set_up && !call.in_tear_down);
    if stream.is_input {
        let has_read =
            own().any(|call| counts(call).1 > 0) && !reply.calls.iter().any(|call| call.in_tear_down);
        return Vec::from_iter(
            has_read.then(|| Check::new(format!("{record}.input.size"), Expected::Unsigned("0".into()))),
        );
    }
    let start = size(&mut reply.calls.iter().filter(|call| call.in_set_up));
    let mut bytes = Vec::new();
    for call in own() {
        let Some(Some(Expected::Bytes(piece))) = call.arguments.get(stream.pointer) else { break };
        bytes.extend(piece);
        if piece.len() as i64 != counts(call).0 {
            break;
        }
    }
    let total = Expected::Unsigned(((start + size(&mut own())) as u64).to_string());
    let sent = if start == 0 { format!("{record}.sent") } else { format!("{record}.sent + {start}") };
    let sent = (!bytes.is_empty() && start < 4096).then(|| Check::new(sent, Expected::Bytes(bytes)));
    sent.into_iter().chain([Check::new(format!("{record}.size"), total)]).collect()
}
