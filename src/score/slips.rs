//! Tells a slip of the pen from a change of word. A slip keeps the length and breaks a word; a change makes another.

use super::likeness::contrast;
use super::token::{Part, Token};
use crate::lexicon::{Classes, sound_alike};
use crate::text::figure::is_numeral;
use crate::text::is_han;

/// Longer gaps are rewritten, not mistyped.
const MAX_GAP_WORDS: usize = 12;

const RARE_CHARACTER: f32 = 13.5;
const COMMON_CHARACTER: f32 = 11.0;

/// How the two sides of a gap differ in spelling alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Slip {
    /// Not at all: the same characters were cut into other words.
    Recut,
    /// A character of the same sound or shape makes a non-word out of a word.
    Typo,
    /// Some other character makes a non-word. That is a slip only in a text that is full of them.
    Garbled,
    /// One lone character stands for another.
    Stray,
}

/// The slip that would explain a gap, if any would.
pub(super) fn slip(sides: [&[Token]; 2]) -> Option<Slip> {
    let bytes = sides.map(|tokens| tokens.iter().map(|token| token.text.len()).sum::<usize>());
    if bytes[0] != bytes[1] || sides.iter().any(|tokens| tokens.len() > MAX_GAP_WORDS) {
        return None;
    }
    let [a, b] = sides.map(|tokens| tokens.iter().flat_map(|token| token.text.chars().map(move |c| (c, token))));
    let (mut worst, mut changed, mut broke_a_word) = (Slip::Recut, 0, false);
    for ((x, ours), (y, theirs)) in a.zip(b) {
        let both_figures = ours.figure.is_some() && theirs.figure.is_some();
        if x == y {
            // 1 2 and 12 have the same digits.
            if x.is_ascii_digit()
                && ours.text.trim_end_matches(|c: char| !c.is_ascii())
                    != theirs.text.trim_end_matches(|c: char| !c.is_ascii())
            {
                return None;
            }
            continue;
        }
        if !is_han(x) || !is_han(y) || both_figures || is_numeral(x) && is_numeral(y) {
            return None;
        }
        changed += 1;
        let is_word = |token: &Token| !token.is_single();
        let rarities = (ours.word.rarity(), theirs.word.rarity());
        let kind = match (is_word(ours), is_word(theirs)) {
            (true, true)
                if ours.start - sides[0][0].start == theirs.start - sides[1][0].start
                    && ours.text.len() == theirs.text.len() =>
            {
                let is_one_character = ours.text.chars().zip(theirs.text.chars()).filter(|(x, y)| x != y).count() == 1;
                if !is_one_character && !sound_alike(x, y) || contrast([ours, theirs]).is_some() {
                    return None;
                }
                Slip::Stray
            }
            // 在 for 再 is a slip; one name's character for another is not.
            (false, false)
                if sound_alike(x, y)
                    && (ours.is_free() || theirs.is_free())
                    && ours.part != Part::Pronoun
                    && !ours.is(Classes::NEGATOR)
                    && !theirs.is(Classes::NEGATOR)
                    && ours.figure.or(theirs.figure).is_none() =>
            {
                Slip::Typo
            }
            // A character that hardly anyone uses, for one that all do.
            (false, false)
                if rarities.0.max(rarities.1) >= RARE_CHARACTER && rarities.0.min(rarities.1) <= COMMON_CHARACTER =>
            {
                Slip::Garbled
            }
            (false, false) => Slip::Stray,
            _ => {
                let is_delicate = |token: &Token| {
                    matches!(token.part, Part::Person | Part::Place)
                        || token.figure.is_some()
                        || token.is(Classes::NEGATOR)
                };
                broke_a_word = true;
                if sound_alike(x, y) && !is_delicate(ours) && !is_delicate(theirs) { Slip::Typo } else { Slip::Garbled }
            }
        };
        worst = worst.max(kind);
    }
    // Three wrong characters in a row do happen, but then they spell nothing.
    let spells_nothing = |tokens: &&[Token]| tokens.iter().filter(|token| token.is_single()).count() * 2 >= changed;
    let is_sparse = changed <= 2 || sides.iter().any(spells_nothing);
    match worst {
        Slip::Typo if changed > 1 && changed * 2 > bytes[0] / 3 => Some(Slip::Garbled),
        Slip::Stray if broke_a_word => is_sparse.then_some(Slip::Garbled),
        _ => is_sparse.then_some(worst),
    }
}
