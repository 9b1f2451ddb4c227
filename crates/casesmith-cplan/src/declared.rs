//! The sizes in parameters such as `key[16]`, `uuid_t id` and `m[rows][cols]`.
//!
//! Clang describes these as pointers, so the sizes are read from the source. The compiler evaluates those that
//! are neither a plain number nor a parameter.

use std::collections::BTreeMap;

use casesmith_cmodel::{text_file, tokens};
use casesmith_llvm::{CType, Constant, FileId, FunctionId, Module};

use crate::shape::LONGEST;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dimension {
    Constant(u64),
    /// The value of the parameter with this index.
    Parameter(usize),
}

/// For a function and the index of a parameter, its dimensions from the outermost in.
pub type DeclaredSizes = BTreeMap<(FunctionId, usize), Vec<Dimension>>;

/// One parameter that is declared as an array.
pub struct Declaration {
    pub unit: usize,
    function: String,
    parameter: usize,
    /// Each is known, or else is C for the compiler to evaluate.
    dimensions: Vec<Result<Dimension, String>>,
}

impl Declaration {
    /// The name and the definition of a global for each size that the compiler must evaluate.
    pub fn probes(&self) -> impl Iterator<Item = (String, String)> {
        self.dimensions.iter().enumerate().filter_map(|(position, dimension)| {
            let (name, size) = (self.probe_name(position), dimension.as_ref().err()?);
            Some((name.clone(), format!("const unsigned long {name} = ({size});\n")))
        })
    }

    fn probe_name(&self, position: usize) -> String {
        format!("casesmith_size_{}_{}_{position}_{}", self.unit, self.parameter, self.function)
    }

    fn resolve(&self, module: &Module) -> Option<((FunctionId, usize), Vec<Dimension>)> {
        let evaluated = |position| {
            let name = self.probe_name(position);
            match module.globals.iter().find(|global| global.name == name)?.initializer {
                Some(Constant::Int(size)) => u64::try_from(size).ok().map(Dimension::Constant),
                _ => None,
            }
        };
        let sizes = self.dimensions.iter().enumerate();
        let sizes = sizes.map(|(position, size)| size.as_ref().ok().copied().or_else(|| evaluated(position)));
        let sizes: Vec<_> = sizes.collect::<Option<_>>()?;
        // `s[static 1]` says only that it is not null.
        let is_telling =
            |size: &Dimension| !matches!(*size, Dimension::Constant(size) if !(2..=LONGEST).contains(&size));
        let is_it = |&id: &FunctionId| module[id].name == self.function && module[id].unit == self.unit;
        is_telling(&sizes[0]).then_some(((module.function_ids().find(is_it)?, self.parameter), sizes))
    }
}

/// The array parameters of the functions that are defined in the wanted files.
pub fn find(module: &Module, is_wanted: impl Fn(FileId) -> bool) -> Vec<Declaration> {
    let (mut texts, mut declarations) = (BTreeMap::new(), Vec::new());
    for function in module.functions.iter().filter(|function| function.body().is_some()) {
        let Some(source) = function.source.as_ref().filter(|source| is_wanted(source.location.file)) else {
            continue;
        };
        let (text, starts) = texts.entry(source.location.file).or_insert_with(|| {
            let text = text_file::read(&module.files[source.location.file.index()]).unwrap_or_default();
            let starts: Vec<_> =
                [0].into_iter().chain(text.match_indices('\n').map(|end| end.0 + 1)).collect();
            (text, starts)
        });
        let Some(&start) = starts.get((source.location.line as usize).wrapping_sub(1)) else { continue };
        let header = header(&text[start..], &source.name);
        let names: Vec<_> = source.parameters.iter().map(|parameter| parameter.name.as_str()).collect();
        for (parameter, name) in names.iter().enumerate() {
            let declaration = |dimensions| Declaration {
                unit: function.unit,
                function: function.name.clone(),
                parameter,
                dimensions,
            };
            let is_known = |sizes: &Vec<Result<_, String>>| {
                sizes
                    .iter()
                    .filter_map(|size| size.as_ref().err())
                    .all(|size| !is_undefined_in(&text[start..], size))
            };
            // A typedef of a pointer stays in the description, and one of an array does not.
            let types = &module.c_types;
            let has_decayed =
                matches!(types[source.parameters[parameter].ty], CType::Pointer(to) if types.size_of(to) > 0);
            let sizes = dimensions(&header, name, &names)
                .or_else(|| of_typedef(&header, name).filter(|_| has_decayed));
            declarations.extend(sizes.filter(is_known).map(declaration));
        }
    }
    declarations
}

/// A size is evaluated at the end of the file, where a macro that `rest` undefines has another value.
fn is_undefined_in(rest: &str, size: &str) -> bool {
    let directives = rest.lines().filter_map(|line| line.trim_start().strip_prefix('#'));
    let mut macros =
        directives.filter_map(|it| it.trim_start().strip_prefix("undef")?.split_whitespace().next());
    macros.any(|name| tokens::split(size).any(|token| token == name))
}

/// `module` holds the declarations' probes, less any that did not compile.
pub fn resolve(module: &Module, declarations: &[Declaration]) -> DeclaredSizes {
    declarations.iter().filter_map(|declaration| declaration.resolve(module)).collect()
}

/// The tokens from a function's name, which is on the first line, to its body.
fn header<'a>(text: &'a str, function: &str) -> Vec<&'a str> {
    let is_code =
        |token: &&str| !(token.trim().is_empty() || token.starts_with("/*") || token.starts_with("//"));
    let from_name = tokens::split(text).skip_while(|&token| token != function && token != "\n");
    let mut from_name = from_name.peekable();
    if from_name.peek() != Some(&function) {
        return Vec::new();
    }
    from_name.take_while(|&token| token != "{").filter(is_code).collect()
}

fn dimensions(header: &[&str], name: &str, parameters: &[&str]) -> Option<Vec<Result<Dimension, String>>> {
    const QUALIFIERS: [&str; 5] = ["static", "const", "volatile", "restrict", "__restrict"];
    let mut rest = &header[header.windows(2).position(|pair| pair == [name, "["])? + 1..];
    let mut dimensions = Vec::new();
    while let ["[", inside @ ..] = rest {
        let (size, after) = inside.split_at(inside.iter().position(|&token| token == "]")?);
        let size: Vec<_> = size.iter().copied().skip_while(|token| QUALIFIERS.contains(token)).collect();
        let parameter = parameters.iter().position(|parameter| size.contains(parameter));
        dimensions.push(match (&size[..], parameter) {
            ([_], Some(index)) => Ok(Dimension::Parameter(index)),
            ([], _) | (_, Some(_)) => return None,
            ([digits], _) if let (Ok(count), false) = (digits.parse(), digits.starts_with('0')) => {
                Ok(Dimension::Constant(count))
            }
            _ => Err(join(&size)),
        });
        rest = &after[1..];
    }
    Some(dimensions)
}

/// For `uuid_t id`. A macro may stand for a pointer there, and then the size is 0.
fn of_typedef(header: &[&str], name: &str) -> Option<Vec<Result<Dimension, String>>> {
    let ty = header.windows(4).find_map(|words| match *words {
        ["(" | "," | "const", ty, own, "," | ")"] if own == name && tokens::is_identifier(ty) => Some(ty),
        _ => None,
    })?;
    let is_pointer = format!("__builtin_types_compatible_p({ty}, __typeof__(&**({ty} *)0))");
    Some(vec![Err(format!("{is_pointer} ? 0 : sizeof({ty}) / sizeof **({ty} *)0"))])
}

/// Only words are kept apart, since each character of `<<` is a token.
fn join(tokens: &[&str]) -> String {
    tokens
        .iter()
        .map(|&token| if tokens::is_identifier(token) { format!(" {token} ") } else { token.into() })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_read_from_a_header() {
        let text = "int f(int n, /* key[9] */ char key[static 16],\n int m[n][1 << BITS], int a[], int b[n + 1]) { key[3]; }";
        let of = |name| dimensions(&header(text, "f"), name, &["n", "key", "m", "a", "b"]);
        assert_eq!(of("key"), Some(vec![Ok(Dimension::Constant(16))]));
        assert_eq!(of("m"), Some(vec![Ok(Dimension::Parameter(0)), Err("1<< BITS ".into())]));
        assert_eq!([of("n"), of("a"), of("b")], [None, None, None]);
    }
}
