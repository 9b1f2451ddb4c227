//! Fills strings with real words.
//!
//! The bytes that can't be letters are settled first, and leave gaps between them. Gaps that the path ties
//! together are then searched together, like a crossword. All this runs on the probe's hints, and one probe
//! confirms it. Where the hints were too vague, it runs again with a probe for each word.

mod board;
mod pen;
mod search;

use self::board::{Board, Place};
use self::pen::Pen;
use self::search::{Gap, Search};
use crate::probe::Text;
use crate::spelling::Spelling;
use crate::ties::Ties;
use crate::{ByteSet, Language, Probe, Random, Relation, familiar};

pub fn write(
    probe: &mut impl Probe,
    texts: &[Text],
    relations: &[Relation],
    language: &Language,
    random: &mut Random,
) {
    let board = Board::new(probe, texts, relations);
    let pen = &mut Pen::new(board, probe);
    fill(pen, texts, language, random);
    if !pen.commit_or_start_over() {
        fill(pen, texts, language, random);
    }
}

fn fill(pen: &mut Pen<'_, impl Probe>, texts: &[Text], language: &Language, random: &mut Random) {
    let (mut gaps, mut spare, mut start) = (Vec::new(), Vec::new(), 0);
    for text in texts {
        lay_out(pen, start, text, &mut gaps, &mut spare);
        start += text.cells.len();
    }
    let groups = tied_groups(&pen.board, gaps);
    let mut search = Search::new(pen, language, random);
    for group in &groups {
        search.fill(group);
    }
    // A spare byte may be tied to a letter elsewhere, so its turn comes last.
    for places in spare {
        search.clear(places);
    }
}

/// Settles the bytes of a text that can't be letters, and lists its gaps and the bytes that are spare.
fn lay_out(
    pen: &mut Pen<'_, impl Probe>,
    start: Place,
    text: &Text,
    gaps: &mut Vec<Gap>,
    spare: &mut Vec<std::ops::Range<Place>>,
) {
    let end = start + text.cells.len();
    let counted_end = text.length.map_or(start, |length| start + length);
    let mut at = start;
    // Code may read past a terminator, so each stretch up to the next one is laid out in turn.
    while at < end {
        let is_edge =
            |place| pen.board.values(place) == ByteSet::only(0) || (place == counted_end && place > at);
        let stretch_end = (at..end).find(|&place| is_edge(place)).unwrap_or(end);
        let is_string = at == start && text.length.is_none();
        let mut is_needed = |place| {
            place < counted_end || !pen.board.values(place).contains(0) || (is_string && pen.matters(place))
        };
        let needed_end = (at..stretch_end).rfind(|&place| is_needed(place)).map_or(at, |last| last + 1);
        let past_the_end = at.max(counted_end)..if is_string { at } else { needed_end };
        if past_the_end.filter(|&place| !pen.matters(place) && pen.write(place, &[0])).count() > 0 {
            continue;
        }
        // Even a string that nothing reads gets a word, so that it shows when it is overwritten.
        while at < stretch_end && (at < needed_end || (is_string && at == start)) {
            let letters =
                (at..stretch_end).take_while(|&place| pen.board.values(place).letters() != 0).count();
            if letters == 0 {
                let previous =
                    at.checked_sub(1).filter(|_| at > start).and_then(|it| pen.board.values(it).single());
                pen.write_one_of(at, familiar::in_order(pen.board.values(at), previous));
            } else {
                gaps.push(Gap::new(&pen.board, at..at + letters, needed_end));
            }
            at += letters.max(1);
        }
        let zeros =
            (stretch_end..end).take_while(|&place| pen.board.values(place) == ByteSet::only(0)).count();
        spare.push(at..stretch_end);
        at = stretch_end + zeros;
    }
}

/// Gaps that share a byte, or whose bytes are compared, with the shortest of each group first.
fn tied_groups(board: &Board, mut gaps: Vec<Gap>) -> Vec<Vec<Gap>> {
    let mut ties = Ties::new(board.cells.len());
    board.ties().for_each(|(place, other)| ties.tie(place, other));
    if board.ties().next().is_some() {
        for gap in &gaps {
            gap.places.clone().for_each(|place| ties.tie(gap.places.start, place));
        }
    }
    gaps.sort_by_cached_key(|gap| (ties.leader(gap.places.start), gap.needed()));
    let same_group =
        |one: &Gap, other: &Gap| ties.leader(one.places.start) == ties.leader(other.places.start);
    gaps.chunk_by(same_group).map(<[Gap]>::to_vec).collect()
}
