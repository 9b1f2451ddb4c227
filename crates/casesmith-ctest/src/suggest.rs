//! Finds the name that a misspelt one was meant to be.

/// The closest of `names`, if any is close.
pub fn nearest<'a>(wrong: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let wrong = wrong.to_lowercase();
    let distance = |name: &str| strsim::damerau_levenshtein(&wrong, &name.to_lowercase());
    let (distance, name) = names.into_iter().map(|name| (distance(name), name)).min()?;
    (distance <= wrong.len().max(name.len()).div_ceil(3)).then_some(name)
}

/// ``; did you mean `strlen`?``, or nothing.
pub fn did_you_mean<'a>(wrong: &str, names: impl IntoIterator<Item = &'a str>) -> String {
    nearest(wrong, names).map(|name| format!("; did you mean `{name}`?")).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_close_name_is_suggested() {
        let names = ["requires", "setup", "teardown"];
        assert_eq!(nearest("set-up", names), Some("setup"));
        assert_eq!(nearest("Reqiure", names), Some("requires"));
        assert_eq!(nearest("colour", names), None);
    }
}
