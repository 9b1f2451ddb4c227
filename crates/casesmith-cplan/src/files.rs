//! Builds the files that a function reads: a `FILE *`, or a name that it opens.

use casesmith_llvm::{CTypeId, FunctionId};
use casesmith_symex::{Input, MISSING_FILE, Role, SCRATCH_PREFIX};

use super::Result;
use super::api::{SELF, type_names};
use super::builder::{Builder, Slot, Tie};
use crate::shape::{Call, Shape};

/// `file([6])` is the name of a file that holds such a string.
const FILE: &str = "file";

fn text(text: &str) -> Shape {
    Shape::Text { bytes: text.into(), room: None }
}

fn own() -> Shape {
    Shape::Name(SELF.into())
}

impl Builder<'_> {
    /// The calls that give a temporary file something to read, unless the function only writes to it.
    pub fn stream_contents(&self, slot: &Slot) -> Vec<Call> {
        let fact = self.use_of(slot);
        let write = self.write_call(slot, Shape::Buffer(self.variant.string_size));
        let reach = self.planner.graph.reach([slot.function]).functions;
        let is_reader = |&id: &FunctionId| {
            let name = &self.planner.module[id].name;
            ["getc", "gets", "getwc", "getline", "getdelim", "fread", "scanf", "seek"]
                .iter()
                .any(|part| name.contains(part))
        };
        if (fact.read || fact.escapes) && reach.iter().any(is_reader) {
            vec![write, Call::new("rewind", [own()])]
        } else {
            Vec::new()
        }
    }

    /// Code that reads blocks of bytes gets NULs too.
    fn write_call(&self, slot: &Slot, contents: Shape) -> Call {
        let reach = self.planner.graph.reach([slot.function]).functions;
        match contents {
            Shape::Buffer(size) if reach.iter().any(|&id| self.planner.module[id].name == "fread") => {
                Call::new(
                    "fwrite",
                    [contents, Shape::Integer(1), Shape::Range(0, i128::from(size) - 1), own()],
                )
            }
            _ => Call::new("fputs", [contents, own()]),
        }
    }

    /// The value of a slot that names a file, with the calls that make the file and remove it.
    pub fn file_name(&mut self, slot: &Slot) -> Result<Option<(Input, Shape)>> {
        let contents = match &slot.shape {
            _ if !slot.is_argument
                || !self.types.pointee(slot.ty).is_some_and(|to| self.is_plain_char(to)) =>
            {
                return Ok(None);
            }
            Some(Shape::Call(Call { function, arguments }))
                if function == FILE && self.planner.module.function_named(FILE).is_none() =>
            {
                match &arguments[..] {
                    [contents @ (Shape::Buffer(_) | Shape::Text { .. })] => contents.clone(),
                    _ => {
                        return Err(self.misfit(
                            slot,
                            "; give `file([N])`, or a string in double quotes in place of `[N]`",
                        ));
                    }
                }
            }
            // The code may also look at the name itself.
            Some(Shape::Any) | None if self.use_of(slot).is_path && !self.variant.is_by_hand() => {
                Shape::Buffer(self.variant.string_size)
            }
            _ => return Ok(None),
        };
        let Some(ty) = self.stream_type() else { return Ok(None) };
        let named = |name: &str| Slot { shape: Some(text(name)), tie: Tie::Free, ..slot.clone() };
        if self.variant.lacks_files && slot.is_inferred() {
            return self.value(&named(MISSING_FILE)).map(Some);
        }
        let name = format!(
            "{SCRATCH_PREFIX}{}-{}.tmp",
            self.planner.module[self.plan.function].name,
            self.releases.len() + 1
        );
        let stream = Slot { ty, ..slot.clone() };
        let (path, _) = self.value(&named(&name))?;
        let outer = self.named.insert(SELF.into(), path.clone());
        let (step, _) = self.call(&Call::new("fopen", [own(), text("wb")]), Role::SetUp, stream.ty)?;
        self.named.remove(SELF);
        self.named.extend(outer.map(|outer| (SELF.into(), outer)));
        let mut file = self.result_of(step, FILE)?;
        self.change(&self.write_call(slot, contents.clone()), &stream, &mut file)?;
        self.change(&Call::new("fclose", [own()]), &stream, &mut file)?;
        self.releases.push((Call::new("remove", [own()]), path.clone()));
        Ok(Some((path, Shape::Call(Call::new(FILE, [contents])))))
    }

    /// `FILE *`, if any variable has that type.
    fn stream_type(&self) -> Option<CTypeId> {
        let bodies = self.planner.module.functions.iter().filter_map(|function| function.body());
        let mut types = bodies.flat_map(|body| &body.variables).map(|(_, variable)| variable.ty);
        let is_stream = |ty: &CTypeId| {
            self.types.pointee(*ty).is_some() && type_names(self.types, *ty).iter().any(|name| name == "FILE")
        };
        types.find(is_stream)
    }
}
