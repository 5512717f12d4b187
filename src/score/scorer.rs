//! Takes a pair through the levels of the score, and names its relation.

use std::ops::Range;

use super::analysis::Pair;
use super::facts::Finding;
use super::grams::Grams;
use super::ledger::{Ledger, OwnContent, Regime};
use super::links::Links;
use super::passages::{self, Locator};
use super::side::{Excuse, Side};
use super::tiles::Tiling;
use super::units::{self, Unit};
use super::{Difference, Passage, Recurring, Relation, Signals, Verdict};
use crate::lexicon::Language;
use crate::text::{exact_hash, fold_into};

/// The least score of a pair that is surely a duplicate, and so the default threshold. All other pairs score less.
pub const SURE: f32 = 0.8;

/// Texts of up to this many symbols are one unit. So are somewhat longer ones that share few sentences, since a
/// free rewrite moves clauses from one sentence to another.
const SHORT: usize = 130;
const MAX_REWRITE: usize = 420;
/// `overlap` takes this many shared symbols.
const MIN_OVERLAP: usize = 30;
/// `variant` takes this share of each text, and `similar` this similarity.
const MIN_VARIANT_COVERAGE: f32 = 0.6;
const MIN_SIMILAR: f32 = 0.5;
/// Unrelated words share about a fifth of their character pairs with a text; these many say it has them.
const MIN_PAIRS_ELSEWHERE: f32 = 0.62;
const MAX_DIFFERENCES: usize = 5;

/// Compares pairs of texts, reusing its buffers.
pub struct Scorer<'a> {
    language: &'a Language,
    recurring: &'a Recurring,
    /// Whether verdicts get their passages.
    pub lists_passages: bool,
    /// The signals of the last unit that was analysed, which for short texts are those of the pair.
    pub last_signals: Option<Signals>,
    folded: [String; 2],
    sides: [Side; 2],
    tiling: Tiling,
    grams: Grams,
}

impl<'a> Scorer<'a> {
    /// A scorer that takes `recurring` for the corpus's boilerplate.
    pub fn new(language: &'a Language, recurring: &'a Recurring) -> Self {
        let (folded, sides, tiling, grams) = Default::default();
        Self { language, recurring, lists_passages: false, last_signals: None, folded, sides, tiling, grams }
    }

    /// Roughly the memory that comparing two texts takes, the texts included.
    pub fn memory_for(a: &str, b: &str) -> usize {
        let bytes = a.len() + b.len();
        if bytes < 1 << 19 { 16 * bytes } else { 2 * bytes + 14 * (a.chars().count() + b.chars().count()) }
    }

    /// Judges two texts as the user wrote them.
    pub fn compare(&mut self, a: &str, b: &str) -> Verdict {
        self.last_signals = None;
        fold_into(a, &mut self.folded[0]);
        fold_into(b, &mut self.folded[1]);
        // Reading in a fixed order makes the verdict the same whichever text comes first.
        let verdict = if self.folded[0] > self.folded[1] {
            self.folded.reverse();
            self.compare_folded([b, a], true).reversed()
        } else {
            self.compare_folded([a, b], true)
        };
        if a.len() + b.len() > 1 << 20 {
            (self.folded, self.sides, self.tiling, self.grams) = Default::default();
        }
        verdict
    }

    fn compare_folded(&mut self, originals: [&str; 2], leaves_out_form: bool) -> Verdict {
        let [a, b] = &self.folded;
        if a.is_empty() || b.is_empty() {
            return Verdict::flat(Relation::Different, 0.0);
        }
        let is_exact = a.len().abs_diff(b.len()) * 2 <= a.len() && exact_hash(a) == exact_hash(b);
        if is_exact && !self.lists_passages {
            return Verdict::flat(Relation::Exact, 1.0);
        }
        let mut had_form = false;
        for (side, folded) in self.sides.iter_mut().zip(&self.folded) {
            side.symbols.read(folded);
            side.split(folded);
            had_form |= side.leave_out(|span| leaves_out_form && self.recurring.is_form(&folded[span.clone()]));
        }
        if self.sides.iter().any(|side| side.sentences.is_empty()) {
            return if is_exact {
                Verdict::flat(Relation::Exact, 1.0)
            } else {
                Verdict::flat(Relation::Different, 0.0)
            };
        }
        self.tiling.lay(&self.sides[0].symbols.codes, &self.sides[1].symbols.codes);
        let mut shared = passages::shared(&self.tiling);
        let mut verdict =
            if is_exact { Verdict::flat(Relation::Exact, 1.0) } else { self.judge(&mut shared, originals) };
        if self.lists_passages && verdict.relation != Relation::Different {
            if verdict.relation.is_duplicate() && shared.is_empty() {
                shared.push([0, 1].map(|side| 0..self.sides[side].symbols.len()));
            }
            verdict.passages = self.locate(&shared, originals);
        }
        // What is written into a form's blanks is no overlap, but it is a fact, and dropping a text must not lose it.
        if had_form
            && !is_exact
            && (verdict.relation.is_duplicate() || matches!(verdict.relation, Relation::Contains | Relation::Similar))
        {
            let whole = self.compare_folded(originals, false);
            let score = if whole.relation.is_duplicate() { whole.score } else { whole.score.min(verdict.score) };
            return Verdict { score, passages: verdict.passages, ..whole };
        }
        verdict
    }

    fn locate(&self, shared: &[[Range<usize>; 2]], originals: [&str; 2]) -> Vec<Passage> {
        let mut locators = originals.map(Locator::new);
        let parts = shared.iter().flat_map(|passage| passages::unbroken(&self.sides, passage));
        let located = parts.map(|passage| {
            let [a, b] = [0, 1].map(|side| {
                locators[side].locate(passages::span(&self.sides[side], &self.folded[side], passage[side].clone())).1
            });
            Passage { start_a: a.start, end_a: a.end, start_b: b.start, end_b: b.end }
        });
        located.collect()
    }

    /// The share of each text's character pairs that the other has.
    fn shared_wording(&mut self) -> [f32; 2] {
        [0, 1].map(|side| {
            self.grams.fill(&self.sides[1 - side].symbols.codes);
            self.grams.shares(&self.sides[side].symbols.codes).pairs
        })
    }

    fn judge(&mut self, shared: &mut Vec<[Range<usize>; 2]>, originals: [&str; 2]) -> Verdict {
        let len = [0, 1].map(|side| self.sides[side].symbols.len());
        let (shorter, longer) = (len[0].min(len[1]), len[0].max(len[1]));
        if self.sides[0].symbols.codes == self.sides[1].symbols.codes {
            return Verdict { score: 0.999, ..Verdict::flat(Relation::NearCopy, 1.0) };
        }
        shared.retain(|passage| passages::says_something(&self.sides[0], &self.folded[0], &passage[0], self.recurring));
        let shared_len: usize = shared.iter().map(|passage| passage[0].len()).sum();
        let is_whole = longer <= SHORT || longer <= MAX_REWRITE && shared_len * 2 < shorter && shorter * 2 > longer;
        if longer > SHORT && shared_len * 2 < shorter {
            // Nearly all candidate pairs end here, before any sentence is aligned.
            let wording = self.shared_wording();
            if wording[0].max(wording[1]) < if is_whole { 0.1 } else { 0.4 } {
                let relation = if shared_len >= MIN_OVERLAP { Relation::Overlap } else { Relation::Different };
                let [coverage_a, coverage_b] = len.map(|len| (shared_len as f32 / len as f32).min(1.0));
                let level = (wording[0] + wording[1]) / 2.0;
                return Verdict { score: level * SURE, coverage_a, coverage_b, ..Verdict::flat(relation, level) };
            }
        }
        if !is_whole {
            units::mark_differences(&mut self.sides, &self.tiling);
        }
        let texts = [self.folded[0].as_str(), self.folded[1].as_str()];
        units::find_excuses(&mut self.sides, texts, self.recurring);
        let units = if is_whole { vec![Unit::whole(&self.sides)] } else { units::align(&self.sides, &self.tiling) };
        let pair = Pair { language: self.language, texts, sides: &self.sides, tiling: &self.tiling };
        let (mut ledger, is_complete) = tally(&pair, &units, &mut self.last_signals);
        let regime = ledger.regime();
        if regime != Regime::Clean && is_complete {
            let mut grams = [Grams::default(), Grams::default()];
            (0..2).for_each(|side| grams[side].fill(&self.sides[side].symbols.codes));
            ledger.forgive_misalignment(texts, |side, span| {
                let symbols = &self.sides[side].symbols;
                grams[1 - side].shares(&symbols.codes[symbols.within(span)]).pairs >= MIN_PAIRS_ELSEWHERE
            });
        }
        if std::env::var_os("LT_DEBUG").is_some() {
            eprintln!(
                "@ {regime:?} lit={} c={is_complete} len={:?} verb={} missing={:?} slips={} strays={} gaps={} rew={} findings={} own={:?}",
                ledger.literal,
                ledger.len,
                ledger.verbatim,
                ledger.missing,
                ledger.slips.len(),
                ledger.strays,
                ledger.gaps,
                ledger.rewordings.len(),
                ledger.findings.len(),
                [0, 1].map(|s| ledger.own[s]
                    .iter()
                    .rev()
                    .take(4)
                    .map(|o| format!("{}{}", o.size, texts[s][o.span.clone()].chars().take(12).collect::<String>()))
                    .collect::<Vec<_>>())
            );
            let all: Vec<_> =
                if ledger.len[0] < 130 { ledger.findings.iter().collect() } else { ledger.conflicts(regime, texts) };
            for f in all.iter().take(3) {
                let c = |s: usize| {
                    let (t, p) = (texts[s], &f.spans[s]);
                    format!(
                        "{}[{}]{}",
                        &t[t.floor_char_boundary(p.start.saturating_sub(18))..p.start],
                        t[p.clone()].chars().take(20).collect::<String>(),
                        &t[p.end..t.floor_char_boundary(p.end + 18)]
                    )
                };
                eprintln!("   {:?} {:?} {:?} {:?}", f.kind, f.force, c(0), c(1));
            }
        }
        conclude(&ledger, regime, is_complete, shared_len, texts, originals)
    }
}

/// Enters the units in a ledger. Once the relation is settled, the rest are estimated, and the flag is false.
fn tally(pair: &Pair, units: &[Unit], last_signals: &mut Option<Signals>) -> (Ledger, bool) {
    let mut ledger = Ledger { literal: pair.tiling.along(0).iter().map(|tile| tile.len).sum(), ..Ledger::default() };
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
        own * 4 < ledger.len[side] && (shared + ledger.found[side]) * 2.2 > ledger.len[side] as f32
    });
    let mut is_complete = is_mostly_found.contains(&true) || ledger.len[0].max(ledger.len[1]) <= MAX_REWRITE;
    let mut links = Links::default();
    for unit in aligned {
        is_complete &= ledger.certain_conflicts < 3 + ledger.gaps / 50;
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
    (ledger, is_complete)
}

fn conclude(
    ledger: &Ledger,
    regime: Regime,
    is_complete: bool,
    shared_len: usize,
    texts: [&str; 2],
    originals: [&str; 2],
) -> Verdict {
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
        _ if !conflicts.is_empty() && coverage[0].min(coverage[1]) >= MIN_VARIANT_COVERAGE => Relation::Variant,
        _ if shared_len >= MIN_OVERLAP && (has_own.contains(&true) || !agrees) => Relation::Overlap,
        _ if similarity >= MIN_SIMILAR || regime == Regime::Rewritten && coverage[0].min(coverage[1]) >= 0.5 => {
            Relation::Similar
        }
        _ => Relation::Different,
    };
    let score = if relation.is_duplicate() {
        SURE + (0.999 - SURE) * similarity * similarity
    } else {
        (SURE - 0.001) * similarity
    };
    let differences = if relation == Relation::Different && ledger.len[0].max(ledger.len[1]) > SHORT {
        Vec::new()
    } else {
        describe(&conflicts, originals)
    };
    let [coverage_a, coverage_b] = coverage;
    let second_holds_first = relation == Relation::Contains && holder == 1;
    Verdict {
        relation,
        score,
        semantic,
        structure,
        word_order,
        coverage_a,
        coverage_b,
        differences,
        passages: Vec::new(),
        second_holds_first,
    }
}

/// The first few different conflicts, in the users' own characters.
fn describe(conflicts: &[&Finding], originals: [&str; 2]) -> Vec<Difference> {
    if conflicts.is_empty() {
        return Vec::new();
    }
    let (mut locators, mut seen) = (originals.map(Locator::new), Vec::new());
    let distinct = conflicts.iter().filter(|finding| {
        !seen.contains(&finding.keys) && {
            seen.push(finding.keys);
            true
        }
    });
    let described = distinct.take(MAX_DIFFERENCES).map(|finding| {
        let [(a, place_a), (b, place_b)] = [0, 1].map(|side| locators[side].locate(finding.spans[side].clone()));
        Difference { kind: finding.kind, a: a.to_owned(), b: b.to_owned(), places: [place_a, place_b] }
    });
    described.collect()
}
