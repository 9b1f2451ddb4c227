//! What C programmers mean by the names of parameters, fields and functions.

const LENGTHS: [&str; 15] = [
    "n", "len", "length", "size", "sz", "count", "cnt", "num", "nb", "nmemb", "nbytes", "bytes", "nelem",
    "used", "avail",
];
const CAPACITIES: [&str; 6] = ["cap", "capacity", "alloc", "allocated", "max", "room"];
/// These may equal the length.
const POSITIONS: [&str; 9] = ["pos", "position", "offset", "off", "cursor", "top", "sp", "start", "end"];
const INDEXES: [&str; 16] = [
    "i", "j", "k", "idx", "index", "lo", "hi", "low", "high", "left", "right", "mid", "head", "tail",
    "front", "rear",
];

/// The lower-case words of `snake_case` or `camelCase`, with `buflen` as two.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut after_lower = false;
    for letter in name.chars() {
        if letter.is_uppercase() && after_lower {
            spaced.push('_');
        }
        after_lower = letter.is_lowercase();
        spaced.extend(letter.to_lowercase());
    }
    let parts = spaced.split('_').flat_map(|word| {
        let word = word.trim_end_matches(|last: char| last.is_ascii_digit());
        let stem = ["length", "len", "size", "sz", "count", "cnt"]
            .iter()
            .find_map(|suffix| word.strip_suffix(suffix));
        <[&str; 2]>::from(word.split_at(stem.map_or(0, str::len)))
    });
    parts.filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

pub fn has_word(name: &str, list: &[&str]) -> bool {
    words(name).iter().any(|word| list.contains(&word.as_str()))
}

/// Whether `name` has the words that say what a maker makes: those after its first few, but for a verb.
pub fn is_about(maker: &str, prefix: usize, name: &str) -> bool {
    let own: Vec<_> = words(maker).into_iter().skip(prefix).filter(|word| !is_initialiser(word)).collect();
    !own.is_empty() && own.iter().all(|word| words(name).contains(word))
}

const OPPOSITES: [(&str, &str); 10] = [
    ("encode", "decode"),
    ("compress", "decompress"),
    ("compress", "uncompress"),
    ("encrypt", "decrypt"),
    ("escape", "unescape"),
    ("pack", "unpack"),
    ("quote", "unquote"),
    ("serialize", "deserialize"),
    ("format", "parse"),
    ("deflate", "inflate"),
];

/// Whether the two names start alike, and have a pair of verbs such as `decompress` and `compress`.
pub fn undoes(decoder: &str, encoder: &str) -> bool {
    let has_verbs = |&(forth, back): &(&str, &str)| has_word(decoder, &[back]) && has_word(encoder, &[forth]);
    shared_words(decoder, encoder) > 0 && OPPOSITES.iter().any(has_verbs)
}

/// Whether the second has, after the same start, the opposite of a verb in the first.
pub fn is_inverse(function: &str, other: &str) -> bool {
    let (shared, first, second) = (shared_words(function, other), words(function), words(other));
    first
        .get(shared)
        .zip(second.get(shared))
        .is_some_and(|(first, second)| OPPOSITES.contains(&(first, second)))
}

pub fn is_output(name: &str) -> bool {
    has_word(name, &["out", "output", "dst", "dest", "destination", "original"])
}

/// An integer that is no length, whatever its type.
pub fn is_setting(name: &str) -> bool {
    has_word(name, &["flags", "flag", "options", "opts", "mode", "seed", "mask", "level"])
}

/// A pointer that the library only hands back to a callback.
pub fn is_user_data(name: &str) -> bool {
    has_word(name, &["data", "user", "userdata", "ctx", "context", "arg", "cookie", "opaque"])
}

/// How many words two names start with in common.
pub fn shared_words(left: &str, right: &str) -> usize {
    words(left).iter().zip(words(right)).take_while(|(left, right)| *left == right).count()
}

/// Whether they have the same words, as `note_count` and `NoteCount` do.
pub fn are_alike(left: &str, right: &str) -> bool {
    words(left) == words(right)
}

pub fn is_length(name: &str) -> bool {
    has_word(name, &LENGTHS) || name == "argc" || is_capacity(name)
}

/// A bare `max` is a value, and `max_len` is a capacity.
pub fn is_capacity(name: &str) -> bool {
    name != "max" && has_word(name, &CAPACITIES)
}

/// Whether it is a length that names this buffer: `buflen`, `num_tokens`, `nitems`, or `argc` for `argv`.
pub fn is_length_of(name: &str, buffer: &str) -> bool {
    let stem = |name: &str| {
        let rest = words(name)
            .into_iter()
            .filter(|word| !LENGTHS.contains(&word.as_str()) && !CAPACITIES.contains(&word.as_str()));
        rest.collect::<String>().trim_end_matches('s').to_owned()
    };
    let digits = |name: &str| name.matches(|letter: char| letter.is_ascii_digit()).collect::<String>();
    let by_stem = is_length(name)
        && !stem(name).is_empty()
        && stem(name) == stem(buffer)
        && digits(name) == digits(buffer);
    let by_direction = is_length(name)
        && direction(name).is_some()
        && direction(name) == direction(buffer)
        && digits(name) == digits(buffer);
    by_stem || by_direction || name.strip_prefix('n') == Some(buffer) || (name, buffer) == ("argc", "argv")
}

pub fn end_alike(name: &str, other: &str) -> bool {
    words(name).last() == words(other).last()
}

/// As `line_length` is for `lines`, where `line_count` and `lines_length` say how many there are.
pub fn is_size_of_each(name: &str, plural: &str) -> bool {
    let (own, one) = (words(name), plural.strip_suffix('s').map(words));
    own.split_last().is_some_and(|(last, stem)| {
        ["len", "length", "size"].contains(&last.as_str()) && one.is_some_and(|one| one == stem)
    })
}

/// Whether it is named for what goes out, or for what comes in.
fn direction(name: &str) -> Option<bool> {
    let is_in = has_word(name, &["in", "input", "src", "source"]);
    let is_out = has_word(name, &["out", "output", "dst", "dest", "destination"]);
    (is_in != is_out).then_some(is_out)
}

/// Of an amount that is never negative, or a place in something. A bare `n` may be any number.
pub fn is_amount(name: &str) -> bool {
    is_length(name) && name != "n"
        || has_word(name, &["bits", "nbits", "i", "idx", "index", "pos", "position"])
        || has_word(name, &["width", "height", "depth", "res", "resolution", "precision"])
}

/// One side of a matrix or an image.
pub fn is_dimension(name: &str) -> bool {
    has_word(
        name,
        &["rows", "nrows", "cols", "ncols", "columns", "width", "height", "w", "h", "stride", "pitch"],
    )
}

pub fn is_position(name: &str) -> bool {
    has_word(name, &POSITIONS)
}

pub fn is_index(name: &str) -> bool {
    has_word(name, &INDEXES)
}

/// A pointer to the end of the buffer before it.
pub fn is_end(name: &str) -> bool {
    has_word(name, &["end", "limit", "last", "stop"])
}

/// A pointer that moves through the buffer before it.
pub fn is_cursor(name: &str) -> bool {
    has_word(name, &["cur", "curr", "current", "cursor", "pos", "ptr", "p"])
}

/// As the last enumerators `NUM_COLOURS`, `STATE_COUNT` and `NSTATES` do, it counts the others.
pub fn is_tally(name: &str) -> bool {
    has_word(name, &["n", "nb", "num", "nr", "count", "cnt", "max", "total"])
        || ["NO_OF_", "NUMBER_OF_"].iter().any(|start| name.starts_with(start))
        || name.starts_with('N') && name.ends_with('S') && !name.contains('_')
}

pub fn is_previous(name: &str) -> bool {
    has_word(name, &["prev", "previous", "back", "pred"])
}

pub fn is_parent(name: &str) -> bool {
    has_word(name, &["parent", "owner", "up"])
}

pub fn is_next(name: &str) -> bool {
    has_word(name, &["next", "succ", "sibling"])
}

pub fn is_tail(name: &str) -> bool {
    has_word(name, &["tail", "last", "rear"])
}

const MAKING: [&str; 8] = ["init", "initialize", "initialise", "setup", "create", "new", "open", "construct"];

pub fn is_initialiser(function: &str) -> bool {
    has_word(function, &MAKING)
}

/// In lower case, what comes before its verb: `zip_read` for `zip_read_open` and for `zip_readinit`.
pub fn stem_of_maker(maker: &str) -> String {
    let name = maker.to_lowercase();
    let verb = MAKING.iter().filter_map(|verb| name.find(verb)).min();
    name[..verb.unwrap_or(name.len())].trim_end_matches('_').to_owned()
}

pub fn is_starter(function: &str) -> bool {
    is_initialiser(function) || has_word(function, &["reset", "start", "begin", "clear"])
}

/// Of a field that tells why a call failed.
pub fn is_error_code(name: &str) -> bool {
    has_word(name, &["error", "errno", "errcode"]) && !is_length(name) && !is_setting(name)
}

/// Of a macro that marks a function as part of a library's interface.
pub fn is_export_macro(name: &str) -> bool {
    !name.contains(char::is_lowercase)
        && !name.contains("_NO_")
        && words(name)
            .iter()
            .any(|word| word == "public" || word.ends_with("api") || word.ends_with("export"))
}

/// How many words the name has, if the other has all of them.
pub fn words_within(name: &str, other: &str) -> usize {
    let (own, others) = (words(name), words(other));
    if own.iter().all(|word| others.contains(word)) { own.len() } else { 0 }
}

pub fn is_adder(function: &str) -> bool {
    has_word(function, &["add", "put", "push", "insert", "append", "prepend", "enqueue", "grow"])
}

pub fn is_copier(function: &str) -> bool {
    has_word(function, &["copy", "clone", "duplicate", "dup"])
}

/// Of a function that takes an item out, and leaves it to its caller.
pub fn is_detacher(function: &str) -> bool {
    has_word(function, &["detach", "pop", "take", "unlink", "extract", "dequeue"])
}

pub fn is_destructor(function: &str) -> bool {
    const VERBS: [&str; 16] = [
        "free", "delete", "destroy", "release", "dispose", "cleanup", "close", "unref", "decref", "dealloc",
        "deinit", "fini", "finalize", "end", "done", "term",
    ];
    has_word(function, &VERBS)
}

/// Of a hook that stands for `free`.
pub fn is_release(name: &str) -> bool {
    let ends = ["free", "dealloc", "deallocate", "deallocator", "release"];
    words(name).iter().any(|word| ends.iter().any(|end| word.ends_with(end)))
}

/// Of a hook that stands for `malloc` or its like.
pub fn is_allocation(name: &str) -> bool {
    words(name).iter().any(|word| ["alloc", "allocate", "allocator"].iter().any(|end| word.ends_with(end)))
}

/// Of a function that the sources don't define.
pub fn is_allocator(function: &str) -> bool {
    is_allocation(function) || ["strdup", "strndup", "reallocarray", "posix_memalign"].contains(&function)
}

/// Of a function that puts its data somewhere.
pub fn is_sender(name: &str) -> bool {
    has_word(
        name,
        &["write", "writer", "send", "put", "tx", "transmit", "output", "emit", "dump", "print", "log"],
    )
}

pub fn is_receiver(name: &str) -> bool {
    has_word(name, &["read", "reader", "receive", "recv", "get", "rx", "input", "load", "fill", "fetch"])
}

pub fn is_clock(function: &str) -> bool {
    has_word(function, &["tick", "ticks", "millis", "micros", "now", "uptime", "time", "clock", "timestamp"])
}

/// Of a header, a folder or a field.
pub fn is_private(name: &str) -> bool {
    has_word(name, &["private", "priv", "internal", "internals", "impl", "detail", "opaque", "reserved"])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_words_count() {
        assert!(is_destructor("DGifCloseFile") && is_destructor("list_free") && is_release("free_fn"));
        assert!(is_size_of_each("line_length", "lines"));
        assert!(!is_size_of_each("line_count", "lines") && !is_size_of_each("lines_length", "lines"));
        assert!(is_release("xxfree"));
        assert!(!is_destructor("list_freeze") && !is_destructor("list_append") && !is_release("on_freeze"));
    }

    #[test]
    fn lengths_are_matched_with_their_buffers() {
        for (length, buffer) in [
            ("inlen", "in"),
            ("num_tokens", "tokens"),
            ("_bufsz", "buf"),
            ("itemCount", "items"),
            ("nrows", "rows"),
            ("maxOutputSize", "dest"),
            ("srcSizePtr", "source"),
            ("avail_in", "next_in"),
        ] {
            assert!(is_length_of(length, buffer), "{length}");
        }
        for (length, buffer) in
            [("seplen", "s"), ("len", "s"), ("key1_len", "key2"), ("tokens_seen", "tokens")]
        {
            assert!(!is_length_of(length, buffer), "{length}");
        }
        assert!(is_length("maxLen") && is_length("n2") && !is_length("max") && !is_length("number"));
    }
}
