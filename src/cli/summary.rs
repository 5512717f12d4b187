//! The few lines that end a job.

use std::time::Duration;

use indicatif::{DecimalBytes, HumanCount};

use super::harmless;
use crate::output::Record;
use crate::store::Place;

/// The counts whose names start with `prefix`, as a total and as "3 exact, 1 near_copy".
fn group(record: &Record, prefix: &str) -> (u64, String) {
    let mut counts: Vec<_> = record
        .counts
        .iter()
        .filter_map(|(name, &count)| Some((name.strip_prefix(prefix).filter(|name| *name != "ok")?, count)))
        .collect();
    counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    (
        counts.iter().map(|(_, count)| count).sum(),
        counts.iter().map(|(name, count)| format!("{} {name}", HumanCount(*count))).collect::<Vec<_>>().join(", "),
    )
}

pub(super) fn of(record: &Record, out: &Place, time: Duration) -> String {
    let (documents, bold) = (record.count("documents"), anstyle::Style::new().bold());
    let size = DecimalBytes(record.count("text_bytes"));
    let mut lines = vec![format!(
        "{bold}{} documents{bold:#} ({size} of text) in {:.1} s",
        HumanCount(documents),
        time.as_secs_f32()
    )];
    let mut line = |label: &str, (count, detail): (u64, String), is_shown: bool| {
        lines
            .extend((is_shown || count > 0).then(|| {
                format!("  {label:<13}{:>11}  {detail}", HumanCount(count).to_string()).trim_end().to_owned()
            }));
    };
    let is_dedup = record.stages.iter().any(|stage| stage.stage == "write");
    let merges = is_dedup && !record.settings.merge.is_empty();
    if merges {
        line("kept", (record.count("kept"), String::new()), true);
    }
    line("dropped", group(record, "dropped_"), merges);
    line("related pairs", group(record, "listed_"), is_dedup);
    line("not compared", group(record, "status_"), false);
    if let (Some(&sent), scored) = (record.counts.get("pairs_sent_to_model"), record.count("pairs_scored")) {
        let share =
            format!("{:.1}% of the {} pairs scored", 100.0 * sent as f64 / scored.max(1) as f64, HumanCount(scored));
        line("sent to model", (sent, share), true);
    }
    if record.index.is_some() {
        line(
            "new to index",
            (record.count("new"), format!("{} revised", HumanCount(record.stage_count("revised")))),
            true,
        );
        line("released", (record.count("released"), "restore these: their kept copy is gone".to_owned()), false);
    }
    if let Some(first) = record.skipped.first() {
        line("files skipped", (record.skipped.len() as u64, format!("not tables, such as {}", harmless(first))), false);
    }
    if record.settings.passages && !record.caps.is_empty() {
        lines.push(
            "  Some wording is in too many documents to list all their pairs; see `caps` in run.json.".to_owned(),
        );
    }
    lines.push(if is_dedup {
        format!("The tables are in {out}. To read them: leitong report {out}")
    } else {
        format!("The table is in {}.", out.join("keywords"))
    });
    lines.join("\n")
}
