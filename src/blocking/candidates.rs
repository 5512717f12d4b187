//! Chooses, from the earlier documents that share keys with one, those worth scoring.

use std::cmp::Reverse;

use borsh::{BorshDeserialize, BorshSerialize};

use super::{Key, Mark};
use crate::document::DocId;

/// Without shared wording, signatures must be this alike. Articles on one topic are mostly less so.
const MIN_LIKENESS: u8 = 26;
const MIN_LIKENESS_OF_ABSTRACTS: u8 = 22;
const MIN_LIKENESS_WITH_OTHER_NUMBERS: u8 = 66;
/// A title's few characters are all keywords, so it takes more.
const MIN_LIKENESS_OF_TITLES: u8 = 64;
/// Below this, the documents must also share three keys, which three keywords give.
const SURE_LIKENESS: u8 = 34;
const FAINT_LIKENESS: u8 = 60;
/// The weight of one long sentence, or two short ones.
const MIN_WORDING: u32 = 2;

/// Two documents under one key.
#[derive(Clone, Copy, Debug, BorshSerialize, BorshDeserialize)]
pub struct Hit {
    /// The later document.
    pub doc: DocId,
    /// The earlier.
    pub earlier: DocId,
    weight: u8,
    is_crowded: bool,
    pub(super) likeness: u8,
}

impl Hit {
    /// A hit whose documents' marks are not yet compared.
    pub fn new(doc: DocId, earlier: DocId, key: Key, is_crowded: bool) -> Self {
        Self { doc, earlier, weight: key.weight(), is_crowded: is_crowded && key.weight() != Key::EXACT, likeness: 0 }
    }

    /// The hit, unless the marks rule it out.
    #[inline]
    pub fn between(self, a: &Mark, b: &Mark) -> Option<Self> {
        let likeness = likeness(a, b)?;
        (!matches!(self.weight, 0 | Key::DIGITS) || likeness > 0).then_some(Self { likeness, ..self })
    }
}

/// The likeness of two marks, which is 0 if it is too little to count, and `None` if they may not be compared.
#[inline]
fn likeness(a: &Mark, b: &Mark) -> Option<u8> {
    let least = match a {
        _ if a.is_of_a_title() => MIN_LIKENESS_OF_TITLES,
        _ if a.has_other_numbers_than(b) => MIN_LIKENESS_WITH_OTHER_NUMBERS,
        _ if a.is_of_an_abstract() => MIN_LIKENESS_OF_ABSTRACTS,
        _ => MIN_LIKENESS,
    };
    (!a.is_on_the_side_of(b)).then(|| Some(a.likeness(b)).filter(|&likeness| likeness >= least).unwrap_or(0))
}

/// All that the hits of one pair say.
#[derive(Clone, Copy, Debug, Default)]
pub struct Evidence {
    /// The weight of the shared keys whose lists are short.
    wording: u32,
    /// The part of that which is digits alone.
    digits: u32,
    /// How many keys they share, and how many of those have crowded lists.
    keys: u32,
    crowded: u32,
    likeness: u8,
}

impl Evidence {
    /// Adds a hit.
    pub fn add(&mut self, hit: &Hit) {
        self.keys += 1;
        self.crowded += u32::from(hit.is_crowded);
        if !hit.is_crowded {
            let is_of_digits = hit.weight == Key::DIGITS;
            self.wording += if is_of_digits { 1 } else { hit.weight.into() };
            self.digits += u32::from(is_of_digits);
        }
        self.likeness = hit.likeness;
    }

    /// How promising the pair is before its marks are known, as those of an index are not.
    pub fn promise(&self) -> u32 {
        self.wording + self.keys
    }

    /// The evidence with the marks compared, unless they rule the pair out.
    pub fn between(self, a: &Mark, b: &Mark) -> Option<Self> {
        let likeness = likeness(a, b)?;
        Some(Self { likeness, wording: self.wording - if likeness == 0 { self.digits } else { 0 }, ..self })
    }

    fn is_enough(&self) -> bool {
        self.likeness >= SURE_LIKENESS
            || self.likeness > 0 && self.keys >= 3
            || self.wording >= MIN_WORDING
            || self.crowded >= 3
    }
}

/// Keeps a document's best `matches` earlier documents, as many again that share wording with it, and the
/// head of its family. Returns whether any that share wording had to be left out.
pub fn choose(found: &mut Vec<(DocId, Evidence)>, matches: usize) -> bool {
    found.retain(|(_, evidence)| evidence.is_enough());
    let family = found
        .iter()
        .filter(|(_, evidence)| evidence.crowded >= 2)
        .max_by_key(|(doc, evidence)| (evidence.crowded, Reverse(*doc)));
    let head = family.map(|&(doc, _)| doc);
    found.sort_unstable_by_key(|(doc, evidence)| (Reverse(u32::from(evidence.likeness) + 3 * evidence.wording), *doc));
    let (mut position, mut sharers) = (0, 0);
    found.retain(|(doc, evidence)| {
        position += 1;
        let shares = position > matches && evidence.wording >= MIN_WORDING;
        sharers += usize::from(shares);
        // A rewrite's source is its best match, or next to none would be.
        let is_faint = evidence.wording < MIN_WORDING && evidence.likeness < FAINT_LIKENESS;
        position <= if is_faint { 1 } else { matches } || shares && sharers <= matches || Some(*doc) == head
    });
    sharers > matches
}
