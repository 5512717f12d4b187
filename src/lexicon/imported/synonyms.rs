//! A team's own synonyms and opposites.

use borsh::{BorshDeserialize, BorshSerialize};

use super::Source;
use crate::error::Result;
use crate::lexicon::Vocabulary;
use crate::text::{fold, word_hash};

const SEPARATORS: [&str; 10] = [",", "、", ";", "/", "|", "=>", "=", "—", "--", "\t"];
/// A longer line is a text, or a whole file without its line breaks.
const MAX_WORDS: usize = 500;

/// Folded words.
#[derive(Default, BorshSerialize, BorshDeserialize)]
pub struct TeamLists {
    /// Sets of words that mean just the same.
    pub synonyms: Vec<Vec<String>>,
    /// Each word of one side is the opposite of each of the other.
    pub opposites: Vec<[Vec<String>; 2]>,
}

/// The words of a line. Spaces part them too, unless they stand within a foreign phrase that has other marks round it.
fn words(line: &str) -> Vec<String> {
    let marked = SEPARATORS
        .iter()
        .fold(line.replace(['，', '；', '／', '｜', '＝'], "\n"), |line, mark| line.replace(mark, "\n"));
    let pieces = marked.split('\n').flat_map(|piece| match marked.contains('\n') && piece.is_ascii() {
        true => vec![piece],
        false => piece.split_whitespace().collect(),
    });
    pieces.map(|word| fold(word.trim().trim_matches('"'))).filter(|word| !word.is_empty()).collect()
}

impl TeamLists {
    /// Adds a file. If it `has_opposites`, each of its lines is a pair of those.
    pub fn add(&mut self, source: Source, has_opposites: bool) -> Result<()> {
        let is_entry = |line: &str| !line.starts_with('#') && !words(line).is_empty();
        for (number, line) in source.lines().filter(|(_, line)| is_entry(line)) {
            let sides: Vec<Vec<String>> = line.replace('≠', "!=").replace('！', "!").split("!=").map(words).collect();
            match &sides[..] {
                _ if sides.iter().any(|side| side.len() > MAX_WORDS) => {
                    return Err(source.refuse(number, format!("it has over {MAX_WORDS} words; give each set its own line")));
                }
                [a, b] if !a.is_empty() && !b.is_empty() => self.opposites.push([a.clone(), b.clone()]),
                [pair] if has_opposites && pair.len() == 2 => self.opposites.push([0, 1].map(|at| vec![pair[at].clone()])),
                [same] if !has_opposites && same.len() > 1 => match known_opposites(same) {
                    Some((a, b)) => return Err(source.refuse(number, format!("{a} and {b} are opposites, and as synonyms would merge texts that disagree; write `{a} != {b}`"))),
                    None => self.synonyms.push(same.clone()),
                },
                _ => return Err(source.refuse(number, "write synonyms as `电脑 计算机 微机`, or opposites as `买入 != 卖出`")),
            }
        }
        Ok(())
    }

    /// Every word, as often as it is listed.
    pub fn spellings(&self) -> impl Iterator<Item = &String> {
        self.synonyms.iter().chain(self.opposites.iter().flatten()).flatten()
    }
}

fn known_opposites(words: &[String]) -> Option<(&String, &String)> {
    let all = Vocabulary::get();
    let mut pairs = words.iter().enumerate().flat_map(|(at, a)| words[at + 1..].iter().map(move |b| (a, b)));
    pairs.find(|(a, b)| all.are_opposites(&all.word(word_hash(a)), &all.word(word_hash(b))))
}
