//! Runs inputs that were found elsewhere, as by a fuzzer.

use std::collections::{BTreeMap, VecDeque};

use super::stubs::filled_count;
use super::{Machine, Oracle, Step};
use crate::solver::Constraints;
use crate::term::{Term, Var, mask};
use crate::{CallbackId, Contract, CutReason, EdgeId, Stub, Value};

/// The first time that a path passes an edge by may be too early to take it, so a few later ones are tried too.
const TURNOFFS_TO_AN_EDGE: usize = 3;
const TURNOFFS_TO_ERRORS: usize = 32;
/// A larger one comes of a hash or of a table that the input has filled, and no later question would be quick.
pub(crate) const LARGEST_CONDITION: u32 = 400;

/// What a callback does in each of its calls.
#[derive(Clone, Debug, Default)]
pub struct Replies {
    /// What it has to fill its buffer with.
    pub stream: VecDeque<u8>,
    /// As a rule it returns how many bytes it has handled, and not 0.
    pub counts: bool,
    /// One call, counted from 1, has another result.
    pub odd_call: u64,
    pub odd_result: i64,
}

/// Decides the variables that a path makes on its way. Those that it says nothing of are zero.
#[derive(Clone, Debug, Default)]
pub struct Feed {
    pub callbacks: BTreeMap<CallbackId, Replies>,
    /// Counted from 1 in the call under test.
    pub failing_allocation: u32,
    /// The values that it has given.
    pub given: Vec<(Var, u128)>,
    result: Option<u128>,
    bytes: VecDeque<u8>,
}

impl Feed {
    pub(super) fn give(&mut self, variable: Var) -> u128 {
        let of_bytes = |bytes: &mut VecDeque<u8>| {
            let byte = |index: u32| u128::from(bytes.pop_front().unwrap_or(0)) << (8 * index);
            (0..variable.width().div_ceil(8)).map(byte).sum()
        };
        let value = self.result.take().unwrap_or_else(|| of_bytes(&mut self.bytes)) & mask(variable.width());
        self.given.push((variable, value));
        value
    }
}

/// A way that a seeded path did not go.
pub(crate) struct Turnoff {
    /// `None` leads to an error.
    pub edge: Option<EdgeId>,
    pub constraints: Constraints,
    pub condition: Term,
}

impl Machine<'_> {
    /// Takes the side of a condition that the seed does, and asks nothing of the other.
    pub(super) fn follow_seed(&mut self, condition: &Term) -> Step<bool> {
        if condition.tree_size() > LARGEST_CONDITION {
            return Err(self.cut(CutReason::Solver, "has a condition that is too large to follow".to_owned()));
        }
        let holds = self.state.constraints.eval(condition) == 1;
        self.assume(&if holds { condition.clone() } else { condition.not() })?;
        Ok(holds)
    }

    pub(super) fn note_turnoff(&mut self, edge: Option<EdgeId>, condition: &Term) {
        let (constraints, turnoffs) = (&self.state.constraints, &mut self.harvest.turnoffs);
        let most = if edge.is_some() { TURNOFFS_TO_AN_EDGE } else { TURNOFFS_TO_ERRORS };
        if edge.is_none_or(|edge| self.guide.is_wanted(edge))
            && turnoffs.iter().filter(|known| known.edge == edge).count() < most
            && constraints.eval(condition) == 0
        {
            turnoffs.push(Turnoff { edge, constraints: constraints.clone(), condition: condition.clone() });
        }
    }

    /// Makes the feed ready for the variables of this call: its result, and then what it writes.
    pub(super) fn feed_stub(
        &mut self,
        stub: Stub,
        contract: Option<&Contract>,
        values: &[Value],
        has_result: bool,
    ) {
        let (Oracle::Fed(_, feed), Stub::Callback(id)) = (&mut self.oracle, stub) else { return };
        let Some(replies) = feed.callbacks.get_mut(&id) else { return };
        let counted = contract.and_then(|contract| {
            let buffer = contract.buffers.iter().find(|buffer| buffer.length.is_some())?;
            Some((contract, buffer, values.get(buffer.length?)?.term.as_const()? as u64))
        });
        let mut count = counted.map_or(0, |(_, _, asked)| asked);
        if let Some((contract, buffer, asked)) = counted.filter(|(_, buffer, _)| buffer.is_filled) {
            count = filled_count(contract, buffer, asked).min(replies.stream.len() as u64);
            feed.bytes = replies.stream.drain(..count as usize).collect();
        }
        let usual = if replies.counts { count.into() } else { 0 };
        let result = if replies.odd_call == 1 { i128::from(replies.odd_result) as u128 } else { usual };
        replies.odd_call = replies.odd_call.saturating_sub(1);
        feed.result = has_result.then_some(result);
    }

    pub(super) fn feed_allocation(&mut self) {
        if let Oracle::Fed(_, feed) = &mut self.oracle {
            feed.result = Some((feed.failing_allocation == self.state.world.allocations).into());
        }
    }
}
