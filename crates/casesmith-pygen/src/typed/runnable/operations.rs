//! The tables of operators and of library calls, and their use.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::builder::Builder;
use super::template::hole;
use super::types::{FAULTS, Faults, Type};
use crate::typed::code::Code;
use crate::{FeatureSet, Version};

/// The operations that give each type.
pub(super) type Table = FxHashMap<Type, Vec<Operation>>;

pub(super) static OPERATORS: LazyLock<Table> = LazyLock::new(|| table(include_str!("operators.tsv")));
pub(super) static CALLS: LazyLock<Table> = LazyLock::new(|| table(include_str!("calls.tsv")));

/// Each type variable's meanings. The variables of one group change together.
const VARIABLES: &[&[(&str, &[&str])]] = &[
    &[("@N", &["int", "float"])],
    &[("@K", &["int", "str"]), ("@V", &["str", "int"])],
    &[("@T", &["int", "str", "float", "list[int]", "tuple[int, str]"])],
    &[("@S", &["str", "bytes", "list[int]", "list[str]", "list[list[int]]"])],
    &[("@A", &["int", "str", "bool", "float", "bytes", "list[int]", "set[int]", "dict[str, int]"])],
];

/// How a result's size follows from the sizes of the operands of its own type.
#[derive(Debug, Clone, Copy)]
enum Growth {
    Fixed(u32),
    /// Within the type's limit, if the operands are within theirs.
    Fits,
    /// Beyond the limit, so it is cut down at once.
    Grows,
    Max,
    /// One more than the largest.
    Carry,
    /// One more than the sum.
    Sum,
    /// Five times the largest.
    Times,
}

#[derive(Debug)]
pub(super) struct Operation {
    template: String,
    growth: Growth,
    cost: u64,
    raises: Faults,
    since: Version,
    features: FeatureSet,
}

fn table(text: &str) -> Table {
    let mut table = Table::default();
    for row in text.lines().filter(|line| !line.starts_with('#')).flat_map(instances) {
        let (kind, operation) =
            parse(&row).unwrap_or_else(|| panic!("a built-in table has a bad row: {row}"));
        table.entry(kind).or_default().push(operation);
    }
    table
}

fn instances(row: &str) -> Vec<String> {
    let Some(group) = VARIABLES.iter().find(|group| row.contains(group[0].0)) else {
        return vec![row.to_owned()];
    };
    let instance = |index: usize| {
        group.iter().fold(row.to_owned(), |row, (name, kinds)| row.replace(name, kinds[index]))
    };
    (0..group[0].1.len()).map(instance).collect()
}

fn parse(row: &str) -> Option<(Type, Operation)> {
    let mut columns = row.split('\t');
    let kind = Type::named(columns.next()?)?;
    let template = columns.next()?.to_owned();
    template.split('`').skip(1).step_by(2).try_for_each(|spec| hole(spec).map(drop))?;
    let growth = match columns.next()? {
        "fits" => Growth::Fits,
        "grows" => Growth::Grows,
        "max" => Growth::Max,
        "carry" => Growth::Carry,
        "sum" => Growth::Sum,
        "times" => Growth::Times,
        number => Growth::Fixed(number.parse().ok()?),
    };
    let cost = columns.next()?.parse().ok()?;
    let raises = match columns.next()? {
        "-" => Faults::NONE,
        key => FAULTS.iter().find(|fault| fault.key == key)?.bit,
    };
    let since = columns.next()?.parse().ok()?;
    let features =
        columns.flat_map(|list| list.split(',')).map(|name| name.parse().ok()).collect::<Option<_>>()?;
    Some((kind, Operation { template, growth, cost, raises, since, features }))
}

impl Builder<'_> {
    /// An operation of `table` that gives `kind`, if one is possible here.
    pub(super) fn operation(&mut self, table: &Table, kind: Type) -> Option<Code> {
        let operations = table.get(&kind)?;
        let weight = |operation: &Operation| {
            let possible = operation.since <= self.target
                && self.has_all(operation.features)
                && self.state.frame.caught.covers(operation.raises)
                && self.affords(operation.cost);
            // A handler is only tested by what reaches it, and compilers work hardest on the cheap operators.
            let weight = match operation.cost {
                _ if operation.raises != Faults::NONE => 16,
                ..=2 => 3,
                _ => 1,
            };
            weight * u32::from(possible)
        };
        let weights: Vec<u32> = operations.iter().map(weight).collect();
        let operation = &operations[self.choose(&weights)?];
        self.used |= operation.features;
        self.spend(operation.cost);
        let follows_operands =
            matches!(operation.growth, Growth::Max | Growth::Carry | Growth::Sum | Growth::Times);
        let loose = |operand| kind == Type::Bool || (follows_operands && operand == kind);
        let (code, sizes) = self.fill_loosely(&operation.template, loose);
        let largest = sizes.iter().copied().max().unwrap_or(0);
        let size = match operation.growth {
            Growth::Fixed(size) => size,
            Growth::Fits => kind.limit(),
            Growth::Grows => u32::MAX,
            Growth::Max => largest,
            Growth::Carry => largest + 1,
            Growth::Sum => sizes.iter().sum::<u32>() + 1,
            Growth::Times => largest.max(1) * 5,
        };
        Some(Code { size, ..code })
    }
}

#[cfg(test)]
mod tests {
    use super::super::types::TYPES;
    use super::*;

    #[test]
    fn every_type_but_a_function_has_an_operator() {
        let lacking: Vec<_> = TYPES.iter().filter(|entry| !OPERATORS.contains_key(&entry.0)).collect();
        assert_eq!(lacking.iter().map(|entry| entry.0).collect::<Vec<_>>(), [Type::Callable]);
    }

    #[test]
    fn the_table_from_typeshed_loads() {
        assert!(CALLS.values().flatten().any(|call| call.template == "math.gcd(`int`, `int`)"));
    }
}
