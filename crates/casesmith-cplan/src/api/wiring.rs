//! A driver's struct is wired up by its caller, who assigns the bus's callbacks or the peripheral's address to members.

use casesmith_llvm::{CType, CTypeId, FunctionId, Module};

use super::ApiModel;
use super::lifecycle::record_of;

impl ApiModel {
    /// The members that hold a callback, a table of those, or a peripheral, each with its offset. `ty` points to the struct.
    pub(crate) fn ports<'a>(
        &self,
        module: &'a Module,
        function: FunctionId,
        ty: CTypeId,
    ) -> Vec<(&'a str, i64)> {
        let types = &module.c_types;
        let map = self.registers.of_unit(module[function].unit);
        let is_callback =
            |ty| types.pointee(ty).is_some_and(|to| matches!(types.bare(to), CType::Function { .. }));
        let is_port = |ty| {
            let members = record_of(types, ty).map_or(&[][..], |record| &record.members);
            let is_table = !members.is_empty() && members.iter().all(|member| is_callback(member.ty));
            let is_peripheral =
                map.zip(types.pointee(ty)).is_some_and(|(map, to)| !map.instances_of(types, to).is_empty());
            is_callback(ty) || types.pointee(ty).is_some() && (is_table || is_peripheral)
        };
        let (mut waiting, mut ports) = (Vec::from_iter(types.pointee(ty).map(|to| ("", to, 0))), Vec::new());
        while let Some((name, ty, offset)) = waiting.pop() {
            match types.bare(ty) {
                CType::Record(record) if !self.surface.hides(record) => {
                    waiting.extend(
                        record
                            .members
                            .iter()
                            .map(|it| (it.name.as_str(), it.ty, offset + (it.bit_offset / 8) as i64)),
                    );
                }
                _ => ports.extend(is_port(ty).then_some((name, offset))),
            }
        }
        ports
    }

    /// Whether the type's `init` finishes what its caller has begun. A test then writes all of it by hand, and may
    /// give it a state that no calls lead to.
    pub fn is_wired_by_callers(&self, key: &str) -> bool {
        self.wired.contains(key)
    }
}
