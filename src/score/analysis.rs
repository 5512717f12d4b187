//! Analyses one unit word by word, and enters it in the ledger.

use std::ops::Range;

use super::facts::{Force, Reader};
use super::grams::Grams;
use super::ledger::{Ledger, OwnContent};
use super::links::{Account, Links};
use super::side::{Excuse, Side};
use super::signals::Signals;
use super::slips::Slip;
use super::tiles::Tiling;
use super::token::{Token, tokenise};
use super::units::{LONG_TILE, Unit};
use super::verdict::Kind;
use super::{order, roles};
use crate::lexicon::{Classes, Language, Steps};
use crate::text::mix;

/// A run of unmatched words shorter than this is a detail of its sentence, even when it fills a clause.
const MIN_OWN_CLAUSE: usize = 5;

/// A longer text that asks something also tells something.
const MAX_QUESTION: usize = 50;

/// Whether one text ends in a question mark, and the other in a full stop.
pub(super) fn one_asks_what_the_other_states([a, b]: [&str; 2]) -> bool {
    a.ends_with('?') && b.ends_with('。') || b.ends_with('?') && a.ends_with('。')
}

/// A pair of texts, prepared for analysis.
pub(super) struct Pair<'a> {
    pub language: &'a Language,
    pub texts: [&'a str; 2],
    pub sides: &'a [Side; 2],
    pub tiling: &'a Tiling,
}

impl<'a> Pair<'a> {
    fn excuse_at(&self, side: usize, byte: usize) -> Excuse {
        let sentences = &self.sides[side].sentences;
        sentences
            .get(sentences.partition_point(|sentence| sentence.span.end <= byte))
            .map_or(Excuse::None, |found| found.excuse)
    }

    /// Whether there are words, and all stand in sentences that the other text has too.
    fn are_echoes(&self, side: usize, words: &[Token]) -> bool {
        !words.is_empty() && words.iter().all(|token| self.excuse_at(side, token.start) == Excuse::Echo)
    }

    /// Whether a word lies inside a passage that the other text has somewhere. At a passage's very ends, a word
    /// may be the head or tail of another: 5 of 50.
    fn is_in_shared_passage(&self, side: usize, token: &Token) -> bool {
        if self.tiling.along(side).is_empty() {
            return false;
        }
        let symbols = self.sides[side].symbols.within(&token.span());
        self.tiling.holding(side, &symbols).is_some_and(|tile| {
            let is_inner = tile.start[side] < symbols.start && symbols.end < tile.on(side).end;
            tile.len >= LONG_TILE
                && (is_inner
                    || token.figure.is_none()
                    || self.is_sentence_edge(1 - side, tile, symbols.start == tile.start[side]))
        })
    }

    fn is_sentence_edge(&self, side: usize, tile: &super::tiles::Tile, at_start: bool) -> bool {
        let sentences = &self.sides[side].sentences[self.sides[side].touching(&tile.on(side))];
        match at_start {
            true => sentences.first().is_some_and(|first| first.symbols.start == tile.start[side]),
            false => sentences.last().is_some_and(|last| last.symbols.end == tile.on(side).end),
        }
    }

    fn asks(&self, links: &Links, side: usize) -> bool {
        let is_request = |first: &Token| matches!(first.text, "求" | "跪求" | "急求" | "请问");
        self.texts[side].ends_with('?')
            || links.tokens[side].first().is_some_and(is_request)
            || links.tokens[side].iter().any(|token| token.is(Classes::QUESTION | Classes::POLAR))
    }

    /// Reads a unit's words into `links`, and links them.
    pub fn link(&self, unit: &Unit, links: &mut Links<'a>) {
        for side in 0..2 {
            links.tokens[side].clear();
            for sentence in unit.stretches[side].iter().flat_map(|stretch| &self.sides[side].sentences[stretch.clone()])
            {
                // Boilerplate says nothing, and its dates and counts would pair off with real figures.
                if sentence.excuse != Excuse::Boilerplate || unit.len[0].abs_diff(unit.len[1]) <= 1 {
                    tokenise(self.language, self.texts[side], sentence.span.clone(), &mut links.tokens[side]);
                }
            }
            roles::parse(&mut links.tokens[side]);
        }
        let asks = [0, 1].map(|side| self.asks(links, side));
        links.link(&self.language.lexicon, |side, token| {
            matches!(self.excuse_at(side, token.start), Excuse::Boilerplate | Excuse::Echo)
                || token.is(Classes::POLAR | Classes::POLITE) && asks[1 - side]
                || self.is_in_shared_passage(side, token)
        });
        self.recall_qualifiers(links);
        // What stands for a byline is a byline, even if a typo hides that.
        for gap in &links.gaps {
            for (side, other) in [(0, 1), (1, 0)] {
                let (ours, theirs) = (&links.tokens[side][gap[side].clone()], gap[other].clone());
                if ours.len().abs_diff(theirs.len()) <= 2
                    && !ours.is_empty()
                    && ours.iter().all(|token| self.excuse_at(side, token.start) == Excuse::Boilerplate)
                {
                    links.standings[other][theirs]
                        .iter_mut()
                        .for_each(|standing| standing.account = standing.account.max(Account::Excused));
                }
            }
        }
    }

    /// Takes back the excuse of a negator or a word like 必须 that a sentence of the other text has changed. A text
    /// that has a sentence twice, and changes one, contradicts itself, though it still has every word.
    fn recall_qualifiers(&self, links: &mut Links<'a>) {
        for (gap, (side, other)) in links.gaps.iter().flat_map(|gap| [(gap, (0, 1)), (gap, (1, 0))]) {
            let facing = links.tokens[other].get(gap[other].start).filter(|_| gap.iter().all(|words| words.len() <= 2));
            if facing.is_some_and(|facing| self.excuse_at(other, facing.start) == Excuse::None) {
                for at in gap[side].clone() {
                    let (token, standing) = (&links.tokens[side][at], &mut links.standings[side][at]);
                    let qualifies = token.is(Classes::NEGATOR) || Steps::of(&token.word).is_some();
                    if qualifies && standing.account == Account::Excused {
                        standing.account = Account::Missing;
                    }
                }
            }
        }
    }

    /// The runs of words that make up clauses with next to nothing in the other text.
    fn own_clauses(&self, links: &Links, side: usize) -> Vec<Range<usize>> {
        let (tokens, standings) = (&links.tokens[side], &links.standings[side]);
        let (mut runs, mut start): (Vec<Range<usize>>, _) = (Vec::new(), 0);
        for clause in tokens.chunk_by(|a, b| a.clause == b.clause) {
            let words = start..start + clause.len();
            start = words.end;
            let said = || words.clone().filter(|&at| !tokens[at].is_slight());
            let size: usize = said().map(|at| tokens[at].size()).sum();
            let is_missing = |&at: &usize| standings[at].account == Account::Missing && !standings[at].may_be_slip;
            let missing: usize = said().filter(is_missing).map(|at| tokens[at].size()).sum();
            if size > 0 && missing * 10 >= size * 8 {
                match runs.last_mut() {
                    Some(last) if last.end == words.start => last.end = words.end,
                    _ => runs.push(words),
                }
            }
        }
        runs.retain(|run| {
            run.len() < tokens.len() && tokens[run.clone()].iter().map(Token::size).sum::<usize>() >= MIN_OWN_CLAUSE
        });
        runs
    }

    /// Enters a linked unit in the ledger, and returns its signals.
    pub fn enter(&self, unit: &Unit, links: &Links<'a>, ledger: &mut Ledger) -> Signals {
        let mut reader = Reader::new(links);
        let order = order::read(links);
        // Sentences that both texts have word for word only seem to differ where a text repeats itself.
        let is_echo = |exchange: &&order::Exchange| {
            (0..2).all(|side| self.are_echoes(side, &links.tokens[side][exchange.words[side].clone()]))
        };
        for exchange in order.exchanges.iter().filter(|exchange| exchange.is_clear || !is_echo(exchange)) {
            let force = if exchange.is_clear {
                Force::Firm
            } else if exchange.is_adjacent {
                Force::Doubtful
            } else {
                Force::Plain
            };
            reader.record(Kind::Role, force, 0, exchange.words[0].clone(), exchange.words[1].clone());
        }
        // A garbled marker upsets the parse of its whole sentence.
        for finding in reader.findings.iter_mut().filter(|finding| finding.force < Force::Firm) {
            finding.may_be_slip = links.slips.iter().any(Option::is_some);
        }
        let mut findings = std::mem::take(&mut reader.findings);
        let mut reader = Reader::new(links);
        for side in 0..2 {
            for run in self.own_clauses(links, side) {
                let words = &links.tokens[side][run.clone()];
                let said = words.iter().filter(|token| self.excuse_at(side, token.start) != Excuse::Recurring);
                let (size, span) =
                    (said.clone().map(Token::size).sum(), words[0].start..words[words.len() - 1].span().end);
                let has_digits = said.filter_map(|token| token.figure).any(|figure| figure.in_digits);
                ledger.own[side].extend((size > 0).then_some(OwnContent { span, size, has_digits }));
                reader.skip(side, run);
            }
        }
        self.traded_headings(links, ledger);
        reader.read();
        let is_whole = (0..2).all(|side| unit.len[side] == self.sides[side].symbols.len());
        if is_whole && one_asks_what_the_other_states(self.texts) && self.asks(links, 0) != self.asks(links, 1) {
            let [ours, theirs] = links.tokens.each_ref().map(|all| all.len().saturating_sub(1)..all.len());
            reader.record(Kind::Term, Force::Doubtful, 0, ours, theirs);
        }
        findings.append(&mut reader.findings);
        count_changes(links, ledger);
        ledger.is_reworded_at_all |= order.kept < 1.0;
        ledger.harmless += usize::from(order.kept < 1.0);
        ledger.is_question = self.asks(links, 0)
            && self.asks(links, 1)
            && unit.len[0].max(unit.len[1]) <= MAX_QUESTION
            && ledger.verbatim == 0;

        let codes = [0, 1].map(|side| {
            unit.stretches[side].iter().flat_map(|stretch| self.sides[side].codes(stretch)).copied().collect::<Vec<_>>()
        });
        let mut grams = Grams::default();
        let spelling = [0, 1].map(|side| {
            grams.fill(&codes[1 - side]);
            grams.shares(&codes[side])
        });
        let signals = Signals::measure(links, &order, &findings, spelling);
        ledger.asks_otherwise = signals.ask_otherwise();
        let len = [0, 1].map(|side| self.content_len(unit, side));
        for (side, len) in len.into_iter().enumerate() {
            let words = || links.tokens[side].iter().zip(&links.standings[side]);
            let size: usize = words().map(|(token, _)| token.size()).sum();
            let found: f32 = words()
                .map(|(token, standing)| {
                    token.size() as f32 * if token.is_free() { standing.support.max(0.5) } else { standing.support }
                })
                .sum();
            ledger.found[side] += len as f32 * found / size.max(1) as f32;
        }
        ledger.add_measures(
            [signals.similarity(), signals.semantic, signals.structure, signals.word_order],
            len[0] + len[1],
        );
        ledger.add_findings(findings);
        signals
    }

    /// A side's length in a unit, boilerplate aside.
    pub fn content_len(&self, unit: &Unit, side: usize) -> usize {
        let sentences = unit.stretches[side].iter().flat_map(|stretch| &self.sides[side].sentences[stretch.clone()]);
        sentences.filter(|sentence| sentence.is_content()).map(|sentence| sentence.symbols.len()).sum()
    }

    /// Notes each gap where one short line stands for another and both texts have both lines.
    fn traded_headings(&self, links: &Links<'a>, ledger: &mut Ledger) {
        let mut reader = Reader::new(links);
        for gap in &links.gaps {
            if (0..2).all(|side| self.are_echoes(side, &links.tokens[side][gap[side].clone()])) {
                reader.record(Kind::Role, Force::Firm, 0, gap[0].clone(), gap[1].clone());
            }
        }
        ledger.traded_headings.append(&mut reader.findings);
    }
}

/// Counts the evidence for the pair's regime.
fn count_changes(links: &Links, ledger: &mut Ledger) {
    for (gap, slip) in links.gaps.iter().zip(&links.slips) {
        let is_excused = (0..2).all(|side| {
            links.standings[side][gap[side].clone()].iter().all(|standing| standing.account >= Account::Excused)
        });
        ledger.gaps += usize::from(!is_excused);
        let is_harmless = |side: usize| {
            gap[side]
                .clone()
                .all(|at| links.tokens[side][at].is_free() || links.standings[side][at].account > Account::Close)
        };
        ledger.harmless += usize::from(!is_excused && is_harmless(0) && is_harmless(1));
        match slip {
            Some(Slip::Typo | Slip::Garbled) => {
                let words = (0..2).flat_map(|side| &links.tokens[side][gap[side].clone()]);
                ledger.garbled += usize::from(*slip == Some(Slip::Garbled));
                ledger.slips.insert(words.map(|token| token.key).fold(0, mix));
            }
            Some(Slip::Stray) => ledger.strays += 1,
            _ => {}
        }
    }
    for side in 0..2 {
        for (token, standing) in links.tokens[side].iter().zip(&links.standings[side]) {
            ledger.figures[side].extend(token.figure.iter().flat_map(|figure| [figure.quantity, figure.number]));
            ledger.is_reworded_at_all |= standing.account < Account::Typo && !standing.may_be_slip;
            ledger.harmless += usize::from(side == 0 && standing.account == Account::Synonym && standing.gap.is_none());
            match (standing.account, standing.link) {
                (Account::Missing, _) if !token.is_slight() => ledger.missing[side] += token.size(),
                (Account::Related | Account::Close | Account::Synonym, Some(link))
                    if side == 0 && !token.is_single() =>
                {
                    let other = &links.tokens[1][link];
                    // Related nouns are what the slots of a template hold; a rewording changes the other words too.
                    let is_sure =
                        standing.account == Account::Synonym || !token.part.is_nominal() && !other.part.is_nominal();
                    ledger.sure_rewordings.extend(is_sure.then_some(crate::text::word_hash(token.text)));
                    ledger.rewordings.insert((crate::text::word_hash(token.text), crate::text::word_hash(other.text)));
                }
                _ => {}
            }
        }
    }
}
