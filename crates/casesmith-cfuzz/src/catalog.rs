//! The calls that a fuzzer can make, each in several sizes, and the values that fit them.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use casesmith_cmodel::literal;
use casesmith_cplan::sequence::{Joints, Link, Terms};
use casesmith_cplan::settings::FunctionSettings;
use casesmith_cplan::{Planner, Variant, names};
use casesmith_llvm::FunctionId;
use casesmith_symex::term::mask;
use rayon::prelude::*;

use crate::inputs::{Settled, Values};
use crate::piece::{Kind, Piece};

/// A string of the first size has room for 8 bytes, and one of the last for 8,192.
pub const SIZES: usize = 11;
const LONGEST_ARRAY: u64 = 1024;

pub struct Function {
    pub id: FunctionId,
    pub joints: Joints,
    /// It gets tests, so what its calls do counts.
    pub is_target: bool,
    pub settings: FunctionSettings,
    /// For each object that it takes and the one that it gives, the index of the type.
    pub takes: Vec<usize>,
    pub gives: Option<usize>,
    /// For each object that it takes.
    pub terms: Vec<Terms>,
    /// The indexes of the functions that may read what it writes, as a decoder does.
    pub inverses: Vec<usize>,
    /// The index of the same function with its strings cut, if that differs.
    pub cut: Option<usize>,
    /// An array of numbers can, but one of pointers would bring more objects with it.
    arrays_grow: bool,
    pieces: [OnceLock<Option<Piece>>; SIZES],
}

impl Function {
    pub fn variant(&self, size: usize) -> Variant {
        Variant::sized(
            &self.settings,
            8 << size,
            if self.arrays_grow { (4 << size).min(LONGEST_ARRAY) } else { 4 },
        )
    }

    pub fn link<'l>(&'l self, variant: &'l Variant, givers: &'l [usize]) -> Link<'l> {
        Link { function: self.id, joints: &self.joints, settings: &self.settings, variant, givers }
    }

    pub fn may_lack_memory(&self) -> bool {
        self.settings.malloc_may_fail != Some(false)
    }
}

/// The indexes of the functions that have to do with one type.
#[derive(Default)]
pub struct Kin {
    pub makers: Vec<usize>,
    /// Each with the index of the object among those that it takes.
    pub changers: Vec<(usize, usize)>,
    pub users: Vec<(usize, usize)>,
}

pub struct Catalog<'a> {
    pub(crate) planner: &'a Planner<'a>,
    pub(crate) functions: Vec<Function>,
    /// For each type.
    pub(crate) kin: Vec<Kin>,
    pub(crate) targets: Vec<usize>,
    /// Those that change only the library's own variables.
    pub(crate) openers: Vec<usize>,
}

impl<'a> Catalog<'a> {
    /// Each function says whether it gets tests. The others may only lead up to those.
    pub fn new(planner: &'a Planner<'a>, functions: Vec<(FunctionId, FunctionSettings, bool)>) -> Self {
        let mut catalog = Self {
            planner,
            functions: Vec::new(),
            kin: Vec::new(),
            targets: Vec::new(),
            openers: Vec::new(),
        };
        let function = |(id, settings, is_target)| {
            let joints = planner.joints(id).filter(|joints| joints.leads_on || is_target)?;
            catalog.function(id, joints, settings, is_target)
        };
        let mut functions: Vec<_> = functions.into_par_iter().filter_map(function).collect();

        // One that takes what nothing here can make is of no use, and so is what only it could make.
        let mut keys: Vec<String> = Vec::new();
        let can_run =
            |it: &Function, keys: &[String]| it.joints.takes.iter().all(|it| keys.contains(&it.key));
        while let Some(key) = functions
            .iter()
            .filter(|it| can_run(it, &keys))
            .find_map(|it| it.joints.gives.as_ref().filter(|given| !keys.contains(&given.key)))
        {
            keys.push(key.key.clone());
        }
        functions.retain(|it| can_run(it, &keys));
        catalog.kin.resize_with(keys.len(), Kin::default);
        let index_of = |key: &String| keys.iter().position(|known| known == key);
        let ids: Vec<_> = functions.iter().map(|function| function.id).collect();
        for (index, function) in functions.iter_mut().enumerate() {
            let Joints { takes, gives, leads_on, .. } = &function.joints;
            function.takes = takes.iter().filter_map(|taken| index_of(&taken.key)).collect();
            function.terms =
                (0..takes.len()).map(|it| planner.terms(function.id, &function.joints, it, &ids)).collect();
            let name = |id: FunctionId| &planner.module[id].name;
            function.inverses =
                (0..ids.len()).filter(|&it| names::undoes(name(ids[it]), name(function.id))).collect();
            function.gives = gives.as_ref().and_then(|given| index_of(&given.key));
            for (turn, &key) in function.takes.iter().enumerate() {
                catalog.kin[key].changers.extend((*leads_on && turn == 0).then_some((index, turn)));
                catalog.kin[key].users.extend(function.is_target.then_some((index, turn)));
            }
            if let Some(key) = function.gives.filter(|key| !function.takes.contains(key)) {
                catalog.kin[key].makers.push(index);
            }
            catalog.targets.extend(function.is_target.then_some(index));
            catalog.openers.extend((*leads_on && takes.is_empty() && gives.is_none()).then_some(index));
        }
        for &index in &catalog.targets {
            if let Some(cut) = catalog.with_cut_strings(&functions[index], &ids) {
                functions[index].cut = Some(functions.len());
                functions.push(cut);
            }
        }
        Self { functions, ..catalog }
    }

    fn with_cut_strings(&self, whole: &Function, ids: &[FunctionId]) -> Option<Function> {
        let joints = Joints { gives: None, leads_on: false, cuts_strings: true, ..whole.joints.clone() };
        let mut cut = self.function(whole.id, joints, whole.settings.clone(), true)?;
        let (own, other) = (cut.pieces[0].get()?.as_ref()?, whole.pieces[0].get()?.as_ref()?);
        let fixed = |piece: &Piece| {
            piece.plan.harness.objects.iter().filter(|it| it.size.as_const().is_some()).count()
        };
        let differs =
            is_alike(own, other) && own.numbers.len() == other.numbers.len() && fixed(own) < fixed(other);
        cut.takes.clone_from(&whole.takes);
        cut.terms = (0..cut.takes.len()).map(|it| self.planner.terms(cut.id, &cut.joints, it, ids)).collect();
        differs.then_some(cut)
    }

    fn function(
        &self,
        id: FunctionId,
        joints: Joints,
        settings: FunctionSettings,
        is_target: bool,
    ) -> Option<Function> {
        let mut function = Function {
            id,
            joints,
            is_target,
            settings,
            takes: Vec::new(),
            gives: None,
            terms: Vec::new(),
            inverses: Vec::new(),
            cut: None,
            arrays_grow: true,
            pieces: Default::default(),
        };
        let first = self.plan(&function, 0)?;
        function.arrays_grow = self.plan(&function, 1).is_some_and(|next| is_alike(&first, &next));
        function.pieces[0].set(Some(first)).ok().map(|()| function)
    }

    /// The functions that it can fuzz.
    pub fn targets(&self) -> impl Iterator<Item = FunctionId> {
        self.targets.iter().map(|&index| self.functions[index].id)
    }

    fn plan(&self, function: &Function, size: usize) -> Option<Piece> {
        let plan = self.planner.sequence(&[function.link(&function.variant(size), &[])]).ok()?.plan;
        Piece::new(self.planner, &function.joints, function.is_target, plan)
    }

    pub(crate) fn sized(&self, function: usize, size: usize) -> Option<&Piece> {
        let function = &self.functions[function];
        let first = function.pieces[0].get()?.as_ref()?;
        function
            .pieces
            .get(size)?
            .get_or_init(|| self.plan(function, size).filter(|it| is_alike(first, it)))
            .as_ref()
    }

    /// `size` is 0, or that of some values of the function.
    pub(crate) fn piece(&self, function: usize, size: usize) -> &Piece {
        self.sized(function, size).expect("values only get a size that has a piece")
    }

    /// The same values in another size. A number that was at its limit is at the new one.
    pub(crate) fn resized(&self, function: usize, mut values: Values, size: usize) -> Option<Values> {
        let (old, new) = (self.piece(function, values.size), self.sized(function, size)?);
        let homes: BTreeMap<_, _> =
            old.numbers.iter().zip(&values.numbers).map(|it| (it.0.home, it)).collect();
        let numbers = new.numbers.iter().map(|number| match (homes.get(&number.home), number.most()) {
            (Some(&(old, &value)), Some(most))
                if old.most() == Some(value) || size < values.size && value > most =>
            {
                most
            }
            (Some(&(_, &value)), _) => value,
            (None, _) => number.plainest(),
        });
        (values.numbers, values.size) = (numbers.collect(), size);
        Some(values)
    }

    /// The values in a size that has room for them, or else cut down. `None` if the plan forbids them.
    pub(crate) fn settle(&self, function: usize, mut values: Values) -> Option<Arc<Settled>> {
        while self.would_grow(function, &values) {
            let size = values.size + 1;
            values = self.resized(function, values, size)?;
        }
        let piece = self.piece(function, values.size);
        for (text, bytes) in piece.texts.iter().zip(&mut values.texts) {
            bytes.truncate(text.room);
            if text.is_string {
                bytes.truncate(literal::without_trailing_nuls(bytes).len());
            }
        }
        for (number, value) in piece.numbers.iter().zip(&mut values.numbers) {
            *value = match number.kind {
                Kind::Length(text) => values.texts[text].len() as u64,
                _ => *value & mask(number.width) as u64,
            };
        }
        let wire = piece.allows(&values).then(|| piece.wire(self.planner.module, &values))??;
        Some(Arc::new(Settled { values, wire }))
    }

    /// Whether something is too large, and has more room in the next size.
    fn would_grow(&self, function: usize, values: &Values) -> bool {
        let (piece, next) = (self.piece(function, values.size), || self.sized(function, values.size + 1));
        let mut texts = piece.texts.iter().zip(&values.texts).enumerate();
        let mut numbers = piece.numbers.iter().zip(&values.numbers);
        texts.any(|(index, (text, bytes))| {
            bytes.len() > text.room && next().is_some_and(|next| next.texts[index].room > text.room)
        }) || numbers.any(|(number, &value)| {
            let has_room = |next: &Piece| {
                next.numbers.iter().any(|it| it.home == number.home && it.most() > number.most())
            };
            !matches!(number.kind, Kind::Length(_))
                && number.most().is_some_and(|most| value > most && value <= 8 << SIZES)
                && next().is_some_and(has_room)
        })
    }
}

fn is_alike(one: &Piece, other: &Piece) -> bool {
    let counts = |it: &Piece| (it.texts.len(), it.players.len(), it.plan.objects.len());
    counts(one) == counts(other)
}
