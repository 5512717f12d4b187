//! Reads the extended Tongyici Cilin, whose lines are a code of five levels, a mark, and words.

use rustc_hash::FxHashMap;

use super::{Source, Thesaurus, list};
use crate::error::{Error, Result};

/// The lengths of a code's beginnings that name its levels.
const LEVELS: [usize; 6] = [0, 1, 2, 4, 5, 7];

/// The thesaurus in a file.
pub fn read_cilin(source: Source) -> Result<Thesaurus> {
    let (mut cilin, mut nodes) = (Thesaurus::default(), FxHashMap::<&str, u32>::default());
    for (number, line) in source.lines().filter(|(_, line)| !line.starts_with('#')) {
        let parts = line.split_at_checked(7).filter(|(code, _)| code.bytes().all(|byte| byte.is_ascii_alphanumeric()));
        let entry = parts.and_then(|(code, rest)| {
            let words: Vec<&str> = rest.trim_start().strip_prefix(['=', '#', '@'])?.split_whitespace().collect();
            (!words.is_empty()).then(|| (code, rest.trim_start().starts_with('#'), words))
        });
        let Some((code, are_only_related, words)) = entry else {
            return Err(source.refuse(number, "write a code, a mark and words, as in `Aa01A01= 人 士 人物`"));
        };
        let mut group = 0;
        for level in LEVELS.map(|len| &code[..len]) {
            let name = || if level.is_empty() { "the root".to_owned() } else { format!("{level} {}", words[0]) };
            let node = *nodes.entry(level).or_insert_with(|| cilin.tree.add(name()));
            cilin.tree.attach(node, std::mem::replace(&mut group, node));
        }
        for word in words {
            // 火光 and 激光 share a line, and are no synonyms.
            let concept = if are_only_related { cilin.tree.add(format!("{code} {word}")) } else { group };
            cilin.tree.attach(concept, group);
            list(&mut cilin.words, word, concept);
        }
    }
    cilin.tree.finish().map_err(|problem| Error::input(source.name, problem))?;
    Ok(cilin)
}
