//! Small integers and short floats.

use rustc_hash::FxHashMap;

use crate::probe::probe_each;
use crate::ties::Ties;
use crate::{Constraint, Input, Level, Order, Probe, Relation, Variable};

/// Best first. Zero and one come late: they hide a dropped term or factor.
const SMALL: [i128; 19] = [3, 5, 7, 4, 8, 6, 2, 9, 1, -3, -5, -7, -4, -8, -6, -2, -9, -1, 0];
const SHORT_FLOATS: [f64; 8] = [1.5, 2.5, 3.5, 4.5, 5.5, 6.5, 7.5, 8.5];
/// One from each region that code tends to tell apart.
const OTHER_FLOATS: [f64; 10] = [0.5, -1.5, 0.0, 1.0, -0.5, 20.0, 200.0, 1e4, -200.0, 1e10];

#[derive(Clone, Copy)]
struct Integer {
    variable: Variable,
    bits: u32,
    signed: bool,
}

impl Integer {
    fn largest(self) -> i128 {
        i128::MAX >> (127 - (self.bits - u32::from(self.signed)).min(127))
    }

    fn smallest(self) -> i128 {
        if self.signed { -self.largest() - 1 } else { 0 }
    }

    fn equals(self, value: i128) -> Option<Constraint> {
        let pattern = value as u128 & (u128::MAX >> (128 - self.bits));
        (self.smallest()..=self.largest())
            .contains(&value)
            .then_some(Constraint::Equals(self.variable, pattern))
    }

    fn between(self, low: i128, high: i128) -> Option<Constraint> {
        let (low, high) = (low.max(self.smallest()), high.min(self.largest()));
        (low <= high).then_some(Constraint::Between {
            variable: self.variable,
            signed: self.signed,
            low,
            high,
        })
    }

    fn value(self, probe: &mut impl Probe) -> i128 {
        let spare = if self.signed { 128 - self.bits } else { 0 };
        (probe.value(self.variable) as i128) << spare >> spare
    }
}

fn attempt(probe: &mut impl Probe, constraint: Option<Constraint>) -> bool {
    constraint.is_some_and(|constraint| probe.probe(&[constraint]))
}

pub fn optimise(probe: &mut impl Probe, inputs: &[Input], relations: &[Relation], level: Level) {
    let (mut integers, mut floats, mut zeros) = (Vec::new(), Vec::new(), Vec::new());
    let is_length = |variable| {
        inputs.iter().any(|input| matches!(input, Input::Text { length, .. } if *length == Some(variable)))
    };
    for input in inputs {
        match *input {
            Input::Integer { variable, .. } | Input::Float { variable, .. }
                if level == Level::Words && !probe.matters(variable) && !is_length(variable) =>
            {
                zeros.push(Constraint::Equals(variable, 0));
            }
            Input::Integer { variable, bits, signed } => integers.push(Integer { variable, bits, signed }),
            Input::Float { variable, bits } => floats.push((variable, bits)),
            Input::Text { .. } | Input::Character(_) => {}
        }
    }
    probe_each(probe, &zeros);
    if !integers.is_empty() {
        optimise_integers(probe, &integers, relations, level);
    }
    for (number, (variable, bits)) in floats.into_iter().enumerate() {
        shorten_float(probe, variable, bits, SHORT_FLOATS[number % SHORT_FLOATS.len()]);
    }
}

fn optimise_integers(probe: &mut impl Probe, integers: &[Integer], relations: &[Relation], level: Level) {
    if level == Level::Words && ordered_values(integers, relations).is_some_and(|values| probe.probe(&values))
    {
        return;
    }
    let one_digit: Vec<_> = integers.iter().filter_map(|integer| integer.between(-9, 9)).collect();
    let limits: Vec<_> = if probe.probe(&one_digit) {
        vec![Some(10); integers.len()]
    } else {
        integers.iter().map(|&integer| narrow(probe, integer)).collect()
    };
    let mut used = Vec::new();
    for (&integer, limit) in integers.iter().zip(limits) {
        if level == Level::Words {
            prefer_plain(probe, integer, limit, &used);
        }
        let value = integer.value(probe);
        // A length must stay as it is once its buffer has been filled.
        attempt(probe, integer.equals(value));
        used.push(value);
    }
}

/// The paper's method: (-10, 10), then (-100, 100), and so on. Gives the limit that fitted.
fn narrow(probe: &mut impl Probe, integer: Integer) -> Option<i128> {
    let limits = std::iter::successors(Some(10_i128), |limit| limit.checked_mul(10));
    let mut useful = limits.take_while(|limit| limit / 10 <= integer.largest().max(1));
    useful.find(|limit| attempt(probe, integer.between(1 - limit, limit - 1)))
}

/// Positive if it can be; then a small number that no other input has, or a round one.
fn prefer_plain(probe: &mut impl Probe, integer: Integer, limit: Option<i128>, used: &[i128]) {
    let Some(limit) = limit else { return };
    let Some(sign) = [1, -1].into_iter().find(|&sign| {
        let far = sign * (limit - 1);
        attempt(probe, integer.between(sign.min(far), sign.max(far)))
    }) else {
        return;
    };
    let mut candidates: Vec<i128> = if limit == 10 {
        SMALL.into_iter().filter(|value| value.signum() == sign).collect()
    } else {
        let (value, step) = (integer.value(probe).saturating_abs(), limit / 10);
        let rounded =
            [step, step / 10].into_iter().flat_map(|step| [value / step * step, (value / step + 1) * step]);
        [step, 2 * step, 5 * step].into_iter().chain(rounded).map(|value| sign * value).collect()
    };
    let recent = &used[used.len().saturating_sub(SMALL.len() / 2 - 1)..];
    candidates.sort_by_key(|value| recent.contains(value));
    candidates.into_iter().any(|value| attempt(probe, integer.equals(value)));
}

/// Different small values that keep the known order, which is all that most paths ask.
fn ordered_values(integers: &[Integer], relations: &[Relation]) -> Option<Vec<Constraint>> {
    let places: FxHashMap<_, _> =
        integers.iter().enumerate().map(|(place, integer)| (integer.variable, place)).collect();
    let pairs = |orders: &'static [Order]| {
        let chosen = relations.iter().filter(|relation| orders.contains(&relation.order));
        chosen.filter_map(|relation| Some((*places.get(&relation.left)?, *places.get(&relation.right)?)))
    };
    let mut ties = Ties::new(integers.len());
    pairs(&[Order::Equal]).for_each(|(left, right)| ties.tie(left, right));
    let mut waiting: Vec<_> = (0..integers.len()).filter(|&place| ties.leader(place) == place).collect();
    let mut steps: Vec<_> = pairs(&[Order::Less, Order::AtMost])
        .map(|(left, right)| (ties.leader(left), ties.leader(right)))
        .collect();
    steps.retain(|(lower, higher)| lower != higher);
    let mut pool = SMALL.get(..waiting.len())?.to_vec();
    if !steps.is_empty() {
        pool.sort_unstable();
    }
    let mut values = vec![0; integers.len()];
    for value in pool {
        let lowest = waiting.iter().position(|place| steps.iter().all(|(_, higher)| higher != place))?;
        let lowest = waiting.remove(lowest);
        steps.retain(|&(lower, _)| lower != lowest);
        values[lowest] = value;
    }
    integers.iter().enumerate().map(|(place, integer)| integer.equals(values[ties.leader(place)])).collect()
}

fn shorten_float(probe: &mut impl Probe, variable: Variable, bits: u32, first_choice: f64) {
    let pattern =
        |value: f64| if bits == 32 { (value as f32).to_bits().into() } else { value.to_bits().into() };
    let mut usual = std::iter::once(first_choice).chain(OTHER_FLOATS);
    if usual.any(|value| probe.probe(&[Constraint::Equals(variable, pattern(value))])) {
        return;
    }
    let now = probe.value(variable);
    let value = if bits == 32 { f32::from_bits(now as u32).into() } else { f64::from_bits(now as u64) };
    // The model often sits at the very edge of a range, so round away from it in both directions.
    let rounded = (0..6).filter(|_| value.is_normal()).flat_map(|decimals| {
        let step = 10_f64.powi(value.abs().log10().floor() as i32 - decimals);
        [value, value + step, value - step]
            .map(|near| format!("{near:.*e}", decimals as usize).parse().map_or(now, pattern))
    });
    rounded.chain([now]).any(|pattern| probe.probe(&[Constraint::Equals(variable, pattern)]));
}
