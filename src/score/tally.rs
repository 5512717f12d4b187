//! Enters all sentences of a pair in a ledger: the same ones, the lone ones, and the units word by word.

use super::Signals;
use super::analysis::Pair;
use super::ledger::{Ledger, OwnContent};
use super::links::Links;
use super::side::Excuse;
use super::units::{MAX_REWRITE, Unit};

/// Sentences of this many symbols in all can fail to find their partners in a copy.
const MAX_MISALIGNED: usize = 40;

/// Enters the units in a ledger. Once the relation is settled, the rest are estimated, and the flag is false.
pub(super) fn tally(pair: &Pair, units: &[Unit], last_signals: &mut Option<Signals>) -> (Ledger, bool) {
    let mut ledger = Ledger { literal: pair.tiling.literal(), ..Ledger::default() };
    ledger.is_prose = pair.texts.iter().all(|text| text.contains('。'));
    for (number, side) in pair.sides.iter().enumerate() {
        for sentence in side.sentences.iter().filter(|sentence| sentence.is_content()) {
            ledger.len[number] += sentence.symbols.len();
            if !sentence.differs {
                ledger.found[number] += sentence.symbols.len() as f32;
                ledger.verbatim += sentence.symbols.len();
            }
        }
    }
    ledger.add_measures([1.0; 4], ledger.verbatim);
    let (lone, aligned): (Vec<&Unit>, Vec<&Unit>) = units.iter().partition(|unit| unit.len.contains(&0));
    for (side, stretch) in lone
        .iter()
        .flat_map(|unit| (0..2).flat_map(|side| unit.stretches[side].iter().map(move |stretch| (side, stretch))))
    {
        for sentence in &pair.sides[side].sentences[stretch.clone()] {
            let is_moved = pair.tiling.holding(side, &sentence.symbols).is_some();
            if sentence.excuse == Excuse::Echo || is_moved && sentence.is_content() {
                ledger.found[side] += sentence.symbols.len() as f32;
                ledger.add_measures([1.0; 4], sentence.symbols.len());
            } else if sentence.is_content() {
                let has_digits = pair.texts[side][sentence.span.clone()].bytes().any(|b| b.is_ascii_digit());
                ledger.own[side].push(OwnContent {
                    span: sentence.span.clone(),
                    size: sentence.symbols.len(),
                    has_digits,
                });
            }
        }
    }
    let is_mostly_found = [0, 1].map(|side| {
        let shared: f32 = aligned.iter().map(|unit| unit.shared[side]).sum();
        let own: usize = ledger.own[side].iter().map(|own| own.size).sum();
        own * 3 < ledger.len[side] && (shared + ledger.found[side]) * 2.5 > ledger.len[side] as f32
    });
    let own = [0, 1].map(|side| ledger.own[side].iter().map(|own| own.size).sum::<usize>());
    // A rewrite leaves few sentences as they were, so beside many such, sentences of one's own are just that.
    let are_edited_apart = own[0].min(own[1]) > MAX_MISALIGNED && ledger.verbatim * 3 > ledger.len[0] + ledger.len[1];
    let is_loose = ledger.literal * 2 < ledger.len[0].min(ledger.len[1]);
    let may_agree =
        if is_loose { !is_mostly_found.contains(&false) } else { is_mostly_found.contains(&true) && !are_edited_apart };
    let mut is_complete = may_agree || ledger.len[0].max(ledger.len[1]) <= MAX_REWRITE;
    let (mut links, mut analysed) = (Links::default(), 0);
    // Beside much of a text's own, only `contains` is left to tell, which one conflict rules out.
    let tolerated = if (0..2).any(|side| own[side] * 3 > ledger.len[side]) && !is_loose { 1 } else { 2 };
    for unit in aligned {
        let is_hopeless = analysed > MAX_REWRITE && (ledger.missing[0] + ledger.missing[1]) * 3 > analysed;
        is_complete &= !is_hopeless && ledger.certain_conflicts < tolerated + ledger.gaps / 50;
        analysed += unit.len[0] + unit.len[1];
        if is_complete {
            pair.link(unit, &mut links);
            *last_signals = Some(pair.enter(unit, &links, &mut ledger));
        } else {
            let len = [0, 1].map(|side| pair.content_len(unit, side));
            let share = [0, 1].map(|side| unit.shared[side] / unit.len[side] as f32);
            (0..2).for_each(|side| ledger.found[side] += share[side] * len[side] as f32);
            ledger.add_measures([share[0] * share[1]; 4], len[0] + len[1]);
        }
    }
    // Whole sentences in another order are the same wording.
    ledger.is_reworded_at_all &= pair
        .sides
        .iter()
        .flat_map(|side| &side.sentences)
        .any(|sentence| sentence.differs && sentence.excuse == Excuse::None);
    (ledger, is_complete)
}
