//! Inputs in a form that outlasts a run. They name their functions, so most still fit after the code has changed.

use serde::{Deserialize, Serialize};

use crate::inputs::{Call, Values};
use crate::{Catalog, Inputs};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stored {
    calls: Vec<StoredCall>,
    failing_allocation: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct StoredCall {
    function: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    form: Vec<String>,
    givers: Vec<usize>,
    size: usize,
    numbers: Vec<u64>,
    /// Each character stands for the byte with its number.
    texts: Vec<String>,
}

impl Stored {
    pub(crate) fn of(inputs: &Inputs, catalog: &Catalog) -> Self {
        let stored = |call: &Call| StoredCall {
            function: catalog.planner.module[catalog.functions[call.function].id].name.clone(),
            form: catalog.functions[call.function].form(catalog.planner),
            givers: call.givers.to_vec(),
            size: call.values().size,
            numbers: call.values().numbers.clone(),
            texts: call
                .values()
                .texts
                .iter()
                .map(|text| text.iter().copied().map(char::from).collect())
                .collect(),
        };
        Self {
            calls: inputs.calls.iter().map(stored).collect(),
            failing_allocation: inputs.failing_allocation,
        }
    }

    /// The name of the one under test.
    pub fn function(&self) -> Option<&str> {
        self.calls.last().map(|call| call.function.as_str())
    }

    /// The index of each call's function. `None` if the catalog lacks one.
    pub(crate) fn functions(&self, catalog: &mut Catalog) -> Option<Vec<usize>> {
        self.calls.iter().map(|call| catalog.find(&call.function, &call.form)).collect()
    }

    /// `None` if one of the functions takes other values.
    pub(crate) fn restore(&self, functions: &[usize], catalog: &Catalog) -> Option<Inputs> {
        let call = |(stored, &function): (&StoredCall, &usize)| {
            let blank = catalog.resized(function, catalog.piece(function, 0).plainest(), stored.size)?;
            ((blank.numbers.len(), blank.texts.len()) == (stored.numbers.len(), stored.texts.len()))
                .then_some(())?;
            let texts =
                stored.texts.iter().map(|text| text.chars().map(|byte| byte as u8).collect()).collect();
            let settled =
                catalog.settle(function, Values { numbers: stored.numbers.clone(), texts, ..blank })?;
            Some(Call { function, givers: stored.givers[..].into(), settled })
        };
        let calls: Vec<_> = self.calls.iter().zip(functions).map(call).collect::<Option<_>>()?;
        let may_fail = catalog.functions[calls.last()?.function].may_lack_memory();
        let inputs = Inputs { calls, failing_allocation: if may_fail { self.failing_allocation } else { 0 } };
        Some(inputs).filter(|inputs| inputs.is_sound(catalog))
    }
}
