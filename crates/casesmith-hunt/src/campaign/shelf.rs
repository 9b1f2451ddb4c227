//! The examples that a tool's variations start from. They are read when a hunt starts, and none is ours.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use casesmith_idiom::{Vocabulary, snippets_in_page};
use casesmith_pygen::{Kind, Options, Origin};

use super::roster::Roster;
use super::{Event, Settings};
use crate::Result;
use crate::tools::{HostMaterial, Material, Tool};

#[derive(Default)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts")]
pub struct Shelf {
    /// All that the tool has, if it can list them.
    pub rules: Vec<String>,
    /// Whether its programs may be varied at all.
    pub may_vary: bool,
    /// Whether a program is kept for the rules that it makes fire.
    pub heeds_rules: bool,
    /// Whether `snippets` are known to set this tool off.
    pub is_own: bool,
    pub is_users: bool,
    pub snippets: Vec<Arc<str>>,
    /// Modules, which are cut into snippets when their turn comes.
    pub own_files: Vec<Arc<Path>>,
    pub library: Vec<Arc<Path>>,
    /// Snippets that lend parts.
    pub donors: Vec<Arc<str>>,
    pub vocabulary: Arc<Vocabulary>,
}

/// One for each tool of the roster.
pub fn stock(roster: &Roster, settings: &Settings, on_event: &mut dyn FnMut(Event)) -> Result<Vec<Shelf>> {
    let (strategy, programs, given) = (settings.strategy, &settings.programs, &settings.examples.snippets);
    let is_shaped = programs.size.is_some() || !programs.with.is_empty();
    let borrows = strategy.idioms && given.is_empty() && !is_restricted(programs) && !is_shaped;
    let breeds = strategy.coverage || strategy.targeting;
    if breeds && is_restricted(programs) && given.is_empty() {
        on_event(Event::Note(
            "coverage and targeting vary no program here: a variation could leave what was asked for",
        ));
    }
    let varies = programs.kind != Kind::Hostile
        && (borrows || !given.is_empty() || (breeds && !is_restricted(programs)));
    let host = match roster.tools.first() {
        Some(tool) if varies => unless_interrupted(tool.host_material())?,
        _ => HostMaterial::default(),
    };
    let HostMaterial { pages, library, builtins, modules, typing } = host;
    let (vocabulary, borrowed, library) =
        (Arc::new(Vocabulary { builtins, modules, typing }), cut(&pages), shared(library));
    let shelf_of = |tool: &Tool| {
        let Material { rules, pages, files } = unless_interrupted(tool.material())?;
        let may_vary = varies && unless_interrupted(can_judge_variations(tool, programs))?;
        let mut shelf = Shelf { rules, may_vary, vocabulary: Arc::clone(&vocabulary), ..Shelf::default() };
        shelf.heeds_rules = borrows || !given.is_empty();
        if !given.is_empty() {
            (shelf.is_own, shelf.is_users, shelf.snippets) = (true, true, given.clone());
        } else if borrows {
            let own = cut(&pages);
            shelf.is_own = !own.is_empty();
            // A few examples of its own do not stand in for the many that there are to borrow.
            let more = if own.len() < borrowed.len() { &borrowed[..] } else { &[] };
            shelf.snippets = [&own, more].concat();
            (shelf.own_files, shelf.library) = (shared(files), library.clone());
        }
        shelf.donors = [&shelf.snippets[..], &borrowed].concat();
        Ok(shelf)
    };
    let shelves: Vec<Shelf> = roster.tools.iter().map(shelf_of).collect::<Result<_>>()?;
    for (tool, _) in
        roster.tools.iter().zip(&shelves).filter(|(_, shelf)| !shelf.may_vary && !given.is_empty())
    {
        let why = "it runs programs, or reads an older Python that is not installed";
        on_event(Event::Note(&format!("{} gets no variation of the examples: {why}", tool.spec.name)));
    }
    Ok(shelves)
}

/// Whether the user has said what programs must not hold, which no example knows.
fn is_restricted(programs: &Options) -> bool {
    programs.node.is_some() || !programs.without.is_empty() || !matches!(programs.origin, Origin::BuiltIn)
}

/// Two interpreters may fairly differ on a variation. And one may use syntax that is too new for an older
/// target, which only that version's interpreter can tell: if there is one, it refuses a lone bracket.
fn can_judge_variations(tool: &Tool, programs: &Options) -> Result<bool> {
    let target = tool.default_setup(programs.kind, programs.target).target;
    let has_gate = || Ok(target == tool.workshop.host().version || tool.workshop.is_too_new(b"(", target)?);
    if tool.spec.adapter == "execution" { Ok(false) } else { has_gate() }
}

fn unless_interrupted<T: Default>(result: Result<T>) -> Result<T> {
    result.or_else(|error| if error.is_interruption() { Ok(T::default()) } else { Err(error) })
}

fn cut(pages: &[String]) -> Vec<Arc<str>> {
    pages.iter().flat_map(|page| snippets_in_page(page)).map(Arc::from).collect()
}

fn shared(paths: Vec<PathBuf>) -> Vec<Arc<Path>> {
    paths.into_iter().map(Arc::from).collect()
}
