//! The stages, their order, and how many tasks each has.

use super::job::Job;
use super::plan::Goal;
use super::task::Task;
use super::{archive, block, identity, kept, keywords, prepare, prune, rounds, scoring, tally, write};
use crate::cluster::MAX_ROUNDS;
use crate::error::Result;

/// A step of a job. Its tasks can run in any order, and all end before the next stage starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// Reads the inputs into chunks of rows, and folds their texts.
    Read,
    /// Hashes each text, and samples the corpus.
    Normalise,
    /// Counts words and boilerplate in the sample.
    Statistics,
    /// Joins rows by id: repeats, and what the index knows of them.
    Ids,
    /// Finds the rows that tonight's revisions release.
    Release,
    /// Joins rows by text, and lets one stand for all its exact copies.
    Copies,
    /// Segments each text, and makes its keywords and keys.
    Keys,
    /// Joins rows by key.
    Block,
    /// Keeps each row's best candidates.
    Prune,
    /// Compares the alphabets of the doubtful ones.
    Sift,
    /// Scores the candidates.
    Score,
    /// Introduces each row's better matches to the best of them.
    Introduce,
    /// Scores those pairs.
    Rescore,
    /// One round of clustering.
    Cluster(u8),
    /// Sends each dropped row to its keeper.
    Settle,
    /// Counts each cluster, and tells its rows.
    Tally,
    /// Writes the tables.
    Write,
    /// Writes the index's keys for ids and clusters.
    Archive,
    /// Writes the kept rows.
    Kept,
    /// Writes the table of `leitong keywords`.
    Keywords,
}

impl Stage {
    /// The stages that reach a goal, in order.
    pub fn order(goal: &Goal) -> Vec<Self> {
        use Stage::*;
        if let Goal::Keywords { .. } = goal {
            return vec![Read, Normalise, Statistics, Keywords];
        }
        let matching =
            [Read, Normalise, Statistics, Ids, Release, Copies, Keys, Block, Prune, Sift, Score, Introduce, Rescore];
        matching.into_iter().chain((0..MAX_ROUNDS).map(Cluster)).chain([Settle, Tally, Write, Archive, Kept]).collect()
    }

    /// How many tasks it has. The stages before it must be done.
    pub(super) fn tasks(self, job: &Job) -> Result<usize> {
        if self == Self::Read {
            return Ok(job.plan.splits.len());
        }
        let (layout, only_if) = (job.layout()?, |is_needed: bool, tasks: usize| if is_needed { tasks } else { 0 });
        let shards = layout.shards.len();
        Ok(match self {
            Self::Statistics => 2,
            Self::Release => only_if(job.counted(Self::Ids, identity::REVISED) > 0, 1),
            Self::Copies => only_if(job.plan.collapses_copies(), shards),
            Self::Sift => only_if(job.counted(Self::Prune, prune::ASKED) > 0, shards),
            Self::Introduce | Self::Cluster(0) => only_if(job.counted(Self::Score, scoring::LINKS) > 0, shards),
            Self::Rescore => only_if(job.counted(Self::Introduce, rounds::INTRODUCTIONS) > 0, shards),
            Self::Cluster(round) => only_if(job.counted(Self::Cluster(round - 1), rounds::WAITING) > 0, shards),
            Self::Write | Self::Keywords => layout.parts.len(),
            Self::Archive => only_if(job.plan.night.is_some(), layout.parts.len()),
            Self::Kept => only_if(job.plan.settings.write_kept, job.plan.splits.len() - job.plan.reference_splits()),
            _ => shards,
        })
    }

    /// Runs one of its tasks. The tasks of `Read` share their work, and so run together.
    pub(super) fn run(self, task: &mut Task) -> Result<()> {
        match self {
            Self::Read => unreachable!("reading has a runner of its own"),
            Self::Normalise => prepare::normalise(task),
            Self::Statistics => prepare::statistics(task),
            Self::Ids => identity::ids(task),
            Self::Release => identity::release(task),
            Self::Copies => identity::copies(task),
            Self::Keys => block::keys(task),
            Self::Block => block::block(task),
            Self::Prune => prune::prune(task),
            Self::Sift => prune::sift(task),
            Self::Score => scoring::score(task),
            Self::Introduce => rounds::introduce(task),
            Self::Rescore => rounds::rescore(task),
            Self::Cluster(round) => rounds::round(task, round),
            Self::Settle => tally::settle(task),
            Self::Tally => tally::tally(task),
            Self::Write => write::write(task),
            Self::Archive => archive::write_look_ups(task),
            Self::Kept => kept::write(task),
            Self::Keywords => keywords::write(task),
        }
    }

    /// The large exchanges that no stage after it reads.
    pub(super) fn uses_up(self) -> &'static [&'static str] {
        match self {
            Self::Statistics => &[prepare::SAMPLE.name, prepare::SIGHTINGS.name],
            Self::Ids => &[identity::BY_ID.name],
            Self::Copies => &[identity::BY_TEXT.name],
            Self::Block => &[block::POSTINGS.name],
            Self::Prune => &[block::HITS.name, block::FIRSTS.name, block::KEPT.name],
            Self::Sift => &[block::ALPHABETS.name, prune::INQUIRIES.name],
            Self::Score => &[prune::CANDIDATES.name, prune::PARCELS.name],
            Self::Tally => &[tally::MEMBERS.name],
            _ => &[],
        }
    }
}

impl std::fmt::Display for Stage {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Cluster(round) => formatter.pad(&format!("cluster-{}", round + 1)),
            _ => formatter.pad(&format!("{self:?}").to_lowercase()),
        }
    }
}
