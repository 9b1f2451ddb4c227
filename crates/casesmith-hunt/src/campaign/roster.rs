//! Starts the tools of a hunt.

use std::sync::{Arc, OnceLock};

use casesmith_pygen::Kind;

use super::{Event, Settings};
use crate::clock::Clock;
use crate::parallel::map_in_order;
use crate::tools::{Tool, Wishes, Workshop};
use crate::{Error, Result, ToolSpec};

const COMPILER: &str = "cpython";

pub struct Roster {
    pub tools: Vec<Tool>,
    workshop: Arc<Workshop>,
    /// For when it crashes in the gate of a hunt that is not about it.
    spare_compiler: OnceLock<Tool>,
}

impl Roster {
    pub fn get(&self, name: &str) -> Option<&Tool> {
        self.tools.iter().find(|tool| tool.spec.name == name)
    }

    pub fn compiler(&self) -> Result<&Tool> {
        if let Some(compiler) = self.get(COMPILER).or(self.spare_compiler.get()) {
            return Ok(compiler);
        }
        let compiler = Tool::open(&self.workshop, ToolSpec::plain(COMPILER), 1)?;
        Ok(self.spare_compiler.get_or_init(|| compiler))
    }
}

/// A tool that was named must work. With none named, those that are missing are left out with a note.
pub fn open(settings: &Settings, clock: &Arc<Clock>, on_event: &mut dyn FnMut(Event)) -> Result<Roster> {
    let interpreters = &settings.interpreters;
    let wishes = Wishes { limits: settings.limits, ignore: settings.ignore.clone(), findings: None };
    let workshop = Workshop::new(&interpreters[0], &interpreters[1..], wishes, Arc::clone(clock))?;
    let takes_all = settings.tools.is_empty();
    let specs = if takes_all {
        let pairs = match settings.programs.kind {
            Kind::Runnable => ToolSpec::execution_pairs(interpreters),
            _ => ToolSpec::interpreter_pairs(interpreters),
        };
        with_distinct_names(&ToolSpec::built_in().chain(pairs).collect::<Vec<_>>())
    } else {
        with_distinct_names(&settings.tools)
    };
    let most_idle = (3 * settings.jobs).div_ceil(specs.len()).max(2);
    let (mut tools, mut missing) = (Vec::new(), Vec::new());
    let open = |spec: &ToolSpec| (!clock.is_over()).then(|| Tool::open(&workshop, spec.clone(), most_idle));
    for opened in map_in_order(&specs, settings.jobs, open).into_iter().flatten() {
        match opened {
            Ok(tool) => tools.push(tool),
            Err(Error::NotInstalled { tool, .. }) if takes_all => missing.push(tool),
            Err(error @ Error::Unusable { .. }) if takes_all => on_event(Event::Note(&error.to_string())),
            Err(error) if error.is_interruption() => {}
            Err(error) => return Err(error),
        }
    }
    if !missing.is_empty() {
        on_event(Event::Note(&format!(
            "not installed in {}: {}",
            workshop.host().path.display(),
            missing.join(", ")
        )));
    }
    for tool in tools.iter().filter(|tool| tool.spec.is_users() && tool.spec.settings["role"].is_null()) {
        let role = tool.description.role.name();
        on_event(Event::Note(&format!(
            "`{}` is taken to be a {role}; --role says otherwise",
            tool.spec.name
        )));
    }
    if tools.is_empty() && !clock.is_over() {
        return Err(Error::WrongCall("no tool can be started".into()));
    }
    Ok(Roster { tools, workshop, spare_compiler: OnceLock::new() })
}

/// Drops a tool that was named twice, and numbers different tools that got one name.
fn with_distinct_names(specs: &[ToolSpec]) -> Vec<ToolSpec> {
    let mut distinct: Vec<&ToolSpec> = Vec::new();
    let mut named = Vec::new();
    for spec in specs {
        if !distinct.contains(&spec) {
            let earlier = distinct.iter().filter(|other| other.name == spec.name).count();
            let suffix = if earlier == 0 { String::new() } else { format!("-{}", earlier + 1) };
            named.push(ToolSpec { name: format!("{}{suffix}", spec.name), ..spec.clone() });
            distinct.push(spec);
        }
    }
    named
}
