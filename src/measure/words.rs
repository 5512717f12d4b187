//! The similarity of two words, by each method, with its reasons.

use std::sync::OnceLock;

use serde::Serialize;

use super::Occurrences;
use super::crowding::Crowding;
use super::peers::Peers;
use super::senses::{Senses, by_depth, by_distance};
use crate::error::{Error, Result};
use crate::lexicon::imported::{Lexicon, Sense, Slot, Tree, cosine};
use crate::lexicon::{Language, Vector, Vocabulary};
use crate::score::spelling_overlap;
use crate::text::word_hash;

/// A measure of two words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum WordMethod {
    /// The built-in vectors and the spelling, with whatever lexicons are loaded
    Default,
    /// Liu and Li's measure on HowNet
    Liu2002,
    /// The same, with the depth of the sememes (reconstructed)
    Depth,
    /// The edges between two concepts of WordNet, Cilin or HowNet
    Path,
    /// Lin's share of the concepts' information that they have in common
    Lin,
    /// Resnik's information of their common ancestor
    Resnik,
    /// The cosine of the imported word vectors, or else of the built-in ones
    Vectors,
    /// The cosine of the words that stand near each in --corpus
    Context,
    /// The normalised Google distance, from the documents of --corpus
    Ngd,
}

/// What a method says of two words.
#[derive(Debug, Default, Serialize)]
pub struct WordScore {
    /// From 0 to 1; none if the method does not know one of the words.
    pub score: Option<f32>,
    /// For `ngd`, the distance itself; none if it is infinite.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub distance: Option<f32>,
    /// The two senses or concepts that are closest.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub senses: Vec<String>,
    /// The sememes that both of those have.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub shared_sememes: Vec<String>,
    /// What the score rests on, a line each.
    pub reasons: Vec<String>,
}

impl WordMethod {
    /// Whether it counts in a corpus.
    pub fn needs_corpus(self) -> bool {
        matches!(self, Self::Context | Self::Ngd)
    }

    /// Refuses a lexicon that it cannot work with.
    pub fn check(self, lexicon: &Lexicon) -> Result<()> {
        let needed = match self {
            Self::Liu2002 | Self::Depth if lexicon.hownets.is_empty() => "HowNet",
            Self::Path | Self::Lin | Self::Resnik if lexicon.hownets.is_empty() && lexicon.thesauri.is_empty() => {
                "WordNet, Cilin or HowNet"
            }
            _ => return Ok(()),
        };
        let remedy = "`leitong lexicon get openhownet --out DIR` makes one";
        Err(Error::setting("--method", format!("it needs a --lexicon that has {needed}; {remedy}")))
    }
}

impl WordScore {
    pub(super) fn new(score: f32, reason: String) -> Self {
        Self { score: Some(score.clamp(0.0, 1.0)), reasons: vec![reason], ..Self::default() }
    }

    fn explain(&mut self, tree: &Tree, [a, b]: [&Sense; 2]) {
        self.senses = vec![a.definition.clone(), b.definition.clone()];
        let shared = a.items.iter().filter(|item| b.items.iter().any(|other| other.1 == item.1));
        self.shared_sememes = shared.map(|item| tree.name(item.1).to_owned()).collect();
    }
}

fn by_senses(lexicon: &Lexicon, [a, b]: [u64; 2], method: WordMethod) -> Option<WordScore> {
    lexicon.hownets.iter().find_map(|(name, hownet)| {
        let of_nodes = if method == WordMethod::Depth { by_depth } else { by_distance };
        let (similarity, senses) = Senses { hownet, of_nodes }.closest(a, b)?;
        let mut found = WordScore::new(similarity, format!("their closest senses in {name}"));
        found.explain(&hownet.tree, senses);
        Some(found)
    })
}

fn in_tree(name: &str, tree: &Tree, [ours, theirs]: [&[u32]; 2], method: WordMethod) -> Option<WordScore> {
    let pairs = ours.iter().flat_map(|&a| theirs.iter().map(move |&b| (a, b, tree.meet(a, b))));
    let scored = pairs.map(|(a, b, meeting)| {
        let shared = meeting.map_or(0.0, |meeting| tree.information(meeting.ancestor));
        let score = match method {
            WordMethod::Resnik => shared,
            WordMethod::Lin if a == b => 1.0,
            WordMethod::Lin => 2.0 * shared / (tree.information(a) + tree.information(b)),
            WordMethod::Depth => by_depth(meeting),
            _ => by_distance(meeting),
        };
        (score, a, b, meeting)
    });
    let (score, a, b, meeting) = scored.reduce(|best, next| if next.0 > best.0 { next } else { best })?;
    let reason = match meeting {
        Some(meeting) if a != b => {
            format!("{} steps apart in {name}, under {}", meeting.distance, tree.name(meeting.ancestor))
        }
        Some(_) => format!("under one concept in {name}"),
        None => format!("in different trees of {name}"),
    };
    Some(WordScore { senses: [a, b].map(|node| tree.name(node).to_owned()).into(), ..WordScore::new(score, reason) })
}

fn by_concepts(lexicon: &Lexicon, hashes: [u64; 2], method: WordMethod) -> Option<WordScore> {
    let in_thesauri = lexicon
        .thesauri
        .iter()
        .map(|(name, all)| in_tree(name, &all.tree, hashes.map(|hash| all.concepts(hash)), method));
    let in_hownets = lexicon.hownets.iter().map(|(name, hownet)| {
        let [ours, theirs] = hashes.map(|hash| -> Vec<u32> {
            // Without a first sememe, any may be what the word is.
            let heads = |sense: &Sense| if sense.items[0].0 == Slot::First { 1 } else { sense.items.len() };
            hownet.senses(hash).flat_map(|sense| &sense.items[..heads(sense)]).map(|item| item.1).collect()
        });
        in_tree(name, &hownet.tree, [&ours, &theirs], method)
    });
    in_thesauri.chain(in_hownets).flatten().next()
}

fn imported_cosine(lexicon: &Lexicon, [a, b]: [u64; 2]) -> Option<f32> {
    lexicon.embeddings.as_ref().and_then(|all| Some(cosine(all.vector(a)?, all.vector(b)?)))
}

fn built_in_vectors(language: &Language, words: [&str; 2]) -> [Vector; 2] {
    words.map(|word| Vocabulary::get().vector(word, &language.word(word_hash(word))))
}

fn known_cosine([a, b]: [Vector; 2]) -> Option<f32> {
    (a.is_known() && b.is_known()).then(|| a.cosine(&b))
}

/// A weighted mean of all that is known.
fn combined(language: &Language, peers: &[Peers], crowding: &Crowding, words @ [a, b]: [&str; 2]) -> WordScore {
    let (lexicon, hashes, mut found) = (&language.lexicon, words.map(word_hash), WordScore::default());
    let [ours, theirs] = hashes.map(|hash| language.word(hash));
    let mut parts = vec![(0.2, spelling_overlap(a, b), "spelling".to_owned())];
    let vectors = built_in_vectors(language, words);
    let correction = crowding.correction(vectors);
    let alone = known_cosine(vectors).filter(|_| peers.is_empty());
    parts.extend(alone.map(|cosine| (1.0, cosine + correction, "built-in vectors".to_owned())));
    parts.extend(imported_cosine(lexicon, hashes).map(|cosine| (1.0, cosine, "imported vectors".to_owned())));
    let mut are_opposed =
        Vocabulary::get().are_opposites(&ours, &theirs) || language.opposites(&ours).contains(&theirs.meaning);
    for ((name, hownet), peers) in lexicon.hownets.iter().zip(peers) {
        let cosine = peers.cosine(hashes, vectors) + correction;
        parts.push((0.7, cosine, format!("built-in vectors, with those of words that {name} defines alike")));
        let senses = Senses { hownet, of_nodes: by_depth };
        let pairs = hownet.senses(hashes[0]).flat_map(|a| hownet.senses(hashes[1]).map(move |b| [a, b]));
        let overlaps = pairs.map(|pair| (senses.overlap(pair), pair));
        if let Some(((overlap, has_opposites), pair)) =
            overlaps.reduce(|best, next| if next.0.0 > best.0.0 { next } else { best })
        {
            parts.push((0.6, overlap, format!("sememes in {name}")));
            are_opposed |= has_opposites;
            if found.senses.is_empty() {
                found.explain(&hownet.tree, pair);
            }
        }
    }
    for (name, all) in &lexicon.thesauri {
        let concepts = in_tree(name, &all.tree, hashes.map(|hash| all.concepts(hash)), WordMethod::Lin);
        parts.extend(concepts.and_then(|concepts| Some((0.4, concepts.score?, concepts.reasons.concat()))));
    }
    parts.iter_mut().for_each(|(_, value, _)| *value = value.clamp(0.0, 1.0));
    let mean = super::texts::weighted_mean(parts.iter().map(|&(weight, value, _)| (weight, value)));
    found.reasons.extend(parts.iter().map(|(_, value, source)| format!("{value:.2}: {source}")));
    found.score = Some(if a == b {
        1.0
    } else if ours.meaning == theirs.meaning {
        found.reasons.push("they are listed as synonyms".to_owned());
        (mean + 1.0) / 2.0
    } else if are_opposed {
        found.reasons.push("they are opposites".to_owned());
        mean * 0.7
    } else {
        mean
    });
    found
}

/// Measures pairs of words by one method.
pub struct WordMeasure<'a> {
    language: &'a Language,
    /// The counts of the words, for the methods that need them.
    corpus: Occurrences,
    method: WordMethod,
    peers: Vec<Peers<'a>>,
    /// Only the default needs it.
    crowding: OnceLock<Crowding>,
}

impl<'a> WordMeasure<'a> {
    /// A measure by a method that has been checked against the lexicon.
    pub fn new(language: &'a Language, corpus: Occurrences, method: WordMethod) -> Self {
        let hownets = language.lexicon.hownets.iter().filter(|_| method == WordMethod::Default);
        let peers = hownets.map(|(_, hownet)| Peers::new(hownet)).collect();
        Self { language, corpus, method, peers, crowding: OnceLock::new() }
    }

    /// What it says of two folded words.
    pub fn score(&self, words: [&str; 2]) -> WordScore {
        let Self { language, ref corpus, method, ref peers, ref crowding } = *self;
        let (lexicon, hashes) = (&language.lexicon, words.map(word_hash));
        let score = |[a, b]: [u64; 2], words: [&str; 2]| match method {
            WordMethod::Default => Some(combined(language, peers, crowding.get_or_init(Crowding::new), words)),
            WordMethod::Liu2002 | WordMethod::Depth => by_senses(lexicon, [a, b], method),
            WordMethod::Path | WordMethod::Lin | WordMethod::Resnik => by_concepts(lexicon, [a, b], method),
            WordMethod::Vectors if lexicon.embeddings.is_some() => imported_cosine(lexicon, [a, b])
                .map(|cosine| WordScore::new(cosine, "the cosine of the imported vectors".to_owned())),
            WordMethod::Vectors => known_cosine(built_in_vectors(language, words))
                .map(|cosine| WordScore::new(cosine, "the cosine of the built-in vectors".to_owned())),
            WordMethod::Context => corpus.by_context([a, b]),
            WordMethod::Ngd => corpus.by_documents([a, b]),
        };
        let is_known = |side: &usize| score([hashes[*side]; 2], [words[*side]; 2]).is_some();
        score(hashes, words).filter(|_| !words.contains(&"")).unwrap_or_else(|| {
            let unknown = (0..2)
                .filter(|side| !is_known(side))
                .map(|side| format!("{:?} is not known to this method", words[side]));
            let reasons: Vec<String> = unknown.collect();
            WordScore {
                reasons: if reasons.is_empty() { vec!["no one source has both words".to_owned()] } else { reasons },
                ..WordScore::default()
            }
        })
    }
}
