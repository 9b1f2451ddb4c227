//! The flags that a folder stores. A forgotten one must not pass for the removal of the code that it turns on.

use std::path::Path;

use casesmith_cemit::portable::is_in_checkout;
use casesmith_cmodel::compile::{Source, flags};
use casesmith_cplan::settings::Settings;

use super::code::Code;
use super::record::SourceRecord;
use super::{Error, Folder, places};
use crate::pipeline::Project;

/// Makes each path of the checkout in the value of a `-D` relative to the current folder, as it would be in any clone.
/// The code may compare such a value or return it, so the search and every later build must all have the same.
pub fn without_checkout(source: &mut Source) {
    let (given, mut has_changed) = (source.clone(), false);
    for (index, flag) in source.flags.iter_mut().enumerate() {
        let is_macro = flag.starts_with("-D") || index > 0 && given.flags[index - 1] == "-D";
        let Some((name, value)) = flag.split_once('=').filter(|_| is_macro) else { continue };
        let piece = |piece: &str| {
            let (path, end) = piece.split_at(piece.find(['"', '<', '>', ':', ';']).unwrap_or(piece.len()));
            if !path.starts_with('/') || !is_in_checkout(path.as_ref(), &given) {
                return piece.to_owned();
            }
            has_changed = true;
            let way = casesmith_files::relative(Path::new("."), path.as_ref());
            format!("{}{}{end}", way.display(), if path.ends_with('/') { "/" } else { "" })
        };
        *flag = format!(
            "{name}={}",
            value.split_inclusive(['"', '<', '>', ':', ';']).map(piece).collect::<String>()
        );
    }
    // Such a macro may be what an `#include` names.
    source.flags.extend(["-idirafter", "."].map(String::from).into_iter().filter(|_| has_changed));
}

impl Folder {
    /// Refuses a run whose flags hide a function that has tests.
    pub(super) fn check_flags(&self, project: &Project) -> Result<(), Error> {
        if self.policy.starts_afresh {
            return Ok(());
        }
        let mut code = None;
        for (unit, file) in self.files_of(project).iter().enumerate().take(project.tested_units) {
            let now = flags::map_paths(&project.sources[unit].flags, Path::new("."), places::short);
            let Some(source) = self.record.source(file).filter(|source| source.flags != now) else {
                continue;
            };
            let code = code.get_or_insert_with(|| Code::new(project));
            let tested = source.functions.iter().filter(|function| !function.tests.is_empty());
            let absent = tested
                .map(|function| function.report.name.as_str())
                .filter(|name| code.named(name).all(|id| project.module()[id].unit != unit));
            if let Some(function) = first_with_stored_flags(project, source, &absent.collect::<Vec<_>>()) {
                return Err(Error::HiddenByFlags {
                    function: function.to_owned(),
                    file: places::short(file.as_ref()),
                    difference: difference(&source.flags, &now),
                });
            }
        }
        Ok(())
    }
}

/// The first of `names` that the source still defines under the flags that its tests were written with.
fn first_with_stored_flags<'a>(
    project: &Project,
    source: &SourceRecord,
    names: &[&'a str],
) -> Option<&'a str> {
    if names.is_empty() || source.is_untouched() {
        return names.first().copied();
    }
    let then =
        Project::compile(project.compiler.clone(), vec![source.to_source()], &Settings::default()).ok()?;
    let code = Code::new(&then);
    names.iter().copied().find(|name| code.named(name).next().is_some())
}

fn difference(then: &[String], now: &[String]) -> String {
    let (then, now) = (flags::with_values(then), flags::with_values(now));
    let only = |verb: &str, these: &[String], others: &[String]| {
        let own: Vec<_> = these.iter().filter(|flag| !others.contains(flag)).map(String::as_str).collect();
        (!own.is_empty()).then(|| format!("{verb} `{}`", own.join(" ")))
    };
    let parts: Vec<_> =
        [only("lacks", &then, &now), only("adds", &now, &then)].into_iter().flatten().collect();
    if parts.is_empty() { format!("reorders `{}`", then.join(" ")) } else { parts.join(" and ") }
}
