//! Chooses, from the earlier documents that share keys with one, those worth scoring.

use std::cmp::Reverse;

use borsh::{BorshDeserialize, BorshSerialize};

use super::{Alphabet, Key, Mark};
use crate::document::DocId;

/// Without shared wording, signatures must be this alike. Articles on one topic are mostly less so.
const MIN_LIKENESS: u8 = 26;
const MIN_LIKENESS_WITH_OTHER_NUMBERS: u8 = 66;
/// Under a key that hardly any other document has, less will do.
const MIN_LIKENESS_UNDER_RARE_KEYS: u8 = 15;
/// A title's few characters are all keywords, so it takes more.
const MIN_LIKENESS_OF_TITLES: u8 = 64;
/// Where alphabets are not known, a likeness below this takes three shared keys, which three keywords give.
const SURE_LIKENESS: u8 = 34;
const FAINT_LIKENESS: u8 = 60;
/// The weight of one long sentence, or two short ones.
const MIN_WORDING: u32 = 2;
/// A document's alphabet is compared with those of this many others, for each match that it may keep.
const SIFTED_PER_MATCH: usize = 3;
/// The hundredths of their characters that a near copy shares with its source, and that a translation does.
const MIN_OVERLAP_OF_COPIES: u32 = 66;
const MIN_OVERLAP: u32 = 48;
/// A free rewrite of a paragraph, which has no more than so many different characters, can share this little.
const MIN_OVERLAP_OF_PARAGRAPHS: u32 = 26;
const CHARACTERS_OF_PARAGRAPHS: u32 = 160;

/// How many documents a key's list had when another joined it.
#[derive(Clone, Copy, Debug, PartialEq, BorshSerialize, BorshDeserialize)]
pub enum Crowd {
    /// One or two.
    Rare,
    /// More, but each meets all.
    Common,
    /// Too many for that, so the key says little.
    Crowded,
}

impl Crowd {
    /// The crowd of a list of `len`, of which a newcomer meets a `window`.
    pub fn of(len: usize, window: usize) -> Self {
        match len {
            ..=2 => Self::Rare,
            _ if len <= window => Self::Common,
            _ => Self::Crowded,
        }
    }
}

/// Two documents under one key.
#[derive(Clone, Copy, Debug, BorshSerialize, BorshDeserialize)]
pub struct Hit {
    /// The later document.
    pub doc: DocId,
    /// The earlier.
    pub earlier: DocId,
    weight: u8,
    crowd: Crowd,
    pub(super) likeness: u8,
}

impl Hit {
    /// A hit whose documents' marks are not yet compared.
    pub fn new(doc: DocId, earlier: DocId, key: Key, crowd: Crowd) -> Self {
        let crowd = if key.weight() == Key::EXACT { Crowd::Rare } else { crowd };
        Self { doc, earlier, weight: key.weight(), crowd, likeness: 0 }
    }

    /// The hit, unless the marks rule it out.
    #[inline(always)]
    pub fn between(self, a: &Mark, b: &Mark) -> Option<Self> {
        let likeness = likeness(a, b, self.crowd == Crowd::Rare)?;
        let counts = match self.weight {
            Key::DIGITS => likeness > 0 || self.crowd == Crowd::Rare && a.is_about_as_long_as(b),
            weight => likeness > 0 || weight > 0,
        };
        counts.then_some(Self { likeness, ..self })
    }
}

/// The likeness of two marks, which is 0 if it is too little to count, and `None` if they may not be compared.
#[inline(always)]
fn likeness(a: &Mark, b: &Mark, is_rare: bool) -> Option<u8> {
    let least = match a {
        _ if a.is_of_a_title() => MIN_LIKENESS_OF_TITLES,
        _ if is_rare => MIN_LIKENESS_UNDER_RARE_KEYS,
        _ => MIN_LIKENESS,
    };
    let counts = |&likeness: &u8| {
        likeness >= least && (likeness >= MIN_LIKENESS_WITH_OTHER_NUMBERS || !a.has_other_numbers_than(b))
    };
    (!a.is_on_the_side_of(b)).then(|| Some(a.likeness(b)).filter(counts).unwrap_or(0))
}

/// All that the hits of one pair say.
#[derive(Clone, Copy, Debug, Default, BorshSerialize, BorshDeserialize)]
pub struct Evidence {
    /// The weight of the shared sentences whose lists are short.
    wording: u32,
    /// How many keys they share; and how many of those are of digits alone, have rare lists and have crowded ones.
    keys: u32,
    digits: u32,
    rare: u32,
    crowded: u32,
    likeness: u8,
}

impl Evidence {
    /// Adds a hit.
    pub fn add(&mut self, hit: &Hit) {
        self.keys += 1;
        self.rare += u32::from(hit.crowd == Crowd::Rare);
        match hit.weight {
            _ if hit.crowd == Crowd::Crowded => self.crowded += 1,
            Key::DIGITS => self.digits += 1,
            weight => self.wording += u32::from(weight),
        }
        self.likeness = self.likeness.max(hit.likeness);
    }

    /// How promising the pair is before its marks are known, as those of an index are not.
    pub fn promise(&self) -> u32 {
        self.wording + self.digits + self.keys
    }

    /// The evidence with the marks compared, unless they rule the pair out.
    pub fn between(self, a: &Mark, b: &Mark) -> Option<Self> {
        Some(Self { likeness: likeness(a, b, self.rare > 0)?, ..self })
    }

    fn merit(&self) -> u32 {
        u32::from(self.likeness) + 3 * (self.wording + self.rare.min(10)) + 10 * self.digits
    }

    /// Whether the two belong to a large family, of copies or of one template.
    pub fn is_of_a_family(&self) -> bool {
        self.crowded >= 2
    }

    fn shares_wording(&self) -> bool {
        self.wording >= MIN_WORDING
    }

    /// Whether the pair is worth scoring though its alphabets are not known.
    fn is_enough_alone(&self) -> bool {
        self.shares_wording()
            || self.likeness >= SURE_LIKENESS
            || self.likeness > 0 && (self.keys >= 3 || self.wording + self.digits >= MIN_WORDING)
            || self.crowded >= 3
    }

    /// Whether two documents of these alphabets may say the same, or if `only_copies`, have the same wording.
    pub fn allows(&self, a: Option<&Alphabet>, b: &Alphabet, only_copies: bool) -> bool {
        let Some((overlap, characters)) = a.map(|a| a.overlap(b)) else { return self.is_enough_alone() };
        let is_singled_out = self.rare >= 2 || self.rare == 1 && self.likeness >= MIN_LIKENESS;
        overlap
            >= match () {
                () if only_copies => MIN_OVERLAP_OF_COPIES,
                () if is_singled_out => (MIN_OVERLAP_OF_PARAGRAPHS
                    + characters.saturating_sub(CHARACTERS_OF_PARAGRAPHS) / 3)
                    .min(MIN_OVERLAP),
                () => MIN_OVERLAP,
            }
    }
}

/// Takes out of `found` the earlier documents that only their alphabets can speak for, and returns the best of them.
/// `has_alphabet` says which have one to hand. With `only_copies`, shared wording is not enough either.
pub fn doubtful(
    found: &mut Vec<(DocId, Evidence)>,
    matches: usize,
    only_copies: bool,
    has_alphabet: impl Fn(DocId) -> bool,
) -> Vec<(DocId, Evidence)> {
    let head = family_head(found);
    let is_doubtful =
        |(doc, evidence): &mut (DocId, Evidence)| has_alphabet(*doc) && (only_copies || !evidence.shares_wording());
    let mut doubtful: Vec<_> = found.extract_if(.., is_doubtful).collect();
    doubtful.retain(|(_, evidence)| {
        evidence.likeness > 0 || evidence.wording + evidence.digits > 0 || evidence.crowded >= 3
    });
    doubtful.sort_unstable_by_key(|(doc, evidence)| (Some(*doc) != head, Reverse(evidence.merit()), *doc));
    doubtful.truncate(SIFTED_PER_MATCH * matches);
    doubtful
}

/// The earliest of the documents that share many crowded keys with this one, which holds their family together. The
/// one that shares the most is often just the last before it, and heads like that would make one long chain.
fn family_head(found: &[(DocId, Evidence)]) -> Option<DocId> {
    let family = || found.iter().filter(|(_, evidence)| evidence.is_of_a_family());
    let most = family().map(|(_, evidence)| evidence.crowded).max()?;
    family().filter(|(_, evidence)| evidence.crowded * 3 >= most).map(|&(doc, _)| doc).min()
}

/// Leaves the earlier documents that are worth scoring without a look at their alphabets.
pub fn trust(found: &mut Vec<(DocId, Evidence)>) {
    found.retain(|(_, evidence)| evidence.is_enough_alone());
}

/// Keeps a document's best `matches` earlier documents, as many again that share wording with it, and first
/// the head of its family. Returns whether any that share wording had to be left out.
/// Unless it is `thorough`, one stands for all that have nothing but common sentences to show.
pub fn choose(found: &mut Vec<(DocId, Evidence)>, matches: usize, is_thorough: bool) -> bool {
    let head = family_head(found);
    found.sort_unstable_by_key(|(doc, evidence)| (Reverse(evidence.merit()), *doc));
    let (mut position, mut sharers, mut faint) = (0, 0, 0);
    found.retain(|(doc, evidence)| {
        if position > 0 && !is_thorough && evidence.rare == 0 && evidence.likeness < FAINT_LIKENESS {
            return Some(*doc) == head;
        }
        position += 1;
        let shares = position > matches && evidence.shares_wording();
        sharers += usize::from(shares);
        // A rewrite's source is the best of its faint matches, or next to none would be.
        let is_faint = !evidence.shares_wording() && evidence.digits == 0 && evidence.likeness < FAINT_LIKENESS;
        faint += usize::from(is_faint);
        position <= matches && (!is_faint || faint == 1) || shares && sharers <= matches || Some(*doc) == head
    });
    found.sort_by_key(|(doc, _)| Some(*doc) != head);
    sharers > matches
}
