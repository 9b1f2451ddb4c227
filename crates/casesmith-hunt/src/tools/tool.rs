//! One tool, and its pool of workers.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use casesmith_choice::Source;
use casesmith_interp::Worker;
use casesmith_process::End;
use casesmith_pygen::{Kind, Version};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use tempfile::TempDir;

use super::confinement::{Confinement, Runs};
use super::death::Death;
use super::failure::{OUT_OF_MEMORY, Reply};
use super::pace::Pace;
use super::{Checked, Failure, HostMaterial, Material, Role, Setup, ToolSpec, Verdict, Workshop};
use crate::{Account, Error, Result};

const START_TIME: Duration = Duration::from_secs(30);
/// Tools leak, so a worker is replaced after about this many milliseconds of work.
const WORKING_LIFE: f64 = 120_000.0;
/// Or sooner, once it has grown by this much, or by a quarter of its limit.
const MOST_GROWTH: u64 = 256 << 20;
/// A slow tool is not a hung one, so a large program gets the time limit once more for each of these.
const BYTES_PER_TIME_LIMIT: usize = 2000;
const MOST_TIME_LIMITS: usize = 20;

/// What an adapter says of its tool: see `Tool` in `model.py`.
#[derive(Clone, Debug, Deserialize)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts")]
pub(crate) struct Description {
    pub role: Role,
    pub versions: BTreeMap<String, String>,
    pub options: BTreeMap<String, Vec<Value>>,
    newest: Option<u8>,
    /// Milliseconds for a small program.
    pub cost: f64,
    /// What a trivial program took on the clock, just now.
    trivial_seconds: f64,
    pub relies_on: Vec<String>,
    /// The kinds of program that suit it, with their weights.
    pub kinds: Vec<(Kind, u32)>,
    /// The usual shares of sketches about types and about values.
    pub sketches: (f64, f64),
    pub follows_imports: bool,
    /// Whether it is meant to grow, as it reads the library.
    keeps_caches: bool,
    pub share: f64,
    /// Milliseconds for each batch.
    pub start_cost: f64,
    is_compiled: bool,
    pub panic_ends_batch: bool,
    pub takes_batches: bool,
    pub is_traceable: bool,
    pub composes: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Started {
    Ready(Description),
    Missing(String),
    Broken(String),
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Answer {
    Checked(Vec<Reply>),
    Fault(String),
    /// These two tell how a copy of the worker ended. The worker itself goes on.
    Signalled(i32),
    Exited(i32),
}

/// The details of one check.
#[derive(Clone, Copy, Debug, Default)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent switches")]
pub(crate) struct Ask<'a> {
    /// Skip the properties after this one.
    pub last: Option<&'a str>,
    /// Instead of the usual limit for each program.
    pub time: Option<Duration>,
    pub traced: bool,
    pub measure: bool,
    /// Tell what the tool said of each program.
    pub diagnose: bool,
    /// The hunt must give the same output again.
    pub is_repeatable: bool,
    /// A program may well end the worker, so one that is dear to start had better risk a copy of itself.
    pub may_die: bool,
}

struct Bench {
    // Declared first, so that it is dead before its folder is removed.
    worker: Worker,
    confinement: Option<Confinement>,
    folder: TempDir,
    worked: f64,
    bytes_at_start: Option<u64>,
}

impl Bench {
    fn growth(&self) -> Option<u64> {
        self.worker.resident_bytes()?.checked_sub(self.bytes_at_start?)
    }
}

pub(crate) struct Tool {
    pub spec: ToolSpec,
    pub description: Description,
    pub workshop: Arc<Workshop>,
    /// How many failures `--ignore` has matched.
    pub ignored: AtomicU64,
    idle: Mutex<Vec<Bench>>,
    most_idle: usize,
    pace: Pace,
    /// Coverage depends on what a worker has seen, so one worker gets all the traced batches.
    traced: Mutex<Vec<Bench>>,
}

impl Tool {
    pub fn open(workshop: &Arc<Workshop>, spec: ToolSpec, most_idle: usize) -> Result<Self> {
        let (bench, description) = start(workshop, &spec, false)?;
        let (idle, traced) = (Mutex::new(vec![bench]), Mutex::default());
        Ok(Self {
            spec,
            description,
            workshop: Arc::clone(workshop),
            ignored: 0.into(),
            idle,
            most_idle,
            pace: Pace::default(),
            traced,
        })
    }

    /// The default options, for the newest syntax up to `target` that the tool claims.
    pub fn default_setup(&self, kind: Kind, target: Version) -> Setup {
        let newest =
            self.description.newest.and_then(|minor| Version::new(minor.max(Version::OLDEST.minor())));
        Setup {
            kind,
            target: newest.map_or(target, |newest| newest.min(target)),
            options: Map::new(),
            then: None,
        }
    }

    /// The time limit for a tool that is known to hang, where waiting for the full one would tell nothing new.
    pub fn short_limit(&self) -> Duration {
        let limit = self.workshop.limits.time;
        let ample = Duration::from_secs_f64((10.0 * self.description.trivial_seconds).max(0.1));
        ample.max(limit / 10).min(limit)
    }

    /// Milliseconds for a small program that is in no batch.
    pub fn cost_alone(&self) -> f64 {
        self.description.cost + self.description.start_cost
    }

    /// Each option keeps its default at least half of the time.
    pub fn draw_options(&self, random: &mut Source) -> Map<String, Value> {
        let mut drawn = Map::new();
        for (name, values) in self.description.options.iter().filter(|(_, values)| values.len() > 1) {
            if random.flip(0.5 - 0.3 / (values.len() - 1) as f64) {
                drawn.insert(name.clone(), random.pick(&values[1..]).clone());
            }
        }
        drawn
    }

    /// A verdict for each program. One that kills the worker gets a failure, and the others are tried again.
    pub fn check(&self, setup: &Setup, programs: &[&[u8]], ask: Ask) -> Result<Vec<Checked>> {
        if programs.is_empty() {
            return Ok(Vec::new());
        }
        if (setup.kind == Kind::Hostile) != self.spec.is_hostile() {
            return Err(Error::WrongCall("hostile programs are for `cpython` alone".into()));
        }
        let longest = programs.iter().map(|program| program.len()).max().unwrap_or(0);
        let limits = (1 + longest / BYTES_PER_TIME_LIMIT).min(MOST_TIME_LIMITS);
        let time = ask.time.unwrap_or(self.workshop.limits.time * limits as u32);
        let mut tried = self.try_batch(setup, programs, ask, time)?;
        if tried.as_ref().is_err_and(Death::may_be_from_outside) {
            // Whoever ended this worker may have ended the idle ones too.
            self.pool(ask.traced).clear();
            tried = self.try_batch(setup, programs, ask, time)?;
        }
        let death = match tried {
            Ok(checked) => return self.without_newer_syntax(setup, programs, checked),
            Err(death) => death,
        };
        let culprit =
            death.program.filter(|&index| index < programs.len()).or((programs.len() == 1).then_some(0));
        let Some(culprit) = culprit else {
            let (first, second) = programs.split_at(programs.len() / 2);
            return Ok([self.check_again(setup, first, ask)?, self.check_again(setup, second, ask)?].concat());
        };
        let death = if self.description.is_compiled { death.without_bystanders() } else { death };
        let mut verdict = death.into_verdict(&self.spec.name, setup, time.as_secs_f64());
        self.take_out_paths(&mut verdict);
        if self.is_ignored(&mut verdict)? {
            verdict = Verdict::Passed;
        }
        let before = self.check_again(setup, &programs[..culprit], ask)?;
        Ok([before, vec![verdict.into()], self.check_again(setup, &programs[culprit + 1..], ask)?].concat())
    }

    fn take_out_paths(&self, verdict: &mut Verdict) {
        if let Some(Failure { signature, detail, .. }) = verdict.failure_mut() {
            (*signature, *detail) =
                (self.workshop.without_paths(signature), self.workshop.without_paths(detail));
        }
    }

    /// For a failure that left no worker to ask.
    fn is_ignored(&self, verdict: &mut Verdict) -> Result<bool> {
        let Some(failure) = verdict.failure_mut().filter(|_| !self.workshop.ignore.is_empty()) else {
            return Ok(false);
        };
        let is_ignored = self.call("hunt.service.is_ignored", &json!(failure), &[])?.0;
        self.ignored.fetch_add(u64::from(is_ignored), Ordering::Relaxed);
        Ok(is_ignored)
    }

    /// Skips the programs if there is no time for them, so that the failure beside them is not lost.
    fn check_again(&self, setup: &Setup, programs: &[&[u8]], ask: Ask) -> Result<Vec<Checked>> {
        if !self.workshop.clock.is_over() {
            match self.check(setup, programs, ask) {
                Err(error) if error.is_interruption() => {}
                checked => return checked,
            }
        }
        Ok(vec![Verdict::Skipped.into(); programs.len()])
    }

    pub fn check_one(&self, setup: &Setup, program: &[u8], ask: Ask) -> Result<Verdict> {
        Ok(self.check(setup, &[program], ask)?.pop().map_or(Verdict::Skipped, |checked| checked.verdict))
    }

    /// Starts it afresh. One that was removed or broken during the hunt crashes through no bug of its own.
    pub fn ensure_usable(&self) -> Result<()> {
        start(&self.workshop, &self.spec, false).map(drop)
    }

    /// Its rules, and code that sets it off.
    pub fn material(&self) -> Result<Material> {
        self.fetch("hunt.service.material")
    }

    pub fn host_material(&self) -> Result<HostMaterial> {
        self.fetch("hunt.feedback.material_of_host")
    }

    fn fetch<T: serde::de::DeserializeOwned>(&self, function: &str) -> Result<T> {
        let mut bench = self.take(false)?;
        let (material, _) = bench.worker.call(function, &json!({"spec": self.spec}), &[], START_TIME)?;
        self.put_back(bench, Ask::default());
        Ok(material)
    }

    /// The text of `repro.py`.
    pub fn repro(&self, failure: &Failure, program: &[u8]) -> Result<String> {
        let mut request = self.request(&failure.setup);
        request["failure"] = json!(failure);
        request["seconds"] = json!(self.workshop.limits.time.as_secs_f64());
        // Half the limit, so that a case which only just hangs here still does on a faster machine.
        request["hang_seconds"] =
            json!(failure.is_hang().then(|| self.workshop.limits.time.as_secs_f64() / 2.0));
        let is_greedy = failure.is_hang() || failure.detail.to_lowercase().contains("memory");
        request["memory_bytes"] = json!(is_greedy.then_some(self.workshop.limits.memory_bytes));
        Ok(self.call("hunt.service.repro", &request, &[program])?.0)
    }

    /// Runs a `repro.py` that [`Self::repro`] wrote.
    pub fn repro_status(&self, script: &str, setup: &Setup) -> Result<Option<i32>> {
        let reach = match setup.kind {
            Kind::Hostile => Runs::InItself,
            Kind::Runnable => Runs::InAShell,
            _ => Runs::Nothing,
        };
        self.workshop.script_status(script, reach, self.spec.needs_checkout())
    }

    /// What a report says of the tool's own command line. A report is worth having without it too.
    pub fn account(&self, failure: &Failure, program: &[u8]) -> Account {
        let mut request = self.request(&failure.setup);
        request["property"] = json!(failure.property);
        request["may_run"] = json!(!self.workshop.clock.is_over());
        self.call("hunt.service.account", &request, &[program])
            .map(|(account, _)| account)
            .unwrap_or_default()
    }

    /// The program in the usual layout, without its comments.
    pub fn laid_out(&self, program: &[u8]) -> Result<Vec<u8>> {
        Ok(self
            .call::<()>("hunt.service.laid_out", &json!({"is_hostile": self.spec.is_hostile()}), &[program])?
            .1
            .concat())
    }

    /// For what does not run the tool.
    fn call<T: DeserializeOwned>(
        &self,
        function: &str,
        request: &Value,
        blobs: &[&[u8]],
    ) -> Result<(T, Vec<Vec<u8>>)> {
        let call_in = |mut bench: Bench| -> Result<_> {
            let reply = bench.worker.call(function, request, blobs, START_TIME)?;
            self.put_back(bench, Ask::default());
            Ok(reply)
        };
        // The tool may have left a used worker in any state.
        call_in(self.take(false)?).or_else(|_| call_in(start(&self.workshop, &self.spec, false)?.0))
    }

    fn try_batch(
        &self,
        setup: &Setup,
        programs: &[&[u8]],
        ask: Ask,
        time: Duration,
    ) -> Result<std::result::Result<Vec<Checked>, Death>> {
        let mut request = self.request(setup);
        request["last"] = json!(ask.last);
        request["traced"] = json!(ask.traced);
        request["measure"] = json!(ask.measure);
        request["may_die"] = json!(ask.may_die);
        request["diagnose"] = json!(ask.diagnose);
        // Tracing slows a tool down.
        let time = if ask.traced { time * 10 } else { time };
        request["seconds"] = json!(time.as_secs_f64());
        // A pair passes its limit on to each side, for each program.
        let expected = self.pace.expected(programs).filter(|_| !ask.is_repeatable && !self.spec.is_a_pair());
        let for_all = expected.map_or(time * 2, |expected| (expected + self.short_limit()).min(time * 2));
        request["batch_seconds"] = json!(for_all.as_secs_f64());
        let mut bench = self.take(ask.traced)?;
        let started = Instant::now();
        if setup.runs() && bench.confinement.is_none() {
            bench.confinement = Some(Confinement::start(bench.folder.path())?);
        }
        // The worker times each program itself. This limit is for a tool that has switched its timers off.
        let patience = START_TIME + time.saturating_mul(programs.len() as u32 + 3);
        let (end, stderr) = match bench.worker.call("hunt.service.check", &request, programs, patience) {
            Ok((Answer::Checked(replies), _)) => {
                self.pace.note(programs, started.elapsed());
                bench.worked += self.description.cost * programs.len() as f64;
                let ignored = replies.iter().filter(|reply| reply.ignored).count();
                self.ignored.fetch_add(ignored as u64, Ordering::Relaxed);
                let mut checked: Vec<_> =
                    replies.into_iter().map(|reply| reply.into_checked(&self.spec.name, setup)).collect();
                for checked in &mut checked {
                    self.take_out_paths(&mut checked.verdict);
                }
                // The tool may still hold the memory, and the next program would get the blame.
                if !checked.iter().any(|checked| checked.verdict.ran_out_of_memory()) {
                    self.put_back(bench, ask);
                }
                return Ok(Ok(checked));
            }
            Ok((Answer::Fault(reason), _)) => {
                return Err(Error::Scratch { path: std::env::temp_dir(), reason });
            }
            Ok((Answer::Signalled(signal), _)) => {
                return Ok(Err(self.outlive(bench, End::Signalled(signal), ask)));
            }
            Ok((Answer::Exited(status), _)) => return Ok(Err(self.outlive(bench, End::Exited(status), ask))),
            Err(casesmith_interp::Error::Died { end, stderr }) => (end, stderr),
            Err(casesmith_interp::Error::Raised { traceback, .. }) if traceback.contains(OUT_OF_MEMORY) => {
                (End::Exited(1), traceback)
            }
            Err(casesmith_interp::Error::TimedOut(_)) => (End::TimedOut, String::new()),
            Err(other) => return Err(other.into()),
        };
        Ok(Err(Death::read(bench.folder.path(), end, stderr)))
    }

    fn outlive(&self, bench: Bench, end: End, ask: Ask) -> Death {
        let death = Death::read(bench.folder.path(), end, String::new());
        self.put_back(bench, ask);
        death
    }

    fn without_newer_syntax(
        &self,
        setup: &Setup,
        programs: &[&[u8]],
        mut checked: Vec<Checked>,
    ) -> Result<Vec<Checked>> {
        for (program, checked) in programs.iter().zip(&mut checked) {
            let is_blamed = matches!(checked.verdict, Verdict::Failed(_)) && setup.kind != Kind::Invalid;
            if is_blamed && self.workshop.is_too_new(program, setup.target)? {
                checked.verdict = Verdict::Invalid;
            }
        }
        Ok(checked)
    }

    fn request(&self, setup: &Setup) -> Value {
        json!({"spec": self.spec, "setup": setup})
    }

    fn pool(&self, traced: bool) -> std::sync::MutexGuard<'_, Vec<Bench>> {
        if traced { &self.traced } else { &self.idle }.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn take(&self, traced: bool) -> Result<Bench> {
        let idle = self.pool(traced).pop();
        idle.map_or_else(|| Ok(start(&self.workshop, &self.spec, traced)?.0), Ok)
    }

    fn put_back(&self, bench: Bench, ask: Ask) {
        // What a traced worker reports depends on its past, which a measurement would make differ between runs.
        let may_be_measured = !(ask.traced && ask.is_repeatable);
        let wanted = if self.description.keeps_caches { 2 * MOST_GROWTH } else { MOST_GROWTH };
        let most_growth = wanted.min(self.workshop.limits.memory_bytes / 4);
        let is_worn = bench.worked >= WORKING_LIFE || may_be_measured && bench.growth() > Some(most_growth);
        let mut pool = self.pool(ask.traced);
        if !is_worn && pool.len() < self.most_idle {
            pool.push(bench);
        }
    }
}

fn start(workshop: &Workshop, spec: &ToolSpec, traced: bool) -> Result<(Bench, Description)> {
    use casesmith_interp::Error::{Died, TimedOut};

    let tool = spec.name.clone();
    let (mut worker, folder) = workshop.worker()?;
    let checkouts: Vec<_> = workshop.checkouts.iter().map(|folder| folder.to_string_lossy()).collect();
    let request = json!({"spec": spec, "traced": traced, "checkouts": checkouts, "ignore": workshop.ignore});
    let mut attempt = || worker.call("hunt.service.start", &request, &[], START_TIME);
    // One death may be an accident, such as the system running out of memory.
    match attempt().or_else(|error| if matches!(error, Died { .. }) { attempt() } else { Err(error) }) {
        Ok((Started::Ready(description), _)) => Ok((
            Bench { bytes_at_start: worker.resident_bytes(), worker, confinement: None, folder, worked: 0.0 },
            description,
        )),
        Ok((Started::Missing(reason), _)) => {
            Err(Error::NotInstalled { tool, python: workshop.host().path.clone(), reason })
        }
        Ok((Started::Broken(reason), _)) => Err(Error::Unusable { tool, reason }),
        Err(mut error @ (Died { .. } | TimedOut(_))) => {
            if let Died { stderr, .. } = &mut error {
                // The stack is printed from the inside out, and the rest of it is ours.
                stderr.truncate(stderr.find("  File \"casesmith_worker/").unwrap_or(stderr.len()));
            }
            Err(Error::Unusable { tool, reason: format!("on a trivial program, {error}") })
        }
        Err(other) => Err(other.into()),
    }
}
