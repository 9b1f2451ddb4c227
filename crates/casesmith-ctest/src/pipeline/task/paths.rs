//! What becomes of each path: a test, an error, a doubt, or a lead for the next round.

use std::sync::Arc;

use casesmith_cmodel::target::Target;
use casesmith_cplan::Scenario;
use casesmith_cplan::api::{Evidence, Fact};
use casesmith_cplan::states::Aftermath;
use casesmith_llvm::Location;
use casesmith_symex::{End, ErrorKind, Path};

use super::{Context, Site, Task};
use crate::pipeline::attempt::{Attempt, Purpose};
use crate::pipeline::states::Lead;
use crate::pipeline::triage;
use crate::select::Appraisal;

const MOST_LEADS: usize = 24;
/// Of its leads, how many may be calls that failed.
const MOST_FAILURES: usize = 2;

/// What can be said of a path while its round still runs.
pub struct Study {
    /// Whether it takes an edge that no path of an earlier round took to the same kind of end.
    pub may_add_edges: bool,
    pub appraisal: Option<Appraisal>,
}

impl Task<'_> {
    pub(super) fn take(
        &mut self,
        attempt: &mut Attempt,
        path: Path,
        Study { may_add_edges, appraisal }: Study,
    ) {
        self.context.options.watcher.inspect(|watch| watch(&attempt.plan, &path));
        let is_new = match &path.end {
            End::Cut(_) => return,
            _ if ends_in_set_up(&attempt.plan, &path) => return,
            _ if triage::forges_a_pointer(
                &attempt.plan,
                &path,
                Target::of(self.context.project.module()),
            ) =>
            {
                return;
            }
            End::Returned if triage::follows_a_failure(self.context.project, &attempt.plan, &path) => return,
            End::Returned | End::Exited(_) => {
                let is_new_here = may_add_edges && self.taken.add(path.test_trace());
                let may_lead = is_new_here || attempt.purpose == Purpose::Example;
                if may_lead && self.may_widen() && !attempt.variant.has_null_parameter() {
                    self.note_leads(&attempt.plan, &path, is_new_here);
                }
                is_new_here && self.covered.add(path.test_trace())
            }
            End::Error(fault) => {
                let site = (fault.location(), fault.kind);
                let Context { project, options, .. } = self.context;
                let allows_null = self.settings.null_pointers == Some(true);
                if triage::is_unasked(&attempt.variant, allows_null, &attempt.plan, &path, fault) {
                    return;
                }
                if may_add_edges && self.before_errors.add(path.test_trace()) {
                    attempt.note_find();
                }
                if fault.kind == ErrorKind::Assertion
                    && project.api.is_precondition(project.module(), &fault.stack)
                {
                    return self.note_precondition(&attempt.plan, &path, site.0);
                } else if triage::is_dismissed(&options.settings, project.module(), fault) {
                    self.findings.doubts.insert(site, triage::DISMISSED);
                    return;
                } else if let Some((plan, earlier)) =
                    (attempt.purpose == Purpose::Confirm).then(|| self.held.remove(&site)).flatten()
                {
                    self.errors.insert(site);
                    return self.selector.offer(&plan, earlier, None);
                } else if let Some(doubt) = triage::doubt(project, &attempt.plan, &path, fault) {
                    self.findings.doubts.entry(site).or_insert(doubt);
                    return;
                } else if !self.errors.contains(&site)
                    && attempt.purpose != Purpose::Confirm
                    && triage::may_be_due_to_a_guess(&attempt.plan, &path, fault)
                {
                    return self.hold(attempt, site, path);
                }
                self.errors.insert(site)
            }
        };
        if is_new {
            attempt.note_find();
            attempt.additions += 1;
            if attempt.additions > self.best.1 && attempt.variant.is_ordinary() {
                self.best = (attempt.variant.clone(), attempt.additions);
            }
        }
        // Forks inside the library are no paths to the user, but they may give other results.
        let is_wanted = !(path.is_repeat && self.context.options.all_paths);
        if is_new || is_wanted && (!attempt.is_extra() || attempt.purpose == Purpose::Example) {
            self.selector.offer(&attempt.plan, path, appraisal);
        }
    }

    /// Takes a path that the fuzzer has found. `doubt` is why an error on it would say nothing of the function.
    pub fn adopt(&mut self, plan: &Arc<Scenario>, path: Path, doubt: Option<&'static str>) {
        let Context { project, options, .. } = self.context;
        options.watcher.inspect(|watch| watch(plan, &path));
        let is_new = match &path.end {
            _ if Some(path.step) != plan.harness.test_step() => false,
            End::Cut(_) => false,
            End::Returned if triage::follows_a_failure(project, plan, &path) => false,
            End::Returned | End::Exited(_) => {
                self.covered.add(path.test_trace());
                self.taken.add(path.test_trace())
            }
            End::Error(_) if path.failed_allocation.is_some() => false,
            End::Error(fault) => {
                let (site, module) = ((fault.location(), fault.kind), project.module());
                let doubt = triage::is_dismissed(&options.settings, module, fault)
                    .then_some(triage::DISMISSED)
                    .or_else(|| triage::doubt(project, plan, &path, fault))
                    .or_else(|| triage::may_be_due_to_a_guess(plan, &path, fault).then_some(triage::GUESSED))
                    .or(doubt);
                self.before_errors.add(path.test_trace());
                if fault.kind == ErrorKind::Assertion && project.api.is_precondition(module, &fault.stack) {
                    return self.note_precondition(plan, &path, site.0);
                } else if let Some(doubt) = doubt {
                    self.findings.doubts.entry(site).or_insert(doubt);
                }
                // The fuzzer tells of an error again only if it has found a shorter way to it.
                self.errors.extend(doubt.is_none().then_some(site));
                doubt.is_none()
            }
        };
        if is_new {
            self.findings.paths += 1;
            self.selector.offer(plan, path, None);
        }
    }

    fn note_leads(&mut self, plan: &Arc<Scenario>, path: &Path, is_new: bool) {
        for effect in self.context.planner.effects(plan, path) {
            let is_wanted = match effect.aftermath {
                Aftermath::Ordinary => is_new,
                Aftermath::Dangling => true,
                Aftermath::Failed => {
                    self.effects.iter().filter(|it| it.aftermath == effect.aftermath).count() < MOST_FAILURES
                }
            };
            if is_wanted && self.leads.len() < MOST_LEADS && self.effects.insert(effect.clone()) {
                self.leads.push(Lead { plan: Arc::clone(plan), path: path.clone(), effect });
            }
        }
    }

    fn note_precondition(&mut self, plan: &Scenario, path: &Path, place: Option<Location>) {
        let Some(place) = place.filter(|_| plan.harness.test_step() == Some(path.step)) else { return };
        let file = self.context.project.file_name(place.file);
        let fact = Fact::new(format!("requires what {file}:{} asserts", place.line), Evidence::Behaviour);
        if !self.findings.facts.contains(&fact) {
            self.findings.facts.push(fact);
        }
    }

    fn hold(&mut self, attempt: &Attempt, site: Site, path: Path) {
        if self.held.contains_key(&site) {
            return;
        }
        let generous = attempt.variant.generous();
        let plan = self.context.planner.plan(self.function, &self.settings, &generous);
        if plan.is_ok_and(|plan| plan.identity() != attempt.plan.identity()) {
            self.held.insert(site, (Arc::clone(&attempt.plan), path));
            self.waiting.push_back((generous, Purpose::Confirm));
        } else {
            self.errors.insert(site);
            self.selector.offer(&attempt.plan, path, None);
        }
    }
}

/// Whether the program ends in order before the call under test.
pub fn ends_in_set_up(plan: &Scenario, path: &Path) -> bool {
    matches!(path.end, End::Returned | End::Exited(_)) && Some(path.step) < plan.harness.test_step()
}
