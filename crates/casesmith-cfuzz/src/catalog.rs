//! The calls that a fuzzer can make, each in several sizes, and the values that fit them.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use casesmith_cmodel::literal;
use casesmith_cplan::sequence::{Joints, Link, Place, Taken, Terms};
use casesmith_cplan::settings::FunctionSettings;
use casesmith_cplan::variadic::Extra;
use casesmith_cplan::{Planner, Variant, names};
use casesmith_llvm::{BlockId, FunctionId};
use casesmith_symex::term::mask;
use rayon::prelude::*;

use crate::inputs::{Settled, Values};
use crate::piece::{Kind, Piece};

/// A string of the first size has room for 8 bytes, and one of the last for 8,192.
pub const SIZES: usize = 11;
const LONGEST_ARRAY: u64 = 1024;
const MOST_EXTRAS: usize = 6;
/// Each list of a variadic function's arguments counts as one.
const MOST_FUNCTIONS: usize = 8192;
/// The runner has a byte for a kind of extra argument, and this one stands for any that can't be given.
pub const UNKNOWN_EXTRA: usize = 254;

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
    /// If it is variadic, the kind of each further argument.
    pub extras: Option<Vec<usize>>,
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

    /// What tells it from the others of its name, in a form that outlasts a run.
    pub fn form(&self, planner: &Planner) -> Vec<String> {
        let loans = self.joints.loans.iter().map(|loan| {
            let names: Vec<_> = loan.members.iter().map(|member| member.1.as_str()).collect();
            format!("{} = {}->{}", loan.parameter, self.joints.takes[loan.from].key, names.join("->"))
        });
        loans.chain(self.joints.extras.iter().map(|it| spelling(planner, it))).collect()
    }

    pub fn gives_a_view(&self) -> bool {
        self.joints.gives.as_ref().is_some_and(|given| given.place == Place::View)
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
    /// Of each type.
    keys: Vec<String>,
    /// The kinds of argument that variadic functions read.
    extras: Vec<Extra>,
    /// The kind that each use of `va_arg` reads.
    pub(crate) readings: BTreeMap<(FunctionId, BlockId), usize>,
    /// The index of a variadic function with some extras. It is `None` if they can't be given.
    signatures: BTreeMap<(FunctionId, Vec<usize>), Option<usize>>,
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
            keys: Vec::new(),
            extras: Vec::new(),
            readings: BTreeMap::new(),
            signatures: BTreeMap::new(),
        };
        for &(id, ..) in &functions {
            catalog.add_readings(id);
        }
        let function = |(id, settings, is_target)| {
            let joints = planner.joints(id).filter(|joints| joints.leads_on || is_target)?;
            Some((id, joints, settings, is_target))
        };
        let mut ways: Vec<_> = functions.into_par_iter().filter_map(function).collect();
        let mut objects: Vec<Taken> = ways.iter().flat_map(|way| way.1.takes.clone()).collect();
        objects.sort_by(|one, other| one.key.cmp(&other.key));
        objects.dedup_by(|one, other| one.key == other.key);
        for (id, joints, settings, is_target) in ways.clone() {
            let borrowers = planner.with_loans(id, &joints, &objects).into_iter();
            ways.extend(borrowers.map(|joints| (id, joints, settings.clone(), is_target)));
        }
        let function = |(id, joints, settings, is_target): (_, Joints, FunctionSettings, _)| {
            // An optional argument that the runner can't build is left out.
            let optional = planner.optional_parameters(id, &joints);
            let fewest = [Vec::new()].into_iter().chain(optional.iter().map(|&it| vec![it]));
            fewest.chain((optional.len() > 1).then(|| optional.clone())).find_map(|nulls| {
                catalog.function(id, Joints { nulls, ..joints.clone() }, settings.clone(), is_target)
            })
        };
        let mut functions: Vec<_> = ways.into_par_iter().filter_map(function).collect();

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
        let variadic = functions.iter().enumerate().filter(|(_, it)| it.extras.is_some());
        let signatures = variadic.map(|(index, it)| ((it.id, Vec::new()), Some(index))).collect();
        Self { functions, keys, signatures, ..catalog }
    }

    fn add_readings(&mut self, function: FunctionId) {
        for reading in self.planner.readings(function) {
            let kind = reading.extra.map(|extra| {
                let is_it = |it: &Extra| spelling(self.planner, it) == spelling(self.planner, &extra);
                self.extras.iter().position(is_it).unwrap_or_else(|| {
                    self.extras.push(extra.clone());
                    self.extras.len() - 1
                })
            });
            self.readings.insert(
                (reading.function, reading.block),
                kind.map_or(UNKNOWN_EXTRA, |it| it.min(UNKNOWN_EXTRA)),
            );
        }
    }

    /// The index of a variadic function with arguments of these kinds, which is added if it is new.
    pub(crate) fn with_extras(&mut self, id: FunctionId, kinds: Vec<usize>) -> Option<usize> {
        if let Some(&known) = self.signatures.get(&(id, kinds.clone())) {
            return known;
        }
        (kinds.len() <= MOST_EXTRAS && self.signatures.len() < MOST_FUNCTIONS).then_some(())?;
        let function = self.variadic(id, &kinds);
        let index = function.is_some().then_some(self.functions.len());
        self.functions.extend(function);
        self.signatures.insert((id, kinds), index);
        index
    }

    fn variadic(&self, id: FunctionId, kinds: &[usize]) -> Option<Function> {
        let bare = &self.functions[(*self.signatures.get(&(id, Vec::new()))?)?];
        let extras =
            kinds.iter().map(|&kind| self.extras.get(kind).filter(|_| kind != UNKNOWN_EXTRA).cloned());
        let joints = self.planner.with_extras(id, &bare.joints, extras.collect::<Option<_>>()?);
        let mut function = self.function(id, joints, bare.settings.clone(), bare.is_target)?;
        let takes = function.joints.takes.iter().map(|it| self.keys.iter().position(|key| *key == it.key));
        function.takes = takes.collect::<Option<_>>()?;
        function.terms.clone_from(&bare.terms);
        function.terms.resize_with(function.takes.len(), Terms::default);
        Some(function)
    }

    /// The index of the function with this name and [`Function::form`].
    pub(crate) fn find(&mut self, name: &str, form: &[String]) -> Option<usize> {
        let planner = self.planner;
        let mut named =
            self.functions.iter().enumerate().filter(|(_, it)| planner.module[it.id].name == name);
        let id = named.clone().next()?.1.id;
        named.find(|(_, it)| it.form(planner) == form).map(|(index, _)| index).or_else(|| {
            let kind = |text: &String| self.extras.iter().position(|it| spelling(planner, it) == *text);
            self.with_extras(id, form.iter().map(kind).collect::<Option<_>>()?)
        })
    }

    fn with_cut_strings(&self, whole: &Function, ids: &[FunctionId]) -> Option<Function> {
        (whole.extras.is_none() && whole.joints.loans.is_empty()).then_some(())?;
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
        let kinds = joints.extras.iter().filter_map(|extra| self.extras.iter().position(|it| it == extra));
        let mut function = Function {
            id,
            extras: self.planner.module[id].variadic.then(|| kinds.collect()),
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
        Piece::new(self.planner, function, plan)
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

fn spelling(planner: &Planner, extra: &Extra) -> String {
    planner.module.c_types.declare(extra.ty, &extra.name)
}

fn is_alike(one: &Piece, other: &Piece) -> bool {
    let counts = |it: &Piece| (it.texts.len(), it.players.len(), it.plan.objects.len());
    counts(one) == counts(other)
}
