//! The standard library, from the table that `scripts/typeshed_library.py` derives.

use std::sync::LazyLock;

use bumpalo::Bump;
use casesmith_choice::Source;
use rustc_hash::{FxHashMap, FxHashSet};

use super::signature::{Class, Member, Role, Signature, Versions};
use super::types::{Reader, Type};

pub(super) static LIBRARY: LazyLock<Library> = LazyLock::new(|| {
    Library::read(include_str!("library.tsv")).expect("the table of the library is checked by the tests")
});

/// Things to draw by weight, in time that does not grow with their number. The likeliest is the simplest.
#[derive(Debug)]
pub(super) struct Lottery<T> {
    /// Each with the sum of the weights up to it.
    tickets: Vec<(u64, T)>,
}

impl<T: Copy> Lottery<T> {
    pub(super) fn new(mut tickets: Vec<(u64, T)>) -> Self {
        tickets.sort_by_key(|ticket| std::cmp::Reverse(ticket.0));
        let mut total = 0;
        for ticket in &mut tickets {
            total += ticket.0;
            ticket.0 = total;
        }
        Self { tickets }
    }

    pub(super) fn draw(&self, source: &mut Source) -> Option<T> {
        let number = source.integer(self.tickets.last()?.0 - 1);
        Some(self.tickets[self.tickets.partition_point(|ticket| ticket.0 <= number)].1)
    }
}

/// Something that is reached without an instance: a function, a constant or a constructor.
#[derive(Debug, Clone, Copy)]
pub(super) struct Entry {
    pub(super) module: &'static str,
    /// The class that holds it, or that it makes. Empty if the module holds it.
    pub(super) class: &'static str,
    pub(super) member: Member<'static>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Openness {
    Open,
    Final,
    /// It cannot be called.
    Abstract,
    /// No module exports it.
    Hidden,
}

#[derive(Debug)]
pub(super) struct LibraryClass {
    pub(super) class: Class<'static>,
    pub(super) module: &'static str,
    pub(super) openness: Openness,
    pub(super) versions: Versions,
    weight: u32,
}

#[derive(Debug)]
pub(super) struct Library {
    pub(super) classes: FxHashMap<&'static str, LibraryClass>,
    pub(super) versions: FxHashMap<&'static str, Versions>,
    /// The modules that hold something.
    pub(super) modules: Lottery<&'static str>,
    pub(super) builtins: FxHashSet<&'static str>,
    /// By module and by the class of the result. An empty name stands for any.
    entries: FxHashMap<(&'static str, &'static str), Lottery<&'static Entry>>,
}

struct Row {
    role: &'static str,
    name: &'static str,
    weight: u32,
    versions: Versions,
    text: &'static str,
}

impl Row {
    fn read(line: &'static str) -> Option<Self> {
        let mut cells = line.split('\t');
        let (role, name) = (cells.next()?, cells.next()?);
        let uses: u32 = cells.next()?.parse().unwrap_or(0);
        let versions = match cells.next()?.split_once('-') {
            Some((first, last)) => Versions(first.parse().ok()?, last.parse().ok()?),
            None => Versions::ALL,
        };
        // What is common comes often, and what is rare still comes.
        Some(Self { role, name, weight: 6 + (uses * 100).isqrt(), versions, text: cells.next()? })
    }

    fn member(&self, arena: &'static Bump, siblings: &[Self]) -> Option<Member<'static>> {
        let role = match self.role {
            "function" | "static" => Role::Function,
            "constant" => Role::Constant,
            "new" => Role::Constructor,
            "method" => Role::Method,
            "field" => Role::Field,
            "property" => Role::Property,
            _ => return None,
        };
        let is_overload = |other: &&Self| other.name == self.name && other.versions.0 == self.versions.0;
        let overloads = if role.is_called() { siblings.iter().filter(is_overload).count() as u32 } else { 4 };
        let (signature, weight) = (Signature::read(arena, self.text)?, self.weight.div_ceil(overloads));
        Some(Member { name: self.name, role, signature, weight, versions: self.versions })
    }

    fn openness(&self) -> Option<Openness> {
        match self.role {
            "class" => Some(Openness::Open),
            "final" => Some(Openness::Final),
            "abstract" => Some(Openness::Abstract),
            "hidden" => Some(Openness::Hidden),
            _ => None,
        }
    }
}

impl Library {
    /// What `module` offers that gives an instance of `class`. An empty name stands for any.
    pub(super) fn entries(&self, module: &'static str, class: &str) -> Option<&Lottery<&'static Entry>> {
        let class = if class.is_empty() { "" } else { self.classes.get(class)?.class.name };
        self.entries.get(&(module, class))
    }

    /// The functions and constants that `module` holds itself.
    pub(super) fn members_of(&self, module: &str) -> impl Iterator<Item = Member<'static>> {
        let lottery = self.versions.get_key_value(module).and_then(|(module, _)| self.entries(module, ""));
        let entries = lottery.into_iter().flat_map(|lottery| &lottery.tickets).map(|ticket| ticket.1);
        entries.filter(|entry| entry.class.is_empty()).map(|entry| entry.member)
    }

    fn read(table: &'static str) -> Result<Self, &'static str> {
        let arena: &'static Bump = Box::leak(Box::default());
        let lines = table.lines().filter(|line| !line.starts_with('#'));
        let rows: Vec<Row> = lines.map(|line| Row::read(line).ok_or(line)).collect::<Result<_, _>>()?;
        let (mut classes, mut versions) = (FxHashMap::default(), FxHashMap::default());
        let (mut weights, mut entries, mut order) = (FxHashMap::default(), Vec::new(), Vec::new());
        for group in rows.chunk_by(|_, next| next.role != "module" && next.openness().is_none()) {
            let (head, rest) = (&group[0], &group[1..]);
            let members = rest.iter().map(|row| row.member(arena, rest).ok_or(row.text));
            let members: &[Member<'_>] = members.collect::<Result<Vec<_>, _>>()?.leak();
            let Some(openness) = head.openness() else {
                versions.insert(head.name, head.versions);
                weights.insert(head.name, u64::from(head.weight));
                entries.extend(members.iter().map(|&member| Entry { module: head.name, class: "", member }));
                continue;
            };
            let (module, short) = head.name.rsplit_once('.').ok_or(head.name)?;
            let is_bare = matches!(module, "builtins" | "typing") && openness != Openness::Hidden;
            let mut reader = Reader { rest: head.text, arena };
            let (parameters, bases) = reader.list().zip(reader.list()).ok_or(head.text)?;
            let class = Class { name: if is_bare { short } else { head.name }, parameters, bases, members };
            let (versions, weight) = (head.versions, head.weight);
            order.push(class.name);
            classes.insert(class.name, LibraryClass { class, module, openness, versions, weight });
        }
        for name in order {
            entries.extend(classes[name].entries(arena, &classes));
        }
        let builtins = entries.iter().filter(|entry| entry.module == "builtins");
        let builtins =
            builtins.map(|entry| if entry.class.is_empty() { entry.member.name } else { entry.class });
        let builtins = builtins.collect();
        let (mut tickets, mut modules) = (FxHashMap::<_, Vec<_>>::default(), Vec::new());
        for entry in entries.leak() {
            entry.member.versions = entry.member.versions.within(versions[entry.module]);
            let (weight, popularity) = (u64::from(entry.member.weight), weights[entry.module]);
            if entry.module != "builtins" && !tickets.contains_key(&(entry.module, "")) {
                modules.push((popularity, entry.module));
            }
            let class = entry.member.signature.returns.head();
            let mut keys = vec![((entry.module, ""), weight)];
            if !class.is_empty() {
                keys.extend([((entry.module, class), weight), (("", class), weight * weight * popularity)]);
            }
            for (key, weight) in keys {
                tickets.entry(key).or_default().push((weight, &*entry));
            }
        }
        let entries = tickets.into_iter().map(|(key, tickets)| (key, Lottery::new(tickets))).collect();
        Ok(Self { classes, versions, modules: Lottery::new(modules), builtins, entries })
    }
}

impl LibraryClass {
    fn entries(&self, arena: &'static Bump, classes: &FxHashMap<&str, Self>) -> Vec<Entry> {
        if self.openness == Openness::Hidden || self.module == "typing" {
            return Vec::new();
        }
        let class = self.class.name.rsplit('.').next().unwrap_or_default();
        let constructors =
            if self.openness == Openness::Abstract { Vec::new() } else { self.constructors(classes) };
        let weight = self.weight.div_ceil(constructors.len().max(1) as u32);
        let shared =
            self.class.members.iter().filter(|member| matches!(member.role, Role::Function | Role::Constant));
        let own = [("Self", self.class.instance())];
        (constructors.into_iter().map(|member| Member { weight, ..member }))
            .chain(shared.map(|&member| Member {
                weight: (member.weight * self.weight).isqrt().div_ceil(2),
                ..member
            }))
            .map(|member| {
                let signature = member.signature.map(arena, |kind| kind.substituted(arena, &own));
                let versions = member.versions.within(self.versions);
                Entry { module: self.module, class, member: Member { signature, versions, ..member } }
            })
            .collect()
    }

    /// Its own, or those of its first base.
    fn constructors(&self, classes: &FxHashMap<&str, Self>) -> Vec<Member<'static>> {
        let own = self.class.members.iter().filter(|member| member.role == Role::Constructor);
        let own: Vec<_> = own.copied().collect();
        match self.class.bases.first().and_then(|base| classes.get(base.head())) {
            _ if !own.is_empty() => own,
            Some(base) if base.class.parameters.is_empty() => base.constructors(classes),
            Some(_) => Vec::new(),
            None => {
                let signature = Signature::giving(Type::Variable("Self"));
                vec![Member {
                    name: "__init__",
                    role: Role::Constructor,
                    signature,
                    weight: 1,
                    versions: Versions::ALL,
                }]
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_class_that_a_signature_names_is_in_the_table() {
        let classes = LIBRARY.classes.values().flat_map(|known| known.class.members);
        let entries =
            LIBRARY.entries.values().flat_map(|lottery| &lottery.tickets).map(|ticket| &ticket.1.member);
        for member in classes.chain(entries) {
            let kinds = member.signature.parameters.iter().map(|parameter| parameter.kind);
            for kind in kinds.chain([member.signature.returns]) {
                let is_unknown =
                    &mut |part| matches!(part, Type::Named(name, _) if !LIBRARY.classes.contains_key(name));
                assert!(!kind.any(is_unknown), "{}: {kind:?}", member.name);
            }
        }
        assert!(LIBRARY.modules.tickets.len() > 250);
    }
}
