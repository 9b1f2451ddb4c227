//! The generator of valid programs.
//!
//! It writes tokens straight into one buffer as it descends, and builds no tree. Each family of nodes has a
//! table of productions; the context says which are legal, and the swarm which are on. See `docs/generator.md`.

mod context;
mod decide;
mod expression;
mod layout;
pub(crate) mod limits;
mod literal;
mod name;
mod pattern;
mod production;
mod scope;
mod start;
mod statement;
mod swarm;
mod vocabulary;

use casesmith_choice::{Label, Source};

use self::context::Context;
use self::layout::Output;
use self::name::{Name, Names};
use self::production::{Chain, Weights};
use self::scope::{ComprehensionState, Scope};
use self::swarm::Swarm;
use crate::{Feature, FeatureSet, Node, Options, Program, Version};

/// Sizes in nodes and their weights, for when the options give none. At 0, a module holds only layout.
const SIZES: [u32; 9] = [0, 3, 10, 25, 50, 90, 160, 300, 600];
const SIZE_WEIGHTS: [u32; 9] = [1, 5, 14, 30, 48, 52, 34, 14, 2];
/// No program of a drawn size grows past this many nodes, whatever its choices are.
const DRAWN_SIZE_CEILING: u32 = 3000;

/// The valid program that `source` decides. It ignores `options.kind`.
pub fn generate(source: &mut Source, options: &Options) -> Program {
    if options.with.contains(Feature::CompilerLimit) {
        return limits::generate(source, options);
    }
    let mut generator = Generator::new(source, options);
    generator.program(options.start, options.node.map(Node::shape));
    debug_assert!(matches!(generator.goal, "" | "alone"), "the steps `{}` were not taken", generator.goal);
    let mut program = Program::encoded(generator.out.text, generator.out.encoding);
    (program.start, program.features, program.nodes) = (options.start, generator.used, generator.nodes);
    program
}

/// The state of one program while it is written.
struct Generator<'a> {
    source: &'a mut Source,
    version: Version,
    swarm: Swarm,
    weights: Weights,
    used: FeatureSet,
    out: Output,
    cx: Context,
    scope: Scope,
    enclosing: Vec<Scope>,
    names: Names,
    comprehension: ComprehensionState,
    /// The names that the current `case` has bound so far.
    captured: Vec<Name>,
    /// The well-known names that are imported. A module comes with its members.
    imported: Vec<(&'static str, &'static [&'static str])>,
    futures: Futures,
    /// How many elements the last tuple had.
    last_tuple_length: usize,
    /// The steps still to be forced on the way to the node that was asked for.
    goal: &'static str,
    /// The program is one node, so no other statement may share its first line.
    one_node: bool,
    chain: Option<Chain>,
    /// How many AST nodes are written.
    nodes: u32,
    /// The count of nodes at which the current one should be finished. It only sways probabilities.
    end: u32,
    /// The count of nodes past which only leaves are legal.
    ceiling: u32,
    depth: u32,
}

/// The `__future__` imports that change what is legal.
#[derive(Default)]
struct Futures {
    annotations: bool,
    barry_as_flufl: bool,
}

impl<'a> Generator<'a> {
    fn new(source: &'a mut Source, options: &Options) -> Self {
        source.open(Label::new("plan"));
        let end = options.size.unwrap_or_else(|| SIZES[source.weighted(&SIZE_WEIGHTS)]);
        let mut swarm = Swarm::draw(source, options, end);
        source.close();
        Self {
            source,
            version: options.target,
            weights: Weights::new(&mut swarm),
            swarm,
            used: FeatureSet::EMPTY,
            out: Output::with_capacity(end as usize * 8),
            cx: Context::MODULE,
            scope: Scope::default(),
            enclosing: Vec::new(),
            names: Names::default(),
            comprehension: ComprehensionState::default(),
            captured: Vec::new(),
            imported: Vec::new(),
            futures: Futures::default(),
            last_tuple_length: 0,
            goal: options.node.map_or("", Node::steps),
            one_node: options.node.is_some(),
            chain: None,
            nodes: 1,
            end,
            ceiling: options
                .size
                .map_or(DRAWN_SIZE_CEILING, |size| size.saturating_mul(2).saturating_add(100)),
            depth: 0,
        }
    }

    fn since(&self, minor: u8) -> bool {
        self.version.at_least(minor)
    }
}
