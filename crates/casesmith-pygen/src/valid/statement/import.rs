//! Imports.

use crate::Feature;
use crate::valid::Generator;
use crate::valid::context::Can;
use crate::valid::decide::List;
use crate::valid::name::NameSet;
use crate::valid::vocabulary::{FUTURES, MODULES};

impl Generator<'_> {
    pub(super) fn lazy_import(&mut self) {
        self.word("lazy");
        self.import();
    }

    pub(super) fn import(&mut self) {
        self.word("import");
        let mut modules = List::new(1, 8, 0.3);
        while self.next_after_comma(&mut modules) {
            self.nodes += 1;
            let (first, known) = self.module_name();
            if !self.alias() {
                self.imported.extend(known);
                self.see(first);
                self.scope.bound |= first;
            }
        }
    }

    /// Writes a dotted name. Returns its first part, and the module with its members if it is a well-known one.
    fn module_name(&mut self) -> (NameSet, Option<(&'static str, &'static [&'static str])>) {
        if self.maybe(Feature::MagicName, 0.6) {
            let (module, members) = *self.source.pick(MODULES);
            self.word(module);
            return (NameSet::of(module), Some((module, members)));
        }
        let first = self.label(NameSet::EMPTY);
        let mut parts = List::new(0, 4, 0.3).weightless();
        while self.next(&mut parts) {
            self.tight(".");
            self.label(NameSet::EMPTY);
        }
        (first.set(), None)
    }

    /// Perhaps writes `as` and a name, and says whether it did.
    fn alias(&mut self) -> bool {
        let aliased = self.forced("as") || self.source.flip(0.25);
        if aliased {
            self.word("as");
            self.bind_name(NameSet::EMPTY);
        }
        aliased
    }

    pub(super) fn import_from(&mut self, lazy: bool) {
        if lazy {
            self.word("lazy");
        }
        self.word("from");
        let mut dots = List::new(0, 4, 0.2).weightless();
        while self.next(&mut dots) {
            let text = if self.source.flip(0.2) { "..." } else { "." };
            self.prefix(text);
        }
        let mut members: &[&str] = &[];
        if dots.count == 0 || !self.source.flip(0.4) {
            members = self.module_name().1.map_or(members, |known| known.1);
        } else {
            self.space_after(true);
        }
        self.word("import");
        if !lazy
            && self.cx.can.has(Can::STAR_IMPORT)
            && self.feature_part("star-import", Feature::StarImport, 0.15)
        {
            self.nodes += 1;
            return self.infix("*");
        }
        self.imported_names(|g| {
            if members.is_empty() {
                return g.label(NameSet::EMPTY).set();
            }
            let member = *g.source.pick(members);
            g.word(member);
            g.imported.push((member, &[]));
            NameSet::of(member)
        });
    }

    pub(in crate::valid) fn future_import(&mut self) {
        self.nodes += 1;
        self.used.insert(Feature::FromImport);
        self.used.insert(Feature::FutureImport);
        for word in ["from", "__future__", "import"] {
            self.word(word);
        }
        self.imported_names(|g| {
            let future = if g.source.flip(0.5) { *g.source.pick(FUTURES) } else { FUTURES[0] };
            g.futures.annotations |= future == "annotations";
            g.futures.barry_as_flufl |= future == "barry_as_FLUFL";
            g.word(future);
            NameSet::EMPTY
        });
    }

    /// What follows `import` in a `from` statement. `member` writes one name and returns it.
    fn imported_names(&mut self, member: impl Fn(&mut Self) -> NameSet) {
        let wrapped = self.maybe(Feature::RedundantParentheses, 0.5);
        self.parenthesized(wrapped, |g| {
            let mut names = List::new(1, 20, g.swarm.width - 0.1);
            while g.next_after_comma(&mut names) {
                g.nodes += 1;
                let name = member(g);
                if !g.alias() {
                    g.see(name);
                    g.scope.bound |= name;
                }
            }
            if wrapped {
                g.trailing_comma(names.count);
            }
        });
    }
}
