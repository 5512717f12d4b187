//! A job from start to end: the locks, the checks, taking up earlier work, committing and cleaning up.

use super::job::{Job, Resources};
use super::plan::{Night, Plan, Request};
use super::{archive, commit};
use crate::error::{Error, Result};
use crate::index::Writer;
use crate::output::{Folder, Record};
use crate::store::Budget;

/// How a request starts.
pub enum Outcome {
    /// Its output is there already.
    Finished(Box<Record>),
    /// There is work to do.
    Started(Box<Session>),
}

/// A job that holds its output folder and its index.
pub struct Session {
    /// The job.
    pub job: Job,
    /// Whether it takes up the work of an earlier try.
    pub is_resumed: bool,
    folder: Folder,
    writer: Option<Writer>,
}

/// Removes the work files of all jobs for a plan's output.
fn clean_up(plan: &Plan) -> Result<()> {
    plan.work_root.remove_all()
}

impl Session {
    /// Plans a request, and takes up any work that an earlier try at it left.
    pub fn start(request: &Request, resources: Resources) -> Result<Outcome> {
        let mut plan = Plan::new(request)?;
        Budget::new(resources.memory, plan.fixed_memory(), resources.threads)?;
        let folder = Folder::lock(&plan.out)?;
        let is_published = folder.admit(&plan.job, plan.overwrite)?;
        let place = request.index.as_ref().map(|place| place.absolute());
        let writer = place
            .map(|place| Writer::for_night(&place, request.is_sole_writer, &plan.settings, &plan.additions))
            .transpose()?;
        if let Some(Writer { index, .. }) = &writer {
            plan.extend(Night {
                place: index.place.clone(),
                manifest: index.manifest.clone(),
                batch: request.batch.clone(),
                is_sole_writer: request.is_sole_writer,
            })?;
        }
        let earlier = plan.work_root.list()?;
        // A night that was undone must run again, and one that left work may have newer output to deliver.
        if is_published && (writer.is_none() || plan.first_run().is_some() && earlier.is_empty()) {
            clean_up(&plan)?;
            folder.forget_publication()?;
            return Ok(Outcome::Finished(Box::new(Folder::record(&plan.out)?)));
        }
        let has_own_work = earlier.iter().any(|entry| {
            entry.place.relative_to(&plan.work).is_some() && entry.place.relative_to(&plan.staged()).is_none()
        });
        let resumed =
            has_own_work.then(|| Job::open(plan.clone(), resources).and_then(|job| Ok(job.is_sound()?.then_some(job))));
        let (is_resumed, job) = match resumed {
            Some(Ok(Some(job))) => (true, job),
            Some(Err(error)) if !matches!(error, Error::Damaged { .. }) => return Err(error),
            _ if earlier.is_empty() => (false, Job::open(plan, resources)?),
            _ => (false, clean_up(&plan).and_then(|()| Job::open(plan, resources))?),
        };
        job.check()?;
        Ok(Outcome::Started(Box::new(Self { job, is_resumed, folder, writer })))
    }

    /// Takes hold of a job whose tasks other processes ran.
    pub fn adopt(plan: Plan, resources: Resources) -> Result<Self> {
        let folder = Folder::lock(&plan.out)?;
        folder.admit(&plan.job, plan.overwrite)?;
        let writer = plan
            .night
            .as_ref()
            .map(|night| Writer::for_night(&night.place, night.is_sole_writer, &plan.settings, &plan.additions))
            .transpose()?;
        Ok(Self { job: Job::open(plan, resources)?, is_resumed: true, folder, writer })
    }

    /// Commits to the index, publishes the output and removes the work files. All tasks must be done.
    pub fn commit(mut self) -> Result<Record> {
        let (job, plan) = (&self.job, &self.job.plan);
        if let Some((stage, tasks)) = job.next()? {
            return Err(Error::setting(
                &plan.work,
                format!("{} tasks of stage {stage} are not done; `leitong next` names them", tasks.len()),
            ));
        }
        if let (Some(writer), Some(night)) = (&mut self.writer, &plan.night) {
            if crate::index::Manifest::read(&night.place)?.is_none_or(|now| now.generation != night.manifest.generation)
            {
                return Err(Error::Failed(format!(
                    "{} changed after this job was planned; plan it again",
                    night.place
                )));
            }
            archive::commit(job, writer)?;
        }
        let record = commit::record(job)?;
        self.folder.publish(&plan.staged(), &record)?;
        clean_up(plan)?;
        Ok(record)
    }

    /// Gives the job up. Its work stays for the next try, unless the same command can only fail again.
    pub fn abandon(self, error: Error) -> Error {
        if error.is_usage() && !matches!(error, Error::Setting { .. }) {
            _ = clean_up(&self.job.plan);
        }
        error
    }
}
