//! Type aliases in each of their forms: generic, recursive, or neither.

use super::Builder;
use super::classes::{Form, Status};
use super::scope::can;
use crate::Feature;
use crate::typed::types::{Reader, Type};

impl<'a> Builder<'a> {
    pub(super) fn alias(&mut self) {
        let (arena, scope) = (self.state.arena, self.state.rigid.len());
        let parameters = if self.source.flip(self.state.style.generics) {
            self.draw_type_parameters()
        } else {
            Vec::new()
        };
        let is_statement = self.maybe(Feature::TypeAlias, 0.5)
            && (parameters.is_empty() || self.has(Feature::TypeParameter));
        let list = self.open_type_parameters(&parameters, is_statement);
        let index = self.new_class(Form::Alias, &parameters);
        // Nothing may draw it until it has a meaning.
        self.state.classes[index].status = Status::Gone;
        let itself = *self.state.classes[index].inside;
        let mut value = self.aliased(&parameters, itself);
        if self.slips(5.0) {
            value = *self.source.pick(&[itself, Type::union(arena, &[value, itself])]);
        }
        let meaning = value.replaced(arena, &mut |part| (part == itself).then_some(Type::Any));
        self.state.classes[index].meaning = Some(self.generalised(meaning, &[]));
        self.state.classes[index].status = Status::Open;
        let name = itself.head();
        let line = match self.source.weighted(&[5, 4, 1]) {
            _ if self.slips(3.0) => {
                let wrong = self
                    .expression_from("wrong-annotation", None)
                    .map_or_else(|| name.to_owned(), |code| code.text);
                if is_statement {
                    format!("type {name}{list} = {wrong}")
                } else {
                    format!("{name} = {wrong}")
                }
            }
            _ if is_statement => format!("type {name}{list} = {}", self.spell_lazily(value)),
            0 => format!("{name} = {}", self.spell_now(value)),
            1 => format!("{name}: {} = {}", self.typing("TypeAlias"), self.spell_now(value)),
            _ => {
                let listed =
                    parameters.iter().map(|&kind| if let Type::Unpack(&pack) = kind { pack } else { kind });
                let listed = self.spell_all(&listed.collect::<Vec<_>>());
                let keyword =
                    if parameters.is_empty() { String::new() } else { format!(", type_params=({listed},)") };
                format!(
                    "{name} = {}(\"{name}\", {}{keyword})",
                    self.typing("TypeAliasType"),
                    self.spell_now(value)
                )
            }
        };
        self.line(&line);
        self.state.rigid.truncate(scope);
        self.state.classes[index].status = if self.can(can::CLASS) { Status::Gone } else { Status::Defined };
    }

    /// A type that uses every one of `parameters`, and perhaps `itself`.
    fn aliased(&mut self, parameters: &[Type<'a>], itself: Type<'a>) -> Type<'a> {
        let arena = self.state.arena;
        let is_recursive = self.source.flip(0.3);
        let first = match parameters {
            [] => None,
            [only @ Type::Rigid(_)] => Some(*only),
            [.., Type::Unpack(Type::Rigid(pack))]
                if self.type_variable(pack).arity == super::generics::Arity::Parameters =>
            {
                Some(Type::Callable(arena.alloc_slice_copy(parameters), arena.alloc(self.draw_type())))
            }
            _ => Some(Type::named(arena, "tuple", parameters)),
        };
        let key = match (is_recursive, first) {
            (true, _) => "recursive",
            (false, Some(Type::Rigid(_))) => "holder",
            (false, Some(whole)) => return whole,
            (false, None) => "shape",
        };
        let pattern =
            Reader::whole(arena, self.word_for("type", key)).filter(|kind| kind.head() != "Annotated");
        let mut bindings = vec![("A", itself)];
        bindings.extend(first.map(|first| ("T", first)));
        self.closed(pattern.unwrap_or(Type::Named("list", &[Type::Variable("T")])), &mut bindings)
    }
}
