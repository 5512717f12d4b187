//! `leitong words`: explains how alike two words are, or scores a file of pairs.

use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, PoisonError};

use arrow::array::{ArrayRef, Float32Array};
use clap::Args;
use rayon::iter::{ParallelBridge, ParallelIterator};

use super::flags::{Words, threads, use_threads};
use super::pair_file::PairFile;
use super::{harmless, print, print_json};
use crate::error::{Error, Result};
use crate::input::{self, Texts, Wanted};
use crate::lexicon::{Additions, Language};
use crate::measure::{Occurrences, WordMeasure, WordMethod, WordScore};
use crate::settings::Settings;
use crate::text::{Segmenter, UserWord, fold, word_hash};

/// No word is longer, and segmenting slows down with the longest.
const MAX_WORD_BYTES: usize = 200;

/// Explain how alike two words are, or score a file of pairs
#[derive(Args)]
#[command(after_help = "\
Examples:
  leitong words 医生 大夫
  leitong words 男人 女人 --method liu2002 --lexicon lexicon
  leitong words 股票 基金 --method ngd --corpus news.parquet
  leitong words --pairs pairs.csv --out scored.parquet")]
pub(super) struct CompareWords {
    /// The two words
    #[arg(value_names = ["WORD_A", "WORD_B"], num_args = 2, required_unless_present = "pairs", conflicts_with = "pairs")]
    pair: Vec<String>,
    /// The measure
    #[arg(long, value_name = "NAME", default_value = "default")]
    method: WordMethod,
    /// Print one JSON object
    #[arg(long, conflicts_with = "pairs")]
    json: bool,
    /// A table with the words in the columns text_a and text_b
    #[arg(long, value_name = "FILE", requires = "out")]
    pairs: Option<String>,
    /// The Parquet file to write: the table's rows with their score
    #[arg(long, value_name = "FILE", requires = "pairs")]
    out: Option<String>,
    /// The texts that `context` and `ngd` count in, given as for dedup; repeatable
    #[arg(long, value_name = "INPUT")]
    corpus: Vec<String>,
    /// For `ngd`, counts from elsewhere: the documents with each word, with both, and in all
    #[arg(long, value_name = "A,B,BOTH,ALL", value_delimiter = ',', conflicts_with_all = ["corpus", "pairs"])]
    counts: Vec<u64>,
    /// The corpus's column with the text; repeat it to join several [default: text]
    #[arg(long, value_name = "NAME", requires = "corpus")]
    text_column: Vec<String>,
    /// The encoding of text files, such as gb18030 [default: detected]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// How many threads to use [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Print nothing but errors
    #[arg(long, short, requires = "pairs")]
    quiet: bool,
    #[command(flatten)]
    words: Words,
}

fn explain(found: &WordScore, words: [&str; 2]) -> String {
    let mut lines = vec![found.score.map_or("no score".to_owned(), |score| format!("score {score:.3}"))];
    found.distance.iter().for_each(|distance| lines[0] += &format!(", distance {distance:.3}"));
    lines.extend(words.iter().zip(&found.senses).map(|(word, sense)| format!("  {word}: {sense}")));
    lines
        .extend((!found.shared_sememes.is_empty()).then(|| format!("  both have {}", found.shared_sememes.join(", "))));
    lines.extend(found.reasons.iter().map(|reason| format!("  {reason}")));
    lines.iter().map(|line| harmless(line)).collect::<Vec<_>>().join("\n")
}

impl CompareWords {
    /// Counts some pairs of folded words in the corpus, in which those that the dictionary lacks are kept whole.
    fn count(&self, pairs: &[[String; 2]], additions: &Additions) -> Result<Occurrences> {
        let (plain, mut additions) = (Segmenter::default(), additions.clone());
        let unknown = pairs
            .iter()
            .flatten()
            .filter(|word| (1..=MAX_WORD_BYTES).contains(&word.len()) && !word.is_ascii() && !plain.knows(word));
        additions.words.extend(unknown.map(|word| UserWord { word: word.clone(), frequency: None, tag: None }));
        let (language, wanted_pairs) = (
            Language::new(&additions)?,
            Occurrences::of(pairs.iter().map(|pair| pair.each_ref().map(|word| word_hash(word)))),
        );
        let text = if self.text_column.is_empty() { vec!["text".to_owned()] } else { self.text_column.clone() };
        let wanted = Wanted {
            text,
            encoding: self.encoding.as_deref().map(input::encoding_named).transpose()?,
            ..Wanted::default()
        };
        let (files, all) = (input::discover(&self.corpus, &[])?.0, Mutex::new(Occurrences::default()));
        input::batches_in(&files, &wanted).par_bridge().try_for_each(|batch| -> Result<()> {
            let (file, batch) = batch?;
            let texts = Texts::new(&batch, &wanted.text, file)?;
            let folded = (0..batch.num_rows()).filter_map(|row| texts.get(row).ok()).map(|text| fold(&text));
            let counts = wanted_pairs.count(&language, folded, self.method == WordMethod::Context);
            all.lock().unwrap_or_else(PoisonError::into_inner).absorb(counts);
            Ok(())
        })?;
        Ok(all.into_inner().unwrap_or_else(PoisonError::into_inner))
    }

    fn given_counts(&self) -> Result<WordScore> {
        match self.counts[..] {
            _ if self.method != WordMethod::Ngd => Err(Error::setting("--counts", "they are for --method ngd")),
            [a, b, both, all] if a.min(b) >= both.max(1) && a.max(b) <= all => {
                Ok(WordScore::of_counts([a, b, both, all]))
            }
            _ => {
                Err(Error::setting("--counts", "give four, where each word's is from 1 to ALL, and no less than BOTH"))
            }
        }
    }

    fn show(&self, found: &WordScore) -> Result<()> {
        if self.json { print_json(found) } else { print(explain(found, [&self.pair[0], &self.pair[1]])) }
    }

    pub fn run(self) -> Result<()> {
        if !self.counts.is_empty() {
            return self.show(&self.given_counts()?);
        } else if self.method.needs_corpus() == self.corpus.is_empty() {
            return Err(Error::setting(
                "--corpus",
                "--method context and --method ngd need one, and no other method takes one",
            ));
        }
        use_threads(threads(self.threads))?;
        let mut settings = Settings::pipeline("default")?;
        self.words.apply(&mut settings);
        let additions = crate::run::additions(&settings)?;
        let language = Language::new(&additions)?;
        self.method.check(&language.lexicon)?;
        let file = self
            .pairs
            .as_ref()
            .map(|pairs| PairFile::open(pairs, ["text_a", "text_b"], &[], self.encoding.as_deref()))
            .transpose()?;
        let mut corpus = Occurrences::default();
        if self.method.needs_corpus() {
            let mut pairs: Vec<[String; 2]> = self
                .pair
                .as_chunks()
                .0
                .iter()
                .map(|pair: &[String; 2]| pair.each_ref().map(|word| fold(word)))
                .collect();
            let folded = |pairs: &[[&str; 2]]| Ok(pairs.iter().map(|pair| pair.map(fold)).collect::<Vec<_>>());
            file.iter().try_for_each(|file| {
                file.map(folded, |_, some| {
                    pairs.extend(some);
                    Ok(())
                })
            })?;
            corpus = self.count(&pairs, &additions)?;
        }
        let measure = WordMeasure::new(&language, corpus, self.method);
        let score = |[a, b]: [&str; 2]| measure.score([&fold(a), &fold(b)]);
        let (Some(file), Some(out)) = (file, &self.out) else {
            return self.show(&score([&self.pair[0], &self.pair[1]]));
        };
        let rows = file.extend(out, |pairs| {
            let found: Vec<WordScore> = pairs.iter().copied().map(score).collect();
            let column = |value: fn(&WordScore) -> Option<f32>| {
                Arc::new(found.iter().map(value).collect::<Float32Array>()) as ArrayRef
            };
            let distances = (self.method == WordMethod::Ngd).then(|| ("distance", column(|found| found.distance)));
            Ok(std::iter::once(("score", column(|found| found.score))).chain(distances).collect())
        })?;
        if !self.quiet {
            eprintln!("Scored {} pairs; they are in {out}.", indicatif::HumanCount(rows as u64));
        }
        Ok(())
    }
}
