//! `run.json`: what was run, on what, and what came of it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Written;
use crate::input::InputFile;
use crate::settings::Settings;
use crate::store::Place;

/// One stage of a run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct StageRecord {
    /// Its name.
    pub stage: String,
    /// How many tasks it had.
    pub tasks: usize,
    /// Its time on the clock.
    pub seconds: f64,
    /// Its tasks' times, added up.
    pub task_seconds: f64,
    /// What its tasks counted.
    pub counts: BTreeMap<String, u64>,
}

/// The record of a run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    /// Always `leitong`, which tells this file from others of its name.
    pub program: String,
    /// The version that ran.
    pub version: String,
    /// The hash of its inputs and settings.
    pub job: String,
    /// When it ended.
    pub finished: String,
    /// The time of its stages.
    pub seconds: f64,
    /// Its settings.
    pub settings: Settings,
    /// The files that it read.
    pub inputs: Vec<InputFile>,
    /// Those of its reference set.
    pub against: Vec<InputFile>,
    /// The files among them that are of no kind that it reads.
    pub skipped: Vec<String>,
    /// Its index.
    pub index: Option<Place>,
    /// Rows by what became of them, and pairs by relation.
    pub counts: BTreeMap<String, u64>,
    /// Where a cap cut in, and how often.
    pub caps: BTreeMap<String, u64>,
    /// The form's wording that an audit ignored, or the first part of it.
    pub template: Vec<String>,
    /// Its stages, in order.
    pub stages: Vec<StageRecord>,
    /// Its tables' files.
    pub files: Vec<Written>,
}

impl Record {
    /// One of its counts.
    pub fn count(&self, name: &str) -> u64 {
        self.counts.get(name).copied().unwrap_or(0)
    }

    /// One of its stages' counts, summed over them.
    pub fn stage_count(&self, name: &str) -> u64 {
        self.stages.iter().filter_map(|stage| stage.counts.get(name)).sum()
    }
}
