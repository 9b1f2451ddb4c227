//! Rewrites the IR that the executor read, so that a native run counts the executor's own edges.

use std::collections::BTreeMap;
use std::fmt::Write;

use casesmith_llvm::{BlockId, Definition, FunctionId, Op, Terminator};
use casesmith_symex::{EdgeId, LibcSpec, Program, Reach, Site};
use rustc_hash::FxHashMap;

const RUNTIME: [&str; 3] = [include_str!("memory.c"), include_str!("feedback.c"), include_str!("runner.c")];

/// The runtime has its own of these, which check their buffers or tell what they compare.
const REPLACED: &str = "malloc calloc realloc reallocarray free aligned_alloc posix_memalign strdup strndup strlen \
    strnlen memcmp strcmp strcasecmp strncmp strncasecmp strstr memchr strchr strcpy strncpy strcat vsnprintf snprintf \
    sprintf rand srand write";
const CRASHING: &str = "abort __assert_fail __assert_perror_fail __assert";
/// These would end the runner, or leave something behind for the next run.
const ABANDONING: &str = "exit _exit _Exit quick_exit atexit err errx verr verrx error signal __sysv_signal sigaction \
    sigprocmask pthread_sigmask raise setenv unsetenv putenv clearenv tmpfile tmpfile64 pthread_key_create";
/// A number that the fuzzer makes up could be that of the runner's own pipe.
const ON_DESCRIPTORS: &str = "fdopen read readv pread writev pwrite dprintf vdprintf close dup dup2 fcntl";

/// With one thread a lock does nothing, unless it waits for ever.
const IDLE: &str = "pthread_mutex_lock pthread_mutex_unlock pthread_rwlock_rdlock pthread_rwlock_wrlock \
    pthread_rwlock_unlock pthread_spin_lock pthread_spin_unlock mtx_lock mtx_unlock sem_wait";

const HOOKS: &str = "declare void @casesmith_enter(i32)
declare void @casesmith_loop()
declare void @casesmith_extra(i32)
declare void @casesmith_branch(i1 zeroext, i32)
declare void @casesmith_branch_i32(i1 zeroext, i32, i32, i32)
declare void @casesmith_branch_i64(i1 zeroext, i32, i64, i64)
declare void @casesmith_switch(i64, ptr)
";

pub struct Instrumenter<'a> {
    program: &'a Program,
    /// The edges of each decision, with the blocks that they enter.
    decisions: FxHashMap<Site, Vec<(EdgeId, BlockId)>>,
    entries: FxHashMap<FunctionId, EdgeId>,
    /// The kind of argument that a `va_arg` reads, by the block that it starts in.
    readings: &'a BTreeMap<(FunctionId, BlockId), usize>,
    new_names: FxHashMap<&'a str, String>,
    /// The runtime's definitions of what the sources lack, in C.
    stand_ins: String,
}

impl<'a> Instrumenter<'a> {
    pub fn new(program: &'a Program, readings: &'a BTreeMap<(FunctionId, BlockId), usize>) -> Self {
        let module = program.module();
        let (mut decisions, mut entries) = (FxHashMap::<_, Vec<_>>::default(), FxHashMap::default());
        for (id, edge) in (0..).map(EdgeId).zip(program.edges()) {
            let Some(from) = edge.from else {
                entries.insert(edge.function, id);
                continue;
            };
            if edge.is_decision {
                decisions.entry(from).or_default().push((id, edge.to));
            }
        }
        let mut new_names = FxHashMap::from_iter([("main", "casesmith_main".to_owned())]);
        let mut stand_ins = String::new();
        for id in module.function_ids().filter(|&id| matches!(module[id].definition, Definition::External)) {
            let (name, own) = (module[id].name.as_str(), format!("casesmith_stand_in_{}", id.0));
            let is_in = |list: &str| list.split(' ').any(|known| known == name);
            let spec = program.libc_spec(id).filter(|spec| !program.is_stub(id) || spec.is_on_descriptors());
            let body = match spec {
                _ if name.starts_with("llvm.") || module[id].is_weak => continue,
                Some(_) if is_in(REPLACED) => {
                    new_names.insert(name, format!("casesmith_{name}"));
                    continue;
                }
                _ if is_in(CRASHING) => "casesmith_crash();",
                _ if is_in(IDLE) => "",
                Some(spec)
                    if is_in(ABANDONING)
                        || is_in(ON_DESCRIPTORS)
                        || spec.ends_paths()
                        || spec.reach > Reach::TimeZone =>
                {
                    "casesmith_abandon();"
                }
                Some(_) => continue,
                None if module[id].no_return => "casesmith_crash();",
                // The executor would give a block.
                None if module[id].returns == casesmith_llvm::TypeId::POINTER
                    && program.libc_spec(id).is_none() =>
                {
                    "casesmith_abandon();"
                }
                None => "",
            };
            let _ = writeln!(stand_ins, "long long {own}(void) {{ {body} return 0; }}");
            new_names.insert(name, own);
        }
        for (index, global) in module.globals.iter().enumerate() {
            let is_missing = global.initializer.is_none() && global.unreadable.is_none() && !global.is_weak;
            if is_missing && !global.is_thread_local && LibcSpec::of(&global.name).is_none() {
                let size = module.types.size_of(global.ty).max(256);
                let _ = writeln!(stand_ins, "_Alignas(64) char casesmith_missing_{index}[{size}];");
                new_names.insert(&global.name, format!("casesmith_missing_{index}"));
            }
        }
        Self { program, decisions, entries, readings, new_names, stand_ins }
    }

    /// For each edge that a run counts, the others that leave the same place.
    pub fn counted_edges(&self) -> BTreeMap<EdgeId, Vec<EdgeId>> {
        let siblings = self.decisions.values().flat_map(|edges| {
            let others = |own| edges.iter().map(|edge| edge.0).filter(|&other| other != own).collect();
            edges.iter().map(move |edge| (edge.0, others(edge.0)))
        });
        siblings.chain(self.entries.values().map(|&entry| (entry, Vec::new()))).collect()
    }

    /// The C that is linked with so many units.
    pub fn runtime(&self, units: usize) -> String {
        let mut text = format!(
            "#define EDGES {}\n#define FUNCTIONS {}\n#define MOST_OUTPUT_BYTES {}\n#define SHORT_READ {}\n\
             struct entry {{ void *address; unsigned long long number; }};\n",
            self.program.edges().len(),
            self.program.module().functions.len(),
            casesmith_symex::MOST_OUTPUT_BYTES,
            casesmith_symex::SHORT_READ
        );
        let module = self.program.module();
        let wide = module.functions.iter().map(|function| {
            let parameters = function.parameters.iter().take(32).enumerate();
            let bits = parameters.map(|(index, it)| u32::from(module.types.size_of(it.ty) == 8) << index);
            format!("{}u,", bits.sum::<u32>())
        });
        let _ = writeln!(text, "static const unsigned wide_parameters[] = {{{}}};", wide.collect::<String>());
        for table in ["functions", "variables"] {
            let names: Vec<_> = (0..units).map(|unit| format!("casesmith_{table}_{unit}")).collect();
            let _ = writeln!(text, "extern const struct entry {}[];", names.join("[], "));
            let _ = writeln!(
                text,
                "static const struct entry *const {table}_of_units[] = {{{}, 0}};",
                names.join(", ")
            );
        }
        text + &RUNTIME.concat() + &self.stand_ins
    }

    pub fn unit(&self, unit: usize, ir: &str) -> String {
        let module = self.program.module();
        let defined =
            module.function_ids().filter(|&id| module[id].unit == unit && module[id].body().is_some());
        let defined: FxHashMap<&str, FunctionId> = defined.map(|id| (module[id].name.as_str(), id)).collect();
        let (mut out, mut tail) = (String::with_capacity(ir.len() / 2), HOOKS.to_owned());
        let mut current: Option<Function> = None;
        for line in ir.lines().filter(|line| !is_metadata(line)).map(without_metadata) {
            if let Some(head) = line.strip_prefix("define ") {
                let id = global_names(head).next().and_then(|name| defined.get(head[name].trim_matches('"')));
                current =
                    id.map(|&id| Function { id, blocks: 0, selects: 0, is_entered: false, comparison: None });
                // Inlining would multiply the time that the build takes, so this needs a definition of its own.
                let head = head.replacen("available_externally ", "internal ", 1);
                let head = head.split(" !dbg ").next().unwrap_or_default().trim_end_matches(" {");
                self.push_renamed(&mut out, &format!("define {head} {{"));
            } else if line.starts_with("attributes #") {
                let line = line.replacen("alwaysinline ", "", 1).replacen("= {", "= { sanitize_address", 1);
                self.push_renamed(&mut out, &line);
            } else {
                current = current.filter(|_| line != "}");
                if let Some(function) = &mut current {
                    self.add_hooks(function, line, &mut out, &mut tail);
                }
                let declaration = line.strip_prefix("declare !dbg ").and_then(|rest| rest.split_once(' '));
                match declaration {
                    Some((_, rest)) => self.push_renamed(&mut out, &format!("declare {rest}")),
                    None => self.push_renamed(&mut out, line),
                }
            }
        }
        let mut functions: Vec<_> = defined.iter().map(|(&name, id)| (u64::from(id.0), name)).collect();
        functions.sort_unstable();
        let variables = module.globals.iter().filter(|global| {
            let is_own =
                global.unit == unit && global.initializer.is_some() && !global.name.starts_with("llvm.");
            is_own && !global.is_constant && !global.is_thread_local && global.name.parse::<u32>().is_err()
        });
        let variables = variables.map(|global| (module.types.size_of(global.ty), global.name.as_str()));
        for (table, rows) in [("functions", functions), ("variables", variables.collect())] {
            let _ =
                write!(tail, "@casesmith_{table}_{unit} = constant [{} x {{ptr, i64}}] [", rows.len() + 1);
            for (number, name) in rows {
                let name = self.new_names.get(name).filter(|_| name == "main").map_or(name, String::as_str);
                let _ = write!(tail, "{{ptr, i64}} {{ptr @\"{name}\", i64 {number}}}, ");
            }
            tail.push_str("{ptr, i64} zeroinitializer]\n");
        }
        out + &tail
    }

    /// Writes what must come before this line of a function.
    fn add_hooks<'t>(&self, function: &mut Function<'t>, line: &'t str, out: &mut String, tail: &mut String) {
        let Some(code) = line.strip_prefix("  ") else {
            if !line.is_empty() && !line.starts_with(';') {
                (function.blocks, function.selects) = (function.blocks + 1, 0);
            }
            return;
        };
        function.blocks = function.blocks.max(1);
        if !function.is_entered && !code.contains(" = alloca ") {
            let _ = writeln!(out, "  call void @casesmith_enter(i32 {})", self.entries[&function.id].0);
            function.is_entered = true;
        }
        let block = BlockId(function.blocks - 1);
        if let Some(kind) = self.readings.get(&(function.id, block)).filter(|_| code.starts_with("br ")) {
            let _ = writeln!(out, "  call void @casesmith_extra(i32 {kind})");
            // The executor has every argument on the stack, so the choice of a register is no edge of its own.
            return;
        }
        let instructions =
            self.program.module()[function.id].body().and_then(|body| body.blocks.get(block.index()));
        let instructions = instructions.map_or(&[][..], |block| &block.instructions);
        let select = code.split_once(" = select ").map(|parts| parts.1);
        let index = if select.is_some() {
            function.selects += 1;
            let mut selects =
                (0..instructions.len()).filter(|&at| matches!(instructions[at].op, Op::Select { .. }));
            selects.nth(function.selects - 1)
        } else {
            instructions.len().checked_sub(1)
        };
        let edges = || self.decisions.get(&Site { function: function.id, block, index: index? as u32 });
        let condition = select.or_else(|| code.strip_prefix("br ")).and_then(|rest| rest.strip_prefix("i1 "));
        let last = instructions.last().map(|last| &last.op).filter(|_| code.starts_with("br label "));
        if matches!(last, Some(Op::Terminator(Terminator::Jump(to))) if *to <= block) {
            out.push_str("  call void @casesmith_loop()\n");
        } else if let Some((result, rest)) = code.split_once(" = icmp ") {
            let words: Vec<_> = rest.split(' ').collect();
            function.comparison = match words[..] {
                [_, ty @ ("i32" | "i64"), left, right] => {
                    Some([result, ty, left.trim_end_matches(','), right])
                }
                _ => None,
            };
        } else if let Some((condition, _)) =
            condition.and_then(|rest| rest.split_once(", ")).filter(|it| it.0.starts_with('%'))
            && let Some(&[(EdgeId(edge), _), _]) = edges().map(Vec::as_slice)
        {
            let _ = match function.comparison.filter(|parts| parts[0] == condition) {
                Some([_, ty, left, right]) => writeln!(
                    out,
                    "  call void @casesmith_branch_{ty}(i1 zeroext {condition}, i32 {edge}, {ty} {left}, {ty} {right})"
                ),
                None => writeln!(out, "  call void @casesmith_branch(i1 zeroext {condition}, i32 {edge})"),
            };
        } else if let Some((value, _)) =
            code.strip_prefix("switch ").and_then(|rest| rest.split_once(", label "))
            && let Some(edges) = edges().filter(|_| !value.starts_with("i128"))
            && let Some(Op::Terminator(Terminator::Switch { default, cases, .. })) =
                instructions.last().map(|it| &it.op)
        {
            let edge_to = |to: &BlockId| edges.iter().find(|edge| edge.1 == *to).unwrap_or(&edges[0]).0.0;
            let mut rows: Vec<_> = cases.iter().map(|(value, to)| (*value as u64, edge_to(to))).collect();
            rows.sort_unstable();
            rows.insert(0, (cases.len() as u64, edge_to(default)));
            let rows: Vec<_> =
                rows.iter().map(|(value, edge)| format!("i64 {}, i64 {edge}", *value as i64)).collect();
            let (name, size) = (format!("casesmith.switch.{}", edges[0].0.0), 2 * rows.len());
            let _ = writeln!(tail, "@{name} = private constant [{size} x i64] [{}]", rows.join(", "));
            let cast = if value.starts_with("i64") { "bitcast" } else { "zext" };
            let _ = writeln!(
                out,
                "  %{name} = {cast} {value} to i64\n  call void @casesmith_switch(i64 %{name}, ptr @{name})"
            );
        }
    }

    fn push_renamed(&self, out: &mut String, line: &str) {
        let mut done = 0;
        for name in global_names(line) {
            if let Some(new) = self.new_names.get(line[name.clone()].trim_matches('"')) {
                out.extend([&line[done..name.start], new]);
                done = name.end;
            }
        }
        out.extend([&line[done..], "\n"]);
    }
}

/// The function whose lines are being read.
struct Function<'t> {
    id: FunctionId,
    /// How many have started.
    blocks: u32,
    /// How many there have been in this block.
    selects: usize,
    is_entered: bool,
    /// The result, the type and the operands of the latest one.
    comparison: Option<[&'t str; 4]>,
}

fn is_metadata(line: &str) -> bool {
    let code = line.trim_start();
    line.starts_with('!') || code.starts_with("#dbg_") || code.starts_with("call void @llvm.dbg.")
}

/// Without each `, !name !12` at its end.
fn without_metadata(mut line: &str) -> &str {
    while let Some((code, attachment)) = line.rsplit_once(", !")
        && attachment.split_once(" !").is_some_and(|(_, number)| number.parse::<u32>().is_ok())
    {
        line = code;
    }
    line
}

/// Where the name after each `@` is, outside strings.
fn global_names(line: &str) -> impl Iterator<Item = std::ops::Range<usize>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            let start = at + line[at..].find(['@', '"'])?;
            let (is_name, rest) = (line[start..].starts_with('@'), &line[start + 1..]);
            let is_part = |next: char| next.is_ascii_alphanumeric() || "_.$-".contains(next);
            let length = match rest.strip_prefix('"').filter(|_| is_name) {
                Some(quoted) => quoted.find('"')? + 2,
                None if is_name => rest.find(|next| !is_part(next)).unwrap_or(rest.len()),
                None => rest.find('"')? + 1,
            };
            at = start + 1 + length;
            if is_name {
                return Some(start + 1..at);
            }
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_attachments_inside_strings_are_text() {
        let line =
            r#"@a = constant { ptr, [9 x i8] } { ptr @"b c", c"@free, !x" }, align 8, !dbg !7, !type !9"#;
        let line = without_metadata(line);
        assert!(line.ends_with(r#"c"@free, !x" }, align 8"#));
        assert_eq!(global_names(line).map(|name| &line[name]).collect::<Vec<_>>(), ["a", "\"b c\""]);
    }
}
