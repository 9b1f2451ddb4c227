//! What an exploration may assume, and what it may spend.

#[derive(Clone, Debug)]
#[expect(clippy::struct_excessive_bools, reason = "the switches are independent")]
pub struct Options {
    /// Seeds the order of the search.
    pub seed: u64,
    /// In the call under test, one allocation of each path may fail.
    pub malloc_may_fail: bool,
    /// A stub that returns a pointer may return null, as well as a new block of zeros.
    pub stubs_may_return_null: bool,
    /// A stub writes symbolic bytes through each argument that points to a small uninitialized object.
    pub stubs_fill_outputs: bool,
    /// A heap block that nothing points to after the last step is an error.
    pub report_leaks: bool,
    /// Keep what [`crate::Path::comparisons`] needs.
    pub record_comparisons: bool,
    pub budgets: Budgets,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            seed: 0,
            malloc_may_fail: false,
            stubs_may_return_null: false,
            stubs_fill_outputs: false,
            report_leaks: false,
            record_comparisons: true,
            budgets: Budgets::default(),
        }
    }
}

/// The limits that don't depend on a clock. Time is an argument of [`crate::Exploration::advance`], and the
/// limit on one query belongs to the solver.
#[derive(Clone, Copy, Debug)]
pub struct Budgets {
    /// Instructions on one path.
    pub steps: u64,
    /// Calls in progress at once.
    pub call_depth: u32,
    /// Bytes for the paths that wait their turn. Near the limit the search turns depth first, which needs few.
    pub memory: u64,
    /// Once they take this much, it turns depth first however far the limit is.
    pub breadth: u64,
    /// The size in bytes of one heap block, and the bytes of ours that one path's objects and terms may take.
    pub allocation: u64,
    /// How many values of a symbolic length, offset or pointer are followed one by one.
    pub values: usize,
    /// Stop after this many paths.
    pub paths: Option<u64>,
}

impl Default for Budgets {
    fn default() -> Self {
        Self {
            steps: 20_000_000,
            call_depth: 2_000,
            memory: 200 << 20,
            breadth: u64::MAX,
            allocation: 64 << 20,
            values: 256,
            paths: None,
        }
    }
}
