//! Reads what a dead worker left behind: see `watchdog.py`.

use std::fs;
use std::path::Path;

use casesmith_process::End;
use casesmith_pygen::Kind;

use super::{Failure, Setup, Verdict};

const MOST_LINES: usize = 14;
/// The width of a number in the progress file.
const FIELD: usize = 12;

pub(super) struct Death {
    /// The index of the program that the worker had, if it had got as far as one.
    pub program: Option<usize>,
    /// The tool's own output, if it was in its second pass.
    output: Option<Vec<u8>>,
    end: End,
    /// Python's frames, the innermost first.
    stack: Vec<String>,
    stderr: String,
}

impl Death {
    pub fn read(folder: &Path, end: End, stderr: String) -> Self {
        let take = |name| fs::read(folder.join(name)).unwrap_or_default();
        let (frames, progress) = (take("stack"), take("progress"));
        let frames = String::from_utf8_lossy(&frames);
        let frames = frames.lines().filter_map(|line| line.strip_prefix("  File \""));
        let stack = frames
            .map(|frame| frame.rsplit("-packages/").next().unwrap_or(frame).replacen('"', "", 1))
            .collect();
        let number =
            |at: usize| str::from_utf8(progress.get(at..at + FIELD)?).ok()?.trim().parse::<usize>().ok();
        let output = number(FIELD).and_then(|length| progress.get(2 * FIELD..)?.get(..length));
        Self { program: number(0), output: output.map(<[u8]>::to_vec), end, stack, stderr }
    }

    /// Whether someone else may have ended the worker: no tool's bug sends these signals, and none strikes
    /// between two calls.
    pub fn may_be_from_outside(&self) -> bool {
        let signal = self.end.signal_name();
        let is_sent = matches!(signal.as_deref(), Some("SIGKILL" | "SIGTERM" | "SIGINT" | "SIGHUP"));
        is_sent || (self.program.is_none() && signal.is_some() && !self.is_hang())
    }

    /// Where a compiled tool's stack overflows, the frames on top are of whatever Python it last called.
    pub fn without_bystanders(mut self) -> Self {
        let ours = self.stack.iter().position(|frame| frame.starts_with("casesmith_worker/"));
        self.stack.drain(..ours.unwrap_or(self.stack.len()));
        self
    }

    fn is_hang(&self) -> bool {
        self.end == End::TimedOut || matches!(self.end.signal_name().as_deref(), Some("SIGPROF" | "SIGALRM"))
    }

    pub fn into_verdict(self, tool: &str, setup: &Setup, seconds: f64) -> Verdict {
        let signal = self.end.signal_name();
        let (property, summary, signature, what) = if self.is_hang() {
            let what = format!("It had not finished after {seconds} s.");
            (Failure::HANG, "hangs", "hang: no answer in time".to_owned(), what)
        } else {
            let how = signal.map_or_else(|| self.end.to_string(), |signal| format!("killed by {signal}"));
            let what = format!("The interpreter {}.", self.end);
            ("crash", "crashes", format!("crash: {how}{}", self.place()), what)
        };
        let tools_frames = self.stack.iter().take_while(|frame| !frame.starts_with("casesmith_worker/"));
        let frames = tools_frames.take(MOST_LINES).map(|frame| format!("  {frame}"));
        let last_words: Vec<&str> = self.stderr.lines().collect();
        let last_words =
            last_words[last_words.len().saturating_sub(MOST_LINES)..].iter().map(|&line| line.to_owned());
        let failure = Box::new(Failure {
            tool: tool.to_owned(),
            setup: setup.clone(),
            property: property.to_owned(),
            summary: format!(
                "{summary} on {} code",
                if setup.kind == Kind::Invalid { "invalid" } else { "valid" }
            ),
            rank: 2,
            signature,
            detail: std::iter::once(what).chain(frames).chain(last_words).collect::<Vec<_>>().join("\n"),
            family: property.to_owned(),
            exact: true,
            causes: Vec::new(),
            unbound: Vec::new(),
        });
        let in_gate = self
            .stack
            .first()
            .is_some_and(|frame| frame.contains("/judge.py") && frame.ends_with(" in gate"));
        match self.output {
            _ if in_gate => Verdict::CompilerFailed(failure),
            Some(output) => Verdict::FailedOnOutput(failure, output),
            None => Verdict::Failed(failure),
        }
    }

    /// ` in file.py:function`, from a frame such as `/path/file.py, line 3 in function`.
    fn place(&self) -> String {
        let frame = self.stack.first().filter(|frame| !frame.starts_with("casesmith_worker/"));
        let place = frame.and_then(|frame| {
            let (file, rest) = frame.split_once(", line ")?;
            Some(format!(" in {}:{}", file.rsplit('/').next()?, rest.split_once(" in ")?.1))
        });
        place.unwrap_or_default()
    }
}
