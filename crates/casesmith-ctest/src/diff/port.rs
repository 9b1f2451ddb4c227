//! Makes one version's scenario into a harness for the other, with the same symbolic inputs.

use std::collections::BTreeMap;

use casesmith_cplan::Scenario;
use casesmith_llvm::{CType, CTypeId, CTypes, FunctionId};
use casesmith_symex::{Callee, Harness, Input, Stub};

use super::versions::Versions;

pub struct Ported {
    pub harness: Harness,
    /// Every type that the calls take or give is laid out as before.
    pub is_exact: bool,
}

/// What decides the meaning of a value's own bytes.
fn layout(types: &CTypes, ty: CTypeId) -> String {
    match types.bare(ty) {
        CType::Basic { size, encoding, .. } => format!("{encoding:?}{size}"),
        CType::Enum(enumeration) => format!("enum{}", enumeration.size),
        CType::Array { element, length } => format!("{}{length:?}", layout(types, *element)),
        CType::Record(record) => {
            let members = record.members.iter();
            let members = members.map(|it| (&it.name, it.bit_offset, it.bit_width, layout(types, it.ty)));
            format!("{}{:?}", record.size, members.collect::<Vec<_>>())
        }
        CType::Void => "void".into(),
        _ => "pointer".into(),
    }
}

struct Porter<'a> {
    versions: &'a Versions<'a>,
    side: usize,
    types: [&'a CTypes; 2],
    /// The other version's type for each that the calls lead to.
    pairs: BTreeMap<CTypeId, CTypeId>,
    is_exact: bool,
}

impl Porter<'_> {
    fn is_alike(&self, ours: CTypeId, theirs: CTypeId) -> bool {
        layout(self.types[0], ours) == layout(self.types[1], theirs)
    }

    fn pair(&mut self, ours: CTypeId, theirs: CTypeId) {
        let [own, other] = self.types;
        let is_opaque = matches!(other.bare(theirs), CType::Record(record) if !record.is_complete);
        if is_opaque || self.pairs.contains_key(&own.bare_id(ours)) {
            return;
        }
        self.pairs.insert(own.bare_id(ours), theirs);
        match (own.bare(ours), other.bare(theirs)) {
            (&CType::Pointer(ours), &CType::Pointer(theirs))
            | (&CType::Array { element: ours, .. }, &CType::Array { element: theirs, .. }) => {
                self.pair(ours, theirs);
            }
            (CType::Record(ours), CType::Record(theirs)) => {
                for member in &ours.members {
                    let twin = theirs.members.iter().find(|it| it.name == member.name);
                    twin.inspect(|twin| self.pair(member.ty, twin.ty));
                }
            }
            _ => {}
        }
    }

    fn function(&self, id: FunctionId) -> Result<FunctionId, String> {
        let name = &self.versions.0[self.side].module()[id].name;
        self.versions.function(self.side, id).ok_or_else(|| format!("only one version has `{name}`"))
    }

    fn callee(&mut self, id: FunctionId) -> Result<FunctionId, String> {
        let twin = self.function(id)?;
        let (own, other) =
            (&self.versions.0[self.side].module()[id], &self.versions.0[1 - self.side].module()[twin]);
        let (Some(ours), Some(theirs)) = (&own.source, &other.source) else { return Ok(twin) };
        let is_number = |types: &CTypes, ty| {
            let layout = layout(types, ty);
            ["Signed", "Unsigned", "Bool", "enum"].iter().any(|start| layout.starts_with(start))
        };
        let pairs: Vec<_> =
            ours.parameters.iter().zip(&theirs.parameters).map(|(a, b)| (a.ty, b.ty)).collect();
        let fits = |&(a, b): &(CTypeId, CTypeId)| {
            self.is_alike(a, b) || is_number(self.types[0], a) && is_number(self.types[1], b)
        };
        if ours.parameters.len() != theirs.parameters.len() || !pairs.iter().all(fits) {
            return Err(format!("the parameters of `{}` have changed", own.name));
        }
        for (ours, theirs) in pairs.into_iter().chain([(ours.returns, theirs.returns)]) {
            self.is_exact &= self.is_alike(ours, theirs);
            self.pair(ours, theirs);
        }
        Ok(twin)
    }

    fn global(&self, id: casesmith_llvm::GlobalId) -> Result<casesmith_llvm::GlobalId, String> {
        let (own, other) =
            (&self.versions.0[self.side].module()[id], self.versions.0[1 - self.side].module());
        let is_alike = |twin: &casesmith_llvm::GlobalId| match (&own.variable, &other[*twin].variable) {
            (Some(ours), Some(theirs)) => self.is_alike(ours.ty, theirs.ty),
            _ => false,
        };
        let twin = self.versions.global(self.side, id).filter(is_alike);
        twin.ok_or_else(|| format!("the variable `{}` has changed its type, or is gone", own.name))
    }

    fn input(&self, input: &mut Input) -> Result<(), String> {
        match input {
            Input::Function(id) => *id = self.function(*id)?,
            Input::Global(id) => *id = self.global(*id)?,
            _ => {}
        }
        Ok(())
    }
}

/// The error says what keeps the other version from taking these inputs.
pub fn port(versions: &Versions, side: usize, plan: &Scenario) -> Result<Ported, String> {
    let types = [side, 1 - side].map(|side| &versions.0[side].module().c_types);
    let mut porter = Porter { versions, side, types, pairs: BTreeMap::new(), is_exact: true };
    let mut harness = plan.harness.clone();
    for step in &mut harness.steps {
        if let Callee::Function(id) = &mut step.callee {
            *id = porter.callee(*id)?;
        }
        step.arguments.iter_mut().try_for_each(|input| porter.input(input))?;
    }
    for (id, _, input) in &mut harness.globals {
        *id = porter.global(*id)?;
        porter.input(input)?;
    }
    for (object, planned) in harness.objects.iter_mut().zip(&plan.objects) {
        object.contents.iter_mut().try_for_each(|(_, input)| porter.input(input))?;
        let twin = porter.pairs.get(&types[0].bare_id(planned.element)).copied();
        let Some(twin) = twin.filter(|&twin| !porter.is_alike(planned.element, twin)) else { continue };
        porter.is_exact = false;
        let size = types[1].size_of(twin);
        if object.contents.is_empty() {
            object.size = object.size.like((size * planned.count).into());
        } else if size != types[0].size_of(planned.element) || matches!(types[1].bare(twin), CType::Record(_))
        {
            return Err(format!("`{}` is laid out in another way", types[1].spell(twin)));
        }
    }
    harness.contracts.retain_mut(|contract| match &mut contract.stub {
        Stub::Undefined(id) => porter.function(*id).map(|twin| *id = twin).is_ok(),
        Stub::Callback(_) | Stub::Hardware(_) => true,
    });
    Ok(Ported { harness, is_exact: porter.is_exact })
}
