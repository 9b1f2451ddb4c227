//! `casesmith py features`

use std::io::{self, Write};

use casesmith_pygen::{Feature, FeatureSet, Group, Kind, Node, Version};
use clap::Args;
use serde::Serialize;

use crate::options::{Format, print_json};
use crate::outcome::Outcome;
use crate::streams;

const EXAMPLES: &str = "\
Examples:
  casesmith py features
  casesmith py features --target 3.9 --format json
  casesmith py features --nodes";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// List only what this version of Python has
    #[arg(long, value_name = "3.X", default_value_t = Version::NEWEST)]
    target: Version,
    /// List what this kind of program can be asked for; realistic has more, and hostile others
    #[arg(long, default_value_t)]
    kind: Kind,
    /// List the classes that --node takes instead
    #[arg(long)]
    nodes: bool,
    /// How to print the list
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Serialize)]
struct Row {
    name: Feature,
    group: Group,
    since: Version,
    needs_one_of: FeatureSet,
    description: &'static str,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<Outcome> {
    let available = FeatureSet::of_kind(arguments.kind, arguments.target);
    let nodes = || Node::all().filter(|node| (node.features() - available).is_empty());
    let rows = available.iter().map(|feature| Row {
        name: feature,
        group: feature.group(),
        since: feature.since(),
        needs_one_of: feature.needs() & available,
        description: feature.description(),
    });
    match (arguments.nodes, arguments.format) {
        (true, Format::Json) => print_json(&serde_json::json!({ "nodes": nodes().collect::<Vec<_>>() }))?,
        (true, Format::Text) => nodes().try_for_each(|node| writeln!(streams::stdout(), "{node}"))?,
        (false, Format::Json) => print_json(&serde_json::json!({ "features": rows.collect::<Vec<_>>() }))?,
        (false, Format::Text) => print_table(&rows.collect::<Vec<_>>())?,
    }
    Ok(Outcome::NothingFound)
}

fn print_table(rows: &[Row]) -> io::Result<()> {
    let mut out = streams::stdout();
    let width = rows.iter().map(|row| row.name.name().len()).max().unwrap_or(0);
    for group in rows.chunk_by(|left, right| left.group == right.group) {
        writeln!(out, "{}:", group[0].group.name())?;
        for row in group {
            let since = if row.since > Version::OLDEST { format!("{}+", row.since) } else { String::new() };
            writeln!(out, "  {:width$}  {since:5}  {}", row.name.name(), row.description)?;
        }
    }
    Ok(())
}
