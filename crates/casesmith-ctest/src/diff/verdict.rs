//! Which functions are compared, and what may be said of each.

use casesmith_llvm::FunctionId;

use super::inquiry::Setting;
use super::versions::{NEW, OLD};
use super::{Error, FunctionComparison, Job, Verdict};
use crate::pipeline::{self, Options};

const MOST_SHAPES_SHOWN: usize = 4;

/// The executor drops what these write, and what the others write to a standard stream.
const PRINTERS: &str = "printf vprintf fprintf vfprintf dprintf vdprintf puts putchar perror write";
const STREAMS: [&str; 2] = ["stdout", "stderr"];

impl FunctionComparison {
    fn without_runs(name: &str, verdict: Verdict, text: &str) -> Self {
        Self {
            name: name.into(),
            verdict,
            text: text.into(),
            difference: None,
            paths: 0,
            native_runs: 0,
            id: None,
        }
    }
}

/// The functions whose verdicts need no run, and a job for each of the others.
pub fn sort_out(
    setting: &Setting,
    lists_unchanged: bool,
) -> Result<(Vec<FunctionComparison>, Vec<Job>), Error> {
    let (versions, mut settled, mut jobs) = (setting.versions, Vec::new(), Vec::new());
    let twin = |side: usize, id| {
        versions.function(side, id).filter(|it| versions.0[1 - side].project.own.contains(it))
    };
    for id in pipeline::choose(versions.0[NEW].project, setting.options)? {
        let name = &versions.0[NEW].module()[id].name;
        match twin(NEW, id).map(|old| [old, id]) {
            None => settled.push(FunctionComparison::without_runs(
                name,
                Verdict::Unknown,
                "only the new code has it",
            )),
            Some(ids) if !versions.is_unchanged(ids) => jobs.push(Job::new(ids)),
            Some(_) if lists_unchanged || !setting.options.functions.is_empty() => {
                settled.push(FunctionComparison::without_runs(
                    name,
                    Verdict::Same,
                    "all the code that it can run is unchanged",
                ));
            }
            Some(_) => {}
        }
    }
    if setting.options.functions.is_empty() {
        let (old, options): (_, &Options) = (&versions.0[OLD], setting.options);
        let all = pipeline::choose(old.project, options).unwrap_or_default().into_iter();
        let gone = all.filter(|&id| !old.module()[id].is_static && twin(OLD, id).is_none());
        settled.extend(gone.map(|id| {
            FunctionComparison::without_runs(
                &old.module()[id].name,
                Verdict::Unknown,
                "only the old code has it",
            )
        }));
    }
    Ok((settled, jobs))
}

pub fn prints(setting: &Setting, ids: [FunctionId; 2]) -> bool {
    setting.versions.0.iter().zip(ids).any(|(version, id)| {
        let (module, reach) = (version.module(), version.project.graph.reach([id]));
        let mut called = reach.functions.iter().filter_map(|&id| version.project.program.libc_spec(id));
        called.any(|spec| PRINTERS.split(' ').any(|name| name == spec.name))
            || reach.globals.iter().any(|&id| STREAMS.contains(&module[id].name.as_str()))
    })
}

/// What keeps a function without a difference from being called the same.
pub fn obstacle(setting: &Setting, Job { inquiry, .. }: &Job) -> Option<String> {
    if inquiry.doubt.is_some() {
        return inquiry.doubt.clone();
    } else if inquiry.proved.is_empty() {
        return Some("no input gets through it without an error".into());
    } else if prints(setting, inquiry.ids) {
        return Some("it prints, and what it prints is compared only in native runs".into());
    }
    [NEW, OLD].into_iter().find_map(|side| {
        let (version, reach) = (&setting.versions.0[side], setting.versions.0[side].reach(inquiry.ids[side]));
        let mut changed = version.new_blocks.iter().filter(|(block, _)| reach.contains(&block.0));
        let (_, place) = changed.find(|(block, _)| !inquiry.proved_blocks.contains(&(side, **block)))?;
        let file = version.project.file_name(place.file);
        Some(format!("no scenario that was compared whole runs the change at {file}:{}", place.line))
    })
}

pub fn of(setting: &Setting, job: Job) -> FunctionComparison {
    let (id, inquiry) = (job.inquiry.ids[NEW], &job.inquiry);
    let name = setting.versions.0[NEW].module()[id].name.clone();
    let (verdict, text) = match (&job.difference, obstacle(setting, &job)) {
        (Some(it), _) => {
            (Verdict::Differs, format!("{name}{}\n  old => {}\n  new => {}", it.call, it.old, it.new))
        }
        (None, Some(why)) => {
            let tried =
                format!("no difference on {} paths and {} native runs", inquiry.paths, job.native_runs);
            (Verdict::Unknown, format!("{tried}, but {why}"))
        }
        (None, None) => {
            let shown: Vec<_> =
                inquiry.proved.iter().take(MOST_SHAPES_SHOWN).map(|it| format!("({it})")).collect();
            let more = Some(inquiry.proved.len() - shown.len()).filter(|&more| more > 0);
            let more = more.map(|more| format!(" and {more} more")).unwrap_or_default();
            (Verdict::Same, format!("on every path for the shapes {}{more}", shown.join(", ")))
        }
    };
    let (paths, native_runs) = (inquiry.paths, job.native_runs);
    FunctionComparison { name, verdict, text, difference: job.difference, paths, native_runs, id: Some(id) }
}
