//! The calls that drivers written for KLEE make.

use casesmith_llvm::{CType, CTypeId, CTypes, POINTER_BITS};

use super::access::Access;
use super::intrinsics::{Builtin, nothing, one};
use super::state::Values;
use super::{Halt, Machine, Step};
use crate::term::{Term, Var};
use crate::{ErrorKind, ObjectKind, Symbolic, Value};

const MOST_SYMBOLIC_BYTES: u64 = 1 << 20;

pub(super) fn function(name: &str) -> Option<Builtin> {
    Some(match name.strip_prefix("klee_")? {
        "make_symbolic" => |m, a| {
            let size = m.concretize(&a[1].term)? as u64;
            let (variables, ty) = m.make_symbolic(&a[0], size)?;
            m.name_symbolic(&a[2], variables, ty).and(nothing())
        },
        "assume" => |m, a| m.truth(&a[0]).and_then(|holds| m.assume(&holds)).and(nothing()),
        "assert" => |m, a| {
            let holds = m.truth(&a[0])?;
            m.require(&holds, ErrorKind::Assertion, "fails `klee_assert`").and(nothing())
        },
        "range" => |m, a| {
            m.symbolic_int(&a[2], 32, |value| {
                a[0].term.sext(32).sle(value).and(&value.slt(&a[1].term.sext(32)))
            })
        },
        "int" => |m, a| m.symbolic_int(&a[0], 32, |_| Term::bool(true)),
        "choose" => |m, a| {
            m.symbolic_int(&Value::null(), POINTER_BITS, |value| value.ult(&a[0].term.zext(POINTER_BITS)))
        },
        "is_symbolic" => |_, a| one(Value::int(32, a[0].term.as_const().is_none().into())),
        "abort" => |m, _| Err(m.fault(ErrorKind::Abort, "aborts")),
        "silent_exit" => |_, _| Err(Halt::Excluded.into()),
        "report_error" => |m, a| {
            let message = String::from_utf8_lossy(&m.text(&a[2])?).into_owned();
            Err(m.fault(ErrorKind::Assertion, format!("reports the error: {message}")))
        },
        "get_valuef" | "get_valued" | "get_valuel" | "get_valuell" | "get_value_i32" | "get_value_i64" => {
            |m, a| one(Value::int(a[0].width(), m.pin(&a[0].term, "asks for one value of an expression")?))
        }
        "warning" | "warning_once" | "print_expr" | "print_range" | "prefer_cex" | "posix_prefer_cex"
        | "set_forking" | "stack_trace" | "open_merge" | "close_merge" => |_, _| nothing(),
        _ => return None,
    })
}

/// The size of each variable that makes up a value: whole numbers stay whole, so that they can be made small.
fn scalar_sizes(types: &CTypes, ty: CTypeId, sizes: &mut Vec<u64>) {
    let (size, first) = (types.size_of(ty), sizes.len());
    match types.bare(ty) {
        CType::Array { element, length } => {
            (0..length.unwrap_or(0)).for_each(|_| scalar_sizes(types, *element, sizes));
        }
        CType::Record(record) if !record.is_union => {
            let mut end = 0;
            for member in record.members.iter().filter(|member| member.bit_width.is_none()) {
                sizes.extend((end..member.bit_offset / 8).map(|_| 1));
                scalar_sizes(types, member.ty, sizes);
                end = member.bit_offset / 8 + types.size_of(member.ty);
            }
        }
        CType::Record(_) => {}
        _ => sizes.extend(Some(size).filter(|size| (1..=16).contains(size))),
    }
    let described: u64 = sizes[first..].iter().sum();
    sizes.extend((described..size).map(|_| 1));
}

impl Machine<'_> {
    /// Fills memory with new variables. Also gives its C type, if it is exactly one variable of the program.
    pub(super) fn make_symbolic(&mut self, pointer: &Value, size: u64) -> Step<(Vec<Var>, Option<CTypeId>)> {
        if size > MOST_SYMBOLIC_BYTES {
            return Err(self.unsupported(format!("makes more than {MOST_SYMBOLIC_BYTES} bytes symbolic")));
        }
        self.checkpoint();
        let place = self.locate(pointer, &Term::constant(POINTER_BITS, size.into()), Access::Write)?;
        let (object, module) = (self.object(place.object)?, self.context.program.module());
        let variable = match object.kind {
            ObjectKind::Global(global) => module[global].variable.as_ref(),
            _ => self.variable(object.variable),
        };
        let ty = variable.map(|variable| variable.ty).filter(|&ty| module.c_types.size_of(ty) == size);
        let mut sizes = Vec::new();
        match ty {
            Some(ty) => scalar_sizes(&module.c_types, ty, &mut sizes),
            None => sizes.resize(size as usize, 1),
        }
        let (mut variables, mut offset) = (Vec::new(), 0);
        for bytes in sizes {
            let (variable, term) = self.fresh_variable(8 * bytes as u32);
            self.store(&pointer.plus(offset), Value::new(term))?;
            variables.push(variable);
            offset += bytes;
        }
        Ok((variables, ty))
    }

    fn name_symbolic(&mut self, name: &Value, variables: Vec<Var>, ty: Option<CTypeId>) -> Step<()> {
        let name = if name.is_null() {
            "unnamed".into()
        } else {
            String::from_utf8_lossy(&self.text(name)?).into_owned()
        };
        self.state.notes().symbolics.push(Symbolic { name, variables, ty });
        Ok(())
    }

    fn symbolic_int(&mut self, name: &Value, width: u32, allowed: impl Fn(&Term) -> Term) -> Step<Values> {
        self.checkpoint();
        let (variable, term) = self.fresh_variable(width);
        self.assume(&allowed(&term))?;
        self.name_symbolic(name, vec![variable], None)?;
        one(Value::new(term))
    }

    fn truth(&self, value: &Value) -> Step<Term> {
        self.check_initialized(value, "branches on")?;
        Ok(value.term.is_zero().not())
    }
}
