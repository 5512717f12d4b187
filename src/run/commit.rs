//! Gathers what the stages of a finished job reported into its `run.json`.

use std::collections::BTreeMap;

use super::job::Job;
use super::overlap::MAX_FORM_SENTENCES;
use super::plan::Goal;
use super::rounds::WAITING;
use super::stage::Stage;
use crate::cluster::MAX_ROUNDS;
use crate::error::Result;
use crate::output::{Record, StageRecord};

pub(super) fn timestamp() -> String {
    chrono::Utc::now().to_rfc3339_opts(chrono::SecondsFormat::Secs, true)
}

/// How long at least one of some tasks was at work, which leaves out the wait before a resume.
fn busy_seconds(mut times: Vec<(u64, u64)>) -> f64 {
    times.sort_unstable();
    let (busy, _) = times
        .into_iter()
        .fold((0, 0), |(busy, until), (start, end)| (busy + end.saturating_sub(start.max(until)), until.max(end)));
    busy as f64 / 1e6
}

pub(super) fn record(job: &Job) -> Result<Record> {
    let (plan, mut stages, mut files) = (&job.plan, Vec::new(), Vec::new());
    for (stage, sealed) in job.done().into_iter().filter(|(_, sealed)| !sealed.reports.is_empty()) {
        let mut counts = BTreeMap::new();
        for report in &sealed.reports {
            report.counts.iter().for_each(|(name, count)| *counts.entry(name.clone()).or_default() += count);
            files.extend(report.written.iter().cloned());
        }
        let times: Vec<_> = sealed.reports.iter().map(|report| report.time).collect();
        let task_seconds = times.iter().map(|(start, end)| end.saturating_sub(*start)).sum::<u64>() as f64 / 1e6;
        stages.push(StageRecord {
            stage: stage.to_string(),
            tasks: times.len(),
            seconds: busy_seconds(times),
            task_seconds,
            counts,
        });
    }
    let mut counts = stages
        .iter()
        .find(|stage| stage.stage == "write" || stage.stage == "keywords")
        .map(|stage| stage.counts.clone())
        .unwrap_or_default();
    counts.retain(|name, _| !name.ends_with("_bytes") && name != "s3_requests");
    counts.insert("text_bytes".to_owned(), job.layout()?.text_bytes);
    counts.insert(
        "earlier_documents".to_owned(),
        job.layout()?.reference.clone().count() as u64 + job.index.as_ref().map_or(0, |index| index.manifest.live_rows),
    );
    if job.plan.goal == Goal::Dedup && !plan.models.is_empty() {
        let total = |name: &str| stages.iter().filter_map(|stage| stage.counts.get(name)).sum();
        counts.extend([
            ("pairs_scored".to_owned(), total("scored")),
            ("pairs_sent_to_model".to_owned(), total("sent_to_model")),
        ]);
    }
    let caps = [
        ("crowded_keys", job.counted(Stage::Block, "crowded_keys") + job.counted(Stage::Prune, "crowded_keys")),
        ("rows_with_more_matches", job.counted(Stage::Prune, "rows_with_more_matches")),
        ("undecided_rows", job.counted(Stage::Cluster(MAX_ROUNDS - 1), WAITING)),
    ];
    let mut template: Vec<String> = Vec::new();
    for sentence in job.notes::<Vec<String>>(Stage::Write)?.into_iter().flatten() {
        template.extend((template.len() < MAX_FORM_SENTENCES && !template.contains(&sentence)).then_some(sentence));
    }
    Ok(Record {
        program: "leitong".to_owned(),
        version: plan.version.clone(),
        job: plan.job.clone(),
        finished: timestamp(),
        seconds: stages.iter().map(|stage| stage.seconds).sum(),
        settings: plan.settings.clone(),
        inputs: plan.files[plan.reference_files..].to_vec(),
        against: plan.files[..plan.reference_files].to_vec(),
        skipped: plan.skipped.clone(),
        index: plan.night.as_ref().map(|night| night.place.clone()),
        counts,
        caps: caps.into_iter().map(|(name, count)| (name.to_owned(), count)).filter(|(_, count)| *count > 0).collect(),
        template,
        stages,
        files,
    })
}
