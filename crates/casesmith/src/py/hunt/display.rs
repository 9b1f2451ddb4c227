//! A hunt's progress on standard error: a live table on a terminal, and elsewhere only its notes.

use std::fmt::Write as _;
use std::io::{self, Write};
use std::time::{Duration, Instant};

use casesmith_hunt::text::visible;
use casesmith_hunt::{Event, Progress, Settings};
use indicatif::{ProgressBar, ProgressStyle};

use super::summary::{case_on_one_line, table};

pub struct Display {
    /// It draws nothing unless standard error is a terminal.
    bar: ProgressBar,
    started: Instant,
    time: Option<Duration>,
}

impl Display {
    pub fn start(settings: &Settings) -> Self {
        let style =
            ProgressStyle::with_template("{msg}").unwrap_or_else(|_| ProgressStyle::default_spinner());
        let bar = ProgressBar::no_length().with_style(style);
        bar.set_message("starting the tools");
        Self { bar, started: Instant::now(), time: settings.time }
    }

    pub fn show(&mut self, event: Event) {
        match event {
            // With standard error closed there is nobody to tell.
            Event::Note(note) => drop(self.bar.suspend(|| writeln!(io::stderr(), "note: {}", visible(note)))),
            Event::Found(finding) => {
                self.bar.println(visible(&format!(
                    "{} {}: {}",
                    finding.tool,
                    finding.summary,
                    case_on_one_line(finding)
                )));
            }
            Event::Progress(tools) => self.bar.set_message(self.status(tools)),
        }
    }

    pub fn finish(&self) {
        self.bar.finish_and_clear();
    }

    fn status(&self, tools: &[Progress]) -> String {
        let clock = |time: Duration| format!("{}:{:02}", time.as_secs() / 60, time.as_secs() % 60);
        let mut status = clock(self.started.elapsed());
        if let Some(time) = self.time {
            let _ = write!(status, " of {}", clock(time));
        }
        let findings: usize = tools.iter().map(|tool| tool.findings).sum();
        format!("{status}, {findings} findings. Ctrl-C stops, and loses nothing.\n{}", table(tools, true))
    }
}
