//! What the C library does with the pointers that it is given.

use casesmith_llvm::Call;

use super::usage::Use;

/// What a function that has no body here, or is called through a pointer, does with a pointer argument.
pub fn library_use(name: Option<&str>, call: &Call, index: usize) -> Use {
    let nothing = Use::default();
    let Some(name) = name else {
        // It has the type of `free`, as an allocator's hook has.
        return Use { escapes: true, freed: call.arguments.len() == 1, ..nothing };
    };
    let name = name.strip_prefix("llvm.").and_then(|name| name.split('.').next()).unwrap_or(name);
    let (first, many) = (index == 0, Use { stride: u64::MAX, ..nothing });
    match name {
        "free" | "realloc" => Use { freed: true, read: name == "realloc", ..nothing },
        "memcpy" | "memmove" | "memset" | "memcmp" | "memchr" => {
            let written = first && !matches!(name, "memcmp" | "memchr");
            let size = call.arguments.get(2).and_then(|size| size.operand.integer());
            let sized = size.map_or(many, |size| Use { extent: size as u64, ..nothing });
            Use { written, read: !written, escapes: !written && name != "memchr" && size.is_some(), ..sized }
        }
        "fopen" | "fopen64" => Use { read: true, is_string: true, is_path: first, ..nothing },
        "fclose" => Use { freed: true, ..nothing },
        "fflush" | "ferror" => nothing,
        _ if matches!(
            (name, index),
            ("fprintf" | "vfprintf", 0) | ("fputs" | "fputc" | "putc", 1) | ("fwrite", 3)
        ) =>
        {
            Use { written: true, ..nothing }
        }
        "fread" if first => Use { written: true, ..many },
        "qsort" => Use { read: true, written: true, escapes: true, ..many },
        "strcpy" | "strncpy" | "stpcpy" | "sprintf" | "snprintf" | "vsprintf" | "vsnprintf" | "fgets"
            if first =>
        {
            Use { written: true, ..many }
        }
        "strcat" | "strncat" | "strtok" if first => {
            Use { read: true, written: true, is_string: true, ..nothing }
        }
        _ if name.starts_with("strto") && index == 1 || name.ends_with("scanf") && index > 1 => {
            Use { written: true, escapes: true, ..nothing }
        }
        _ if name.starts_with("str")
            || name.starts_with("ato")
            || ["printf", "scanf", "puts"].iter().any(|end| name.ends_with(end)) =>
        {
            Use { read: true, is_string: true, ..nothing }
        }
        _ => Use { escapes: true, ..nothing },
    }
}
