//! The lexicons that users import: HowNet, Cilin, WordNet, word vectors, and a team's own lists. `docs/methods.md`
//! gives their sources' formats, and the layout of a stored part.

mod cilin;
mod embeddings;
mod hownet;
mod synonyms;
mod thesaurus;
mod tree;
mod wordnet;

use borsh::{BorshDeserialize, BorshSerialize};
pub use cilin::read_cilin;
pub use embeddings::{Embeddings, EmbeddingsReader, cosine};
pub use hownet::{HowNet, Sense, Slot};
pub use synonyms::{ListsReader, TeamLists};
pub use thesaurus::Thesaurus;
pub use tree::{Meeting, Tree};
pub use wordnet::read_wordnet;
use xxhash_rust::xxh3::xxh3_64;

use crate::error::{Error, Result};
use crate::text::{fold, word_hash};

const MAGIC: &[u8] = b"leitong lexicon\n";
/// The version of a stored part's layout that this release writes.
const VERSION: u32 = 1;
const DAMAGED: &str = "it is damaged; import it again";

/// What a lexicon is imported from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// HowNet 2000: glossary.dat and WHOLE.DAT
    Hownet2000,
    /// OpenHowNet: hownet.txt and sememe_triples_taxonomy.txt
    Openhownet,
    /// Tongyici Cilin, extended
    Cilin,
    /// Princeton's data.noun and the like, and an Open Multilingual Wordnet table
    Wordnet,
    /// Word vectors in word2vec's text format
    Vectors,
    /// Your own synonyms and opposites
    Synonyms,
}

/// One import. Stored lexicons have these in this order, so new kinds go last.
#[derive(BorshSerialize, BorshDeserialize)]
#[allow(missing_docs)]
pub enum Part {
    HowNet2000(HowNet),
    OpenHowNet(HowNet),
    Cilin(Thesaurus),
    WordNet(Thesaurus),
    Vectors(Embeddings),
    Synonyms(TeamLists),
}

impl Part {
    /// How many words it knows.
    pub fn words(&self) -> usize {
        match self {
            Self::HowNet2000(hownet) | Self::OpenHowNet(hownet) => hownet.words(),
            Self::Cilin(thesaurus) | Self::WordNet(thesaurus) => thesaurus.words(),
            Self::Vectors(embeddings) => embeddings.words(),
            Self::Synonyms(lists) => lists.spellings().count(),
        }
    }

    /// The bytes of its file.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let body = borsh::to_vec(self).map_err(Error::failed)?;
        Ok([MAGIC, &VERSION.to_le_bytes(), &xxh3_64(&body).to_le_bytes(), &body].concat())
    }

    /// Whether leitong wrote a file that starts with these bytes.
    pub fn is_stored_in(bytes: &[u8]) -> bool {
        bytes.starts_with(MAGIC)
    }

    /// The checked body of a file, or what is wrong with the file.
    pub fn body(bytes: &[u8]) -> Result<&[u8], &'static str> {
        let mut body = bytes.strip_prefix(MAGIC).ok_or("it was not written by `leitong lexicon`; move it away")?;
        match <(u32, u64)>::deserialize(&mut body).map_err(|_| DAMAGED)? {
            (version, _) if version > VERSION => Err("a later leitong wrote it; upgrade leitong, or import it again"),
            (_, checksum) => (checksum == xxh3_64(body)).then_some(body).ok_or(DAMAGED),
        }
    }

    /// The part in a file, or what is wrong with the file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, &'static str> {
        borsh::from_slice(Self::body(bytes)?).map_err(|_| DAMAGED)
    }
}

/// All that a user has imported.
#[derive(Default)]
pub struct Lexicon {
    /// The HowNets, each with its name. That of 2000 comes first, since it tells a word's senses apart.
    pub hownets: Vec<(&'static str, HowNet)>,
    /// The thesauri, each with its name, WordNet first.
    pub thesauri: Vec<(&'static str, Thesaurus)>,
    /// The word vectors.
    pub embeddings: Option<Embeddings>,
    /// The team's own lists.
    pub lists: TeamLists,
}

impl FromIterator<Part> for Lexicon {
    fn from_iter<I: IntoIterator<Item = Part>>(parts: I) -> Self {
        let mut all = Self::default();
        for part in parts {
            match part {
                Part::HowNet2000(hownet) => all.hownets.insert(0, ("HowNet 2000", hownet)),
                Part::OpenHowNet(hownet) => all.hownets.push(("OpenHowNet", hownet)),
                Part::WordNet(thesaurus) => all.thesauri.insert(0, ("WordNet", thesaurus)),
                Part::Cilin(thesaurus) => all.thesauri.push(("Cilin", thesaurus)),
                Part::Vectors(embeddings) => all.embeddings = Some(embeddings),
                Part::Synonyms(lists) => all.lists = lists,
            }
        }
        all
    }
}

impl Lexicon {
    /// Whether it can tell which words are akin.
    pub fn knows_kinship(&self) -> bool {
        !self.hownets.is_empty() || !self.thesauri.is_empty() || self.embeddings.is_some()
    }

    /// The sets of words that a word stands in with its synonyms, as numbers that no two sources share.
    pub fn synsets(&self, hash: u64) -> impl Iterator<Item = u32> {
        let of_thesauri = self.thesauri.iter().map(move |(_, thesaurus)| thesaurus.concepts(hash));
        let all = self.hownets.iter().map(move |(_, hownet)| hownet.sense_numbers(hash)).chain(of_thesauri);
        all.zip(0..).flat_map(|(numbers, source)| numbers.iter().map(move |number| number * 4 + source))
    }
}

/// A file that is being imported.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    /// What to call it.
    pub name: &'a str,
    /// Its text.
    pub text: &'a str,
}

impl<'a> Source<'a> {
    /// Its lines that are not blank, each with its number from 0.
    fn lines(self) -> impl Iterator<Item = (usize, &'a str)> {
        self.text.lines().map(str::trim).enumerate().filter(|(_, line)| !line.is_empty())
    }

    fn refuse(self, line: usize, problem: impl std::fmt::Display) -> Error {
        Error::input(format!("{}, line {}", self.name, line + 1), problem)
    }
}

/// The hash under which a word is looked up.
fn key(word: &str) -> u64 {
    word_hash(&fold(word))
}

/// Lists a word under a number, once.
fn list(words: &mut rustc_hash::FxHashMap<u64, Vec<u32>>, word: &str, number: u32) {
    let numbers = words.entry(key(word)).or_insert_with(|| Vec::with_capacity(1));
    numbers.extend((!numbers.contains(&number)).then_some(number));
}
