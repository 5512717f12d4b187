//! `leitong compare`: explains one pair, or scores a file of them.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::Arc;

use anstyle::{AnsiColor, Style};
use arrow::array::{ArrayRef, Float32Array};
use clap::Args;

use super::desk::Desk;
use super::flags::{Scoring, Words, threads};
use super::pair_file::PairFile;
use super::{harmless, print, print_json};
use crate::error::{Error, Result};
use crate::lexicon::Language;
use crate::measure::TextMethod;
use crate::output::verdict_columns;
use crate::referee;
use crate::score::{self, Relation, Role, Signals, Verdict};
use crate::text::{Folder, Origin};

/// Longer texts are not printed, and their roles are not.
const MAX_SHOWN_CHARACTERS: usize = 600;
const MAX_PARSED_CHARACTERS: usize = 60;

/// Explain how two texts are related, or score a file of pairs
#[derive(Args)]
#[command(after_help = "\
Examples:
  leitong compare 警察抓住了小偷 小偷被警察抓住了
  leitong compare --json \"$(cat a.txt)\" \"$(cat b.txt)\"
  leitong compare --pairs pairs.csv --out scored.parquet")]
pub(super) struct Compare {
    /// The two texts
    #[arg(value_names = ["TEXT_A", "TEXT_B"], num_args = 2, required_unless_present = "pairs", conflicts_with = "pairs", allow_negative_numbers = true)]
    texts: Vec<String>,
    /// Print one JSON object
    #[arg(long, conflicts_with = "pairs")]
    json: bool,
    /// A table with the columns text_a and text_b
    #[arg(long, value_name = "FILE", requires = "out")]
    pairs: Option<String>,
    /// The Parquet file to write: the table's rows with their score and relation
    #[arg(long, value_name = "FILE", requires = "pairs")]
    out: Option<String>,
    /// Also write the signals that the score weighs, for pairs of sentences
    #[arg(long, requires = "pairs")]
    signals: bool,
    /// The encoding of the table, if it is a text file [default: detected]
    #[arg(long, value_name = "NAME", requires = "pairs")]
    encoding: Option<String>,
    /// What gives the score [default: default]
    #[arg(long, value_name = "NAME")]
    method: Option<TextMethod>,
    /// How many threads to use [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Print nothing but errors
    #[arg(long, short, requires = "pairs")]
    quiet: bool,
    #[command(flatten)]
    scoring: Scoring,
    #[command(flatten)]
    words: Words,
}

/// Why a verdict is what it is, a line each. `names` are what to call the two texts.
pub(super) fn reasons(verdict: &Verdict, [a, b]: [&str; 2]) -> Vec<String> {
    let meaning = match verdict.relation {
        Relation::Exact => "the same once width, script, case and spacing are folded".to_owned(),
        Relation::NearCopy => "the same wording, but for typos, boilerplate or moved paragraphs".to_owned(),
        Relation::Paraphrase => "the same content in other words".to_owned(),
        Relation::Variant => "much the same wording, but a fact differs".to_owned(),
        Relation::Contains if verdict.second_holds_first => format!("{b} holds {a}, and more"),
        Relation::Contains => format!("{a} holds {b}, and more"),
        Relation::Overlap => "they share passages".to_owned(),
        Relation::Similar => "probably the same content, but not surely enough to drop one".to_owned(),
        Relation::Different => "they say different things".to_owned(),
    };
    let quoted = |text: &str| if text.is_empty() { "nothing".to_owned() } else { format!("“{}”", harmless(text)) };
    let differences = verdict
        .differences
        .iter()
        .map(|found| format!("{}: {a} has {}, {b} has {}", found.kind.name(), quoted(&found.a), quoted(&found.b)));
    std::iter::once(meaning).chain(differences).collect()
}

/// A text with its conflicting facts in red and its shared passages in green.
fn marked(text: &str, conflicts: &[Range<u32>], shared: &[Range<u32>]) -> String {
    let style_at = |point: &u32| match () {
        () if conflicts.iter().any(|span| span.contains(point)) => AnsiColor::Red.on_default().bold().underline(),
        () if shared.iter().any(|span| span.contains(point)) => AnsiColor::Green.on_default(),
        () => Style::new(),
    };
    let characters: Vec<(Style, char)> =
        (0..).map(|point| style_at(&point)).zip(text.chars().take(MAX_SHOWN_CHARACTERS)).collect();
    let runs = characters
        .chunk_by(|a, b| a.0 == b.0)
        .map(|run| format!("{0}{1}{0:#}", run[0].0, harmless(&run.iter().map(|(_, c)| c).collect::<String>())));
    runs.chain(text.chars().nth(MAX_SHOWN_CHARACTERS).map(|_| "…".to_owned())).collect()
}

/// A sentence's words, in runs of one role.
fn roles(language: &Language, text: &str) -> String {
    let mut folder = Folder::default();
    let folded = folder.fold(text);
    let (tokens, origin) = (score::parse(language, folded.text), Origin::new(folded));
    let runs = tokens.chunk_by(|a, b| a.role == b.role && a.clause == b.clause).map(|run| {
        let words = harmless(origin.slice(run[0].start..run[run.len() - 1].span().end));
        if run[0].role == Role::None {
            words
        } else {
            format!("[{} {words}]", format!("{:?}", run[0].role).to_lowercase())
        }
    });
    runs.collect::<Vec<_>>().join(" ")
}

fn explain(language: &Language, verdict: &Verdict, texts: [&str; 2]) -> String {
    let colour = match verdict.relation {
        relation if relation.is_duplicate() => AnsiColor::Green,
        Relation::Variant | Relation::Different => AnsiColor::Red,
        _ => AnsiColor::Yellow,
    };
    let (strong, faint, reasons) = (colour.on_default().bold(), Style::new().dimmed(), reasons(verdict, ["a", "b"]));
    let mut lines =
        vec![format!("{strong}{}{strong:#}  score {:.3}: {}\n", verdict.relation.name(), verdict.score, reasons[0])];
    for (side, (name, text)) in ["a", "b"].into_iter().zip(texts).enumerate() {
        let conflicts: Vec<_> = verdict.differences.iter().map(|found| found.places[side].clone()).collect();
        let shared: Vec<_> = verdict
            .passages
            .iter()
            .map(|passage| [passage.start_a..passage.end_a, passage.start_b..passage.end_b][side].clone())
            .collect();
        lines.push(format!("  {name}  {}", marked(text, &conflicts, &shared)));
        lines.extend(
            (text.chars().count() <= MAX_PARSED_CHARACTERS)
                .then(|| format!("     {faint}{}{faint:#}", roles(language, text))),
        );
    }
    lines.push(String::new());
    lines.extend(reasons[1..].iter().map(|reason| format!("  {reason}")));
    let Verdict { semantic, structure, word_order, coverage_a, coverage_b, .. } = verdict;
    lines.push(format!("  semantic {semantic:.2}, structure {structure:.2}, word order {word_order:.2}; {:.0}% of a is in b, {:.0}% of b in a", coverage_a * 100.0, coverage_b * 100.0));
    lines.extend(verdict.model_similarity.map(|similarity| format!("  the model's similarity is {similarity:.3}")));
    lines.join("\n")
}

impl Compare {
    pub fn run(self) -> Result<()> {
        let open = |pairs| PairFile::open(pairs, ["text_a", "text_b"], &[], self.encoding.as_deref());
        let (started, file) = (std::time::Instant::now(), self.pairs.as_deref().map(open).transpose()?);
        let settings = self.scoring.settings(self.method, &self.words)?;
        let desk = Desk::new(&settings, threads(self.threads))?;
        referee::check(&settings, &desk.language, &desk.models)?;
        if desk.models.tagger.is_some() && desk.models.judge.is_none() {
            return Err(Error::setting(
                "--model",
                "it is a tagger; to compare, give a sentence encoder or a pair classifier",
            ));
        }
        let (Some(file), Some(out)) = (file, &self.out) else {
            let (mut referee, texts) =
                (desk.referee(&settings, &desk.models), [self.texts[0].as_str(), &self.texts[1]]);
            referee.scorer.lists_passages = !self.json;
            let verdict = referee.judge_texts(&[texts])?.remove(0);
            return if self.json { print_json(&verdict) } else { print(explain(&desk.language, &verdict, texts)) };
        };
        let rows = file.extend(out, |pairs| {
            let mut referee = desk.referee(&settings, &desk.models);
            referee.scorer.keeps_signals = self.signals;
            let verdicts = referee.judge_texts(pairs)?;
            let column = |value: &dyn Fn(&Verdict) -> Option<f32>| {
                Arc::new(verdicts.iter().map(value).collect::<Float32Array>()) as ArrayRef
            };
            let mut columns = verdict_columns(verdicts.iter())?;
            if desk.models.judge.is_some() && settings.method == TextMethod::Default {
                columns.push(("model_similarity", column(&|verdict| verdict.model_similarity)));
            }
            for (at, name) in Signals::NAMES
                .iter()
                .enumerate()
                .filter(|(_, name)| self.signals && !["semantic", "structure", "word_order"].contains(name))
            {
                columns.push((name, column(&|verdict| verdict.signals.as_ref()?.values().nth(at))));
            }
            Ok(columns)
        })?;
        if !self.quiet {
            eprintln!(
                "Scored {} pairs in {:.1} s; they are in {out}.",
                indicatif::HumanCount(rows as u64),
                started.elapsed().as_secs_f32()
            );
        }
        Ok(())
    }
}
