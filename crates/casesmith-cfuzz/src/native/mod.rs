//! The library as a native program that runs whatever calls it is sent.

mod instrument;
pub mod wire;

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use casesmith_cmodel::toolchain::Compiler;
use casesmith_cnative::{Bench, excerpt};
use casesmith_process::Session;
use casesmith_symex::{EdgeId, Program};
use rayon::prelude::*;

use self::instrument::Instrumenter;
use self::wire::{Comparison, Ending, Feature, Observation, Reader, Request, Writer};
use crate::{Catalog, Inputs};

/// The executor must run each kept input several times, and takes about half a second for this many decisions.
const FUEL_OF_A_RUN: u32 = 400_000;
/// Fuel bounds what the code does itself, so only a call that waits takes this long.
const LONGEST_REQUEST: Duration = Duration::from_secs(15);
/// Work is counted as the executor's is, in what one of its instructions takes.
const FUEL_IN_WORK: u64 = 4;
const WORK_OF_A_RUN: u64 = 60;
const WORK_OF_A_REQUEST: u64 = 1000;
const WORK_OF_A_LOST_REQUEST: u64 = 5_000_000;

pub struct Runners<'a> {
    bench: &'a Bench,
    built: casesmith_cnative::Program,
    edges: usize,
    /// For each edge that a run counts, the others that leave the same place.
    pub siblings: BTreeMap<EdgeId, Vec<EdgeId>>,
    /// Each change to what has been seen, in order.
    pub changes: Vec<Feature>,
    /// Each with the number of changes that it has been told.
    idle: Mutex<Vec<(Session, usize)>>,
}

/// What some runs have cost.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    pub work: u64,
    pub runs: u64,
}

impl std::ops::AddAssign for Cost {
    fn add_assign(&mut self, other: Self) {
        (self.work, self.runs) = (self.work + other.work, self.runs + other.runs);
    }
}

pub fn work_of_a_run(fuel: u64) -> u64 {
    WORK_OF_A_RUN + fuel / FUEL_IN_WORK
}

impl<'a> Runners<'a> {
    /// The error says why there can be none.
    pub fn build(
        bench: &'a Bench,
        clang: &Compiler,
        program: &Program,
        catalog: &Catalog,
        ir: &[String],
    ) -> Result<Self, String> {
        if let Some(lack) = bench.lack_of_sandbox() {
            return Err(lack.to_string());
        } else if !cfg!(any(target_arch = "x86_64", target_arch = "aarch64")) {
            return Err("it takes x86-64 or 64-bit Arm".into());
        }
        let uses_the_chip = |ir: &String| ir.contains(" volatile i") || ir.contains(" asm ");
        if program.module().is_bare_metal() && ir.iter().any(uses_the_chip) {
            return Err("the code has `volatile` data or assembly, which only the solver can follow for a microcontroller".into());
        }
        let instrumenter = Instrumenter::new(program, &catalog.readings);
        let units: Vec<_> = ir.par_iter().enumerate().map(|(unit, ir)| instrumenter.unit(unit, ir)).collect();
        let module = program.module();
        let libraries = module.function_ids().filter_map(|id| program.libc_spec(id)?.library.link_flag());
        let built = bench.build_from_ir(clang, &units, &instrumenter.runtime(ir.len()), &libraries.collect());
        let built = built.map_err(|cause| cause.to_string())?;
        let built = built.map_err(|output| format!("its program does not build: {}", excerpt(&output)))?;
        let (edges, siblings) = (program.edges().len(), instrumenter.counted_edges());
        let runners = Self { bench, built, edges, siblings, changes: Vec::new(), idle: Mutex::default() };
        let failure = |cause| format!("its program does not start: {cause}");
        runners.exchange(Request::Search, &[], &[], &mut Cost::default()).map_err(failure)?;
        Ok(runners)
    }

    /// The calls that do something that has not been seen, or done by an earlier one of these.
    pub fn search(&self, inputs: &[Inputs], cost: &mut Cost) -> Vec<Observation> {
        self.observe(Request::Search, &[], inputs, cost)
    }

    /// The first input whose last call has all these features, however often.
    pub fn first_with(&self, goals: &[usize], inputs: &[Inputs], cost: &mut Cost) -> Option<Observation> {
        self.observe(Request::Keep, goals, inputs, cost).pop()
    }

    /// What each input compares.
    pub fn trace(&self, inputs: &[Inputs], cost: &mut Cost) -> Vec<Vec<Comparison>> {
        let answer = self.exchange(Request::Trace, &[], inputs, cost).unwrap_or_default();
        let mut reader = Reader(&answer);
        inputs.iter().map(|_| reader.comparisons().unwrap_or_default()).collect()
    }

    fn observe(
        &self,
        request: Request,
        goals: &[usize],
        inputs: &[Inputs],
        cost: &mut Cost,
    ) -> Vec<Observation> {
        let answer = self.exchange(request, goals, inputs, cost).unwrap_or_default();
        let mut reader = Reader(&answer);
        let is_sound = |found: &Observation| {
            let start = if found.ending == Ending::Crashed { self.edges } else { 0 };
            inputs.get(found.input).is_some_and(|inputs| found.call < inputs.calls.len())
                && !found.features.is_empty()
                && found.features.iter().all(|feature| (start..start + self.edges).contains(&feature.index()))
        };
        std::iter::from_fn(|| reader.observation()).filter(is_sound).collect()
    }

    /// Which runner answers does not matter, since each run starts afresh. One that fails is not used again.
    fn exchange(
        &self,
        request: Request,
        goals: &[usize],
        inputs: &[Inputs],
        cost: &mut Cost,
    ) -> Result<Vec<u8>, String> {
        let idle = self.idle().pop();
        let start = || self.bench.start(&self.built).map(|session| (session, 0));
        let (mut session, told) = idle.map_or_else(start, Ok).map_err(|cause| {
            cost.work += WORK_OF_A_LOST_REQUEST;
            cause.to_string()
        })?;
        let mut message = Writer::default();
        message.counted(|message| {
            message.words([request as u32, FUEL_OF_A_RUN]);
            message.counted(|message| message.words(self.changes[told..].iter().map(|change| change.0)));
            message.counted(|message| message.words(goals.iter().map(|&goal| goal as u32)));
            message.words([inputs.len() as u32]);
            for inputs in inputs {
                message.counted(|message| inputs.write(message));
            }
        });
        session.send(&message.0);
        let length = |unread: &[u8]| Some(4 + 4 * Reader(unread).word()? as usize).filter(|&size| size >= 12);
        let answer =
            session.read_message(Some(Instant::now() + LONGEST_REQUEST), length).map_err(|fault| {
                cost.work += WORK_OF_A_LOST_REQUEST;
                format!("it {fault}\n{}", excerpt(&session.stderr())).trim_end().to_owned()
            })?;
        self.idle().push((session, self.changes.len()));
        let mut reader = Reader(&answer[4..]);
        let [fuel, runs] = [(); 2].map(|()| u64::from(reader.word().unwrap_or(0)));
        let work =
            WORK_OF_A_REQUEST + WORK_OF_A_RUN * runs + fuel / FUEL_IN_WORK + message.0.len() as u64 / 32;
        *cost += Cost { work, runs };
        Ok(reader.0.to_vec())
    }

    fn idle(&self) -> MutexGuard<'_, Vec<(Session, usize)>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
