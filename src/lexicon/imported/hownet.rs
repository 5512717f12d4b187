//! HowNet, which defines each sense of a word by sememes, and the readers of its two editions.

use borsh::{BorshDeserialize, BorshSerialize};
use rustc_hash::FxHashMap;

use super::{Source, Tree, list};
use crate::error::{Error, Result};

/// The signs with which a definition relates a sense to a sememe.
const SYMBOLS: &str = "#%$*+&@?!^~";
/// Comparing two definitions takes the product of their sizes. The longest published has 44 sememes.
const MAX_SEMEMES: usize = 200;

/// The part of a definition that a sememe stands in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, BorshSerialize, BorshDeserialize)]
pub enum Slot {
    /// The first basic sememe.
    First,
    /// Another basic one.
    Basic,
    /// The value of the role with this node's name.
    Role(u32),
    /// After this sign.
    Symbol(u8),
}

/// One definition.
#[derive(BorshSerialize, BorshDeserialize)]
pub struct Sense {
    /// As its file has it.
    pub definition: String,
    /// Whether it is of a function word.
    pub is_functional: bool,
    /// Its sememes, in order of their slots. OpenHowNet has no first one, since it merges a word's senses.
    pub items: Vec<(Slot, u32)>,
}

/// The sememes, the definitions and the words.
#[derive(Default, BorshSerialize, BorshDeserialize)]
pub struct HowNet {
    /// The sememes. A word that a definition quotes is a root of its own, and keeps its parentheses.
    pub tree: Tree,
    senses: Vec<Sense>,
    words: FxHashMap<u64, Vec<u32>>,
    /// For each sememe, the words that have it.
    uses: Vec<u32>,
    /// The sememes that are each other's opposites, both ways round and in order.
    opposites: Vec<(u32, u32)>,
}

#[derive(Default)]
struct Builder {
    hownet: HowNet,
    sememes: FxHashMap<String, u32>,
    definitions: FxHashMap<String, u32>,
}

impl Builder {
    fn sememe(&mut self, name: &str) -> u32 {
        self.sememes
            .get(name)
            .copied()
            .unwrap_or_else(|| *self.sememes.entry(name.to_owned()).or_insert(self.hownet.tree.add(name)))
    }

    /// The number of a sememe that is written as `english|中文`, which OpenHowNet's words know by the second half.
    fn bilingual(&mut self, name: &str) -> u32 {
        let node = self.sememe(name);
        name.split_once('|').map(|(_, chinese)| self.sememes.entry(chinese.to_owned()).or_insert(node));
        node
    }

    fn item(&mut self, item: &str, is_first: bool) -> (Slot, u32) {
        let (slot, value) = match (item.split_once('='), item.chars().next()) {
            (_, Some(sign)) if SYMBOLS.contains(sign) => (Slot::Symbol(sign as u8), item),
            (Some((role, value)), _) => (Slot::Role(self.sememe(role.trim())), value),
            _ => (if is_first { Slot::First } else { Slot::Basic }, item),
        };
        (slot, self.sememe(value.trim().trim_start_matches(|sign| SYMBOLS.contains(sign))))
    }

    fn add(&mut self, word: &str, definition: &str, items: &[&str], has_first: bool) {
        let number = self.definitions.get(definition).copied().unwrap_or_else(|| {
            let mut items: Vec<_> =
                items.iter().enumerate().map(|(at, item)| self.item(item, has_first && at == 0)).collect();
            items.sort_by_key(|&(slot, _)| slot);
            self.hownet.senses.push(Sense {
                definition: definition.to_owned(),
                is_functional: definition.starts_with('{'),
                items,
            });
            *self.definitions.entry(definition.to_owned()).or_insert(self.hownet.senses.len() as u32 - 1)
        });
        list(&mut self.hownet.words, word, number);
    }

    fn finish(self, source: Source) -> Result<HowNet> {
        let mut hownet = self.hownet;
        hownet.tree.finish().map_err(|problem| Error::input(source.name, problem))?;
        hownet.uses = vec![0; hownet.tree.nodes()];
        let items = hownet.words.values().flatten().flat_map(|&sense| &hownet.senses[sense as usize].items);
        items.for_each(|&(_, sememe)| hownet.uses[sememe as usize] += 1);
        hownet.opposites.sort_unstable();
        Ok(hownet)
    }
}

impl HowNet {
    /// Reads the edition of 2000: `WHOLE.DAT`, which has the sememes, and `glossary.dat`.
    pub fn read_2000(sememes: Source, glossary: Source) -> Result<Self> {
        let (mut builder, mut nodes, mut links) = (Builder::default(), FxHashMap::default(), Vec::new());
        for (number, line) in sememes.lines() {
            let [id, name, parent] = line.split_whitespace().collect::<Vec<_>>()[..] else {
                return Err(
                    sememes.refuse(number, "write a number, a sememe and its parent's number, as in `4 be|是 3`")
                );
            };
            // A name that stands twice means its first place.
            let node = builder.hownet.tree.add(name);
            builder.sememes.entry(name.to_owned()).or_insert(node);
            nodes.insert(id, node);
            links.push((number, node, parent));
        }
        for (number, node, parent) in links {
            let parent =
                nodes.get(parent).ok_or_else(|| sememes.refuse(number, format!("no line has the number {parent}")))?;
            builder.hownet.tree.attach(node, *parent);
        }
        for (number, line) in glossary.lines() {
            let is_tag = |field: &&str| field.bytes().all(|byte| byte.is_ascii_uppercase());
            let tag = line.split_whitespace().skip(1).filter(is_tag).last();
            let parts = tag.map(|tag| line.split_at(tag.as_ptr().addr() - line.as_ptr().addr()));
            let parts =
                parts.and_then(|(word, rest)| Some((word.trim(), rest.split_once(char::is_whitespace)?.1.trim())));
            let (word, definition) = parts.unwrap_or_default();
            let items: Vec<&str> = definition
                .split(',')
                .map(|item| item.trim_matches(['{', '}', ' ']))
                .filter(|item| !item.is_empty())
                .collect();
            if !(1..=MAX_SEMEMES).contains(&items.len()) {
                return Err(
                    glossary.refuse(number, "write a word, its part of speech and its sememes, as in `鲤鱼 N fish|鱼`")
                );
            }
            builder.add(word, definition, &items, true);
        }
        builder.finish(sememes)
    }

    /// Reads OpenHowNet: its `triples` of sememes, any `outlines` of their tree, and `hownet.txt`.
    pub fn read_open(triples: Source, outlines: &[Source], glossary: Source) -> Result<Self> {
        let mut builder = Builder::default();
        for outline in outlines {
            let mut path: Vec<(usize, u32)> = Vec::new();
            for line in outline.text.lines() {
                let Some((indent, (name, _))) = line
                    .split_once('{')
                    .and_then(|(indent, rest)| Some((indent.chars().count(), rest.split_once('}')?)))
                else {
                    continue;
                };
                let node = builder.bilingual(name);
                path.retain(|&(outer, _)| outer < indent);
                path.last().into_iter().for_each(|&(_, parent)| builder.hownet.tree.attach(node, parent));
                path.push((indent, node));
            }
        }
        for (number, line) in triples.lines() {
            let [a, relation, b] = line.split_whitespace().collect::<Vec<_>>()[..] else {
                return Err(triples.refuse(
                    number,
                    "write a sememe, a relation and a sememe, as in `tour|旅游 hypernym WhileAway|消闲`",
                ));
            };
            let (a, b) = (builder.bilingual(a), builder.bilingual(b));
            match relation {
                "hypernym" => builder.hownet.tree.attach(a, b),
                "hyponym" => builder.hownet.tree.attach(b, a),
                "antonym" | "converse" => builder.hownet.opposites.extend([(a, b), (b, a)]),
                _ => return Err(triples.refuse(number, "the relation must be hypernym, hyponym, antonym or converse")),
            }
        }
        // The published file starts with a blank word, so blank lines count.
        let mut lines = glossary.text.trim_end().lines().map(str::trim).enumerate();
        while let Some((number, word)) = lines.next() {
            let definition = lines.next().map_or("", |(_, line)| line);
            let items: Vec<&str> = definition.split_whitespace().collect();
            let is_of_sememes = word.contains(' ') && word.split(' ').all(|part| builder.sememes.contains_key(part));
            if is_of_sememes || !(1..=MAX_SEMEMES).contains(&items.len()) {
                return Err(glossary.refuse(
                    number,
                    "write a word, and its sememes on the next line; a line is missing here or just before",
                ));
            } else if !word.is_empty() {
                builder.add(word, definition, &items, false);
            }
        }
        builder.finish(triples)
    }

    pub(super) fn words(&self) -> usize {
        self.words.len()
    }

    pub(super) fn sense_numbers(&self, hash: u64) -> &[u32] {
        self.words.get(&hash).map_or(&[], Vec::as_slice)
    }

    /// The senses of the word with this hash.
    pub fn senses(&self, hash: u64) -> impl ExactSizeIterator<Item = &Sense> + Clone {
        self.sense_numbers(hash).iter().map(|&number| &self.senses[number as usize])
    }

    /// Whether a node is a word that a definition quotes, and no sememe.
    pub fn is_literal(&self, node: u32) -> bool {
        self.tree.name(node).starts_with('(')
    }

    /// Minus the logarithm of the share of words that have a sememe.
    pub fn rarity(&self, sememe: u32) -> f32 {
        ((self.words.len() + 1) as f32 / self.uses[sememe as usize].max(1) as f32).ln().max(0.1)
    }

    /// Whether two sememes are opposites.
    pub fn are_opposites(&self, a: u32, b: u32) -> bool {
        self.opposites.binary_search(&(a, b)).is_ok()
    }
}
