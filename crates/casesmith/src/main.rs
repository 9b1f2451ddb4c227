use std::process::ExitCode;

fn main() -> ExitCode {
    ExitCode::from(casesmith::run(std::env::args_os().collect(), casesmith::Host::default()))
}
