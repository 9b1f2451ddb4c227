//! The user's sources, compiled and ready to run.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use casesmith_cemit::{Preprocessing, Sources};
use casesmith_cmodel::call_graph::CallGraph;
use casesmith_cmodel::compile::{self, Build, Source};
use casesmith_cmodel::toolchain::Compiler;
use casesmith_cplan::api::ApiModel;
use casesmith_cplan::declared::{self, Declaration, DeclaredSizes};
use casesmith_cplan::settings::{self, Settings};
use casesmith_llvm::{CType, Definition, FileId, FunctionId, Location, Module, SourceFunction, Variable};
use casesmith_symex::{Libc, Program};

use super::Error;

const TYPE_PREFIX: &str = "casesmith_type_of_";
const PRECONDITION_PREFIX: &str = "casesmith_requires_";
const SYSTEM_FOLDERS: [&str; 8] = [
    "/usr/include",
    "/usr/lib",
    "/usr/lib64",
    "/usr/local/include",
    "/usr/local/lib",
    "/nix/store",
    "/Library",
    "/Applications",
];

pub struct Project {
    pub(crate) compiler: Compiler,
    pub(crate) sources: Vec<Source>,
    /// How many of the sources, from the first, are under test. The others are only linked.
    pub(crate) tested_units: usize,
    pub(crate) program: Program,
    /// Of each source.
    pub(super) ir: Vec<String>,
    pub(crate) preprocessing: Preprocessing,
    pub(crate) graph: CallGraph,
    pub(crate) api: ApiModel,
    /// The functions that the sources and the user's own headers define, in order of place.
    pub(crate) own: Vec<FunctionId>,
    pub(super) preconditions: BTreeMap<FunctionId, FunctionId>,
    pub(super) declared_sizes: DeclaredSizes,
    /// For each file of the module, whether it is one of the sources.
    is_source: Vec<bool>,
    folder: PathBuf,
}

impl Project {
    pub fn compile(compiler: Compiler, sources: Vec<Source>, settings: &Settings) -> Result<Self, Error> {
        let mut build = Build::new(&compiler, &sources)?;
        let libc = Libc::for_target(
            &compiler.command(),
            sources.first().map(|it| compile::flags::data_model(&it.flags)).unwrap_or_default(),
        );
        let mut program = Program::new(Arc::new(build.link()?), &libc);
        let module = program.module();
        let declarations =
            declared::find(module, |file| !is_system_header(&module.files[file.index()], &compiler));
        if extend(&mut build, &program, settings, &declarations, sources.len())? {
            let mut module = build.link()?;
            describe_stubs(&mut module);
            program = Program::new(Arc::new(module), &libc);
        }
        let units = build.preprocess()?;
        let ir = build.into_texts();

        let module = program.module();
        let real_paths: Vec<_> =
            sources.iter().filter_map(|source| source.path.canonicalize().ok()).collect();
        let origins: Vec<_> = real_paths.iter().flat_map(|source| generated_from(source)).collect();
        let is_source =
            |file: &PathBuf| real_paths.contains(file) || origins.iter().any(|name| file.ends_with(name));
        let is_source: Vec<_> = module.files.iter().map(is_source).collect();
        let is_own = |file: FileId| {
            is_source[file.index()] || !is_system_header(&module.files[file.index()], &compiler)
        };
        let place = |id: FunctionId| module[id].source.as_ref().map(|source| source.location);
        let is_defined = |id: FunctionId| {
            !matches!(module[id].definition, Definition::External)
                && !module[id].name.starts_with(PRECONDITION_PREFIX)
        };
        let mut own: Vec<_> = module
            .function_ids()
            .filter(|&id| is_defined(id) && place(id).is_some_and(|place| is_own(place.file)))
            .collect();
        own.sort_by_key(|&id| {
            (module[id].unit, place(id).map(|place| (&module.files[place.file.index()], place.line)))
        });
        let precondition = |&id: &FunctionId| {
            let name = format!("{PRECONDITION_PREFIX}{}", module[id].name);
            Some((
                id,
                module
                    .function_ids()
                    .find(|&other| module[other].name == name && module[other].unit == module[id].unit)?,
            ))
        };
        let preconditions = own
            .iter()
            .filter(|&&id| settings.functions.contains_key(&module[id].name))
            .filter_map(precondition)
            .collect();
        let folder = std::env::current_dir().and_then(|folder| folder.canonicalize()).unwrap_or_default();
        let graph = CallGraph::of(module);
        Ok(Self {
            api: ApiModel::learn(module, &graph, &own, &units, settings),
            graph,
            declared_sizes: declared::resolve(module, &declarations),
            compiler,
            tested_units: sources.len(),
            preprocessing: Preprocessing::of(&sources),
            sources,
            own,
            preconditions,
            is_source,
            folder,
            program,
            ir,
        })
    }

    /// With more sources, which are linked and not tested. One that defines a function of `sources` again is left
    /// out, since the user has put another in its place.
    pub fn compile_with(
        compiler: Compiler,
        sources: Vec<Source>,
        mut linked: Vec<Source>,
        settings: &Settings,
    ) -> Result<Self, Error> {
        let tested_units = sources.len();
        let project = Self::compile(compiler.clone(), [&sources[..], &linked].concat(), settings)?;
        let public = || {
            project
                .own
                .iter()
                .map(|&id| &project.module()[id])
                .filter(|function| !function.is_static && function.name != "main")
        };
        let given: BTreeSet<_> =
            public().filter(|function| function.unit < tested_units).map(|function| &function.name).collect();
        let replaced =
            public().filter(|function| function.unit >= tested_units && given.contains(&function.name));
        match replaced.map(|function| function.unit - tested_units).next() {
            Some(index) => {
                linked.remove(index);
                Self::compile_with(compiler, sources, linked, settings)
            }
            None => Ok(Self { tested_units, ..project }),
        }
    }

    pub fn module(&self) -> &Module {
        self.program.module()
    }

    pub(crate) fn for_printing(&self) -> Sources<'_> {
        Sources::new(self.module(), &self.sources, &self.compiler, &self.preprocessing)
    }

    pub(crate) fn planner(&self) -> casesmith_cplan::Planner<'_> {
        let Self { graph, api, preconditions, declared_sizes, .. } = self;
        casesmith_cplan::Planner { module: self.module(), graph, api, preconditions, declared_sizes }
    }

    pub(crate) fn place(&self, function: FunctionId) -> Option<Location> {
        self.module()[function].source.as_ref().map(|source| source.location)
    }

    /// Those of the user's functions whose sources are under test.
    pub(super) fn testable(&self) -> impl Iterator<Item = FunctionId> {
        self.own.iter().copied().filter(|&id| self.module()[id].unit < self.tested_units)
    }

    /// Whether a source defines the function itself, rather than through a header.
    pub(super) fn is_in_source(&self, function: FunctionId) -> bool {
        self.place(function).is_some_and(|place| self.is_source[place.file.index()])
    }

    /// A path as reports give it.
    pub fn shorten(&self, path: &Path) -> String {
        path.strip_prefix(&self.folder).unwrap_or(path).to_string_lossy().into_owned()
    }

    pub(crate) fn file_name(&self, file: FileId) -> String {
        self.shorten(&self.module().files[file.index()])
    }
}

/// The names of the files to which a source's `#line` directives assign its code, as a parser generator's do.
fn generated_from(source: &Path) -> BTreeSet<PathBuf> {
    let text = casesmith_cmodel::text_file::read(source).unwrap_or_default();
    let name = |line: &str| {
        let directive = line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("line")?;
        Some(Path::new(directive.split('"').nth(1)?).file_name()?.into())
    };
    text.lines().filter_map(name).collect()
}

fn is_system_header(file: &Path, compiler: &Compiler) -> bool {
    let in_compiler =
        file.iter().any(|part| part == "ziglang") || file.starts_with(compiler.program.with_file_name("lib"));
    in_compiler
        || file.to_string_lossy().contains("/lib/clang/")
        || SYSTEM_FOLDERS.iter().any(|folder| file.starts_with(folder))
}

/// Compiles again each source that has preconditions or needs probes, and says whether any did.
fn extend(
    build: &mut Build,
    program: &Program,
    settings: &Settings,
    declarations: &[Declaration],
    units: usize,
) -> Result<bool, Error> {
    let module = program.module();
    let mut has_changed = false;
    for unit in 0..units {
        let functions = || module.function_ids().filter(|&id| module[id].unit == unit);
        let preconditions: String = functions().filter_map(|id| precondition(module, id, settings)).collect();
        // Clang describes the type of a variable, though not that of a function that is only declared.
        let stubs = functions().filter(|&id| program.is_stub(id)).map(|id| &module[id].name);
        let types = stubs.map(|name| {
            (format!("{TYPE_PREFIX}{name}"), format!("__typeof__({name}) *{TYPE_PREFIX}{name} = 0;\n"))
        });
        let sizes =
            declarations.iter().filter(|declaration| declaration.unit == unit).flat_map(Declaration::probes);
        let mut probes: Vec<_> = types.chain(sizes).collect();
        while !preconditions.is_empty() || !probes.is_empty() {
            let code: String =
                probes.iter().map(|probe| probe.1.as_str()).chain([preconditions.as_str()]).collect();
            match build.append(unit, &code) {
                Ok(()) => {
                    has_changed = true;
                    break;
                }
                Err(compile::Error::Refused { diagnostics, .. }) if probes.is_empty() => {
                    return Err(Error::Precondition(diagnostics));
                }
                // A function may be declared only inside another, or under an assembler name.
                Err(compile::Error::Refused { diagnostics, .. }) => {
                    if probes.extract_if(.., |(name, _)| diagnostics.contains(&format!("{name} "))).count()
                        == 0
                    {
                        probes.clear();
                    }
                }
                Err(other) => return Err(other.into()),
            }
        }
    }
    Ok(has_changed)
}

/// A C function with the same parameters that says whether they meet the function's `requires`.
fn precondition(module: &Module, function: FunctionId, settings: &Settings) -> Option<String> {
    let (name, source) = (&module[function].name, module[function].source.as_ref()?);
    let conditions = &settings.functions.get(name).filter(|own| !own.requires.0.is_empty())?.requires.0;
    let parameters = source.parameters.iter().enumerate().map(|(index, parameter)| {
        let name =
            if parameter.name.is_empty() { format!("arg{}", index + 1) } else { parameter.name.clone() };
        module.c_types.declare(parameter.ty, &name)
    });
    let mut code = format!(
        "__attribute__((used)) static int {PRECONDITION_PREFIX}{name}({}) {{\n",
        parameters.collect::<Vec<_>>().join(", ")
    );
    for (number, condition) in (1..).zip(conditions) {
        let _ = writeln!(
            code,
            "if (!(\n#line {number} \"{}: functions.{name}.requires\"\n{condition}\n)) return 0;",
            settings::FILE_NAME
        );
    }
    Some(code + "return 1;\n}\n")
}

/// Gives each undefined function the C signature that its probe has brought out.
fn describe_stubs(module: &mut Module) {
    for probe in &module.globals {
        if let Some(name) = probe.name.strip_prefix(TYPE_PREFIX)
            && let Some(Variable { ty, location: Some(location), .. }) = probe.variable
            && let Some(CType::Function { returns, parameters, .. }) =
                module.c_types.pointee(ty).map(|ty| module.c_types.bare(ty))
            && let Some(function) = module
                .functions
                .iter_mut()
                .find(|function| function.name == name && function.source.is_none())
        {
            let parameters =
                parameters.iter().map(|&ty| Variable { name: String::new(), ty, location: None }).collect();
            function.source =
                Some(SourceFunction { name: name.into(), location, returns: *returns, parameters });
        }
    }
}
