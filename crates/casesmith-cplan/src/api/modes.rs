//! The uses that one type is made for, as a `stream` is by `deflate_init` and by `inflate_init`.

use crate::names;

/// The starts of the names of each use's functions, in lower case. It is empty if the type has only one use.
#[derive(Clone, Default)]
pub struct Modes(Vec<String>);

impl Modes {
    /// `users` are the other public functions that take the type.
    pub fn of(makers: &[&str], users: &[&str]) -> Self {
        let mut stems: Vec<_> = makers.iter().map(|maker| names::stem_of_maker(maker)).collect();
        stems.retain(|stem| users.iter().any(|user| user.to_lowercase().starts_with(stem)));
        stems.sort();
        stems.dedup();
        let all = stems.clone();
        stems.retain(|stem| !all.iter().any(|longer| longer != stem && longer.starts_with(stem)));
        Self(if stems.len() > 1 { stems } else { Vec::new() })
    }

    pub fn are_several(&self) -> bool {
        !self.0.is_empty()
    }

    /// The use that a maker or another function is named for.
    pub fn of_function(&self, function: &str) -> Option<usize> {
        let function = function.to_lowercase();
        self.0.iter().position(|stem| function.starts_with(stem))
    }

    pub fn differ(&self, left: &str, right: &str) -> bool {
        self.of_function(left).zip(self.of_function(right)).is_some_and(|(left, right)| left != right)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_use_needs_a_maker_and_a_function_of_its_own() {
        let makers = ["zipCompressInit", "zipDecompressInit", "zip_open", "zipSpareInit"];
        let modes = Modes::of(&makers, &["zipCompress", "zipDecompressEnd", "zip_size"]);
        assert!(modes.differ("zipCompress", "zipDecompressInit"));
        assert!(!modes.differ("zipCompress", "zipCompressInit") && !modes.differ("zipCompress", "zip_open"));
        assert_eq!([modes.of_function("zip_size"), modes.of_function("zipSpareInit")], [None, None]);
        assert!(!Modes::of(&["list_new", "list_new_sized"], &["list_add"]).are_several());
    }
}
