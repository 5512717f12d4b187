//! The groups of flags that several commands share, and how they override a pipeline's settings.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use bytesize::ByteSize;
use clap::Args;
use clap::builder::NonEmptyStringValueParser;

use crate::measure::TextMethod;
use crate::run::Resources;
use crate::settings::{AlsoDrop, Keep, OnDuplicateId, Settings};

fn set<T>(setting: &mut T, flag: Option<T>) {
    if let Some(value) = flag {
        *setting = value;
    }
}

/// An unset shell variable gives an empty name, which would mean the current folder.
pub(super) fn not_empty() -> NonEmptyStringValueParser {
    NonEmptyStringValueParser::new()
}

fn given<T>(values: Vec<T>) -> Option<Vec<T>> {
    (!values.is_empty()).then_some(values)
}

#[derive(Args)]
#[command(next_help_heading = "Input")]
pub(super) struct Reading {
    /// The column with the text; repeat it to join several. Dots reach into structs [default: text]
    #[arg(long, value_name = "NAME")]
    text_column: Vec<String>,
    /// The column with the ids [default: id]
    #[arg(long, value_name = "NAME")]
    id_column: Option<String>,
    /// Make ids from each row's file and position
    #[arg(long, conflicts_with = "id_column")]
    row_ids: bool,
    /// The encoding of text files, such as gb18030 [default: detected]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
}

impl Reading {
    pub fn apply(self, settings: &mut Settings) {
        set(&mut settings.text_columns, given(self.text_column));
        settings.row_ids = self.row_ids || settings.row_ids && self.id_column.is_none();
        set(&mut settings.id_column, self.id_column);
        set(&mut settings.encoding, self.encoding.map(Some));
    }
}

#[derive(Args)]
#[command(next_help_heading = "Words")]
pub(super) struct Words {
    /// Words to keep whole, one a line, each with an optional frequency and tag as for jieba
    #[arg(long, value_name = "FILE")]
    dictionary: Option<PathBuf>,
    /// Words that are never keywords, one a line
    #[arg(long, value_name = "FILE")]
    stop_words: Option<PathBuf>,
    /// A folder that `leitong lexicon` made
    #[arg(long, value_name = "DIR")]
    lexicon: Option<PathBuf>,
}

impl Words {
    pub fn apply(&self, settings: &mut Settings) {
        set(&mut settings.dictionary, self.dictionary.clone().map(Some));
        set(&mut settings.stop_words, self.stop_words.clone().map(Some));
        set(&mut settings.lexicon, self.lexicon.clone().map(Some));
    }
}

#[derive(Args)]
#[command(next_help_heading = "Judging")]
pub(super) struct Scoring {
    /// default, copies, training-corpus, audit, liao2016, or a TOML file of settings
    #[arg(long, value_name = "NAME|FILE", default_value = "default")]
    pipeline: String,
    /// The least score for merging. It never overrides a conflicting fact [default: 0.8]
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    threshold: Option<f64>,
    /// An encoder or a pair classifier for a second opinion, or a tagger of keywords: a folder or a Hugging Face name; repeatable
    #[arg(long, value_name = "NAME|DIR", value_parser = not_empty())]
    model: Vec<String>,
    /// For liao2016, the weight of meaning against syntax [default: 0.88]
    #[arg(long, value_name = "X")]
    liao_a: Option<f64>,
    /// For liao2016, the weight of structure against word order [default: 0.5]
    #[arg(long, value_name = "X")]
    liao_b: Option<f64>,
}

impl Scoring {
    /// The pipeline, with these flags, a method and some words applied.
    pub fn settings(&self, method: Option<TextMethod>, words: &Words) -> crate::Result<Settings> {
        let mut settings = Settings::pipeline(&self.pipeline)?;
        set(&mut settings.method, method);
        set(&mut settings.threshold, self.threshold);
        set(&mut settings.models, given(self.model.clone()));
        set(&mut settings.liao_a, self.liao_a);
        set(&mut settings.liao_b, self.liao_b);
        if self.liao_a.or(self.liao_b).is_some() && settings.method != TextMethod::Liao2016 {
            return Err(crate::Error::setting("--liao-a and --liao-b", "they are for --method liao2016"));
        }
        words.apply(&mut settings);
        Ok(settings)
    }
}

fn weighted_column(text: &str) -> Result<(String, f64), String> {
    let parsed = text.rsplit_once('=').and_then(|(column, weight)| Some((column.to_owned(), weight.parse().ok()?)));
    parsed.ok_or_else(|| "write a column and its weight, as in organisation=0.2".to_owned())
}

#[derive(Args)]
#[command(next_help_heading = "Judging")]
pub(super) struct Judging {
    /// What gives the score [default: default]
    #[arg(long, value_name = "NAME")]
    pub method: Option<TextMethod>,
    /// Also drop these, separated by commas
    #[arg(long, value_name = "KINDS", value_delimiter = ',')]
    drop: Vec<AlsoDrop>,
    /// Which copy stays: first, longest, max:COLUMN or min:COLUMN [default: first]
    #[arg(long, value_name = "RULE")]
    keep: Option<Keep>,
    /// What to do when one id has two different texts [default: error]
    #[arg(long, value_name = "ACTION")]
    on_duplicate_id: Option<OnDuplicateId>,
    /// Compare only rows that agree on this column
    #[arg(long, value_name = "COLUMN")]
    within: Option<String>,
    /// Compare only rows that differ in this column
    #[arg(long, value_name = "COLUMN")]
    across: Option<String>,
    /// Mix the similarity of a column into the score; repeatable
    #[arg(long, value_name = "COLUMN=WEIGHT", value_parser = weighted_column)]
    field: Vec<(String, f64)>,
    /// A blank form, whose wording counts as no overlap [default: inferred by the audit pipeline]
    #[arg(long, value_name = "FILE")]
    template: Option<PathBuf>,
}

impl Judging {
    pub fn apply(self, settings: &mut Settings) {
        set(&mut settings.drop, given(self.drop));
        settings.drop.sort_unstable();
        settings.drop.dedup();
        set(&mut settings.keep, self.keep);
        set(&mut settings.on_duplicate_id, self.on_duplicate_id);
        set(&mut settings.within, self.within.map(Some));
        set(&mut settings.across, self.across.map(Some));
        set(&mut settings.fields, given(self.field).map(FromIterator::from_iter));
        set(&mut settings.template, self.template.map(Some));
    }
}

#[derive(Args)]
#[command(next_help_heading = "Archive")]
pub(super) struct Archive {
    /// Also compare with all rows in this index, and add tonight's to it
    #[arg(long, value_name = "DIR", value_parser = not_empty())]
    pub index: Option<String>,
    /// A name for tonight's rows, by which `index remove --batch` can undo them
    #[arg(long, value_name = "NAME", requires = "index", value_parser = not_empty())]
    pub batch: Option<String>,
    /// State that no other job writes to the index, where its store cannot lock it (S3)
    #[arg(long, requires = "index")]
    pub single_writer: bool,
    /// Also compare with this reference set, which is neither deduplicated nor written out; repeatable
    #[arg(long, value_name = "INPUT")]
    pub against: Vec<String>,
    /// The reference set's text column [default: as the input's]
    #[arg(long, value_name = "NAME", requires = "against")]
    against_text_column: Vec<String>,
    /// The reference set's id column [default: as the input's]
    #[arg(long, value_name = "NAME", requires = "against")]
    against_id_column: Option<String>,
    /// Make the reference set's ids from each row's file and position
    #[arg(long, requires = "against", conflicts_with = "against_id_column")]
    against_row_ids: bool,
}

impl Archive {
    pub fn apply(&self, settings: &mut Settings) {
        set(&mut settings.against_text_columns, given(self.against_text_column.clone()).map(Some));
        set(&mut settings.against_id_column, self.against_id_column.clone().map(Some));
        set(&mut settings.against_row_ids, self.against_row_ids.then_some(Some(true)));
    }
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub(super) struct Writing {
    /// The output folder
    #[arg(long, value_name = "DIR", value_parser = not_empty())]
    pub out: String,
    /// Replace the output of another run
    #[arg(long)]
    pub overwrite: bool,
    /// Where work files go until the job is done [default: in the output folder]
    #[arg(long, value_name = "DIR", value_parser = not_empty())]
    pub work_dir: Option<String>,
    /// Print nothing but errors
    #[arg(long, short)]
    pub quiet: bool,
}

fn seconds(text: &str) -> Result<Duration, String> {
    text.parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f32(seconds).ok())
        .filter(|time| time.as_secs() < 1 << 30)
        .ok_or_else(|| "give a number of seconds".to_owned())
}

#[derive(Args)]
#[command(next_help_heading = "Running")]
pub(super) struct Running {
    /// How many threads to use [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// The most memory to use; what does not fit goes to work files
    #[arg(long, value_name = "SIZE", default_value = "2GiB")]
    memory: ByteSize,
    /// Start saving work for a resume after this many seconds
    #[arg(long, value_name = "SECONDS", default_value = "4", value_parser = seconds)]
    checkpoint_after: Duration,
}

/// The threads that a flag asks for, or one for each core.
pub(super) fn threads(flag: Option<NonZeroUsize>) -> usize {
    flag.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get)
}

/// Sets the number of threads of a command that runs no job.
pub(super) fn use_threads(threads: usize) -> crate::Result<()> {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build_global().map_err(crate::Error::failed)
}

impl Running {
    pub fn resources(&self) -> Resources {
        Resources { threads: threads(self.threads), memory: self.memory.as_u64(), patience: self.checkpoint_after }
    }
}
