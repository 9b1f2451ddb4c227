//! What a worker says about one program.

use casesmith_pygen::{Kind, Version};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Answer, ToolSpec};

/// How a tool is run on a program.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Setup {
    pub kind: Kind,
    pub target: Version,
    /// The options that differ from the tool's defaults.
    pub options: Map<String, Value>,
    /// The formatter that runs after this one, when two are composed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub then: Option<ToolSpec>,
}

impl Setup {
    /// Whether the program is run.
    pub fn runs(&self) -> bool {
        matches!(self.kind, Kind::Runnable | Kind::Hostile)
    }
}

/// One property that one tool broke on one program.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    pub tool: String,
    pub setup: Setup,
    pub property: String,
    /// Completes a sentence whose subject is the tool.
    pub summary: String,
    /// 0 is the most serious.
    pub rank: u8,
    /// The property, then the exception's type and place or the shape of the difference.
    pub signature: String,
    /// The diff or the traceback.
    pub detail: String,
    /// One bug can break any property of a family.
    pub family: String,
    /// Whether the signature names one bug, as a place in the tool's code does. A shape varies with the program.
    pub exact: bool,
    /// One signature for each oddity of layout in the program. In a minimal program the first is the cause.
    pub causes: Vec<String>,
    /// The names that a realistic program reads and binds nowhere.
    #[serde(skip)]
    pub unbound: Vec<String>,
}

impl Failure {
    pub(crate) const HANG: &str = "hang";

    pub(crate) fn is_hang(&self) -> bool {
        self.property == Self::HANG
    }

    /// Whether its case is to stay a program that a person might write. A difference in the output is
    /// told from others only by its fewest bytes.
    pub(crate) fn stays_tidy(&self) -> bool {
        // A hostile case that gained new names or tokens could lose the promises of its kind.
        self.setup.kind == Kind::Hostile
            || self.setup.kind == Kind::Realistic && (self.exact || self.property == "crash")
    }

    /// Whether `other`, from a part of a program that is already minimal for this signature, is the same bug.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        let is_variant = !self.exact && !other.exact && self.family == other.family;
        self.signature == other.signature
            || (is_variant && other.causes.iter().all(|cause| self.causes.contains(cause)))
    }

    /// The signatures that would make this a known failure: its own, alone or with one of its causes.
    pub(crate) fn spellings(&self) -> impl Iterator<Item = String> {
        let with_causes = self.causes.iter().map(|cause| qualified(&self.signature, cause));
        std::iter::once(self.signature.clone()).chain(with_causes)
    }
}

/// A signature that counts only for programs with one oddity.
pub(crate) fn qualified(signature: &str, cause: &str) -> String {
    format!("{signature} | {cause}")
}

#[derive(Clone, Debug)]
pub(crate) enum Verdict {
    Passed,
    /// The tool documents that it does not handle this program.
    Skipped,
    /// A property itself raised this exception.
    Unjudged(String),
    /// The program is not of the kind that was asked for.
    Invalid,
    Failed(Box<Failure>),
    /// The tool failed on its own output, which is the program here.
    FailedOnOutput(Box<Failure>, Vec<u8>),
    /// `compile()` crashed before the tool saw the program.
    CompilerFailed(Box<Failure>),
}

impl Verdict {
    /// The failure on the program that was given.
    pub fn into_own_failure(self) -> Option<Failure> {
        match self {
            Self::Failed(failure) | Self::CompilerFailed(failure) => Some(*failure),
            _ => None,
        }
    }

    pub fn failure_mut(&mut self) -> Option<&mut Failure> {
        match self {
            Self::Failed(failure) | Self::FailedOnOutput(failure, _) | Self::CompilerFailed(failure) => {
                Some(failure)
            }
            _ => None,
        }
    }

    pub fn ran_out_of_memory(&self) -> bool {
        match self {
            Self::Unjudged(exception) => exception.contains(OUT_OF_MEMORY),
            Self::Failed(failure) | Self::FailedOnOutput(failure, _) | Self::CompilerFailed(failure) => {
                failure.signature.contains(OUT_OF_MEMORY)
            }
            Self::Passed | Self::Skipped | Self::Invalid => false,
        }
    }
}

pub(crate) const OUT_OF_MEMORY: &str = "MemoryError";

#[derive(Clone, Debug)]
pub(crate) struct Checked {
    pub verdict: Verdict,
    /// The branches that the traced worker had not seen before.
    pub branches: Vec<u32>,
    /// The three metrics of targeting, if asked for.
    pub scores: Option<[u64; 3]>,
    /// Empty unless it was asked for.
    pub answer: Answer,
}

impl From<Verdict> for Checked {
    fn from(verdict: Verdict) -> Self {
        Self { verdict, branches: Vec::new(), scores: None, answer: Answer::default() }
    }
}

/// One program's entry in a worker's reply.
#[derive(Deserialize)]
pub(super) struct Reply {
    verdict: ReplyVerdict,
    /// It passed only because of `--ignore`.
    #[serde(default)]
    pub ignored: bool,
    #[serde(default)]
    branches: Vec<u32>,
    scores: Option<[u64; 3]>,
    #[serde(default)]
    answer: Answer,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum ReplyVerdict {
    Passed,
    Skipped,
    Invalid,
    Unjudged(String),
    Failed(Box<ReplyFailure>),
}

#[derive(Deserialize)]
struct ReplyFailure {
    property: String,
    summary: String,
    rank: u8,
    signature: String,
    detail: String,
    family: String,
    exact: bool,
    causes: Vec<String>,
    unbound: Vec<String>,
    program: Option<Vec<u8>>,
    #[serde(default)]
    in_compiler: bool,
    /// Those under which it is to be tried again, beside the batch's.
    #[serde(default)]
    options: Map<String, Value>,
}

impl Reply {
    pub fn into_checked(self, tool: &str, setup: &Setup) -> Checked {
        let verdict = match self.verdict {
            ReplyVerdict::Passed => Verdict::Passed,
            ReplyVerdict::Skipped => Verdict::Skipped,
            ReplyVerdict::Unjudged(error) => Verdict::Unjudged(error),
            ReplyVerdict::Invalid => Verdict::Invalid,
            ReplyVerdict::Failed(reply) => {
                let ReplyFailure {
                    property,
                    summary,
                    rank,
                    signature,
                    detail,
                    family,
                    exact,
                    causes,
                    unbound,
                    program,
                    in_compiler,
                    options,
                } = *reply;
                let (tool, mut setup) = (tool.to_owned(), setup.clone());
                setup.options.extend(options);
                let failure = Box::new(Failure {
                    tool,
                    setup,
                    property,
                    summary,
                    rank,
                    signature,
                    detail,
                    family,
                    exact,
                    causes,
                    unbound,
                });
                match program {
                    Some(output) => Verdict::FailedOnOutput(failure, output),
                    None if in_compiler => Verdict::CompilerFailed(failure),
                    None => Verdict::Failed(failure),
                }
            }
        };
        Checked { verdict, branches: self.branches, scores: self.scores, answer: self.answer }
    }
}
