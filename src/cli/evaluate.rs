//! `leitong evaluate`: how well each method agrees with a user's labelled pairs.

use std::num::NonZeroUsize;
use std::time::Instant;

use clap::{Args, ValueEnum};
use serde::Serialize;

use super::desk::Desk;
use super::flags::{Scoring, Words, threads};
use super::pair_file::PairFile;
use super::{print, print_json};
use crate::error::{Error, Result};
use crate::input::{column, strings};
use crate::measure::{TextMethod, spearman};
use crate::model::Models;
use crate::referee;
use crate::settings::Settings;

/// Without `--positive`, a pair is a duplicate if its label lies this far up the labels' range, as 4 of 5 does.
const POSITIVE_SHARE: f64 = 0.8;

/// Measure the precision, recall and Spearman correlation of each method on your own labelled pairs
#[derive(Args)]
#[command(
    after_help = "Example:\n  leitong evaluate labelled.csv --method default --method liao2016 --lexicon lexicon"
)]
pub(super) struct Evaluate {
    /// A table with the columns text_a, text_b and label
    #[arg(value_name = "PAIRS")]
    pairs: String,
    /// The methods to measure; repeatable [default: the pipeline's]
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    method: Vec<TextMethod>,
    /// The column with the labels: numbers, or yes and no
    #[arg(long, value_name = "NAME", default_value = "label")]
    label_column: String,
    /// The least label of a duplicate [default: four fifths of the way from the least label to the greatest]
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    positive: Option<f64>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// The encoding of the table, if it is a text file [default: detected]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// How many threads to use [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    #[command(flatten)]
    scoring: Scoring,
    #[command(flatten)]
    words: Words,
}

/// How the pairs that some rule picks compare with the duplicates. A share of nothing is null.
#[derive(Serialize)]
struct Accuracy {
    threshold: f64,
    pairs: usize,
    precision: Option<f64>,
    recall: Option<f64>,
    f1: Option<f64>,
}

#[derive(Serialize)]
struct Finding {
    method: TextMethod,
    spearman: Option<f64>,
    pairs_per_second: f64,
    /// By the score alone.
    thresholds: Vec<Accuracy>,
    /// What `dedup` would merge, with its check of the facts.
    merged: Accuracy,
}

fn accuracy(threshold: f64, picked: impl Iterator<Item = bool>, duplicates: &[bool]) -> Accuracy {
    let (pairs, right) = picked
        .zip(duplicates)
        .filter(|(picked, _)| *picked)
        .fold((0, 0), |(all, right), (_, &is)| (all + 1, right + usize::from(is)));
    let (wanted, share) = (duplicates.iter().filter(|&&is| is).count(), |part: usize, all: usize| {
        (all > 0).then(|| part as f64 / all as f64)
    });
    Accuracy {
        threshold,
        pairs,
        precision: share(right, pairs),
        recall: share(right, wanted),
        f1: share(2 * right, pairs + wanted),
    }
}

/// A row that lacks a text is a total or a note, and its number would stretch the labels' range.
fn is_a_pair(texts: &[&str; 2]) -> bool {
    texts.iter().all(|text| !text.trim().is_empty())
}

fn label(text: &str) -> Option<f64> {
    match crate::text::fold(text).as_str() {
        "true" | "yes" | "y" | "是" | "相似" | "重复" => Some(1.0),
        "false" | "no" | "n" | "否" | "不相似" | "不重复" => Some(0.0),
        number => number.replace(',', ".").parse().ok().filter(|number: &f64| number.is_finite()),
    }
}

fn table(finding: &Finding) -> String {
    let shown = |value: Option<f64>| value.map_or("-".to_owned(), |value| format!("{value:.3}"));
    let row = |name: String, found: &Accuracy| {
        format!(
            "  {name:<14}{:>9}{:>11}{:>8}{:>7}",
            found.pairs,
            shown(found.precision),
            shown(found.recall),
            shown(found.f1)
        )
    };
    let name = finding.method.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default();
    let mut lines = vec![
        format!("\n{name}: Spearman {}, {:.0} pairs a second", shown(finding.spearman), finding.pairs_per_second),
        format!("  {:<14}{:>9}{:>11}{:>8}{:>7}", "threshold", "pairs", "precision", "recall", "F1"),
    ];
    lines.extend(finding.thresholds.iter().map(|found| row(format!("{:.2}", found.threshold), found)));
    lines.push(row(format!("merged at {}", finding.merged.threshold), &finding.merged));
    lines.join("\n")
}

impl Evaluate {
    fn labels(&self, file: &PairFile) -> Result<Vec<f64>> {
        let (mut labels, mut rows) = (Vec::new(), 0..);
        file.map(
            |pairs| Ok(pairs.iter().map(is_a_pair).collect::<Vec<_>>()),
            |piece, are_pairs| {
                let cells = strings(&column(piece, &self.label_column))?.into_iter().map(Option::unwrap_or_default);
                for ((text, _), row) in cells.zip(are_pairs).zip(&mut rows).filter(|((_, is_pair), _)| *is_pair) {
                    let problem = format!("its label is {text:?}; write a number, or yes or no");
                    labels.push(label(&text).ok_or_else(|| Error::Row { file: self.pairs.clone(), row, problem })?);
                }
                Ok(())
            },
        )?;
        if labels.iter().all(|label| *label == labels[0]) {
            return Err(Error::input(
                &self.pairs,
                "it needs pairs with different labels, some duplicates and some not",
            ));
        }
        Ok(labels)
    }

    pub fn run(self) -> Result<()> {
        let file = PairFile::open(
            &self.pairs,
            ["text_a", "text_b"],
            &[(&self.label_column, "Name the labels with --label-column.")],
            self.encoding.as_deref(),
        )?;
        let weighted = self.method.iter().copied().find(|&method| method == TextMethod::Liao2016);
        let settings = self.scoring.settings(weighted, &self.words)?;
        let (desk, none) = (Desk::new(&settings, threads(self.threads))?, Models::default());
        let methods = if self.method.is_empty() { &[settings.method][..] } else { &self.method };
        let runs: Vec<_> = methods
            .iter()
            .map(|&method| {
                let takes_models = matches!(method, TextMethod::Default | TextMethod::KeywordPairs);
                (Settings { method, ..settings.clone() }, if takes_models { &desk.models } else { &none })
            })
            .collect();
        runs.iter().try_for_each(|(settings, models)| referee::check(settings, &desk.language, models))?;
        let labels = self.labels(&file)?;
        let (least, greatest) = labels.iter().fold((f64::MAX, f64::MIN), |(a, b), &label| (a.min(label), b.max(label)));
        let positive = self.positive.unwrap_or(least + POSITIVE_SHARE * (greatest - least));
        let duplicates: Vec<bool> = labels.iter().map(|&label| label >= positive).collect();
        if !(positive > least && positive <= greatest) {
            return Err(Error::setting(
                "--positive",
                format!("the labels run from {least} to {greatest}; give a number that parts them"),
            ));
        }
        let mut findings = Vec::new();
        for (settings, models) in &runs {
            let (started, mut scores, mut merges) = (Instant::now(), Vec::new(), Vec::new());
            file.map(
                |pairs| {
                    desk.referee(settings, models)
                        .judge_texts(&pairs.iter().copied().filter(is_a_pair).collect::<Vec<_>>())
                },
                |_, verdicts| {
                    scores.extend(verdicts.iter().map(|verdict| f64::from(verdict.score)));
                    merges.extend(verdicts.iter().map(|verdict| settings.drops(verdict.relation)));
                    Ok(())
                },
            )?;
            let thresholds = (2..20).map(|step| f64::from(step) / 20.0);
            let at = |threshold: f64| {
                accuracy(threshold, scores.iter().map(|&score| score as f32 >= threshold as f32), &duplicates)
            };
            findings.push(Finding {
                method: settings.method,
                pairs_per_second: (scores.len() as f64 / started.elapsed().as_secs_f64()).round(),
                spearman: spearman(&scores, &labels),
                thresholds: thresholds.map(at).collect(),
                merged: accuracy(settings.threshold, merges.into_iter(), &duplicates),
            });
        }
        let count = duplicates.iter().filter(|&&is| is).count();
        if self.json {
            return print_json(
                &serde_json::json!({ "pairs": labels.len(), "duplicates": count, "positive": positive, "methods": findings }),
            );
        }
        print(format!(
            "{} pairs, of which {count} are duplicates: those with a label of {} or more.",
            labels.len(),
            positive as f32
        ))?;
        findings.iter().try_for_each(|finding| print(table(finding)))
    }
}
