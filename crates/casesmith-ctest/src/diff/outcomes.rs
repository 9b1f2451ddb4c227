//! The condition under which two paths, one through each version, end differently. It is a term over their inputs, so
//! it speaks for every input that takes both.

use std::collections::{BTreeMap, BTreeSet};

use casesmith_llvm::{GlobalId, Module};
use casesmith_symex::solver::Constraints;
use casesmith_symex::term::{Model, Term};
use casesmith_symex::{
    Address, End, ErrorKind, Hardware, Memory, Object, ObjectId, ObjectKind, Path, Stub, StubCall,
};

/// A larger block is not compared.
const MOST_BYTES: u64 = 1 << 20;

/// Where a difference lies, from where a caller is surest to see it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    /// The end, the result, or a call of a fake.
    Result,
    /// An argument's bytes, or those that the result points to.
    Near,
    Far,
    /// A block's size, or which bytes are set.
    Layout,
}

/// A condition for each depth at which they may differ. Both paths hold under `constraints`.
pub fn differences(
    modules: [&Module; 2],
    paths: [&Path; 2],
    test: usize,
    constraints: &Constraints,
    twin_of: impl Fn(GlobalId) -> Option<GlobalId>,
) -> BTreeMap<Depth, Term> {
    let memories = paths.map(|path| &path.after);
    let changed = paths.map(|path| path.after.changed_since(&path.initial).into_iter().collect());
    let mut walk = Walk {
        modules,
        constraints,
        model: constraints.model(),
        memories,
        changed,
        seen: BTreeSet::new(),
        open: Vec::new(),
        found: BTreeMap::new(),
    };
    match paths.map(|path| &path.end) {
        [End::Error(ours), End::Error(theirs)]
            if ours.kind == theirs.kind && ours.kind != ErrorKind::Leak => {}
        [End::Exited(ours), End::Exited(theirs)] => {
            walk.note(Depth::Result, ours.trunc(8).equals(&theirs.trunc(8)).not());
            walk.fakes(paths, test);
        }
        [End::Error(ours), End::Error(theirs)] if ours.kind != theirs.kind => walk.differ(Depth::Result),
        [End::Returned, End::Returned] | [End::Error(_), End::Error(_)] => {
            walk.fakes(paths, test);
            walk.memories = memories;
            walk.results(paths, test);
            walk.variables(paths, twin_of);
        }
        _ => walk.differ(Depth::Result),
    }
    walk.found
}

struct Walk<'a> {
    modules: [&'a Module; 2],
    constraints: &'a Constraints,
    model: Model,
    memories: [&'a Memory; 2],
    /// The objects that each path has made or written to.
    changed: [BTreeSet<ObjectId>; 2],
    seen: BTreeSet<[ObjectId; 2]>,
    open: Vec<([ObjectId; 2], Depth)>,
    found: BTreeMap<Depth, Term>,
}

impl<'a> Walk<'a> {
    fn note(&mut self, depth: Depth, condition: Term) {
        if condition.as_bool() != Some(false) {
            self.found.entry(depth).and_modify(|known| *known = known.or(&condition)).or_insert(condition);
        }
    }

    fn differ(&mut self, depth: Depth) {
        self.note(depth, Term::bool(true));
    }

    fn fakes(&mut self, paths: [&'a Path; 2], test: usize) {
        let calls =
            paths.map(|path| path.stub_calls.iter().filter(|call| call.step <= test).collect::<Vec<_>>());
        if calls[0].len() != calls[1].len() {
            return self.differ(Depth::Result);
        }
        for (ours, theirs) in calls[0].iter().zip(&calls[1]) {
            let is_same = match (ours.stub, theirs.stub) {
                (Stub::Undefined(a), Stub::Undefined(b)) => {
                    self.modules[0][a].name == self.modules[1][b].name
                }
                (Stub::Hardware(Hardware::Instruction), Stub::Hardware(Hardware::Instruction)) => {
                    let text = |call: &StubCall| {
                        let text = call.result.as_ref()?;
                        Some((0..text.size.as_const()? as u64).map(|at| text.term(at, 1)).collect::<Vec<_>>())
                    };
                    text(ours) == text(theirs)
                }
                (a, b) => a == b,
            };
            if !is_same || ours.arguments.len() != theirs.arguments.len() {
                return self.differ(Depth::Result);
            }
            self.memories = [&ours.memory, &theirs.memory];
            for (a, b) in ours.arguments.iter().zip(&theirs.arguments) {
                let width = a.width().max(b.width());
                self.word(
                    [a.term.zext(width), b.term.zext(width)],
                    [&[], &[]],
                    &Term::bool(true),
                    Depth::Result,
                );
            }
            self.follow();
            self.seen.clear();
        }
    }

    fn results(&mut self, paths: [&Path; 2], test: usize) {
        for step in (0..=test).rev() {
            match paths.map(|path| path.results.get(step).and_then(Option::as_ref)) {
                [Some(ours), Some(theirs)] => self.bytes([ours, theirs], Depth::Result),
                [None, None] => {}
                _ => self.differ(Depth::Layout),
            }
        }
        self.follow();
    }

    /// The inputs, the globals and the C library's state, as far as either path has changed them.
    fn variables(&mut self, paths: [&Path; 2], twin_of: impl Fn(GlobalId) -> Option<GlobalId>) {
        let mut library = [Vec::new(), Vec::new()];
        let (changed, mut matched) = (self.changed.clone(), BTreeSet::new());
        for (side, id) in [0, 1].into_iter().flat_map(|side| changed[side].iter().map(move |&id| (side, id)))
        {
            match self.memories[side].object(id).map(|object| object.kind) {
                Some(ObjectKind::Input(input)) => {
                    self.open.push((paths.map(|path| path.input(input)), Depth::Near));
                }
                Some(ObjectKind::Global(global)) if !matched.contains(&(side, id)) => {
                    let all = (0..self.modules[0].globals.len() as u32).map(GlobalId);
                    let pair = match side {
                        0 => twin_of(global).map(|twin| [global, twin]),
                        _ => all
                            .filter(|&it| self.modules[0][it].name == self.modules[1][global].name)
                            .map(|it| [it, global])
                            .next(),
                    };
                    match pair.map(|pair| [0, 1].map(|side| paths[side].global(pair[side]))) {
                        Some(ids) => {
                            matched.insert((1, ids[1]));
                            self.open.push((ids, Depth::Far));
                        }
                        None => self.differ(Depth::Layout),
                    }
                }
                Some(ObjectKind::Library(name)) => library[side].push((name, id)),
                _ => {}
            }
        }
        for objects in &mut library {
            objects.sort();
        }
        if library[0].iter().map(|it| it.0).ne(library[1].iter().map(|it| it.0)) {
            self.differ(Depth::Far);
        } else {
            self.open.extend(library[0].iter().zip(&library[1]).map(|(a, b)| ([a.1, b.1], Depth::Far)));
        }
        self.follow();
    }

    fn follow(&mut self) {
        while let Some((ids, depth)) = self.open.pop() {
            if self.seen.contains(&ids) {
                continue;
            }
            let [Some(ours), Some(theirs)] = [0, 1].map(|side| self.memories[side].object(ids[side])) else {
                continue;
            };
            let is_untouched = [0, 1].iter().all(|&side| !self.changed[side].contains(&ids[side]));
            // Two pointers to one block are not two pointers to equal blocks.
            let is_shared = ours.kind == ObjectKind::Heap
                && self.seen.iter().any(|it| it[0] == ids[0] || it[1] == ids[1]);
            self.seen.insert(ids);
            if is_shared || !self.is_same_kind(ours.kind, theirs.kind) || ours.freed != theirs.freed {
                self.differ(depth);
            } else if !(ours.freed || is_untouched && matches!(ours.kind, ObjectKind::Input(_))) {
                self.bytes([ours, theirs], depth);
            }
        }
    }

    fn is_same_kind(&self, ours: ObjectKind, theirs: ObjectKind) -> bool {
        match (ours, theirs) {
            (ObjectKind::Function(a), ObjectKind::Function(b)) => {
                let name = |side: usize, id: casesmith_llvm::FunctionId| {
                    self.modules[side].functions.get(id.index()).map(|it| &it.name)
                };
                name(0, a) == name(1, b)
            }
            (ObjectKind::Global(a), ObjectKind::Global(b)) => {
                let name = |side: usize, id: GlobalId| {
                    self.modules[side].globals.get(id.index()).filter(|it| !it.is_static).map(|it| &it.name)
                };
                name(0, a) == name(1, b)
            }
            _ => ours == theirs,
        }
    }

    fn bytes(&mut self, objects: [&Object; 2], depth: Depth) {
        let ([ours, theirs], word) = (objects, self.modules[0].types.pointer_bytes());
        self.note(Depth::Layout, ours.size.equals(&theirs.size).not());
        let end = self.constraints.bounds(&ours.size).1.min(self.constraints.bounds(&theirs.size).1) as u64;
        // One word of the fill stands for the rest, as of a stream's room.
        let written =
            ours.written_end().zip(theirs.written_end()).map(|(a, b)| a.max(b).next_multiple_of(word) + word);
        let end = written.map_or(end, |written| written.min(end));
        if end > MOST_BYTES {
            self.differ(Depth::Layout);
        }
        let is_fixed = objects.iter().all(|object| object.size.as_const().is_some());
        let (targets, end, mut offset) = (objects.map(Object::targets), end.min(MOST_BYTES), 0);
        while offset < end {
            let may_point = targets.iter().any(|it| !it.is_empty());
            let count = if (is_fixed || may_point) && end - offset >= word { word } else { 1 } as u32;
            let unset = objects.map(|object| object.read(offset, count, &self.model).undefined);
            if unset[0] != unset[1] {
                self.differ(Depth::Layout);
            }
            let is_word = may_point && u64::from(count) == word;
            let terms =
                objects.map(|it| if is_word { it.address(offset, count) } else { it.term(offset, count) });
            let set = terms[0].like(!(unset[0] | unset[1]) & (u128::MAX >> (128 - terms[0].width())));
            let at = ours.size.like(offset.into());
            let is_inside = at.ult(&ours.size).and(&at.ult(&theirs.size));
            self.word(terms.map(|term| term.and(&set)), [&targets[0], &targets[1]], &is_inside, depth);
            offset += u64::from(count);
        }
    }

    /// The object that a word points into, and that object's address. One that may be null has it as its highest value.
    fn target(&self, side: usize, term: &Term, known: &[ObjectId]) -> Option<(ObjectId, Term)> {
        let values = [term.eval(&self.model), term.bounds().1].into_iter().filter(|_| term.width() == 64);
        values.into_iter().find_map(|bits| {
            let Address::In { object, offset } = Address::decode(bits as u64) else { return None };
            let is_there =
                || self.memories[side].object(object).is_some() && offset.unsigned_abs() <= MOST_BYTES;
            // An argument of a fake comes without the objects that it may point into.
            let is_pointer =
                known.contains(&object) || (known.is_empty() || term.as_const().is_some()) && is_there();
            is_pointer.then(|| (object, term.like((bits as u64).wrapping_sub(offset as u64).into())))
        })
    }

    fn word(&mut self, terms: [Term; 2], targets: [&[ObjectId]; 2], is_inside: &Term, depth: Depth) {
        let [ours, theirs] = match [0, 1].map(|side| self.target(side, &terms[side], targets[side])) {
            [Some(ours), Some(theirs)] => {
                self.open.push((
                    [ours.0, theirs.0],
                    if depth == Depth::Result { Depth::Near } else { Depth::Far },
                ));
                let offset = |term: &Term, start: &Term| {
                    Term::ite(&term.is_zero(), &term.like(1 << 63), &term.sub(start))
                };
                [offset(&terms[0], &ours.1), offset(&terms[1], &theirs.1)]
            }
            _ => terms,
        };
        self.note(depth, ours.equals(&theirs).not().and(is_inside));
    }
}
