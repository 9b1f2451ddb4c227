//! Finds the name that a misspelt one was meant to be.

/// The closest of `names`: one that is a few slips away, else the shortest that starts with `wrong`.
pub fn nearest<'a>(wrong: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let wrong = wrong.to_lowercase();
    let closeness = |name: &'a str| {
        let lower = name.to_lowercase();
        let slips = strsim::damerau_levenshtein(&wrong, &lower);
        let is_near = slips <= wrong.len().max(name.len()).div_ceil(3);
        (is_near || (wrong.len() >= 3 && lower.starts_with(&wrong))).then_some((!is_near, slips, name))
    };
    names.into_iter().filter_map(closeness).min().map(|(_, _, name)| name)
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
        assert_eq!(nearest("tear", names), Some("teardown"));
        assert_eq!(nearest("colour", names), None);
    }
}
