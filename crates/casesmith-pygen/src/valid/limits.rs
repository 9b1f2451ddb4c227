//! Modules that count up to a limit of the compiler, or to where it changes how it encodes something.

use casesmith_choice::Source;

use crate::{Feature, FeatureSet, Options, OptionsError, Origin, Program, Start, Version, text};

/// Where a display is built in steps, where an argument needs a prefix, and where a byte runs out.
const COUNTS: [usize; 10] = [16, 17, 30, 31, 64, 127, 128, 255, 256, 257];
/// The tokenizer takes 100 indents.
const MOST_INDENTS: usize = 99;

/// A kind of scope: its first lines, and the statements that are legal in it.
struct Scope {
    heading: &'static [&'static str],
    statements: &'static [&'static str],
    suspends: bool,
    since: u8,
}

const fn scope(heading: &'static [&str], statements: &'static [&str], suspends: bool, since: u8) -> Scope {
    Scope { heading, statements, suspends, since }
}

const SCOPES: [Scope; 8] = [
    scope(&[], &["pass", "a = b", "raise a"], false, 8),
    scope(&["def f(a, b):"], &["pass", "return a", "return a(b)", "lambda: a", "del a"], false, 8),
    scope(&["def f(a, b):"], &["yield", "yield a", "a = yield from b"], true, 8),
    scope(&["async def f(a, b):"], &["pass", "await a", "return await a"], true, 8),
    scope(&["async def f(a, b):"], &["yield a", "yield await a"], true, 8),
    scope(&["class A:"], &["pass", "a = b", "a: b"], false, 8),
    scope(&["class A:", "def f(a, b):"], &["super().f()", "return __class__"], false, 8),
    scope(&["def f[T](a, b):"], &["return T", "yield T"], true, 12),
];

/// The lines before a body, the lines after it, and how many of the compiler's blocks it is in.
const BLOCKS: [(&[&str], &[&str], usize); 9] = [
    (&["with a:"], &[], 1),
    (&["for a in b:"], &[], 1),
    (&["while a:"], &[], 1),
    (&["with a as b:"], &[], 1),
    (&["try:"], &["finally: pass"], 1),
    (&["try: pass", "finally:"], &[], 1),
    (&["try: a", "except b as a:"], &[], 2),
    (&["async with a:"], &[], 1),
    (&["async for a in b:"], &[], 1),
];

/// What comes before the items, an item with `#` for its number, what parts them, and what comes after.
const LISTS: [(&str, &str, &str, &str); 22] = [
    ("a(", "b", ", ", ")"),
    ("a.b(", "#", ", ", ", *b)"),
    ("a(", "k#=b", ", ", ")"),
    ("a(**b, ", "k#=#", ", ", ")"),
    ("def g(", "p#", ", ", "): return lambda: p0"),
    ("def g(*, ", "p#=#", ", ", "): pass"),
    ("def g(", "p#: a", ", ", ", /): pass"),
    ("class B(", "a", ", ", "): pass"),
    ("c = [", "#.5", ", ", ", a]"),
    ("c = {", "'#'", ", ", "}"),
    ("c = {", "#: a", ", ", "}"),
    ("c = (", "*a", ", ", ")"),
    ("c = a in (", "#", ", ", ")"),
    ("", "v#", ", ", " = a"),
    ("*c, ", "v#", ", ", " = a"),
    ("", "v# = #000", "; ", "; c = lambda: v0"),
    ("c = a", ".n#", "", ""),
    ("c = f'", "{a}#", "", "'"),
    ("c = ", "a", " < ", ""),
    ("c = ", "a", " or ", ""),
    ("c = [c for c in a", " if b", "", "]"),
    ("del ", "a[#]", ", ", ""),
];

pub(crate) fn validate(options: &Options) -> Result<(), OptionsError> {
    let is_free = options.start == Start::File
        && options.node.is_none()
        && matches!(options.origin, Origin::BuiltIn)
        && (options.without & FeatureSet::SYNTAX) - FeatureSet::LAYOUT == FeatureSet::EMPTY;
    if is_free || !options.with.contains(Feature::CompilerLimit) {
        return Ok(());
    }
    Err(OptionsError::Conflict(
        "the feature `compiler-limit` writes whole modules of its own: ask for no node, start, grammar or \
         corpus, and leave out only features of layout"
            .into(),
    ))
}

pub(super) fn generate(source: &mut Source, options: &Options) -> Program {
    let scope =
        &SCOPES[source.weighted(&SCOPES.each_ref().map(|one| options.target.at_least(one.since).into()))];
    let mut lines = Lines { source, text: String::new(), depth: 0, scope, target: options.target };
    for line in scope.heading {
        lines.open(line);
    }
    match lines.source.weighted(&[4, 2, 4, 2, 1]) {
        0 => lines.nested_blocks(),
        1 => lines.one_with(),
        2 => lines.list(),
        3 => lines.jump(),
        _ => lines.indents(),
    }
    let written = lines.text;
    let mut program = text::disarrange(source, &written, options);
    program.features.insert(Feature::CompilerLimit);
    program
}

struct Lines<'a> {
    source: &'a mut Source,
    text: String,
    depth: usize,
    scope: &'a Scope,
    target: Version,
}

impl Lines<'_> {
    fn line(&mut self, line: &str) {
        self.text.extend([&" ".repeat(self.depth), line, "\n"]);
    }

    fn open(&mut self, line: &str) {
        self.line(line);
        self.depth += 1;
    }

    fn statement(&mut self) {
        let statement = *self.source.pick(self.scope.statements);
        self.line(statement);
    }

    fn is_async(&self) -> bool {
        self.scope.heading.first().is_some_and(|line| line.starts_with("async"))
    }

    /// As many as are legal, or just fewer. 3.13 added one, which a generator or a coroutine takes for itself.
    fn blocks(&mut self) -> usize {
        20 + usize::from(self.target.at_least(13) && !self.scope.suspends) - self.source.weighted(&[4, 1, 1])
    }

    fn count(&mut self) -> usize {
        *self.source.pick(&COUNTS)
    }

    fn nested_blocks(&mut self) {
        let offered = &BLOCKS[..BLOCKS.len() - if self.is_async() { 0 } else { 2 }];
        let (mut left, usual, mut endings) = (self.blocks(), self.source.pick(offered), Vec::new());
        // The body of a `finally` is compiled twice, so each doubles the work.
        let (is_mixed, mut doublings) = (self.source.flip(0.4), 0);
        while left > 0 {
            let mut block = if is_mixed { self.source.pick(offered) } else { usual };
            doublings += usize::from(block.0.contains(&"finally:"));
            if block.2 > left || (block.0.contains(&"finally:") && doublings > 3) {
                block = &BLOCKS[0];
            }
            endings.push((self.depth, block.1));
            for line in block.0 {
                self.line(line);
            }
            self.depth += 1;
            left -= block.2;
        }
        self.statement();
        for (depth, lines) in endings.into_iter().rev() {
            self.depth = depth;
            for line in lines {
                self.line(line);
            }
        }
    }

    fn one_with(&mut self) {
        let keyword = if self.is_async() && self.source.flip(0.5) { "async with" } else { "with" };
        let items = vec![*self.source.pick(&["a", "a as b", "a()"]); self.blocks()];
        self.open(&format!("{keyword} {}:", items.join(", ")));
        self.statement();
    }

    fn list(&mut self) {
        let (before, item, between, after) = *self.source.pick(&LISTS);
        let items: Vec<_> = (0..self.count()).map(|number| item.replace('#', &number.to_string())).collect();
        self.line(&[before, &items.join(between), after].concat());
        self.statement();
    }

    /// Over a body of any length near that at which the distance needs one more byte.
    fn jump(&mut self) {
        let (heading, last, ending) = *self.source.pick(&[
            ("if a:", "pass", "else: b"),
            ("while a:", "continue", "else: b"),
            ("for a in b:", "break", "else: b"),
            ("try:", "b", "except a: b"),
            ("with a:", "b", "b"),
        ]);
        self.open(heading);
        // Each `b` takes two instructions or more, by the scope and the version.
        let length = self.count() / *self.source.pick(&[2, 1, 3, 6]) + 2 - self.source.below(4);
        self.line(&vec!["b"; length].join("; "));
        self.statement();
        self.line(last);
        self.depth -= 1;
        self.line(ending);
    }

    fn indents(&mut self) {
        // Before 3.9, the parser's stack ends first.
        let most = if self.target.at_least(9) { MOST_INDENTS } else { MOST_INDENTS - 10 };
        let depth = most - self.source.below(3);
        while self.depth < depth {
            self.open("if a:");
        }
        self.statement();
    }
}
