//! A team's own synonyms and opposites. Synonyms merge documents, so whatever is in doubt here is refused.

use borsh::{BorshDeserialize, BorshSerialize};
use rustc_hash::FxHashMap;

use super::Source;
use crate::error::Result;
use crate::lexicon::{Vocabulary, Word};
use crate::text::{fold, word_hash};

const SEPARATORS: [&str; 10] = ["\t", ",", "、", ";", ":", "|", "=>", "=", "—", "--"];
const OPPOSING: [&str; 4] = ["≠", "=\u{338}", "=/=", "<>"];
/// A file's name, a header or a comment says with one of these what the lines after it are.
const OF_OPPOSITES: [&str; 4] = ["antonym", "opposites", "反义", "fanyici"];
const OF_SYNONYMS: [&str; 4] = ["synonym", "同义", "近义", "tongyici"];
/// A first line of these alone is a header too.
const COLUMN_NAMES: &str =
    "词 词语 原词 标准词 标准名 标准名称 规范词 主词 别名 别称 简称 全称 术语 word words term alias aliases";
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

/// The words of one side of a folded line. Spaces and slashes part them too, but not within a foreign term.
fn words(side: &str) -> Result<Vec<String>, String> {
    let marked = SEPARATORS.iter().fold(side.to_owned(), |side, mark| side.replace(mark, "\n"));
    let mut words = Vec::new();
    for cell in marked.split('\n').map(|cell| cell.trim().trim_matches('"')) {
        let joins_letters = |at: usize| {
            cell[..at].ends_with(|c: char| c.is_ascii()) && cell[at + 1..].starts_with(|c: char| c.is_ascii())
        };
        let mut start = 0;
        for (at, mark) in cell.match_indices([' ', '/']).chain([(cell.len(), "")]) {
            if mark.is_empty() || !joins_letters(at) {
                words.extend(Some(cell[start..at].to_owned()).filter(|word| !word.is_empty()));
                start = at + 1;
            } else if mark == " " && !marked.contains('\n') && side.trim() == cell {
                return Err(
                    "it is unclear whether a space parts its foreign words; part the terms by commas".to_owned()
                );
            }
        }
    }
    Ok(words)
}

/// The words on each side of a line.
fn sides(line: &str) -> Result<Vec<Vec<String>>, String> {
    // Folding takes out tabs, and the spaces between Chinese words.
    let cells = line.split('\t').map(|cell| cell.split_whitespace().map(fold).collect::<Vec<_>>().join(" "));
    let line = OPPOSING.iter().fold(cells.collect::<Vec<_>>().join("\t"), |line, mark| line.replace(mark, "!="));
    line.split("!=").map(words).collect()
}

/// Whether a text speaks of opposites, and whether of synonyms.
fn cues(text: &str) -> [bool; 2] {
    let folded = fold(text);
    [OF_OPPOSITES, OF_SYNONYMS].map(|cues| cues.iter().any(|cue| folded.contains(cue)))
}

/// Whether a name or a header says that a file has opposites, or synonyms; nothing if it says neither, or both.
fn says_opposites(text: &str) -> Option<bool> {
    let [opposites, synonyms] = cues(text);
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

    /// Adds a file. Its plain lines are pairs of opposites if the user, its name or its folder's says so, and after a
    /// header or a comment that does.
    pub fn add(&mut self, source: Source, has_opposites: bool) -> Result<()> {
        let by_name = source.name.rsplit(['/', '\\']).take(2).find_map(says_opposites);
        let (mut are_opposites, mut is_first) = (has_opposites || by_name == Some(true), true);
        for (number, line) in source.text.replace("\r\n", "\n").split(['\r', '\n']).enumerate() {
            let refuse = |problem| source.refuse(number, problem);
            let is_comment = line.trim_start().starts_with('#');
            let entry = if is_comment { "" } else { line.split(" #").next().unwrap_or(line) };
            if is_comment || cues(entry).contains(&true) {
                are_opposites = has_opposites || says_opposites(line).unwrap_or(are_opposites);
                continue;
            }
            let sides = sides(entry).map_err(refuse)?;
            let names_a_column =
                |word: &String| COLUMN_NAMES.split(' ').any(|name| name == word.trim_end_matches(char::is_numeric));
            let is_blank = sides.len() == 1 && sides[0].is_empty();
            let is_header = !is_blank && std::mem::take(&mut is_first) && sides.iter().flatten().all(names_a_column);
            if !is_blank && !is_header {
                self.add_line(&sides, are_opposites, &format!("{}, line {}", source.name, number + 1))
                    .map_err(refuse)?;
            }
        }
        Ok(())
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
