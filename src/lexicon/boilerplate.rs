//! Spots the phrases of bylines, notices and page furniture, from `data/lists/boilerplate.txt`.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use super::labelled_lines;
use crate::text::figure::is_numeral;
use crate::text::{clauses, is_han};

/// Longer sentences say something, whatever phrases they have.
const MAX_SENTENCE_CHARACTERS: usize = 90;
/// A clause this short may go without a phrase, and a clause with one may have this much beside it.
const SHORT_CLAUSE: usize = 4;
const MAX_BESIDE_A_PHRASE: usize = 16;

/// How much a sentence sounds like boilerplate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cue {
    /// Not at all.
    None,
    /// Enough, if it also recurs in unrelated documents.
    Weak,
    /// Enough by itself.
    Sure,
}

struct Phrases {
    matcher: AhoCorasick,
    /// Each phrase's strength, and whether it must open its clause.
    traits: Vec<(Cue, bool)>,
}

static PHRASES: LazyLock<Phrases> = LazyLock::new(|| {
    let lines = labelled_lines(include_str!("../../data/lists/boilerplate.txt"));
    let (phrases, traits): (Vec<_>, Vec<_>) = lines
        .flat_map(|(label, phrases)| {
            let cue = if label == "sure" { Cue::Sure } else { Cue::Weak };
            phrases.map(move |phrase| (phrase.trim_start_matches('^'), (cue, phrase.starts_with('^'))))
        })
        .unzip();
    let matcher = AhoCorasick::builder()
        .kind(Some(AhoCorasickKind::DFA))
        .build(phrases)
        .unwrap_or_else(|error| unreachable!("the list is small: {error}"));
    Phrases { matcher, traits }
});

/// Whether a sentence names a price, a discount or a party to a contract, as an offer or a clause does.
fn states_terms(sentence: &str) -> bool {
    let follows_number = |at: usize| sentence[..at].ends_with(|c: char| c.is_ascii_digit() || is_numeral(c));
    sentence.match_indices(['元', '折']).any(|(at, _)| follows_number(at))
        || sentence.contains("甲方")
        || sentence.contains("乙方")
}

/// How much a folded sentence sounds like boilerplate.
pub fn cue(sentence: &str) -> Cue {
    if sentence.len() > 3 * MAX_SENTENCE_CHARACTERS || !PHRASES.matcher.is_match(sentence) {
        return Cue::None;
    }
    let (mut strongest, mut says_more) = (Cue::None, false);
    for clause in clauses(sentence) {
        let opening = clause.find(char::is_alphanumeric).unwrap_or(0);
        let (mut covered, mut covered_to) = (0, 0);
        for found in PHRASES.matcher.find_overlapping_iter(clause) {
            let (cue, must_open) = PHRASES.traits[found.pattern()];
            if !must_open || found.start() == opening {
                strongest = strongest.max(cue);
                covered += clause[found.start().max(covered_to)..found.end()].chars().filter(|&c| is_han(c)).count();
                covered_to = found.end();
            }
        }
        let beside = clause.chars().filter(|&c| is_han(c)).count() - covered;
        says_more |= beside > if covered_to > 0 { MAX_BESIDE_A_PHRASE } else { SHORT_CLAUSE };
    }
    if says_more || states_terms(sentence) { strongest.min(Cue::Weak) } else { strongest }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::fold;

    #[test]
    fn a_sentence_about_reposting_is_not_boilerplate() {
        assert_eq!(cue(&fold("（责任编辑：王芳）")), Cue::Sure);
        assert_eq!(cue(&fold("版权所有，未经许可不得转载")), Cue::Sure);
        assert_eq!(cue(&fold("法院判决该网站不得转载，并赔偿原告经济损失五万元")), Cue::Weak);
        assert_eq!(cue(&fold("资金来源：财政拨款")), Cue::Weak);
        assert_eq!(cue(&fold("扫码关注立减二十元")), Cue::Weak);
        assert_eq!(cue(&fold("审批结果：不通过")), Cue::None);
    }
}
