//! Makes an invocation short, and then puts it in words and small numbers, for as long as it does its job.

use crate::mutate::{SAMPLES, WORDS};
use crate::{Input, Invocation, Node, Result, Text};

/// Runs an invocation, and says whether it still does the job.
pub type Check<'a> = dyn FnMut(&Invocation) -> Result<bool> + 'a;

pub struct Simplifier<'a> {
    pub best: Invocation,
    /// How many more runs it may take.
    budget: usize,
    uses_paths: bool,
    check: &'a mut Check<'a>,
}

impl<'a> Simplifier<'a> {
    pub fn new(best: Invocation, budget: usize, uses_paths: bool, check: &'a mut Check<'a>) -> Self {
        Self { best, budget, uses_paths, check }
    }

    fn attempt(&mut self, change: impl FnOnce(&mut Invocation)) -> Result<bool> {
        if self.budget == 0 {
            return Ok(false);
        }
        let mut new = self.best.clone();
        change(&mut new);
        if new == self.best || !new.is_allowed(self.uses_paths) {
            return Ok(false);
        }
        self.budget -= 1;
        let works = (self.check)(&new)?;
        if works {
            self.best = new;
        }
        Ok(works)
    }

    fn text(&mut self, index: usize) -> Text {
        self.best.texts_mut()[index].clone()
    }

    fn replace(&mut self, index: usize, range: std::ops::Range<usize>, new: &[u8]) -> Result<bool> {
        self.attempt(|it| _ = it.texts_mut()[index].0.splice(range, new.iter().copied()))
    }

    /// Where the part of a text starts that is not the name of an option.
    fn start_of_value(&mut self, index: usize) -> usize {
        match &self.text(index)[..] {
            _ if index >= self.best.arguments.len() => 0,
            word @ [b'-', b'-', ..] => {
                word.iter().position(|&byte| byte == b'=').map_or(word.len(), |sign| sign + 1)
            }
            [b'-', letter, ..] if letter.is_ascii_alphabetic() => 2,
            _ => 0,
        }
    }

    pub fn shrink(&mut self) -> Result<()> {
        self.drop_parts()?;
        for index in 0..self.best.texts_mut().len() {
            let start = self.start_of_value(index);
            // An empty argument says less than a short one.
            let least = start + usize::from(index < self.best.arguments.len());
            let mut step = self.text(index).len().saturating_sub(start);
            while step > 0 && self.budget > 0 {
                let mut end = self.text(index).len();
                while end >= start + step {
                    let is_cut = self.text(index).len() >= least + step
                        && self.replace(index, end - step..end, &[])?;
                    end -= if is_cut || step > 2 { step } else { 1 };
                }
                step = if step > 3 { step / 3 + 1 } else { step - 1 };
            }
        }
        Ok(())
    }

    fn drop_parts(&mut self) -> Result<()> {
        self.attempt(|it| it.full_disk = false)?;
        if !self.attempt(|it| it.input_is = Input::File)? && matches!(self.best.input_is, Input::ShortRead(_))
        {
            self.attempt(|it| it.input_is = Input::Pipe)?;
        }
        self.attempt(|it| it.peer = None)?;
        for name in self.best.environment.clone().keys() {
            self.attempt(|it| _ = it.environment.remove(name))?;
        }
        for width in [1, 2, 3] {
            for start in (0..self.best.arguments.len()).rev() {
                if start + width <= self.best.arguments.len() {
                    self.attempt(|it| _ = it.arguments.drain(start..start + width))?;
                }
            }
        }
        for name in self.best.files.clone().keys().rev() {
            self.attempt(|it| _ = it.files.remove(name))?;
        }
        Ok(())
    }

    pub fn reword(&mut self) -> Result<()> {
        self.drop_parts()?;
        for (index, name) in self.best.files.clone().into_keys().enumerate() {
            if !name.split(|&byte| byte == b'/').all(is_plain) {
                self.attempt(|it| rename(it, &name, &WORDS[(index + 3) % WORDS.len()].into()))?;
            }
        }
        let words = self.best.arguments.len() + self.best.environment.len();
        for index in 0..self.best.texts_mut().len() {
            let (text, start) = (self.text(index), self.start_of_value(index));
            let value = &text[start..];
            // Where any unknown option will do, one that looks real would mislead.
            if index < self.best.arguments.len()
                && text.len() > 2
                && text.starts_with(b"--")
                && !text.contains(&b'=')
                && !self.replace(index, 0..text.len(), b"apple")?
            {
                self.replace(index, 0..text.len(), b"--apple")?;
            }
            if value.is_empty() || is_plain(value) || self.best.files.contains_key(&text) {
                continue;
            }
            let wholes: &[&str] = match () {
                () if index >= words => &SAMPLES,
                () if value.iter().any(u8::is_ascii_digit) => &["3", "1", "0", "10", "-1", "apple", "pie"],
                () => &["apple", "pie", "3"],
            };
            // An option must not become an operand that only happens to take the same way.
            let wholes = wholes.iter().filter(|_| index >= words || start > 0 || !text.starts_with(b"-"));
            let mut is_done = false;
            for whole in wholes {
                is_done = is_done
                    || value == whole.as_bytes()
                    || self.replace(index, start..text.len(), whole.as_bytes())?;
            }
            if !is_done {
                self.reword_parts(index, start, index >= words)?;
            }
        }
        Ok(())
    }

    /// From the end, so that a change moves nothing that is still to come.
    fn reword_parts(&mut self, index: usize, start: usize, is_contents: bool) -> Result<()> {
        let text = self.text(index);
        let class = |byte: &u8| match byte {
            b'0'..=b'9' => 0,
            b'\n' | b' ' | b'\t' => 1,
            _ if byte.is_ascii_alphabetic() => 2,
            _ if byte.is_ascii_graphic() => 3,
            _ => 4,
        };
        let mut chosen: Vec<(&[u8], &str)> = Vec::new();
        let mut end = text.len();
        for part in
            text[start..].chunk_by(|left, right| class(left) == class(right) && class(left) != 3).rev()
        {
            let range = end - part.len()..end;
            end = range.start;
            // Equal parts get equal words, and others differ.
            let known = chosen.iter().find(|(old, _)| *old == part).map(|&(_, word)| word);
            let word = known.unwrap_or(WORDS[(chosen.len() + 1) % 6]);
            let touches_word = self.text(index).get(range.end).is_some_and(u8::is_ascii_alphabetic);
            let choices: &[&str] = match class(&part[0]) {
                0 if part.len() > 2 => &["1", "3", "10", "100", "1000"],
                2 if is_contents && !is_plain(part) && !touches_word => &[word],
                2 if part.len() > 1 && !is_plain(part) => &[word],
                3 if is_contents && !touches_word => &[word],
                4 if touches_word => &["", "a"],
                4 => &[word, "a", "é"],
                _ => &[],
            };
            for choice in choices.iter().take_while(|choice| choice.as_bytes() != part) {
                if self.replace(index, range.clone(), choice.as_bytes())? {
                    chosen.extend((*choice == word).then_some((part, word)));
                    break;
                }
            }
        }
        if is_contents && !self.text(index).ends_with(b"\n") {
            self.attempt(|it| it.texts_mut()[index].0.push(b'\n'))?;
        }
        Ok(())
    }

    /// Gives an empty input or file something for the program to work on.
    pub fn fill(
        &mut self,
        mut shows_more: impl FnMut(&Invocation, &Invocation) -> Result<bool>,
    ) -> Result<()> {
        for index in 0..self.best.contents_mut().len() {
            let before = self.best.clone();
            if self.best.contents_mut()[index].is_empty()
                && self.attempt(|it| *it.contents_mut()[index] = SAMPLES[0].into())?
                && !shows_more(&before, &self.best)?
            {
                self.best = before;
            }
        }
        Ok(())
    }
}

/// One of our own words, or a small number.
fn is_plain(text: &[u8]) -> bool {
    WORDS.iter().any(|word| word.as_bytes() == text) || text.len() <= 2 && text.iter().all(u8::is_ascii_digit)
}

fn rename(given: &mut Invocation, old: &Text, new: &Text) {
    if !given.files.contains_key(new)
        && let Some(node) = given.files.remove(old)
    {
        given.files.insert(new.clone(), node);
        let links = given
            .files
            .values_mut()
            .filter_map(|node| if let Node::Link(to) = node { Some(to) } else { None });
        given
            .arguments
            .iter_mut()
            .chain(links)
            .filter(|word| *word == old)
            .for_each(|word| word.clone_from(new));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn noise_goes_and_what_matters_becomes_words() {
        let noisy = Invocation {
            arguments: ["-q", "-w", "7741", "\x01z"].map(Text::from).into(),
            input: Text(b"\x9c\x01zq\xff\xfe".to_vec()),
            full_disk: true,
            ..Invocation::default()
        };
        let mut check = |it: &Invocation| {
            let has_width =
                it.arguments.windows(2).any(|pair| &pair[0][..] == b"-w" && pair[1][0].is_ascii_digit());
            Ok(has_width && it.input.len() > 4)
        };
        let mut simplifier = Simplifier::new(noisy, 200, true, &mut check);
        simplifier.shrink().and_then(|()| simplifier.reword()).unwrap();
        assert_eq!(simplifier.best.command_line("fold"), r#"fold -w 7 < "apple pie\n""#);
    }
}
