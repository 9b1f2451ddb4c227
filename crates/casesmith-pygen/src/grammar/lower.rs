//! Resolves a grammar's names, expands its templates and compiles its terminals.

use rustc_hash::FxHashMap;

use super::GrammarError;
use super::pattern::Pattern;
use super::syntax::{Definition, Definitions, Item};
use super::tokens::PythonToken;

/// CPython's grammar has about 2,000.
const MAX_NODES: usize = 100_000;
/// How deeply terminals may be defined by other terminals, and templates by other templates.
const MAX_DEPTH: usize = 30;
const MAX_PATTERN_BYTES: usize = 20_000;

/// An index into [`Lowered::nodes`].
pub(super) type Id = usize;

#[derive(Debug, Clone)]
pub(super) enum Node {
    Literal(String),
    /// An index into [`Lowered::patterns`].
    Pattern(usize),
    Token(PythonToken),
    /// An index into [`Lowered::rules`].
    Rule(usize),
    Sequence(Vec<Id>),
    Choice(Vec<Id>),
    Repeat {
        item: Id,
        least: u32,
        most: u32,
    },
    /// The next token is, or is not, one that `item` can be.
    Lookahead {
        item: Id,
        positive: bool,
    },
}

#[derive(Debug)]
pub(super) struct Rule {
    pub(super) name: String,
    pub(super) line: usize,
    pub(super) body: Id,
}

#[derive(Debug, Default)]
pub(super) struct Lowered {
    pub(super) nodes: Vec<Node>,
    /// The rules in the file's order, then the instances of templates.
    pub(super) rules: Vec<Rule>,
    pub(super) patterns: Vec<Pattern>,
    pub(super) ignored: Vec<Pattern>,
    /// The grammar's literals, sorted. No name is spelt like one.
    pub(super) reserved: Vec<String>,
    /// Whether it has Python's line structure.
    pub(super) indented: bool,
    /// Whether a space may stand between tokens.
    pub(super) spaced: bool,
}

impl Lowered {
    pub(super) fn is_reserved(&self, word: &str) -> bool {
        self.reserved.binary_search_by(|reserved| reserved.as_str().cmp(word)).is_ok()
    }
}

pub(super) fn lower(definitions: &Definitions) -> Result<Lowered, GrammarError> {
    let mut lowering = Lowering {
        definitions,
        named: FxHashMap::default(),
        instances: FxHashMap::default(),
        compiled: FxHashMap::default(),
        depth: 0,
        line: 1,
        result: Lowered::default(),
    };
    for (definition, is_rule) in (definitions.rules.iter().map(|rule| (rule, true)))
        .chain(definitions.terminals.iter().map(|terminal| (terminal, false)))
    {
        if let Some((first, _)) = lowering.named.insert(&definition.name, (definition, is_rule)) {
            return Err(GrammarError::at(
                definition.line,
                format!("`{}` is already defined on line {}", first.name, first.line),
            ));
        }
        if is_rule {
            literals(&definition.body, &mut lowering.result.reserved);
        }
    }
    lowering.result.reserved.sort();
    lowering.result.indented = definitions
        .declared
        .as_ref()
        .is_none_or(|declared| declared.iter().any(|name| name.ends_with("INDENT")));
    let plain_rules = || definitions.rules.iter().filter(|rule| rule.parameters.is_empty());
    for rule in plain_rules() {
        lowering.reserve(rule, Vec::new());
    }
    for (index, rule) in plain_rules().enumerate() {
        lowering.line = rule.line;
        lowering.result.rules[index].body = lowering.item(&rule.body, &[])?;
    }
    for ignored in &definitions.ignored {
        let pattern = lowering.compile(&ignored.body, "what `%ignore` names", ignored.line)?;
        lowering.result.ignored.push(pattern);
    }
    let ignores_space = lowering.result.ignored.iter().any(|pattern| pattern.match_length(" ") == Some(1));
    lowering.result.spaced = ignores_space || definitions.declared.is_none();
    Ok(lowering.result)
}

fn literals(item: &Item, found: &mut Vec<String>) {
    match item {
        Item::Literal(text) => found.push(text.clone()),
        Item::Regex(_) | Item::Lookahead { .. } => {}
        Item::Sequence(items) | Item::Choice(items) | Item::Name { arguments: items, .. } => {
            for item in items {
                literals(item, found);
            }
        }
        Item::Repeat { item, .. } | Item::Gather { item, .. } => literals(item, found),
    }
}

struct Lowering<'a> {
    definitions: &'a Definitions,
    /// Each definition, and whether it is a rule.
    named: FxHashMap<&'a str, (&'a Definition, bool)>,
    /// The index of each rule, by its name and arguments.
    instances: FxHashMap<(&'a str, Vec<Id>), usize>,
    /// The node of each terminal.
    compiled: FxHashMap<&'a str, Id>,
    depth: usize,
    /// The line of the rule that is being lowered.
    line: usize,
    result: Lowered,
}

/// The arguments of the template that is being expanded.
type Arguments<'a> = [(&'a str, Id)];

impl<'a> Lowering<'a> {
    fn add(&mut self, node: Node) -> Result<Id, GrammarError> {
        if self.result.nodes.len() == MAX_NODES {
            return Err(GrammarError::at(self.line, format!("the grammar has more than {MAX_NODES} items")));
        }
        self.result.nodes.push(node);
        Ok(self.result.nodes.len() - 1)
    }

    fn reserve(&mut self, rule: &'a Definition, arguments: Vec<Id>) -> usize {
        self.instances.insert((&rule.name, arguments), self.result.rules.len());
        self.result.rules.push(Rule { name: rule.name.clone(), line: rule.line, body: 0 });
        self.result.rules.len() - 1
    }

    fn items(&mut self, items: &'a [Item], scope: &Arguments<'a>) -> Result<Vec<Id>, GrammarError> {
        items.iter().map(|item| self.item(item, scope)).collect()
    }

    fn item(&mut self, item: &'a Item, scope: &Arguments<'a>) -> Result<Id, GrammarError> {
        let node = match item {
            Item::Sequence(items) | Item::Choice(items) if items.len() == 1 => {
                return self.item(&items[0], scope);
            }
            Item::Literal(text) => Node::Literal(text.clone()),
            Item::Regex(source) => return self.terminal(source, item, "the pattern", self.line),
            Item::Name { name, line, arguments } => return self.name(name, *line, arguments, scope),
            Item::Choice(items) => Node::Choice(self.items(items, scope)?),
            Item::Sequence(items) => {
                let mut ids = self.items(items, scope)?;
                // `&'if' if_stmt` only speeds a parser up: what follows starts that way by itself.
                let last = ids.last().copied();
                ids.retain(|&id| {
                    Some(id) == last
                        || !matches!(self.result.nodes[id], Node::Lookahead { positive: true, .. })
                });
                Node::Sequence(ids)
            }
            Item::Repeat { item, least, most } => {
                Node::Repeat { item: self.item(item, scope)?, least: *least, most: *most }
            }
            Item::Lookahead { item, positive } => {
                Node::Lookahead { item: self.item(item, scope)?, positive: *positive }
            }
            Item::Gather { item, separator } => {
                let (item, separator) = (self.item(item, scope)?, self.item(separator, scope)?);
                let next = self.add(Node::Sequence(vec![separator, item]))?;
                Node::Sequence(vec![item, self.add(Node::Repeat { item: next, least: 0, most: u32::MAX })?])
            }
        };
        self.add(node)
    }

    fn name(
        &mut self,
        name: &'a str,
        line: usize,
        arguments: &'a [Item],
        scope: &Arguments<'a>,
    ) -> Result<Id, GrammarError> {
        if let Some(&(_, id)) = scope.iter().find(|argument| argument.0 == name) {
            return Ok(id);
        }
        let bare = name.trim_start_matches('_');
        let definition = match self.named.get(name) {
            Some(&(rule, true)) => rule,
            // Its pattern takes in the next line's indent, which is for INDENT and DEDENT to decide.
            Some(_) if self.result.indented && matches!(bare, "NEWLINE" | "NL") => {
                return self.add(Node::Token(PythonToken::Newline));
            }
            Some(&(terminal, false)) => {
                return self.terminal(name, &terminal.body, &format!("`{name}`"), terminal.line);
            }
            None => {
                let is_declared = self
                    .definitions
                    .declared
                    .as_ref()
                    .map(|declared| declared.iter().any(|other| other == name));
                return match (PythonToken::named(bare), is_declared) {
                    (Some(node), None | Some(true)) => self.add(node),
                    (None, Some(true)) => {
                        Err(GrammarError::at(line, format!("`{name}` is only declared: give it a pattern")))
                    }
                    _ => Err(self.undefined(name, line)),
                };
            }
        };
        if arguments.len() != definition.parameters.len() {
            let (wanted, given) = (definition.parameters.len(), arguments.len());
            return Err(GrammarError::at(
                line,
                format!("`{name}` takes {wanted} arguments, but is given {given}"),
            ));
        }
        let arguments = self.items(arguments, scope)?;
        let index = match self.instances.get(&(name, arguments.clone())) {
            Some(&index) => index,
            None => self.instantiate(definition, &arguments)?,
        };
        self.add(Node::Rule(index))
    }

    fn undefined(&self, name: &str, line: usize) -> GrammarError {
        let known =
            self.definitions.rules.iter().chain(&self.definitions.terminals).map(|other| other.name.as_str());
        GrammarError::at(line, format!("`{name}` is not defined{}", crate::error::hint(name, known)))
    }

    fn instantiate(&mut self, template: &'a Definition, arguments: &[Id]) -> Result<usize, GrammarError> {
        if self.depth == MAX_DEPTH {
            return Err(GrammarError::at(
                template.line,
                format!("the template `{}` expands without end", template.name),
            ));
        }
        let index = self.reserve(template, arguments.to_vec());
        let scope: Vec<_> =
            template.parameters.iter().map(String::as_str).zip(arguments.iter().copied()).collect();
        self.depth += 1;
        self.result.rules[index].body = self.item(&template.body, &scope)?;
        self.depth -= 1;
        Ok(index)
    }

    fn terminal(&mut self, key: &'a str, body: &Item, what: &str, line: usize) -> Result<Id, GrammarError> {
        if let Some(&id) = self.compiled.get(key) {
            return Ok(id);
        }
        let node = if let Some(text) = only_literal(body) {
            Node::Literal(text.to_owned())
        } else {
            let pattern = self.compile(body, what, line)?;
            self.result.patterns.push(pattern);
            Node::Pattern(self.result.patterns.len() - 1)
        };
        let id = self.add(node)?;
        self.compiled.insert(key, id);
        Ok(id)
    }

    fn compile(&self, body: &Item, what: &str, line: usize) -> Result<Pattern, GrammarError> {
        let regex = self.regex(body, 0, line)?;
        let pattern = Pattern::new(&regex, |text| self.result.is_reserved(text))
            .or_else(|_| Pattern::new(&regex, |_| false));
        pattern.map_err(|fault| GrammarError::at(line, format!("{what} {fault}")))
    }

    /// A terminal's definition as one regular expression.
    fn regex(&self, item: &Item, depth: usize, line: usize) -> Result<String, GrammarError> {
        let too_long =
            || GrammarError::at(line, format!("this terminal's pattern is over {MAX_PATTERN_BYTES} bytes"));
        let parts = |items: &[Item]| {
            let mut length = 0;
            let checked = |item| {
                let part = self.regex(item, depth, line)?;
                length += part.len() + 1;
                if length > MAX_PATTERN_BYTES { Err(too_long()) } else { Ok(part) }
            };
            items.iter().map(checked).collect::<Result<Vec<_>, _>>()
        };
        Ok(match item {
            Item::Sequence(items) | Item::Choice(items) if items.len() == 1 => {
                self.regex(&items[0], depth, line)?
            }
            Item::Literal(text) => regex_syntax::escape(text),
            Item::Regex(source) => format!("(?:{source})"),
            Item::Sequence(items) => format!("(?:{})", parts(items)?.concat()),
            Item::Choice(items) => {
                // Like Lark, try the longer alternatives first.
                let mut parts = parts(items)?;
                parts.sort_by_key(|part| std::cmp::Reverse(part.len()));
                format!("(?:{})", parts.join("|"))
            }
            Item::Repeat { item, least, most } => {
                let most = if *most == u32::MAX { String::new() } else { most.to_string() };
                format!("(?:{}){{{least},{most}}}", self.regex(item, depth, line)?)
            }
            Item::Name { name, line: used_at, .. } => match self.named.get(name.as_str()) {
                None => return Err(self.undefined(name, *used_at)),
                Some((_, true)) => {
                    return Err(GrammarError::at(
                        *used_at,
                        format!("a terminal cannot hold the rule `{name}`"),
                    ));
                }
                Some((terminal, _)) if depth == MAX_DEPTH => {
                    return Err(GrammarError::at(
                        terminal.line,
                        format!("the terminal `{name}` is endless: it holds itself"),
                    ));
                }
                Some((terminal, _)) => self.regex(&terminal.body, depth + 1, line)?,
            },
            // Only `.gram` files have these, and they have no terminals of their own.
            Item::Gather { .. } | Item::Lookahead { .. } => String::new(),
        })
    }
}

fn only_literal(item: &Item) -> Option<&str> {
    match item {
        Item::Literal(text) => Some(text),
        Item::Sequence(items) | Item::Choice(items) if items.len() == 1 => only_literal(&items[0]),
        _ => None,
    }
}
