//! A team's own synonyms and opposites. Synonyms merge documents, so whatever is in doubt here is refused.

use borsh::{BorshDeserialize, BorshSerialize};
use rustc_hash::FxHashMap;

use super::Source;
use crate::error::Result;
use crate::lexicon::{Vocabulary, Word};
use crate::text::{fold, word_hash};

const SEPARATORS: [&str; 10] = [",", "、", ";", ":", "/", "|", "=>", "=", "—", "--"];
const OPPOSING: [&str; 4] = ["≠", "=\u{338}", "=/=", "<>"];
/// A file's name or its header says with one of these what its lines are.
const OF_OPPOSITES: [&str; 6] = ["antonym", "opposite", "反义", "fanyi", "相反", "对立"];
const OF_SYNONYMS: [&str; 4] = ["synonym", "同义", "近义", "tongyi"];
/// A longer line is a text, or a whole file without its line breaks.
const MAX_WORDS: usize = 500;

/// Folded words.
#[derive(Default, BorshSerialize, BorshDeserialize)]
pub struct TeamLists {
    /// Sets of words that mean just the same. No two have a meaning in common.
    pub synonyms: Vec<Vec<String>>,
    /// Each word of one side is the opposite of each of the other.
    pub opposites: Vec<[Vec<String>; 2]>,
}

impl TeamLists {
    /// Every word, as often as it is listed.
    pub fn spellings(&self) -> impl Iterator<Item = &String> {
        self.synonyms.iter().chain(self.opposites.iter().flatten()).flatten()
    }
}

/// The words on each side of a line. Spaces part them too, but within a foreign phrase that has marks round it.
fn sides(line: &str) -> Vec<Vec<String>> {
    // Folding takes out the spaces between Chinese words.
    let line = line
        .split_whitespace()
        .map(fold)
        .collect::<Vec<_>>()
        .join(if line.contains('\t') && !line.contains(' ') { "," } else { " " });
    let line = OPPOSING.iter().fold(line, |line, mark| line.replace(mark, "!="));
    let words = |side: &str| {
        let marked = SEPARATORS.iter().fold(side.to_owned(), |side, mark| side.replace(mark, "\n"));
        let pieces = marked.split('\n').flat_map(|piece| match marked.contains('\n') && piece.is_ascii() {
            true => vec![piece],
            false => piece.split(' ').collect(),
        });
        pieces.map(|word| word.trim().trim_matches('"').to_owned()).filter(|word| !word.is_empty()).collect()
    };
    line.split("!=").map(words).collect()
}

/// Whether a name or a header says that a file has opposites, or synonyms; nothing if it says neither, or both.
fn says_opposites(text: &str) -> Option<bool> {
    let [opposites, synonyms] =
        [&OF_OPPOSITES[..], &OF_SYNONYMS].map(|cues| cues.iter().any(|cue| fold(text).contains(cue)));
    (opposites != synonyms).then_some(opposites)
}

fn known(word: &str) -> Word {
    Vocabulary::get().word(word_hash(word))
}

/// Reads lists, one file after another.
#[derive(Default)]
pub struct ListsReader {
    lists: TeamLists,
    /// For each meaning: its set, and the word and the line that put it there.
    homes: FxHashMap<u64, (usize, String)>,
}

impl ListsReader {
    fn add_synonyms(&mut self, words: &[String], place: &str) -> Result<(), String> {
        let mut pairs = words.iter().enumerate().flat_map(|(at, a)| words[at + 1..].iter().map(move |b| (a, b)));
        if let Some((a, b)) = pairs.find(|(a, b)| Vocabulary::get().are_opposites(&known(a), &known(b))) {
            return Err(format!(
                "{a} and {b} are opposites, and as synonyms would merge texts that disagree; write `{a} != {b}`"
            ));
        }
        match words.iter().find_map(|word| Some((word, self.homes.get(&known(word).meaning)?))) {
            Some((_, (set, _))) if words.iter().all(|word| self.lists.synonyms[*set].contains(word)) => {}
            Some((word, (_, earlier))) => {
                return Err(format!(
                    "{word} would join this line's words to {earlier}. Make the two one line if all mean the same, or else leave the word out"
                ));
            }
            None => {
                let set = self.lists.synonyms.len();
                self.homes.extend(
                    words.iter().map(|word| (known(word).meaning, (set, format!("those of {word} in {place}")))),
                );
                self.lists.synonyms.push(words.to_vec());
            }
        }
        Ok(())
    }

    fn add_line(&mut self, sides: &[Vec<String>], has_opposites: bool, place: &str) -> Result<(), String> {
        if let Some(stray) = sides.iter().flatten().find(|word| !word.contains(char::is_alphabetic)) {
            return Err(format!("{stray} is no word; leave out any numbering, scores and marks"));
        }
        match sides {
            _ if sides.iter().any(|side| side.len() > MAX_WORDS) => {
                return Err(format!("it has over {MAX_WORDS} words; give each set its own line"));
            }
            [a, b] if !a.is_empty() && !b.is_empty() => self.lists.opposites.push([a.clone(), b.clone()]),
            [pair] if has_opposites && pair.len() == 2 => {
                self.lists.opposites.push([0, 1].map(|at| vec![pair[at].clone()]))
            }
            [same] if !has_opposites && same.len() > 1 => self.add_synonyms(same, place)?,
            _ => return Err("write synonyms as `电脑 计算机 微机`, or opposites as `买入 != 卖出`".to_owned()),
        }
        Ok(())
    }

    /// Adds a file. Its plain lines are pairs of opposites if the user, its header, its name or its folder's says so.
    pub fn add(&mut self, source: Source, has_opposites: bool) -> Result<()> {
        let text = source.text.replace("\r\n", "\n").replace('\r', "\n");
        let lines = text
            .lines()
            .map(|line| if line.trim_start().starts_with('#') { "" } else { line.split(" #").next().unwrap_or(line) });
        let mut lines =
            lines.map(sides).enumerate().filter(|(_, sides)| sides.len() > 1 || !sides[0].is_empty()).peekable();
        let is_header = |sides: &Vec<Vec<String>>| {
            OF_OPPOSITES.iter().chain(&OF_SYNONYMS).any(|cue| sides.concat().concat().contains(cue))
        };
        let header = lines
            .next_if(|(_, sides)| is_header(sides))
            .and_then(|(_, sides)| says_opposites(&sides.concat().concat()));
        let by_name = || source.name.rsplit(['/', '\\']).take(2).find_map(says_opposites);
        let has_opposites = has_opposites || header.or_else(by_name) == Some(true);
        lines.try_for_each(|(number, sides)| {
            let place = format!("{}, line {}", source.name, number + 1);
            self.add_line(&sides, has_opposites, &place).map_err(|problem| source.refuse(number, problem))
        })
    }

    /// The lists, unless they make two words both synonyms and opposites.
    pub fn finish(self) -> Result<TeamLists, String> {
        let home = |word: &String| self.homes.get(&known(word).meaning);
        let mut pairs = self
            .lists
            .opposites
            .iter()
            .flat_map(|[ours, theirs]| ours.iter().flat_map(|a| theirs.iter().map(move |b| (a, b))));
        match pairs
            .find_map(|(a, b)| Some((a, b, home(a).filter(|ours| home(b).is_some_and(|theirs| ours.0 == theirs.0))?)))
        {
            Some((a, b, (_, place))) => {
                Err(format!("{a} and {b} are given as opposites, and are synonyms among {place}; keep one of the two"))
            }
            None => Ok(self.lists),
        }
    }
}
