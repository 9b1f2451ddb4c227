//! The flags that say where the tools run, and under what limits.

use std::path::PathBuf;
use std::time::Duration;

use casesmith_hunt::Limits;
use casesmith_interp::Interpreter;
use clap::Args;

use crate::Host;
use crate::options::parse_time;

#[derive(Args)]
#[command(next_help_heading = "Where the tools run")]
pub struct ToolOptions {
    /// The interpreter that has the tools. Repeat it to compare interpreters [default: casesmith's own, else python3]
    #[arg(long, value_name = "EXE")]
    python: Vec<PathBuf>,
    /// CPU time for one program, after which a tool has hung. One that waits gets three times as long
    #[arg(long, value_name = "T", value_parser = parse_time, default_value = "3s")]
    timeout: Duration,
    /// Memory for each worker, in MiB
    #[arg(long, value_name = "MIB", value_parser = clap::value_parser!(u64).range(64..=1 << 30), default_value_t = 2048)]
    memory: u64,
}

impl ToolOptions {
    /// At least one. The first hosts the tools.
    pub fn interpreters(&self, host: &Host) -> anyhow::Result<Vec<Interpreter>> {
        if self.python.is_empty() {
            return Ok(vec![Interpreter::chosen(None, host.python.as_deref())?]);
        }
        Ok(self.python.iter().map(Interpreter::open).collect::<Result<_, _>>()?)
    }

    pub fn limits(&self) -> Limits {
        Limits { time: self.timeout, memory_bytes: self.memory << 20 }
    }
}
