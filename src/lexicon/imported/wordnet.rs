//! Reads Princeton WordNet's `data.*` files, and the words that Open Multilingual Wordnet tables give their synsets.

use rustc_hash::FxHashMap;

use super::{Source, Thesaurus, list};
use crate::error::{Error, Result};

/// A patched copy, such as Debian's, has moved its later synsets by a few bytes.
const MAX_SHIFT: i32 = 64;

/// A part of speech, and a byte offset in its file.
type Synset = (char, u32);

fn synset(offset: &str, part: &str) -> Option<Synset> {
    let part = part.chars().next().filter(|part| "nvasr".contains(*part))?;
    Some((if part == 's' { 'a' } else { part }, offset.parse().ok()?))
}

/// A line's synset, its words, and the synset above it: its first hypernym, or the head of a satellite adjective.
fn entry(line: &str) -> Option<(Synset, Vec<&str>, Option<Synset>)> {
    let fields: Vec<&str> = line.split('|').next()?.split_whitespace().collect();
    let [offset, _, part, count, rest @ ..] = &fields[..] else { return None };
    let (words, rest) = rest.split_at_checked(2 * usize::from(u8::from_str_radix(count, 16).ok()?))?;
    let (count, rest) = rest.split_first()?;
    let mut pointers = rest.as_chunks::<4>().0.get(..count.parse().ok()?)?.iter();
    let above = pointers.find(|[kind, ..]| kind.starts_with('@') || *kind == "&" && *part == "s");
    let words = words.iter().step_by(2).filter_map(|word| word.split('(').next()).collect();
    Some((synset(offset, part)?, words, above.and_then(|[_, offset, part, _]| synset(offset, part))))
}

/// The shift that finds the most of some offsets, if it finds a fair share of them.
fn common_shift(missing: &[Synset], nodes: &FxHashMap<Synset, u32>) -> Option<i32> {
    let found = |shift| {
        missing.iter().filter(|&&(part, at)| nodes.contains_key(&(part, at.wrapping_add_signed(shift)))).count()
    };
    (-MAX_SHIFT..=MAX_SHIFT)
        .max_by_key(|&shift| found(shift))
        .filter(|&shift| found(shift) * 4 >= missing.len().max(40))
}

/// The thesaurus in some `data` files and some `tables`, and how many of the tables' synsets the files lack.
pub fn read_wordnet(data: &[Source], tables: &[Source]) -> Result<(Thesaurus, usize)> {
    let (mut wordnet, mut nodes, mut links) = (Thesaurus::default(), FxHashMap::<Synset, u32>::default(), Vec::new());
    for source in data {
        // The licence at the top is indented.
        for (number, line) in
            source.text.lines().enumerate().filter(|(_, line)| !line.is_empty() && !line.starts_with(' '))
        {
            let (id, words, above) = entry(line)
                .ok_or_else(|| source.refuse(number, "it is no synset as wndb(5) has them; copy the file again"))?;
            let node = wordnet.tree.add(format!("{:08}-{} {}", id.1, id.0, words.first().unwrap_or(&"")));
            words.iter().for_each(|word| list(&mut wordnet.words, &word.replace('_', " "), node));
            nodes.insert(id, node);
            links.extend(above.map(|above| (node, above)));
        }
    }
    links
        .iter()
        .filter_map(|(node, above)| Some((*node, *nodes.get(above)?)))
        .for_each(|(node, above)| wordnet.tree.attach(node, above));

    let mut lemmas = Vec::new();
    for source in tables {
        for (number, line) in source.lines().filter(|(_, line)| !line.starts_with('#')) {
            let fields: Vec<&str> = line.split('\t').map(str::trim).collect();
            match (fields[0].split_once('-').and_then(|(offset, part)| synset(offset, part)), &fields[1..]) {
                (Some(id), [kind, lemma]) if kind.ends_with("lemma") => lemmas.push((id, *lemma)),
                (Some(_), [kind, _, ..]) if !kind.ends_with("lemma") => {}
                _ => return Err(source.refuse(number, "write a synset, cmn:lemma and a word, with tabs between")),
            }
        }
    }
    let mut missing: Vec<Synset> = lemmas.iter().map(|&(id, _)| id).filter(|id| !nodes.contains_key(id)).collect();
    missing.sort_unstable();
    missing.dedup();
    let mut moved = FxHashMap::default();
    while let Some(shift) = common_shift(&missing, &nodes) {
        missing.retain(|&(part, at)| {
            nodes.get(&(part, at.wrapping_add_signed(shift))).map(|&node| moved.insert((part, at), node)).is_none()
        });
    }
    nodes.extend(moved);
    for (id, lemma) in lemmas {
        let node = *nodes.entry(id).or_insert_with(|| wordnet.tree.add(format!("{:08}-{} {lemma}", id.1, id.0)));
        // 整齐+的 is a word with the ending that it may take.
        for spelling in [lemma.split('+').next().unwrap_or(lemma), &lemma.replace('+', "")] {
            list(&mut wordnet.words, spelling, node);
        }
    }
    wordnet.tree.finish().map_err(|problem| Error::input("WordNet", problem))?;
    Ok((wordnet, missing.len()))
}
