//! Finds where a bug ends in a row of releases, some of which cannot be tried.

use std::collections::BTreeMap;

/// How often to look between two releases that could not be tried. Old ones tend to fail all together.
const MOST_GUESSES: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Verdict {
    Bad,
    Good,
    Skipped,
}

/// Places count from 1, away from the release that is known to be bad, which is 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Edge {
    pub last_bad: usize,
    /// Any between the two could not be tried.
    pub first_good: Option<usize>,
}

/// Takes ever longer strides until a release is good, so that a recent cause costs few installs.
pub(super) fn edge<E>(count: usize, mut judge: impl FnMut(usize) -> Result<Verdict, E>) -> Result<Edge, E> {
    let (mut edge, mut tried) = (Edge { last_bad: 0, first_good: None }, BTreeMap::from([(0, Verdict::Bad)]));
    let (mut stride, mut guesses) = (0, 0);
    loop {
        let place = if edge.first_good.is_none() && stride < count {
            stride = (2 * stride).clamp(1, count);
            stride
        } else {
            let known: Vec<_> = tried.range(edge.last_bad..=edge.first_good.unwrap_or(count)).collect();
            let gaps = known.windows(2).filter(|pair| pair[1].0 - pair[0].0 > 1).map(|pair| {
                let is_a_guess = pair.iter().all(|(_, verdict)| **verdict == Verdict::Skipped);
                (!is_a_guess, pair[1].0 - pair[0].0, pair[0].0.midpoint(*pair[1].0))
            });
            let Some((is_promising, _, middle)) = gaps.max() else { return Ok(edge) };
            guesses += usize::from(!is_promising);
            if guesses > MOST_GUESSES {
                return Ok(edge);
            }
            middle
        };
        let verdict = judge(place)?;
        tried.insert(place, verdict);
        match verdict {
            Verdict::Bad => edge.last_bad = place,
            Verdict::Good => edge.first_good = Some(place),
            Verdict::Skipped => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use std::convert::Infallible;

    use super::*;

    fn search(row: &str) -> (Edge, usize) {
        let mut asked = Vec::new();
        let judge = |place: usize| {
            assert!(!asked.contains(&place), "{row}: {place} again");
            asked.push(place);
            Ok::<_, Infallible>(match row.as_bytes()[place - 1] {
                b'B' => Verdict::Bad,
                b'G' => Verdict::Good,
                _ => Verdict::Skipped,
            })
        };
        (edge(row.len(), judge).unwrap(), asked.len())
    }

    #[test]
    fn the_edge_is_found_whichever_releases_are_skipped() {
        for count in 0..=8 {
            for (bad, skips) in (0..=count).flat_map(|bad| (0..1 << count).map(move |skips| (bad, skips))) {
                let letter = |at: usize| {
                    if skips >> at & 1 == 1 {
                        '-'
                    } else if at < bad {
                        'B'
                    } else {
                        'G'
                    }
                };
                let row: String = (0..count).map(letter).collect();
                let last_bad = row.rfind('B').map_or(0, |at| at + 1);
                assert_eq!(
                    search(&row).0,
                    Edge { last_bad, first_good: row.find('G').map(|at| at + 1) },
                    "{row}"
                );
            }
        }
    }

    #[test]
    fn hundreds_of_releases_cost_few_installs() {
        for (rest, first_good) in [("G", Some(101)), ("-", None)] {
            let (edge, installs) = search(&("B".repeat(100) + &rest.repeat(300)));
            assert_eq!(edge, Edge { last_bad: 100, first_good });
            assert!(installs <= 25, "{installs}");
        }
    }
}
