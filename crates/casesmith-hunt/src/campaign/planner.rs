//! Decides the next task: for which tool, and whether to explore or to reduce.

use std::time::{Duration, Instant};

use casesmith_choice::{Source, derive_seed};
use casesmith_process::Interrupt;

use super::breeding::{Breeder, Stream};
use super::explore::Batch;
use super::minimise::Reduction;
use super::roster::Roster;
use super::rounds::{Done, Task};
use super::shelf::Shelf;
use super::track::Track;
use super::{Event, Progress, Settings, draw};
use crate::Result;
use crate::clock::Clock;
use crate::folder::Store;

const USUAL_SIZE: f64 = 25.0;
const NODES_OF_A_SNIPPET: f64 = 35.0;
const BATCH_SECONDS: f64 = 0.25;
/// A batch takes at least as long as this many starts of its tool.
const STARTS_PER_BATCH: f64 = 4.0;
const LARGEST_BATCH: usize = 800;
const FIRST_BATCH: u64 = 8;
const FIRST_BATCH_IN_BULK: u64 = 100;
/// How often each of two composed formatters runs on a program.
const COMPOSED_RUNS: f64 = 2.0;
const TRACING_COST: f64 = 5.0;
/// What a reduction is expected to take, in runs of the tool.
const RUNS_PER_REDUCTION: f64 = 100.0;
/// Reducing likely duplicates may take as long as exploring did, and this many seconds more.
const REDUCING_ALLOWANCE: f64 = 2.0;
/// A native tool gives them so quickly that they would always use that up, so they get only this share.
const REDUCING_SHARE_IN_BULK: f64 = 0.25;
/// After this share of the time, what waits is reduced before anything more is explored.
const WINDING_DOWN: f64 = 0.9;
const CHECKPOINT: Duration = Duration::from_secs(2);

pub struct Planner<'a> {
    settings: &'a Settings,
    roster: &'a Roster,
    store: &'a mut Store,
    clock: &'a Clock,
    tracks: Vec<Track<'a>>,
    /// One for each tool of the roster.
    breeders: Vec<Breeder<'a>>,
    programs_left: u64,
    /// Of the runs before this one.
    earlier_seconds: f64,
    next_checkpoint: Instant,
}

impl<'a> Planner<'a> {
    pub fn new(
        settings: &'a Settings,
        roster: &'a Roster,
        shelves: Vec<Shelf>,
        store: &'a mut Store,
        clock: &'a Clock,
    ) -> Self {
        let siblings =
            |adapter: &str| roster.tools.iter().filter(|tool| tool.spec.adapter == adapter).count();
        let tracks = roster.tools.iter().map(|tool| {
            let share = if tool.spec.is_users() { 1.0 } else { 1.0 / siblings(&tool.spec.adapter) as f64 };
            Track::resume(tool, share * tool.description.share, roster, settings, store)
        });
        let tracks = tracks.collect();
        let seed =
            derive_seed(derive_seed(settings.seed, settings.shard.number.into()), !store.state.batches);
        let breeders = roster.tools.iter().zip(shelves).map(|(tool, shelf)| Breeder::new(tool, shelf, seed));
        let programs_left = settings.count.map_or(u64::MAX, |count| settings.shard.share_of(count));
        let earlier_seconds = store.state.seconds;
        Self {
            settings,
            roster,
            store,
            clock,
            tracks,
            breeders: breeders.collect(),
            programs_left,
            earlier_seconds,
            next_checkpoint: Instant::now() + CHECKPOINT,
        }
    }

    /// `None` if there is nothing to do until a result comes in.
    pub fn next_task(&mut self) -> Option<Task> {
        let mut order: Vec<usize> = (0..self.tracks.len()).collect();
        order.sort_by(|&one, &other| {
            self.tracks[one].spent.weighted.total_cmp(&self.tracks[other].spent.weighted)
        });
        if self.clock.is_due() {
            return None;
        }
        if self.clock.is_over() {
            // No time to reduce them, but a failure that is surely new must not go unreported.
            return order.into_iter().find_map(|place| self.reduction(place, true));
        }
        let is_winding_down = self.programs_left == 0 || self.clock.is_past(WINDING_DOWN);
        if is_winding_down && let Some(task) = order.iter().find_map(|&place| self.reduction(place, false)) {
            return Some(task);
        }
        order.into_iter().find_map(|place| {
            let Track { spent, tool, .. } = &self.tracks[place];
            let allowed = if tool.description.takes_batches {
                REDUCING_SHARE_IN_BULK * spent.exploring
            } else {
                spent.exploring + spent.tracing + REDUCING_ALLOWANCE
            };
            let only_urgent = spent.reducing > allowed;
            self.reduction(place, only_urgent).or_else(|| self.batch(place))
        })
    }

    fn reduction(&mut self, place: usize, only_urgent: bool) -> Option<Task> {
        let (track, baseline) = (&mut self.tracks[place], &self.settings.baseline);
        let hit = track.next_hit(self.store, baseline)?.clone();
        let is_novel = track.is_novel(&hit, self.store, baseline);
        if only_urgent && !track.is_urgent(&hit, self.store, baseline) {
            return None;
        }
        track.triage.start(&hit.failure.signature);
        let estimate = reduction_estimate(track);
        track.spent.reducing += estimate;
        track.charge(estimate);
        let reduced = self.store.of_tool(track.name()).filter(|finding| finding.reduced);
        let known = reduced
            .flat_map(|finding| finding.signatures().map(|signature| (signature.clone(), finding.burden())));
        Some(Task::Reduce(Box::new(Reduction {
            track: place,
            hit,
            known: known.collect(),
            is_novel,
            tool_hangs: track.hangs(self.store),
        })))
    }

    fn batch(&mut self, place: usize) -> Option<Task> {
        if self.programs_left == 0 || self.tracks[place].share == 0.0 {
            return None;
        }
        let number = self.store.state.batches;
        self.store.state.batches = number.wrapping_add(1);
        let seed = derive_seed(derive_seed(self.settings.seed, self.settings.shard.number.into()), number);
        let mut random = Source::random(derive_seed(seed, u64::MAX));
        let mut setup = draw::setup(&self.tracks[place], self.roster, self.settings, &mut random);
        let breeder = &mut self.breeders[place];
        let stream = breeder.draw_stream(&setup, self.tracks[place].batches == 0, &mut random);
        if stream == Stream::Examples && self.tracks[place].batches == 0 {
            // The first examples meet the tool as its users do.
            (setup.options, setup.then) = Default::default();
        } else if stream != Stream::Generated && setup.then.is_none() {
            setup.options = breeder.draw_options(&mut random).unwrap_or(setup.options);
        }
        let options = draw::programs(&self.tracks[place], self.settings, &setup, &mut random);
        let fair_share = self.programs_left.div_ceil(self.tracks.len() as u64);
        let track = &mut self.tracks[place];
        let description = &track.tool.description;
        let can_trace = self.settings.strategy.coverage && description.is_traceable && !track.is_tracing;
        let traced = can_trace && track.spent.tracing <= track.spent.exploring;
        let is_generated = matches!(stream, Stream::Generated | Stream::Altered);
        let nodes = if is_generated { f64::from(options.size.unwrap_or(100)) } else { NODES_OF_A_SNIPPET };
        let then = setup.then.as_ref().and_then(|then| self.roster.get(&then.name));
        let cost = then
            .map_or(description.cost, |then| COMPOSED_RUNS * (track.tool.cost_alone() + then.cost_alone()));
        let each = cost / 1000.0 * (0.5 + 0.5 * nodes / USUAL_SIZE) * if traced { TRACING_COST } else { 1.0 };
        // Batches start small, so that a shallow bug is known before much time is lost to it.
        let first = if description.takes_batches { FIRST_BATCH_IN_BULK } else { FIRST_BATCH };
        let most = (first * (1 + u64::from(track.batches))).min(fair_share.max(1)) as usize;
        let seconds = BATCH_SECONDS.max(STARTS_PER_BATCH * description.start_cost / 1000.0);
        let size = ((seconds / each) as usize).clamp(1, LARGEST_BATCH).min(most);
        let estimate = each * size as f64;
        self.programs_left -= size as u64;
        track.batches = track.batches.saturating_add(1);
        track.is_tracing |= traced;
        track.charge(estimate);
        Some(Task::Explore(Box::new(Batch {
            tool: place,
            number,
            seed,
            size,
            // To replace a few programs is not worth another start of the tool.
            enough: if description.takes_batches { size - size / 4 } else { size },
            stream,
            supply: breeder.supply(stream, &setup, size, &mut random),
            ancestors: breeder.lineage.draw(&mut random),
            setup,
            options,
            tool_hangs: track.hangs(self.store),
            traced,
            estimate,
        })))
    }

    pub fn take_in(&mut self, done: Done, time: Duration, on_event: &mut dyn FnMut(Event)) -> Result<()> {
        let measured = self.settings.count.is_none().then_some(time.as_secs_f64());
        let place = match done {
            Done::Explored(batch, mut explored) => {
                let name = self.tracks[batch.tool].name();
                if explored.checked.len() >= batch.enough {
                    self.programs_left += (batch.size - explored.checked.len()) as u64;
                }
                for hit in explored.hits.extract_if(.., |hit| hit.failure.tool != name) {
                    let compiler = self.compiler_track()?;
                    self.tracks[compiler].take_in_hit(hit, 1, self.store);
                }
                let (track, seconds) = (&mut self.tracks[batch.tool], measured.unwrap_or(batch.estimate));
                let state = self.store.state.tools.entry(name.to_owned()).or_default();
                state.programs = state.programs.saturating_add(explored.checked.len() as u64);
                *if batch.traced { &mut track.spent.tracing } else { &mut track.spent.exploring } += seconds;
                track.is_tracing &= !batch.traced;
                track.progress.seconds += time.as_secs_f64();
                track.charge(seconds - batch.estimate);
                if let Some(error) = explored.unjudged.first().filter(|_| track.progress.unjudged == 0) {
                    on_event(Event::Note(&format!("casesmith could not judge {name} on a program: {error}")));
                }
                self.breeders[batch.tool].take_in(&batch, &explored);
                track.take_in_batch(explored, self.store);
                batch.tool
            }
            Done::Reduced(reduction, mut result) => {
                let name = self.tracks[reduction.track].name();
                for hit in result.slips.extract_if(.., |hit| hit.failure.tool != name) {
                    if let Some(called) =
                        self.tracks.iter_mut().find(|track| track.name() == hit.failure.tool)
                    {
                        called.take_in_hit(hit, 0, self.store);
                    }
                }
                let hunted = self.earlier_seconds + self.clock.elapsed().as_secs_f64();
                let track = &mut self.tracks[reduction.track];
                let seconds = measured.unwrap_or(result.runs as f64 * track.tool.description.cost / 2000.0);
                let excess = seconds - reduction_estimate(track);
                track.spent.reducing += excess;
                track.charge(excess);
                if let Some(found) = track.take_in_reduction(&reduction, *result, hunted, self.store)? {
                    if let Some(breeder) = self.breeders.get_mut(reduction.track) {
                        let is_odd = self.store.findings()[found].oddity().is_some();
                        breeder.note_finding(&reduction.hit.failure.signature, is_odd);
                    }
                    on_event(Event::Found(&self.store.findings()[found]));
                }
                reduction.track
            }
        };
        self.store.state.tools.entry(self.tracks[place].name().to_owned()).or_default().seconds +=
            time.as_secs_f64();
        Ok(())
    }

    /// The compiler gets a track when it crashes in the gate, even if it was not being hunted.
    fn compiler_track(&mut self) -> Result<usize> {
        let compiler = self.roster.compiler()?;
        Ok(self.tracks.iter().position(|track| track.name() == compiler.spec.name).unwrap_or_else(|| {
            self.tracks.push(Track::resume(compiler, 0.0, self.roster, self.settings, self.store));
            self.tracks.len() - 1
        }))
    }

    pub fn progress(&self) -> Vec<Progress> {
        let progress = |track: &Track| Progress {
            findings: self.store.of_tool(track.name()).count(),
            waiting: track.triage.len(),
            crowded_out: track.triage.crowded_out,
            ..track.progress.clone()
        };
        self.tracks.iter().map(progress).collect()
    }

    /// The progress with each tool's reach, which is too large to copy at every tick.
    pub fn into_results(self) -> Vec<Progress> {
        let mut results = self.progress();
        for (progress, breeder) in results.iter_mut().zip(self.breeders) {
            progress.reach = breeder.reach;
        }
        results
    }

    pub fn checkpoint_if_due(&mut self) -> Result<()> {
        if Instant::now() >= self.next_checkpoint { self.checkpoint() } else { Ok(()) }
    }

    pub fn checkpoint(&mut self) -> Result<()> {
        self.store.state.seconds = self.earlier_seconds + self.clock.elapsed().as_secs_f64();
        for track in &self.tracks {
            let state = self.store.state.tools.entry(track.name().to_owned()).or_default();
            state.avoided.clone_from(&track.steering.avoided);
            state.waiting = track.triage.to_waiting();
            state.waiting.extend_from_slice(&track.held_back);
        }
        for (track, breeder) in self.tracks.iter().zip(&self.breeders) {
            let reach = &mut self.store.state.tools.entry(track.name().to_owned()).or_default().reach;
            reach.clone_from(&track.earlier_reach);
            reach.join(&breeder.reach, u64::saturating_add);
        }
        let started = Instant::now();
        self.store.save()?;
        // No task is planned meanwhile, so a slow disk is written to less often.
        self.next_checkpoint = Instant::now() + CHECKPOINT.max(started.elapsed() * 50);
        Ok(())
    }
}

fn reduction_estimate(track: &Track) -> f64 {
    RUNS_PER_REDUCTION * track.tool.description.cost / 1000.0
}
