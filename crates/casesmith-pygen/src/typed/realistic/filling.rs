//! Chooses an idiom that can stand here, and fills its holes.

use std::ops::Range;

use super::Builder;
use super::generics::{Arity, Wish};
use super::idiom::{Binding, Hole, Idiom, Needs, Piece, SECTIONS, What};
use super::scope::{Variable, can};
use crate::precedence::Precedence;
use crate::typed::code::Code;
use crate::typed::template;
use crate::typed::types::{Bindings, Type};

/// The deepest block of a function, and of a module, in which another may open. CPython refuses 20 nested blocks,
/// of which a `try` can be three.
const NESTED: usize = 2;
const DEEPEST: usize = 4;

/// What the type of an idiom is compared with.
#[derive(Clone, Copy)]
pub(super) enum Goal<'a, 'c> {
    Free,
    Gives(Type<'a>),
    /// The idiom is about this value, as `$it`.
    Takes(&'c Code, Type<'a>),
}

/// An idiom whose choices are made, and what its holes have become so far.
pub(super) struct Filling<'a> {
    pub(super) pieces: Vec<&'static Piece>,
    codes: Vec<Option<Code>>,
    pub(super) bindings: Bindings<'a>,
    memos: Vec<(&'static str, Code)>,
    /// What comes into scope after the block that the current line opens, and after the idiom.
    pub(super) defined: Option<Variable<'a>>,
    pub(super) late: Vec<Variable<'a>>,
    /// The name that the current line's header binds.
    pub(super) header: Option<&'a str>,
    /// The class that the current line opens or makes.
    pub(super) class: Option<usize>,
}

impl Filling<'_> {
    pub(super) fn recall(&self, name: &str) -> Option<&Code> {
        self.memos.iter().rfind(|memo| memo.0 == name).map(|memo| &memo.1)
    }

    pub(super) fn remember(&mut self, name: &'static str, code: Code) {
        self.memos.push((name, code));
    }

    /// The piece at `index` if it is text, and else nothing.
    pub(super) fn text(&self, index: usize) -> &'static str {
        if let Some(Piece::Text(text)) = self.pieces.get(index) { text.text } else { "" }
    }

    pub(super) fn hole(&self, index: usize) -> Option<&'static Hole> {
        if let Some(&Piece::Hole(hole)) = self.pieces.get(index).as_ref() { Some(hole) } else { None }
    }

    fn set(&mut self, index: usize, code: Code) {
        if let Some(name) = self.hole(index).and_then(|hole| hole.memo) {
            self.remember(name, code.clone());
        }
        self.codes[index] = Some(code);
    }

    /// Whether the hole at `index` is the first argument of a call, and so could be starred.
    fn is_argument(&self, index: usize) -> bool {
        let callee = self.text(index.wrapping_sub(1)).strip_suffix('(');
        let follows_name =
            self.hole(index.wrapping_sub(2)).is_some_and(|hole| matches!(hole.what, What::Reference(_)));
        callee.is_some_and(|callee| {
            callee.ends_with(char::is_alphanumeric) || (callee.is_empty() && follows_name)
        }) && self.text(index + 1).starts_with([',', ')'])
    }
}

pub(super) fn atom(text: impl Into<String>) -> Code {
    Code::primary(text, 0)
}

impl<'a> Builder<'a> {
    /// An expression from `section`, unless none can stand here.
    pub(super) fn expression_from(&mut self, section: &str, kind: Option<Type<'a>>) -> Option<Code> {
        self.expression_toward(section, kind.map_or(Goal::Free, Goal::Gives))
    }

    pub(super) fn expression_toward(&mut self, section: &str, goal: Goal<'a, '_>) -> Option<Code> {
        let mut filling = self.choose_idiom(section, goal, false)?;
        let whole = 0..filling.pieces.len();
        Some(self.fill(&mut filling, whole))
    }

    fn permissions(&mut self) -> u32 {
        let has_room = self.nodes < self.wanted + 60;
        let nests = has_room
            && self.indent - self.state.frame.indent.min(self.indent) <= NESTED
            && self.indent <= DEEPEST;
        let style = &self.state.style;
        let (is_wrong, is_awkward) =
            (self.source.flip(style.mistakes * 8.0), self.source.flip(style.awkward * 5.0));
        let extras = [
            (nests, can::NEST),
            (has_room && self.indent < 2, can::DEFINE),
            (is_wrong, can::MISTAKE),
            (is_awkward, can::AWKWARD),
            (!self.state.hint.is_empty() && self.depth <= 2, can::DECLARED),
        ];
        extras.iter().fold(self.state.frame.can, |bits, &(is_set, bit)| bits | (u32::from(is_set) * bit))
    }

    fn meets(&self, needs: &Needs, permissions: u32) -> bool {
        needs.can & !permissions == 0 && self.target.at_least(needs.since) && self.has_all(needs.features)
    }

    fn reaches(&self, idiom: &Idiom, goal: Goal<'a, '_>, bindings: &mut Bindings<'a>) -> bool {
        match (idiom.kind, goal) {
            (Some(Type::Named(name, _)), Goal::Gives(wanted)) if name != wanted.head() => false,
            (Some(kind), Goal::Gives(wanted)) => self.fits(kind, wanted, bindings),
            (Some(kind), Goal::Takes(_, actual)) => self.has_shape(actual, kind, bindings),
            _ => true,
        }
    }

    /// `may_declare` lets it write the variables that the idiom needs, on lines of their own.
    pub(super) fn choose_idiom(
        &mut self,
        section: &str,
        goal: Goal<'a, '_>,
        may_declare: bool,
    ) -> Option<Filling<'a>> {
        let (idioms, permissions) = (SECTIONS.get(section)?, self.permissions());
        let mut bindings = self.context().to_vec();
        let given = bindings.len();
        let mut weights = Vec::with_capacity(idioms.len());
        for idiom in idioms {
            let is_possible =
                self.reaches(idiom, goal, &mut bindings) && self.meets(&idiom.needs, permissions);
            bindings.truncate(given);
            weights.push(if is_possible { self.weight_of(idiom) } else { 0 });
        }
        while let Some(index) = self.choose(&weights) {
            let idiom = &idioms[index];
            let mut filling = Filling {
                pieces: Vec::new(),
                codes: Vec::new(),
                bindings: bindings.clone(),
                memos: Vec::new(),
                defined: None,
                late: Vec::new(),
                header: None,
                class: None,
            };
            self.reaches(idiom, goal, &mut filling.bindings);
            if let Goal::Takes(code, _) = goal {
                filling.remember("it", code.clone());
            }
            let mut needs = idiom.needs;
            if self.make_choices(&idiom.pieces, permissions, &mut filling, &mut needs).is_some()
                && self.find_subjects(&mut filling, may_declare).is_some()
            {
                self.used |= needs.features;
                return Some(filling);
            }
            weights[index] = 0;
        }
        None
    }

    fn weight_of(&self, idiom: &Idiom) -> u32 {
        let is_asked_for = !(idiom.needs.features & self.state.style.pinned).is_empty();
        idiom.weight * self.state.style.liking(idiom.number) * if is_asked_for { 8 } else { 1 }
    }

    /// What the letters `R`, `Y`, `C` and `Self` mean here. They are the first bindings of every idiom.
    pub(super) fn context(&self) -> [(&'a str, Type<'a>); 4] {
        let frame = &self.state.frame;
        let (class, this) = frame.owner.map_or((Type::Any, Type::Any), |index| {
            let inside = self.state.classes[index].inside;
            (*inside, Type::Alias(&Type::Named("Self", &[]), inside))
        });
        [("R", frame.returns), ("Y", frame.yields), ("C", class), ("Self", this)]
    }

    fn make_choices(
        &mut self,
        pieces: &'static [Piece],
        permissions: u32,
        filling: &mut Filling<'a>,
        needs: &mut Needs,
    ) -> Option<()> {
        for piece in pieces {
            match piece {
                Piece::Hole(Hole { what: What::Condition(condition), .. }) => {
                    needs.features |= condition.features;
                }
                Piece::Choice(alternatives) => {
                    let weight = |(index, pieces): (usize, &Vec<Piece>)| match &pieces[0] {
                        Piece::Hole(Hole { what: What::Condition(needs), .. })
                            if !self.meets(needs, permissions) =>
                        {
                            0
                        }
                        _ => 1 + u32::from(index == 0),
                    };
                    let weights: Vec<u32> = alternatives.iter().enumerate().map(weight).collect();
                    let chosen = self.choose(&weights)?;
                    self.make_choices(&alternatives[chosen], permissions, filling, needs)?;
                }
                _ => filling.pieces.push(piece),
            }
        }
        Some(())
    }

    /// Fills the holes that name something which has to exist already.
    fn find_subjects(&mut self, filling: &mut Filling<'a>, may_declare: bool) -> Option<()> {
        filling.codes.resize(filling.pieces.len(), None);
        let is_in_class = self.can(can::CLASS);
        for index in 0..filling.pieces.len() {
            match filling.hole(index).map(|hole| &hole.what) {
                Some(&What::Own(letter, form)) => {
                    let kind = self.own_type(|other| other == form).filter(|&kind| self.is_usable(kind))?;
                    filling.bindings.push((letter, kind));
                    filling.bindings.extend(if let Type::Named(_, &[first, ..]) = kind {
                        Some(("T", first))
                    } else {
                        None
                    });
                }
                Some(What::Override) if self.state.overriding.is_none() => {
                    self.state.overriding = Some(self.inherited_method()?);
                }
                Some(What::Function(definition))
                    if is_in_class && self.state.names.is_taken(definition.name) =>
                {
                    return None;
                }
                _ => {}
            }
        }
        for index in 0..filling.pieces.len() {
            let Some(&What::Variable { kind, is_assigned }) = filling.hole(index).map(|hole| &hole.what)
            else {
                continue;
            };
            let found = self.variable(|builder, variable| {
                variable.signature.is_none()
                    && (!is_assigned || builder.can_assign(variable))
                    && builder.has_shape(variable.kind, kind, &mut filling.bindings.clone())
            });
            let name = if let Some(variable) = found {
                self.has_shape(variable.kind, kind, &mut filling.bindings);
                variable.name
            } else if may_declare && !is_in_class {
                let kind = self.closed(kind, &mut filling.bindings);
                self.element("needed variable", |builder| builder.declaration_of(kind))
            } else {
                return None;
            };
            filling.set(index, atom(name));
        }
        Some(())
    }

    /// The text of some pieces of an idiom, which are one line.
    pub(super) fn fill(&mut self, filling: &mut Filling<'a>, line: Range<usize>) -> Code {
        let has_own_scope =
            |index| matches!(filling.hole(index), Some(Hole { what: What::Bind(Binding::Each, _), .. }));
        if line.clone().any(has_own_scope) {
            self.inline(|builder| builder.fill_holes(filling, line.clone(), 0..3));
        } else {
            self.fill_holes(filling, line.clone(), 0..3);
        }
        self.fill_holes(filling, line.clone(), 3..4);
        let pieces = &filling.pieces[line.clone()];
        let mut code = Code::new("", template::precedence(pieces), 0);
        for (offset, index) in line.enumerate() {
            let recalled = filling.hole(index).and_then(|hole| filling.recall(hole.memo?));
            let Some(operand) = filling.codes[index].as_ref().or(recalled) else {
                code.text += filling.text(index);
                self.nodes += u32::from(filling.text(index).len() > 1);
                continue;
            };
            if pieces.len() == 1 {
                code.precedence = operand.precedence;
            }
            if operand.precedence >= template::needed(pieces, offset) {
                code.text += &operand.text;
            } else {
                code.text.extend(["(", &operand.text, ")"]);
            }
        }
        code
    }

    fn fill_holes(&mut self, filling: &mut Filling<'a>, line: Range<usize>, phases: Range<u8>) {
        for (phase, index) in phases.flat_map(|phase| line.clone().map(move |index| (phase, index))) {
            let Some(hole) = filling.hole(index).filter(|_| filling.codes[index].is_none()) else { continue };
            let own_phase = match hole.what {
                What::Recall => continue,
                _ if hole.is_early => 0,
                What::Bind(Binding::Each, _) | What::Case(_) => 1,
                // What a line binds is not in scope for the rest of it, and takes its type from that.
                What::Bind(..) => 3,
                _ => 2,
            };
            if phase == own_phase {
                let code = self.fill_hole(filling, hole, index, line.clone());
                match hole.what {
                    // These remember a name, and not their text.
                    What::Assume(_)
                    | What::Function(_)
                    | What::Override
                    | What::Class(..)
                    | What::Made(..)
                    | What::Bind(..) => {
                        filling.codes[index] = Some(code);
                    }
                    _ => filling.set(index, code),
                }
            }
        }
    }

    #[expect(clippy::too_many_lines, reason = "one arm for each kind of hole")]
    fn fill_hole(
        &mut self,
        filling: &mut Filling<'a>,
        hole: &Hole,
        index: usize,
        line: Range<usize>,
    ) -> Code {
        let is_starred = matches!(hole.what, What::Value(..))
            && hole.memo.is_none()
            && filling.is_argument(index)
            && self.is_awkward(0.5);
        let bindings = &mut filling.bindings;
        let mut close = |builder: &mut Self, pattern| builder.closed(pattern, bindings);
        let text = match hole.what {
            What::Value(pattern, _) if is_starred => {
                let kind = close(self, pattern);
                self.starred(kind)
            }
            // Tools look hardest at the parts of the idioms that they know.
            What::Value(pattern, hint) if self.depth < 3 && self.is_awkward(1.0) => {
                let kind = close(self, pattern);
                self.depth += 1;
                let code =
                    self.element("awkward part", |builder| builder.expression_from("awkward", Some(kind)));
                self.depth -= 1;
                return code.unwrap_or_else(|| self.operand(kind, bindings, hint));
            }
            What::Value(pattern, hint) => return self.operand(pattern, bindings, hint),
            What::Literal(pattern, hint) => {
                let kind = close(self, pattern);
                return self.hinted(hint, |builder| builder.literal(kind));
            }
            What::Items(pattern, hint) => {
                let kind = close(self, pattern);
                self.items(kind, if hint.is_empty() { self.state.hint } else { hint }).join(", ")
            }
            What::Annotation(pattern) => {
                let kind = close(self, pattern);
                self.annotation(kind)
            }
            What::Spelling(pattern) => {
                let kind = close(self, pattern);
                return Code::new(
                    self.spell_now(kind),
                    if matches!(kind, Type::Union(_)) { Precedence::BitOr } else { Precedence::Primary },
                    0,
                );
            }
            What::RuntimeClass(pattern) => {
                let kind = close(self, pattern);
                self.runtime_class(kind)
            }
            What::Case(pattern) => {
                let kind = close(self, pattern);
                self.case_pattern(kind)
            }
            What::Bind(binding, pattern) => {
                let kind = close(self, pattern);
                self.bind_name(filling, (index, line), binding, kind)
            }
            What::Assume(pattern) => {
                let kind = close(self, pattern);
                let name = hole.memo.and_then(|memo| filling.recall(memo)).map(|code| self.keep(&code.text));
                let known =
                    self.state.variables.iter().rfind(|variable| Some(variable.name) == name).copied();
                self.state.variables.extend(known.map(|variable| Variable {
                    kind,
                    is_used: false,
                    ..variable
                }));
                String::new()
            }
            What::Expression(section, pattern) => {
                let kind = pattern.map(|pattern| close(self, pattern));
                let code = self.element(section, |builder| builder.expression_from(section, kind));
                return code
                    .unwrap_or_else(|| kind.map_or_else(|| atom("None"), |kind| self.expression(kind)));
            }
            What::Generic(letters) => {
                for letter in letters.split(' ') {
                    let wish = match letter {
                        "P" => Wish::Of(Arity::Parameters),
                        "Ts" => Wish::Of(Arity::Tuple),
                        "F" => Wish::Function,
                        _ => Wish::Any,
                    };
                    let others: Vec<_> = bindings.iter().map(|binding| binding.1).collect();
                    bindings.push((letter, self.new_rigid(wish, &others)));
                }
                String::new()
            }
            What::Reference(path) => self.reference(path).to_owned(),
            What::Word(list) => self.word(list).to_owned(),
            What::Statement(section) => {
                self.statement_from(section, Goal::Free);
                String::new()
            }
            What::Production(write) => return write(self),
            What::Function(definition) => {
                return self.named_header(filling, index, |builder, filling| {
                    builder.function_header(definition, filling)
                });
            }
            What::Override => {
                return self.named_header(filling, index, |builder, _| builder.override_header());
            }
            What::Class(letter, form, bases) => {
                return self.named_header(filling, index, |builder, filling| {
                    builder.class_header(letter, form, bases, filling)
                });
            }
            What::Made(letter, form) => {
                return self.named_header(filling, index, |builder, filling| {
                    builder.made_class(letter, form, filling)
                });
            }
            What::Recall | What::Variable { .. } | What::Own(..) | What::Condition(_) => String::new(),
        };
        atom(text)
    }

    /// A header, whose hole remembers the name that it binds.
    fn named_header(
        &mut self,
        filling: &mut Filling<'a>,
        index: usize,
        write: impl FnOnce(&mut Self, &mut Filling<'a>) -> (String, &'a str),
    ) -> Code {
        let (header, name) = self.element("header", |builder| write(builder, filling));
        filling.header = Some(name);
        if let Some(memo) = filling.hole(index).and_then(|hole| hole.memo) {
            filling.remember(memo, atom(name));
        }
        atom(header)
    }
}
