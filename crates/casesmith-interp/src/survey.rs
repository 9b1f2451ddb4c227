//! Asks an interpreter what the user's extension modules offer.

use std::sync::Arc;
use std::time::Duration;

use casesmith_process::{Limits, Sandbox, Scratch};
use casesmith_pygen::{Origin, Surface};

use crate::Interpreter;

const SURVEY: &str = include_str!("../../../python/casesmith/worker/hunt/hostile/survey.py");
const TIME: Duration = Duration::from_mins(2);

#[derive(Debug, thiserror::Error)]
#[error("cannot use --module {modules}: {reason}")]
pub struct SurveyError {
    modules: String,
    reason: String,
}

/// Imports the modules in the sandbox, from the current folder or from wherever `python` finds them.
pub fn load_modules(modules: &[String], python: &Interpreter) -> Result<Origin, SurveyError> {
    let fail =
        |reason: &dyn ToString| SurveyError { modules: modules.join(", "), reason: reason.to_string() };
    let is_name = |part: &str| {
        part.starts_with(|first: char| !first.is_numeric())
            && part.chars().all(|c| c.is_alphanumeric() || c == '_')
    };
    if !modules.iter().all(|module| module.split('.').all(is_name)) {
        return Err(fail(&"give a name as `import` takes it, such as `package._speedups`"));
    }
    let (scratch, folder) = (Scratch::new(), std::env::current_dir());
    let (scratch, folder) = (scratch.map_err(|cause| fail(&cause))?, folder.map_err(|cause| fail(&cause))?);
    let sandbox = Sandbox::new(scratch.path()).map_err(|cause| fail(&cause))?;
    let mut command = python.command();
    command.args(["-B", "-c", SURVEY]).arg(&folder).args(modules).current_dir(&folder);
    let run = sandbox.run(&mut command, b"", &Limits::time(TIME)).map_err(|cause| fail(&cause))?;
    let surface =
        run.end.is_success().then(|| Surface::parse(&String::from_utf8_lossy(&run.stdout))).flatten();
    let last_words = || run.stderr.lines().rfind(|line| !line.trim().is_empty()).map(str::to_owned);
    let reason = || last_words().unwrap_or_else(|| format!("the interpreter {} as it imported it", run.end));
    surface.map(|surface| Origin::Modules(Arc::new(surface))).ok_or_else(|| fail(&reason()))
}
