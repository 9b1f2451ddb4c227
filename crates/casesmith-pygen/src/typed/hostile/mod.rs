//! Programs that change things under the interpreter's feet. They are run only in the sandbox.
//!
//! A program is a few scenarios from the [`rules`]. Those that use the library draw on its [`Surface`], and
//! take the types of arguments from typeshed. Neither names anything that reaches outside the process.

mod calls;
mod expansion;
mod rules;
mod surface;

use std::collections::BTreeSet;

use casesmith_choice::{Label, Source};

pub use self::surface::Surface;
use self::surface::{Holder, Member, STANDARD};
use super::library::LIBRARY;
use super::types::Type;
use crate::{Feature, FeatureSet, Options, OptionsError, Origin, Program, Start};

/// The first line of a program whose output a hunt may compare.
const STEADY: &str = "# Prints the same on every run.\n";
const STEADY_SHARE: f64 = 0.1;
const BYTES_PER_NODE: usize = 7;

type Builder<'a> = super::builder::Builder<'a, State<'a>>;

/// A global of the scenario, which a callback may harm.
#[derive(Clone)]
struct Variable {
    name: String,
    class: String,
}

/// What the text that is being written is about.
#[derive(Clone)]
struct Topic<'a> {
    holder: &'a Holder,
    receiver: String,
    member: Option<&'a Member>,
    /// The type of the items of a container that is being written.
    item: Type<'a>,
    /// A huge number would take too long here.
    is_tame: bool,
}

struct State<'a> {
    surface: &'a Surface,
    pinned: FeatureSet,
    /// Nothing may depend on an address, the clock or when an object is freed.
    is_steady: bool,
    topic: Topic<'a>,
    scene: Vec<Variable>,
    /// The stem of each name that the scenario has taken.
    names: Vec<&'static str>,
    /// The holes with a number, and what each came to.
    kept: Vec<(&'static str, String)>,
    /// What the current step must define before its own statements.
    preamble: String,
    /// How many definitions are being written, one for the other.
    nesting: u32,
}

pub(crate) fn validate(options: &Options) -> Result<(), OptionsError> {
    let conflict = |message: String| Err(OptionsError::Conflict(message));
    if options.start != Start::File {
        return conflict("a hostile program is a whole module: use the start `file`".into());
    }
    match ((options.with | options.without) - FeatureSet::HOSTILE).iter().next() {
        Some(feature) => conflict(format!(
            "the feature `{feature}` is not one of the hostile kind's: see `casesmith py features --kind hostile`"
        )),
        None => Ok(()),
    }
}

pub(crate) fn generate(source: &mut Source, options: &Options) -> Program {
    const SWARM: Label = Label::new("hostile swarm");
    let off: FeatureSet =
        source.span(SWARM, |source| FeatureSet::HOSTILE.iter().filter(|_| source.flip(0.1)).collect());
    let pinned = options.pinned();
    let enabled = (options.allowed() - off) | pinned;
    let (surface, scenario) = match &options.origin {
        Origin::Modules(surface) => (&**surface, "scenario_of_a_module"),
        _ => (&*STANDARD, "scenario"),
    };
    let is_steady = scenario == "scenario" && enabled.contains(Feature::HotLoop) && source.flip(STEADY_SHARE);
    let topic = Topic::of(&surface.holders[0]);
    let state = State {
        surface,
        pinned,
        is_steady,
        topic,
        scene: Vec::new(),
        names: Vec::new(),
        kept: Vec::new(),
        preamble: String::new(),
        nesting: 0,
    };
    let mut builder = Builder::new(source, options.target, enabled, options.size.unwrap_or(200), state);
    let scenario = if is_steady { "steady_scenario" } else { scenario };
    builder.element("scenario", |builder| builder.scenario(scenario));
    while builder
        .another("scenario", builder.below(builder.wanted, 0.95), |builder| builder.scenario(scenario))
        && !builder.is_full()
    {}
    let mut text = String::from(if is_steady { STEADY } else { "" });
    for module in modules_in(&builder.text, surface) {
        text.extend(["import ", module, "\n"]);
    }
    if builder.text.contains("strike") {
        text += "def strike():\n    pass\n";
    }
    let mut program = Program::from_text(text + &builder.text);
    (program.features, program.nodes) = (builder.used, builder.nodes);
    program
}

impl<'a> Topic<'a> {
    fn of(holder: &'a Holder) -> Self {
        Self { holder, receiver: "victim".into(), member: None, item: Type::Any, is_tame: holder.is_costly() }
    }
}

impl Builder<'_> {
    fn scenario(&mut self, rule: &'static str) {
        let State { surface, scene, names, kept, .. } = &mut self.state;
        (*scene, *names, *kept) = Default::default();
        self.state.topic = Topic::of(surface.draw(self.source, self.target));
        let text = self.expand(rule);
        self.text += &text;
        self.text.push('\n');
        self.nodes = (self.text.len() / BYTES_PER_NODE) as u32;
    }
}

/// The modules that the text takes something from. No rule gives a variable the name of one.
fn modules_in<'t>(text: &'t str, surface: &Surface) -> BTreeSet<&'t str> {
    let is_module = |name: &&str| LIBRARY.versions.contains_key(name) || surface.has_module(name);
    let outside_strings = text.lines().flat_map(|line| line.split('\'').step_by(2));
    let paths =
        outside_strings.flat_map(|code| code.split(|c: char| !c.is_alphanumeric() && !"._".contains(c)));
    paths.filter_map(|path| path.rmatch_indices('.').map(|(end, _)| &path[..end]).find(is_module)).collect()
}
