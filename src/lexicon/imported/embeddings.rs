//! A user's word vectors, from word2vec's text format.

use borsh::{BorshDeserialize, BorshSerialize};
use rustc_hash::FxHashMap;

use super::{Source, key};
use crate::error::{Error, Result};

const MAX_DIMENSIONS: usize = 4096;
/// That is a million words of 256 dimensions.
const MAX_COMPONENTS: usize = 256 << 20;

/// Vectors of one byte a component, each scaled so that its largest is 127.
#[derive(Default, BorshSerialize, BorshDeserialize)]
pub struct Embeddings {
    dimensions: usize,
    components: Vec<u8>,
    rows: FxHashMap<u64, u32>,
}

impl Embeddings {
    /// The vector of the word with this hash.
    pub fn vector(&self, hash: u64) -> Option<&[u8]> {
        self.rows.get(&hash).map(|&row| &self.components[row as usize * self.dimensions..][..self.dimensions])
    }

    /// How many words it has.
    pub fn words(&self) -> usize {
        self.rows.len()
    }
}

/// The cosine of two such vectors.
pub fn cosine(a: &[u8], b: &[u8]) -> f32 {
    let dot = |a: &[u8], b: &[u8]| {
        a.iter().zip(b).map(|(&a, &b)| i32::from(a as i8) * i32::from(b as i8)).sum::<i32>() as f32
    };
    dot(a, b) / (dot(a, a) * dot(b, b)).sqrt().max(1.0)
}

/// Reads vectors a line at a time, since their files have gigabytes.
#[derive(Default)]
pub struct EmbeddingsReader {
    /// Those read so far.
    pub embeddings: Embeddings,
    /// How many more words the header has promised.
    pub lines_to_come: usize,
    values: Vec<f32>,
}

impl EmbeddingsReader {
    /// Reads line `number`, counted from 0, of the file `name`.
    pub fn add(&mut self, name: &str, number: usize, line: &str) -> Result<()> {
        let (all, source) = (&mut self.embeddings, Source { name, text: line });
        // A word may be a wide space.
        let mut fields = line.split_ascii_whitespace();
        let Some(word) = fields.next() else { return Ok(()) };
        self.values.clear();
        self.values
            .extend(fields.clone().map_while(|field| field.parse::<f32>().ok().filter(|value| value.is_finite())));
        let is_header = all.dimensions == 0 && self.values.len() == 1 && word.parse::<u64>().is_ok();
        self.lines_to_come = if is_header { word.parse().unwrap_or(0) } else { self.lines_to_come.saturating_sub(1) };
        if all.dimensions == 0 {
            all.dimensions = if is_header { self.values[0] as usize } else { self.values.len() };
        }
        if !(2..=MAX_DIMENSIONS).contains(&all.dimensions) {
            return Err(source.refuse(
                number,
                format!("write a word and its 2 to {MAX_DIMENSIONS} numbers; save a binary file as text first"),
            ));
        } else if is_header {
            return Ok(());
        } else if self.values.len() != all.dimensions || fields.count() != all.dimensions {
            return Err(
                source.refuse(number, format!("write a word and {} numbers, as the first line has it", all.dimensions))
            );
        } else if all.components.len() + all.dimensions > MAX_COMPONENTS {
            let problem =
                format!("it has over {} words; import the commonest, which come first, with --limit", all.rows.len());
            return Err(Error::input(name, problem));
        }
        // The commoner of two words that fold alike comes first.
        let row = (all.components.len() / all.dimensions) as u32;
        if *all.rows.entry(key(word)).or_insert(row) == row {
            let largest = self.values.iter().fold(f32::MIN_POSITIVE, |largest, value| largest.max(value.abs()));
            all.components.extend(self.values.iter().map(|value| (value / largest * 127.0).round() as i8 as u8));
        }
        Ok(())
    }
}
