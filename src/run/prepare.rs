//! The stages that learn what the corpus is like: each text's hash, how rare its words are, and its boilerplate.

use super::identity::{BY_ID, Identity};
use super::job::Job;
use super::plan::Goal;
use super::stage::Stage;
use super::task::{Channel, Task};
use crate::blocking::{Opening, Recipe};
use crate::document::{Origin, Status};
use crate::error::Result;
use crate::index::Knowledge;
use crate::keywords::{Method, Rarities, Sample, Statistics, Terms};
use crate::score::{Recurring, Sightings};
use crate::text::{Folded, exact_hash, mix, word_hash};

/// Words are counted in a thirty-second of the text, within these bounds, and in no more than the start of a book.
const SAMPLE_BYTES: std::ops::RangeInclusive<u64> = 2 << 20..=16 << 20;
const SAMPLE_BYTES_PER_DOCUMENT: usize = 64 << 10;
/// Boilerplate is looked for in about this many documents, and a form in at least this many.
const BOILERPLATE_DOCUMENTS: u64 = 20_000;
const FORM_DOCUMENTS: u64 = 400;

/// Each row's text hash and status.
pub(super) const PRINTS: Channel<Vec<(u128, Status)>> = Channel::new("prints");
pub(super) const SAMPLE: Channel<Sample> = Channel::new("sample");
pub(super) const SIGHTINGS: Channel<Sightings> = Channel::new("sightings");
const STATISTICS: Channel<Statistics> = Channel::new("statistics");
const RECURRING: Channel<Recurring> = Channel::new("recurring");

pub(super) fn normalise(task: &mut Task) -> Result<()> {
    let (job, layout, settings) = (task.job, task.layout, &task.job.plan.settings);
    let is_dedup = job.plan.goal == Goal::Dedup;
    let word_step =
        layout.text_bytes.div_ceil((layout.text_bytes / 32).clamp(*SAMPLE_BYTES.start(), *SAMPLE_BYTES.end())).max(1);
    let form_step = word_step.min(layout.rows() / FORM_DOCUMENTS).max(1);
    let (edge_step, infers_form) =
        ((layout.rows() / BOILERPLATE_DOCUMENTS).max(1), settings.passages && job.plan.template.is_none());
    let (mut sample, mut sightings, mut prints) = (Sample::default(), Sightings::default(), Vec::new());
    let (mut terms, mut spans, mut by_id) = (Terms::default(), Vec::new(), task.outbox(&BY_ID));
    layout.each_row(&job.store, task.number, |doc, head, Folded { text: folded, .. }| {
        // By hash, since every tenth row may well be of one kind.
        let is_sampled = |step: u64| mix(doc - layout.reference.start, 10).is_multiple_of(step);
        let start = &folded[..folded.floor_char_boundary(SAMPLE_BYTES_PER_DOCUMENT)];
        if settings.keywords != Method::None && is_sampled(word_step) && !folded.is_empty() {
            terms.count(&job.language, start, std::slice::from_ref(&(0..start.len())), !is_dedup);
            sample.add(&terms);
        }
        if !is_dedup {
            return Ok(());
        }
        if is_sampled(edge_step) {
            sightings.add_edges(folded, &mut spans);
        }
        if infers_form && is_sampled(form_step) {
            sightings.add_clauses(start);
        }
        let status = if head.status == Status::Ok && folded.is_empty() { Status::Empty } else { head.status };
        let (id, text) = (head.id.hash(), if status == Status::Ok { exact_hash(folded) } else { status as u128 });
        prints.push((text, status));
        // Rows whose fields differ may score under the threshold, so neither can stand for the other.
        let group = head.traits.fields.iter().fold(head.traits.within, |group, field| mix(group, word_hash(field)));
        let is_reference = layout.origin(doc) == Origin::Reference;
        by_id.send_by(
            id,
            &Identity { id, text, group, doc, is_comparable: status == Status::Ok, is_reference, rank: head.rank },
        )
    })?;
    task.post(by_id)?;
    task.leave(&PRINTS, &prints)?;
    task.leave(&SAMPLE, &sample)?;
    task.leave(&SIGHTINGS, &sightings)
}

pub(super) fn statistics(task: &mut Task) -> Result<()> {
    let (job, shards) = (task.job, 0..task.layout.shards.len());
    if task.number == 0 {
        let statistics = Statistics::from_samples(
            shards.map(|shard| job.left(Stage::Normalise, shard, &SAMPLE)).collect::<Result<Vec<_>>>()?,
        );
        task.report.count("sampled", statistics.documents());
        task.leave(&STATISTICS, &statistics)
    } else {
        task.leave(
            &RECURRING,
            &Recurring::count(
                shards.map(|shard| job.left(Stage::Normalise, shard, &SIGHTINGS)).collect::<Result<Vec<_>>>()?,
            ),
        )
    }
}

/// What tonight's sample and the index know of the corpus.
pub(super) struct Corpus {
    pub knowledge: Knowledge,
    /// The boilerplate, with the user's form in place of any that was inferred.
    pub recurring: Recurring,
    pub rarities: Vec<Rarities>,
}

impl Corpus {
    pub fn new(job: &Job) -> Result<Self> {
        let mut knowledge = job.index.as_ref().map(|index| index.knowledge()).transpose()?.unwrap_or_default();
        let (tonight, rows) = (job.left(Stage::Statistics, 0, &STATISTICS)?, job.layout()?.input().end);
        // Every set of statistics costs each later night its look-ups, so a new one must be much better or much newer.
        let is_worth_keeping = knowledge.statistics.first().is_none_or(|(latest, rows_then)| {
            tonight.documents() >= 4 * latest.documents().max(100)
                || rows >= 16 * rows_then && tonight.documents() * 2 >= latest.documents().max(200)
        });
        if is_worth_keeping {
            knowledge.statistics.insert(0, (tonight, rows));
        }
        knowledge.recurring.absorb(&job.left(Stage::Statistics, 1, &RECURRING)?);
        let mut recurring = knowledge.recurring.clone();
        job.plan.template.iter().for_each(|form| recurring.set_form(form));
        let sets = knowledge.statistics.iter().filter(|_| job.plan.settings.keywords != Method::None);
        Ok(Self {
            rarities: sets.map(|(statistics, _)| Rarities::new(statistics, &job.language)).collect(),
            recurring,
            knowledge,
        })
    }

    pub fn recipe<'a>(&'a self, job: &'a Job) -> Recipe<'a> {
        let settings = &job.plan.settings;
        Recipe {
            language: &job.language,
            rarities: &self.rarities,
            recurring: &self.recurring,
            method: settings.keywords,
            opening: job.index.as_ref().map_or(Opening::Counted, |index| index.manifest.opening),
            by_clause: settings.passages,
        }
    }
}
