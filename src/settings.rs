//! What a job is asked to do: a pipeline file's keys, which flags override.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::input::Wanted;
use crate::keywords::Method;
use crate::measure::TextMethod;
use crate::score::Relation;

const BUILT_IN: [(&str, &str); 5] = [
    ("default", include_str!("../pipelines/default.toml")),
    ("copies", include_str!("../pipelines/copies.toml")),
    ("training-corpus", include_str!("../pipelines/training-corpus.toml")),
    ("audit", include_str!("../pipelines/audit.toml")),
    ("liao2016", include_str!("../pipelines/liao2016.toml")),
];

/// Which copy of a cluster stays.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Keep {
    /// The first in input order.
    First,
    /// The one with the most characters.
    Longest,
    /// The one with the greatest value in a column.
    Max(String),
    /// The one with the least.
    Min(String),
}

impl std::str::FromStr for Keep {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.split_once(':') {
            None if text == "first" => Ok(Self::First),
            None if text == "longest" => Ok(Self::Longest),
            Some(("max", column)) if !column.is_empty() => Ok(Self::Max(column.to_owned())),
            Some(("min", column)) if !column.is_empty() => Ok(Self::Min(column.to_owned())),
            _ => Err("keep takes first, longest, max:COLUMN or min:COLUMN".to_owned()),
        }
    }
}

impl TryFrom<String> for Keep {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Keep> for String {
    fn from(keep: Keep) -> Self {
        match keep {
            Keep::First => "first".to_owned(),
            Keep::Longest => "longest".to_owned(),
            Keep::Max(column) => format!("max:{column}"),
            Keep::Min(column) => format!("min:{column}"),
        }
    }
}

impl Keep {
    /// The column that it ranks by.
    pub fn column(&self) -> Option<&str> {
        if let Self::Max(column) | Self::Min(column) = self { Some(column) } else { None }
    }
}

/// What is dropped beside duplicates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum AlsoDrop {
    /// One of two texts that differ in a fact. This loses that fact.
    Variant,
    /// A text that another holds whole.
    Contained,
}

/// What to do when one id has two different texts.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum OnDuplicateId {
    /// Stop, and name both rows.
    Error,
    /// Take the last for the document, and mark the earlier rows `superseded`.
    Last,
}

/// The settings that a result depends on. `docs/settings.md` explains each.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[allow(missing_docs)]
pub struct Settings {
    pub text_columns: Vec<String>,
    pub id_column: String,
    pub row_ids: bool,
    pub on_duplicate_id: OnDuplicateId,
    pub encoding: Option<String>,
    pub against_text_columns: Option<Vec<String>>,
    pub against_id_column: Option<String>,
    pub against_row_ids: Option<bool>,
    pub merge: Vec<Relation>,
    pub drop: Vec<AlsoDrop>,
    pub threshold: f64,
    pub keep: Keep,
    pub keywords: Method,
    pub matches: usize,
    pub passages: bool,
    pub within: Option<String>,
    pub across: Option<String>,
    pub fields: BTreeMap<String, f64>,
    pub template: Option<PathBuf>,
    pub dictionary: Option<PathBuf>,
    pub stop_words: Option<PathBuf>,
    pub carry: Vec<String>,
    pub write_kept: bool,
    // Indexes and outputs that lack these had their defaults.
    #[serde(default)]
    pub method: TextMethod,
    #[serde(default = "liao_a")]
    pub liao_a: f64,
    #[serde(default = "liao_b")]
    pub liao_b: f64,
    pub lexicon: Option<PathBuf>,
    #[serde(default)]
    pub models: Vec<String>,
}

fn liao_a() -> f64 {
    0.88
}

fn liao_b() -> f64 {
    0.5
}

impl Settings {
    /// The built-in pipeline of this name, or else the TOML file at this path. Both start from the default.
    pub fn pipeline(name: &str) -> Result<Self> {
        let text = match BUILT_IN.iter().find(|(known, _)| *known == name) {
            Some((_, text)) => (*text).to_owned(),
            None if Path::new(name).is_file() => crate::input::read_text(Path::new(name), None)?,
            None => {
                let names = BUILT_IN.map(|(name, _)| name).join(", ");
                return Err(Error::setting("--pipeline", format!("{name} is neither a TOML file nor one of {names}")));
            }
        };
        let parse = |text: &str| text.parse::<toml::Table>().map_err(|error| Error::input(name, error));
        let mut keys = parse(BUILT_IN[0].1)?;
        keys.extend(parse(&text)?);
        let mut settings: Self =
            keys.try_into().map_err(|error| Error::input(name, error.to_string().trim().replace('\n', " ")))?;
        let folder = Path::new(name).parent().unwrap_or(Path::new(""));
        for path in [&mut settings.template, &mut settings.dictionary, &mut settings.stop_words, &mut settings.lexicon]
            .into_iter()
            .flatten()
        {
            *path = folder.join(&path);
        }
        // Any other is a Hugging Face name.
        let is_path = |model: &&mut String| folder.join(model.split('/').next().unwrap_or_default()).exists();
        for model in settings.models.iter_mut().filter(is_path) {
            *model = folder.join(&model).display().to_string();
        }
        Ok(settings)
    }

    /// Refuses values that cannot work.
    pub fn check(&self) -> Result<()> {
        let refuse = |setting, problem: &str| Err(Error::setting(setting, problem));
        let weights = || self.fields.values().copied();
        if !(self.threshold > 0.0 && self.threshold <= 1.0) {
            refuse("--threshold", &format!("{} is not a score; give a number above 0 and up to 1", self.threshold))
        } else if self.text_columns.is_empty() {
            refuse("text_columns", "name at least one column")
        } else if !self.merge.iter().all(|relation| relation.is_duplicate()) {
            refuse("merge", "only exact, near_copy and paraphrase can be merged; `drop` takes variant and contained")
        } else if !self.merge.is_empty() && !self.merge.contains(&Relation::Exact) {
            refuse("merge", "a list that merges anything must have exact")
        } else if !(1..=10_000).contains(&self.matches) {
            refuse("matches", "give a number from 1 to 10000")
        } else if !weights().all(|weight| weight > 0.0) || weights().sum::<f64>() >= 1.0 {
            refuse(
                "--field",
                "each weight must be above 0, and together they must stay under 1 to leave the text its share",
            )
        } else if ![self.liao_a, self.liao_b].iter().all(|weight| (0.0..=1.0).contains(weight)) {
            refuse("--liao-a and --liao-b", "give numbers from 0 to 1")
        } else if self.method.weighs_keywords() && self.keywords == Method::None {
            refuse("--method", "it weighs keywords, and this pipeline makes none; use another")
        } else if self.within.is_some() && self.within == self.across {
            refuse("--across", "it names the column of --within, so no two rows could be compared")
        } else {
            self.encoding.as_deref().map(crate::input::encoding_named).transpose().map(drop)
        }
    }

    /// The columns to read from the input, or from the reference set.
    pub fn wanted(&self, is_reference: bool) -> Result<Wanted> {
        let own = |value: bool| value && is_reference;
        let text =
            self.against_text_columns.as_ref().filter(|names| own(!names.is_empty())).unwrap_or(&self.text_columns);
        let id = self.against_id_column.as_ref().filter(|_| is_reference);
        let row_ids = self.against_row_ids.filter(|_| is_reference).unwrap_or(self.row_ids && id.is_none());
        let groups = self
            .within
            .iter()
            .map(|name| (name.clone(), "Check --within."))
            .chain(self.across.iter().map(|name| (name.clone(), "Check --across.")));
        let mut others: Vec<_> =
            groups.chain(self.fields.keys().map(|name| (name.clone(), "Check --field."))).collect();
        if !is_reference {
            others.extend(self.keep.column().map(|name| (name.to_owned(), "Check --keep.")));
            others.extend(self.carry.iter().map(|name| (name.clone(), "Check --carry.")));
        }
        let encoding = self.encoding.as_deref().map(crate::input::encoding_named).transpose()?;
        Ok(Wanted {
            text: text.clone(),
            id: (!row_ids).then(|| id.unwrap_or(&self.id_column).clone()),
            others,
            everything: false,
            encoding,
            is_reference,
        })
    }

    /// Whether pairs that only share passages, or only their meaning, are of no use to the run.
    pub fn seeks_only_copies(&self) -> bool {
        self.keywords == Method::None
            && !self.passages
            && self.drop.is_empty()
            && !self.merge.contains(&Relation::Paraphrase)
    }

    /// Whether a pair of this relation lets one of its texts be dropped.
    pub fn drops(&self, relation: Relation) -> bool {
        match relation {
            Relation::Variant => self.drop.contains(&AlsoDrop::Variant),
            Relation::Contains => self.drop.contains(&AlsoDrop::Contained),
            _ => self.merge.contains(&relation),
        }
    }
}
