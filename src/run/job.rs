//! A plan at work: which stages are done, and running the tasks of the next.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, RwLock};
use std::time::Duration;

use borsh::BorshDeserialize;
use rayon::prelude::*;

use super::layout::Layout;
use super::plan::{Goal, Plan};
use super::prepare::Corpus;
use super::progress::Progress;
use super::stage::Stage;
use super::task::{Channel, Report, Task};
use super::{archive, identity, read};
use crate::error::{Error, Result};
use crate::index::{Batch, Index};
use crate::keywords::Method;
use crate::lexicon::Language;
use crate::model::Models;
use crate::store::{Budget, Receipt, Store, decode, encode, traffic};

/// What a process may use. None of it changes a result.
#[derive(Clone, Copy, Debug)]
pub struct Resources {
    /// Threads.
    pub threads: usize,
    /// Bytes of memory.
    pub memory: u64,
    /// How long work may stay in memory alone.
    pub patience: Duration,
}

/// A stage that is done.
pub(super) struct Sealed {
    pub reports: Vec<Report>,
    by_channel: BTreeMap<String, Vec<Receipt>>,
}

impl Sealed {
    fn new(reports: Vec<Report>) -> Self {
        let mut by_channel = BTreeMap::<String, Vec<Receipt>>::new();
        for (channel, receipt) in reports.iter().flat_map(|report| &report.blobs) {
            by_channel.entry(channel.clone()).or_default().push(receipt.clone());
        }
        Self { reports, by_channel }
    }

    pub fn blobs(&self, channel: &str) -> &[Receipt] {
        self.by_channel.get(channel).map_or(&[], Vec::as_slice)
    }
}

/// A value that the first task to need it makes, while the others wait.
struct Shared<T>(OnceLock<T>, Mutex<()>);

impl<T> Default for Shared<T> {
    fn default() -> Self {
        Self(OnceLock::new(), Mutex::new(()))
    }
}

impl<T> Shared<T> {
    fn get(&self, make: impl FnOnce() -> Result<T>) -> Result<&T> {
        if let Some(value) = self.0.get() {
            return Ok(value);
        }
        let _making = self.1.lock().unwrap_or_else(PoisonError::into_inner);
        self.0.get().map_or_else(|| make().map(|value| self.0.get_or_init(|| value)), Ok)
    }
}

/// One process's hold on a job.
pub struct Job {
    /// The plan.
    pub plan: Plan,
    pub(super) store: Store,
    pub(super) budget: Budget,
    pub(super) language: Language,
    /// The index as the night found it.
    pub(super) index: Option<Index>,
    pool: rayon::ThreadPool,
    sealed: RwLock<BTreeMap<Stage, Arc<Sealed>>>,
    layout: Shared<Layout>,
    corpus: Shared<Corpus>,
    models: Shared<Models>,
    revised_index: Shared<Option<Index>>,
    replayed: Shared<Option<Batch>>,
}

pub(super) fn now() -> u64 {
    std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as u64
}

fn marker(stage: Stage, task: usize) -> String {
    format!("{stage}/{task}.done")
}

impl Job {
    /// Takes up a plan, with whatever stages its work folder shows as done.
    pub fn open(plan: Plan, resources: Resources) -> Result<Self> {
        let budget = Budget::new(resources.memory, plan.fixed_memory(), resources.threads)?;
        let patience = if plan.is_distributed { Duration::ZERO } else { resources.patience };
        let job = Self {
            store: Store::new(plan.work.clone(), budget.blobs, patience),
            language: Language::new(&plan.additions)?,
            models: Shared::default(),
            index: plan
                .night
                .as_ref()
                .map(|night| Index::new(night.place.clone(), night.manifest.clone()))
                .transpose()?,
            pool: rayon::ThreadPoolBuilder::new().num_threads(budget.workers).build().map_err(Error::failed)?,
            budget,
            plan,
            sealed: RwLock::default(),
            layout: Shared::default(),
            corpus: Shared::default(),
            revised_index: Shared::default(),
            replayed: Shared::default(),
        };
        for stage in Stage::order(&job.plan.goal) {
            if stage == Stage::Read || stage.tasks(&job)? > 0 {
                let Some(reports) = job.store.find(&format!("{stage}.done"))? else { break };
                job.remember(stage, decode(&reports)?);
            } else {
                job.remember(stage, Vec::new());
            }
        }
        Ok(job)
    }

    fn remember(&self, stage: Stage, reports: Vec<Report>) {
        self.sealed.write().unwrap_or_else(PoisonError::into_inner).insert(stage, Arc::new(Sealed::new(reports)));
    }

    pub(super) fn sealed(&self, stage: Stage) -> Option<Arc<Sealed>> {
        self.sealed.read().unwrap_or_else(PoisonError::into_inner).get(&stage).cloned()
    }

    /// The stages that are done, in order.
    pub(super) fn done(&self) -> Vec<(Stage, Arc<Sealed>)> {
        Stage::order(&self.plan.goal).into_iter().map_while(|stage| Some((stage, self.sealed(stage)?))).collect()
    }

    /// The sum of what a stage's tasks counted under a name.
    pub(super) fn counted(&self, stage: Stage, name: &str) -> u64 {
        self.sealed(stage).map_or(0, |sealed| sealed.reports.iter().filter_map(|report| report.counts.get(name)).sum())
    }

    /// The notes of a stage's tasks.
    pub(super) fn notes<T: BorshDeserialize>(&self, stage: Stage) -> Result<Vec<T>> {
        self.sealed(stage)
            .map_or(Ok(Vec::new()), |sealed| sealed.reports.iter().map(|report| decode(&report.note)).collect())
    }

    /// The record that a task left, or an empty one if it left none.
    pub(super) fn left<T: BorshDeserialize + Default>(
        &self,
        stage: Stage,
        task: usize,
        channel: &Channel<T>,
    ) -> Result<T> {
        let sealed = self.sealed(stage);
        let blobs = sealed.as_ref().and_then(|sealed| sealed.reports.get(task)).map_or(&[][..], |report| &report.blobs);
        blobs
            .iter()
            .find(|(name, _)| name == channel.name)
            .map_or(Ok(T::default()), |(_, receipt)| decode(&self.store.get(receipt)?.read_all()?))
    }

    pub(super) fn layout(&self) -> Result<&Layout> {
        self.layout.get(|| Layout::new(&self.plan, self.notes(Stage::Read)?))
    }

    pub(super) fn corpus(&self) -> Result<&Corpus> {
        self.corpus.get(|| Corpus::new(self))
    }

    pub(super) fn models(&self) -> Result<&Models> {
        self.models.get(|| Models::load(&self.plan.models, self.budget.workers))
    }

    /// Refuses a method that lacks its lexicon or its model, and a model that would go unused.
    pub(super) fn check(&self) -> Result<()> {
        let (settings, models) = (&self.plan.settings, self.models()?);
        let is_tagged = settings.keywords == Method::Tagger;
        if is_tagged && models.tagger.is_none() {
            Err(Error::setting("keywords by tagger", "they need a --model that classifies tokens with BIO labels"))
        } else if self.plan.goal != Goal::Dedup && (models.judge.is_some() || models.tagger.is_some() && !is_tagged) {
            Err(Error::setting("--model", "keywords takes only a tagger, with --method tagger"))
        } else {
            crate::referee::check(settings, &self.language, models)
        }
    }

    /// The index without the rows that tonight revises.
    pub(super) fn revised_index(&self) -> Result<Option<&Index>> {
        Ok(self.revised_index.get(|| identity::revised_index(self))?.as_ref())
    }

    /// The earlier night that this one repeats, if it does.
    pub(super) fn replayed(&self) -> Result<Option<&Batch>> {
        Ok(self.replayed.get(|| archive::find_replayed(self))?.as_ref())
    }

    /// Whether a report's files are all there and whole, but for the blobs on channels that are `used_up`.
    fn is_intact(&self, report: &Report, used_up: &[&str]) -> Result<bool> {
        for (_, receipt) in report.blobs.iter().filter(|(channel, _)| !used_up.contains(&channel.as_str())) {
            // An object store gives an object whole or not at all.
            if !self.plan.is_remote() && self.store.find(&receipt.name)?.is_none() {
                return Ok(false);
            }
        }
        let index_files =
            report.key_files.iter().map(|keys| &keys.file).chain(report.row_files.iter().map(|rows| &rows.file));
        let index_files = self
            .index
            .iter()
            .flat_map(|index| index_files.clone().map(|file| (vec![file.place(&index.place)], file.size)));
        let output_files = report
            .written
            .iter()
            .map(|file| (vec![self.plan.staged().join(&file.name), self.plan.out.join(&file.name)], file.size));
        Ok(index_files.chain(output_files).all(|(places, size)| {
            places.iter().any(|place| place.entry().ok().flatten().is_some_and(|entry| entry.size == size))
        }))
    }

    /// Whether the work that was found done can be built on. A power cut can leave a marker without its blobs.
    pub(super) fn is_sound(&self) -> Result<bool> {
        let done = self.done();
        let used_up: Vec<&str> = done.iter().flat_map(|(stage, _)| stage.uses_up()).copied().collect();
        let mut reports: Vec<&Report> = done.iter().flat_map(|(_, sealed)| &sealed.reports).collect();
        let mut unsealed = Vec::new();
        if let Some(stage) = Stage::order(&self.plan.goal).get(done.len()) {
            unsealed.extend(self.reports(*stage)?.into_iter().flatten());
        }
        reports.extend(&unsealed);
        self.pool.install(|| {
            reports.par_iter().map(|report| self.is_intact(report, &used_up)).try_reduce(|| true, |a, b| Ok(a && b))
        })
    }

    fn reports(&self, stage: Stage) -> Result<Vec<Option<Report>>> {
        let found = |task| self.store.find(&marker(stage, task))?.map(|bytes| decode(&bytes)).transpose();
        if self.store.is_fresh(&stage.to_string())? {
            Ok((0..stage.tasks(self)?).map(|_| None).collect())
        } else {
            (0..stage.tasks(self)?).map(found).collect()
        }
    }

    /// The first stage that is not done, and its tasks that are not. Stages whose tasks are all done are sealed.
    pub fn next(&self) -> Result<Option<(Stage, Vec<usize>)>> {
        for stage in Stage::order(&self.plan.goal).into_iter().filter(|&stage| self.sealed(stage).is_none()) {
            let reports = self.reports(stage)?;
            let pending: Vec<usize> = (0..reports.len()).filter(|&task| reports[task].is_none()).collect();
            if !pending.is_empty() {
                return Ok(Some((stage, pending)));
            }
            let reports: Vec<Report> = reports.into_iter().flatten().collect();
            if !reports.is_empty() {
                self.store.put(format!("{stage}.done"), encode(&reports))?;
            }
            self.remember(stage, reports);
            for (_, sealed) in self.done() {
                stage
                    .uses_up()
                    .iter()
                    .flat_map(|channel| sealed.blobs(channel))
                    .for_each(|receipt| self.store.release(receipt));
            }
        }
        Ok(None)
    }

    /// Marks a task as done.
    pub(super) fn finish(&self, stage: Stage, task: usize, mut report: Report) -> Result<()> {
        let (requests, bytes) = traffic();
        if requests > 0 {
            report.count("s3_requests", requests);
            report.count("s3_bytes", bytes);
        }
        report.count("work_bytes", report.blobs.iter().map(|(_, receipt)| receipt.size).sum());
        report.time.1 = now();
        self.store.put(marker(stage, task), encode(&report)).map(drop)
    }

    /// Runs `work` on every worker. Of several errors, that with the least number is returned.
    pub(super) fn on_all_workers(&self, work: impl Fn() -> Result<(), (usize, Error)> + Sync) -> Result<()> {
        let errors = self.pool.broadcast(|_| work()).into_iter().filter_map(Result::err);
        errors.min_by_key(|(number, _)| *number).map_or(Ok(()), |(_, error)| Err(error))
    }

    /// Runs some tasks of a stage. A task that is done already, or that another process is running, does no harm.
    pub fn run(&self, stage: Stage, tasks: &[usize], progress: &Progress) -> Result<()> {
        let order = Stage::order(&self.plan.goal);
        if let Some(earlier) =
            order.iter().take_while(|&&earlier| earlier != stage).find(|&&earlier| self.sealed(earlier).is_none())
        {
            return Err(Error::setting(
                stage,
                format!("stage {earlier} is not done; `leitong next` names the tasks to run"),
            ));
        }
        let count = stage.tasks(self)?;
        if let Some(task) = tasks.iter().find(|&&task| task >= count) {
            return Err(Error::setting(stage, format!("there is no task {task}; it has {count}")));
        } else if stage == Stage::Read {
            return read::run(self, tasks, progress);
        }
        let (layout, next, has_failed) = (self.layout()?, AtomicUsize::new(0), AtomicBool::new(false));
        let rows_of = |tasks: usize| layout.rows() * tasks as u64 / count.max(1) as u64;
        let bar = progress.start(stage, rows_of(count - tasks.len().min(count)), layout.rows());
        let (places, arrivals) = (self.budget.share_among(layout.shard_bytes)?, AtomicUsize::new(0));
        self.on_all_workers(|| {
            if arrivals.fetch_add(1, Ordering::Relaxed) >= places {
                return Ok(());
            }
            loop {
                let at = next.fetch_add(1, Ordering::Relaxed);
                let Some(&number) = tasks.get(at).filter(|_| !has_failed.load(Ordering::Relaxed)) else {
                    return Ok(());
                };
                let mut task =
                    Task { job: self, layout, stage, number, report: Report { time: (now(), 0), ..Report::default() } };
                if let Err(error) = stage.run(&mut task).and_then(|()| self.finish(stage, number, task.report)) {
                    has_failed.store(true, Ordering::Relaxed);
                    return Err((number, error));
                }
                bar.advance(rows_of(at + 1) - rows_of(at));
            }
        })
    }

    /// Runs all that is left, in this process.
    pub fn run_all(&self, progress: &Progress) -> Result<()> {
        while let Some((stage, tasks)) = self.next()? {
            self.run(stage, &tasks, progress)?;
        }
        Ok(())
    }
}
