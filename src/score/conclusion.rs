//! Names the relation that a ledger amounts to, and puts its conflicts in the users' own characters.

use super::facts::{Finding, Force};
use super::ledger::{Ledger, Regime};
use super::passages::Locator;
use super::units::SHORT;
use super::{Difference, Kind, Relation, Verdict};
use crate::text::Folded;

/// The least score of a pair that is surely a duplicate, and so the default threshold. All other pairs score less.
pub const SURE: f32 = 0.8;
/// `overlap` takes this many shared symbols.
const MIN_OVERLAP: usize = 30;
/// `variant` takes this share of each text, and `similar` this similarity.
const MIN_VARIANT_COVERAGE: f32 = 0.6;
const MIN_COVERAGE_BESIDE_OWN: f32 = 0.8;
const MIN_SIMILAR: f32 = 0.5;
pub(super) const MAX_DIFFERENCES: usize = 5;
/// A difference shows no more than this of a sentence.
const MAX_SHOWN_BYTES: usize = 120;

/// The verdict on a pair that the screen settled. Its texts have `len` symbols, and `shared` in passages.
pub(super) fn estimate(len: [usize; 2], shared: usize, changed: &[Finding], originals: [Folded; 2]) -> Verdict {
    let [coverage_a, coverage_b] = len.map(|len| (shared as f32 / len as f32).min(1.0));
    let relation = match shared {
        _ if !changed.is_empty() && coverage_a.min(coverage_b) >= MIN_VARIANT_COVERAGE => Relation::Variant,
        MIN_OVERLAP.. => Relation::Overlap,
        _ => Relation::Different,
    };
    let level = (2 * shared).min(len[0] + len[1]) as f32 / (len[0] + len[1]) as f32;
    let differences = if relation == Relation::Different {
        Vec::new()
    } else {
        describe(&changed.iter().collect::<Vec<_>>(), originals)
    };
    Verdict { score: level * (SURE - 0.05), coverage_a, coverage_b, differences, ..Verdict::flat(relation, level) }
}

/// The verdict on a pair that was analysed, wholly if `is_complete`.
pub(super) fn conclude(
    ledger: &Ledger,
    regime: Regime,
    is_complete: bool,
    shared_len: usize,
    originals: [Folded; 2],
) -> Verdict {
    let texts = originals.map(|folded| folded.text);
    let mut conflicts = ledger.conflicts(regime, texts);
    let has_own = [0, 1].map(|side| ledger.has_own_content(side, regime));
    let [similarity, semantic, structure, word_order] = ledger.measures();
    let coverage = [0, 1].map(|side| ledger.coverage(side));
    let holder = usize::from(has_own[1]);
    if has_own[0] != has_own[1] {
        // An excerpt starts and ends where it likes, and leaves the holder part of a sentence.
        conflicts.retain(|finding| !ledger.adjoins_own_content(holder, finding, texts));
    }
    let agrees = is_complete && conflicts.is_empty();
    let is_sure = agrees && !ledger.is_in_doubt(regime);
    let has_other_phrases = has_own.contains(&true) || conflicts.iter().any(|finding| finding.force == Force::Phrase);
    let is_spliced =
        has_other_phrases && shared_len >= MIN_OVERLAP && coverage[0].min(coverage[1]) < MIN_COVERAGE_BESIDE_OWN;
    // Two reports on one topic look as loosely rewritten, but their facts differ.
    let may_be_rewrite = regime == Regime::Rewritten && coverage[0].min(coverage[1]) >= 0.4 && conflicts.len() < 2;
    let relation = match has_own {
        [false, false]
            if is_sure && (regime == Regime::Garbled || !ledger.is_reworded_at_all && ledger.findings.is_empty()) =>
        {
            Relation::NearCopy
        }
        [false, false] if is_sure => Relation::Paraphrase,
        [true, false] | [false, true]
            if agrees
                && coverage[1 - holder] > 0.85
                && ledger.len[holder] >= ledger.len[1 - holder] + 4
                && (is_sure || regime == Regime::Clean && ledger.has_no_doubts_about(1 - holder)) =>
        {
            Relation::Contains
        }
        _ if is_spliced => Relation::Overlap,
        _ if !conflicts.is_empty() && coverage[0].min(coverage[1]) >= MIN_VARIANT_COVERAGE => Relation::Variant,
        _ if shared_len >= MIN_OVERLAP && (has_own.contains(&true) || !agrees) => Relation::Overlap,
        _ if !is_complete && conflicts.is_empty() => Relation::Different,
        _ if similarity >= MIN_SIMILAR || may_be_rewrite => Relation::Similar,
        _ => Relation::Different,
    };
    // A lower threshold merges `similar` pairs, but must not drop what only one of them states.
    let stated = (0..2).filter(|&side| relation == Relation::Similar && has_own[side]).filter_map(|side| {
        let own = ledger.own[side].iter().find(|own| own.has_digits || regime != Regime::Rewritten)?;
        let (mut spans, mut keys) = ([0..0, 0..0], [0; 2]);
        (spans[side], keys[side]) =
            (own.span.start..texts[side].floor_char_boundary(own.span.end.min(own.span.start + MAX_SHOWN_BYTES)), 1);
        Some(Finding { kind: Kind::Term, force: Force::Firm, spans, keys, may_be_slip: false, is_of_names: false })
    });
    let stated: Vec<Finding> = stated.collect();
    conflicts.extend(&stated);
    // Texts that only share a passage say other things elsewhere, and those are no conflicts.
    conflicts.retain(|finding| relation != Relation::Overlap || finding.force == Force::Firm);
    let differences = if relation == Relation::Different && ledger.len[0].max(ledger.len[1]) > SHORT {
        Vec::new()
    } else {
        describe(&conflicts, originals)
    };
    let [coverage_a, coverage_b] = coverage;
    let second_holds_first = relation == Relation::Contains && holder == 1;
    let mut verdict = Verdict {
        semantic,
        structure,
        word_order,
        coverage_a,
        coverage_b,
        differences,
        second_holds_first,
        ..Verdict::flat(relation, 0.0)
    };
    verdict.set_similarity(similarity);
    verdict
}

/// The first few different conflicts, in the users' own characters.
fn describe(conflicts: &[&Finding], originals: [Folded; 2]) -> Vec<Difference> {
    if conflicts.is_empty() {
        return Vec::new();
    }
    let mut distinct: Vec<&Finding> = Vec::new();
    for &finding in conflicts {
        if distinct.len() < MAX_DIFFERENCES && distinct.iter().all(|seen| seen.keys != finding.keys) {
            distinct.push(finding);
        }
    }
    let reach = |side: usize| distinct.iter().map(|finding| finding.spans[side].end).max().unwrap_or(0);
    let mut locators = [0, 1].map(|side| Locator::new(originals[side], reach(side)));
    let described = distinct.iter().map(|finding| {
        let [ours, theirs] = &mut locators;
        let [(a, place_a), (b, place_b)] =
            [ours.locate(finding.spans[0].clone()), theirs.locate(finding.spans[1].clone())];
        Difference { kind: finding.kind, a: a.to_owned(), b: b.to_owned(), places: [place_a, place_b] }
    });
    described.collect()
}
