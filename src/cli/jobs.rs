//! The commands that run a plan: whole, on Spark, or a step at a time for any other launcher.

use std::time::Instant;

use clap::Args;

use super::flags::{Archive, Judging, Reading, Running, Scoring, Words, Writing};
use super::{print, print_json, summary};
use crate::error::{Error, Result};
use crate::keywords::Method;
use crate::run::{Goal, Job, Outcome, Plan, Progress, Request, Resources, Session, Stage, submit};
use crate::settings::Settings;
use crate::store::Place;

#[derive(Args)]
struct DedupFlags {
    /// Files, folders, globs or s3:// URLs: Parquet, JSON Lines, CSV, TSV, xlsx, or .txt, .md, .docx and PDF documents
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<String>,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    scoring: Scoring,
    #[command(flatten)]
    judging: Judging,
    #[command(flatten)]
    words: Words,
    #[command(flatten)]
    archive: Archive,
    #[command(flatten)]
    writing: Writing,
    /// Copy this input column into `documents`; repeatable
    #[arg(long, value_name = "COLUMN")]
    carry: Vec<String>,
    /// Also write the kept rows, with all their columns
    #[arg(long)]
    write_kept: bool,
    #[command(flatten)]
    running: Running,
}

fn request(goal: Goal, settings: Settings, inputs: Vec<String>, writing: &Writing) -> Request {
    let (out, work) = (writing.out.clone().into(), writing.work_dir.clone().map(Place::from));
    Request {
        goal,
        settings,
        inputs,
        against: Vec::new(),
        out,
        overwrite: writing.overwrite,
        work,
        index: None,
        batch: None,
        is_sole_writer: false,
        is_distributed: false,
    }
}

impl DedupFlags {
    fn into_request(self, is_distributed: bool) -> Result<(Request, Resources, bool)> {
        let mut settings = self.scoring.settings(self.judging.method, &self.words)?;
        self.reading.apply(&mut settings);
        self.judging.apply(&mut settings);
        self.archive.apply(&mut settings);
        settings.write_kept |= self.write_kept;
        for column in self.carry {
            settings
                .carry
                .extend((!settings.carry.iter().any(|known| known.eq_ignore_ascii_case(&column))).then_some(column));
        }
        let Archive { index, batch, single_writer, against, .. } = self.archive;
        let basic = request(Goal::Dedup, settings, self.inputs, &self.writing);
        let request = Request {
            against,
            index: index.map(Place::from),
            batch,
            is_sole_writer: single_writer,
            is_distributed,
            ..basic
        };
        Ok((request, self.running.resources(), self.writing.quiet))
    }
}

/// Starts a request, lets `work` run its tasks, commits, and tells the user.
fn execute(request: &Request, resources: Resources, quiet: bool, work: impl FnOnce(&Job) -> Result<()>) -> Result<()> {
    let (started, say) = (Instant::now(), |text: String| _ = (!quiet).then(|| anstream::eprintln!("{text}")));
    let session = match Session::start(request, resources)? {
        Outcome::Started(session) => session,
        Outcome::Finished(_) => {
            say(format!("Nothing to do: {} holds the output of these inputs and settings.", request.out));
            return Ok(());
        }
    };
    if session.is_resumed {
        say("Resuming from the last checkpoint.".to_owned());
    }
    if let Err(error) = work(&session.job) {
        return Err(session.abandon(error));
    }
    say(summary::of(&session.commit()?, &request.out, started.elapsed()));
    Ok(())
}

/// Find the duplicates in a corpus, and write which rows to keep
#[derive(Args)]
#[command(after_help = "\
Examples:
  leitong dedup news.parquet --out out
  leitong dedup 'crawl/*.jsonl.gz' --out out --pipeline training-corpus --write-kept
  leitong dedup tonight/ --out out/2027-01-02 --index archive --batch 2027-01-02
  leitong dedup proposals.csv --out audit --pipeline audit --id-column 编号 --text-column 摘要 --across 申请人")]
pub(super) struct Dedup {
    #[command(flatten)]
    flags: DedupFlags,
    /// Run the tasks on this Spark master, through spark-submit
    #[arg(long, value_name = "MASTER")]
    spark: Option<String>,
    /// A setting for spark-submit; repeatable
    #[arg(long, value_name = "KEY=VALUE", requires = "spark")]
    spark_conf: Vec<String>,
}

impl Dedup {
    pub fn run(self) -> Result<()> {
        let (request, resources, quiet) = self.flags.into_request(self.spark.is_some())?;
        let started = Instant::now();
        let on_stage = |stage: &str, tasks: u64| {
            _ = (!quiet).then(|| eprintln!("{:>6.1}s  {stage}: {tasks} tasks", started.elapsed().as_secs_f32()))
        };
        execute(&request, resources, quiet, |job| match &self.spark {
            Some(master) => submit(&job.plan, master, &self.spark_conf, resources, on_stage),
            None => job.run_all(&Progress::new(quiet)),
        })
    }
}

/// Write each document's keywords, with weights
#[derive(Args)]
#[command(after_help = "Example:\n  leitong keywords news.parquet --out words --method textrank --top 20")]
pub(super) struct Keywords {
    /// Files, folders, globs or s3:// URLs, as for dedup
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<String>,
    /// How words are weighed
    #[arg(long, value_name = "NAME", default_value = "both")]
    method: Method,
    /// For `tagger`, the model: a folder or a Hugging Face name
    #[arg(long, value_name = "NAME|DIR")]
    model: Option<String>,
    /// How many keywords each document gets
    #[arg(long, value_name = "N", default_value = "10")]
    top: std::num::NonZeroUsize,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    words: Words,
    #[command(flatten)]
    writing: Writing,
    #[command(flatten)]
    running: Running,
}

impl Keywords {
    pub fn run(self) -> Result<()> {
        let mut settings = Settings {
            keywords: self.method,
            models: self.model.into_iter().collect(),
            ..Settings::pipeline("default")?
        };
        self.reading.apply(&mut settings);
        self.words.apply(&mut settings);
        let (request, quiet) =
            (request(Goal::Keywords { top: self.top.get() }, settings, self.inputs, &self.writing), self.writing.quiet);
        execute(&request, self.running.resources(), quiet, |job| job.run_all(&Progress::new(quiet)))
    }
}

/// Plan a dedup job for a launcher to run, and print its work folder; nothing if the output is there already
#[derive(Args)]
#[command(after_help = "Example:\n  work=$(leitong plan /shared/corpus --out /shared/out)")]
pub(super) struct PlanJob {
    #[command(flatten)]
    flags: DedupFlags,
}

impl PlanJob {
    pub fn run(self) -> Result<()> {
        let (request, resources, _) = self.flags.into_request(true)?;
        let Outcome::Started(session) = Session::start(&request, resources)? else { return Ok(()) };
        session.job.plan.save()?;
        print(&session.job.plan.work)
    }
}

#[derive(Args)]
struct Planned {
    /// The folder that `leitong plan` printed
    work: String,
    #[command(flatten)]
    running: Running,
}

impl Planned {
    fn open(&self) -> Result<Job> {
        Job::open(Plan::load(&self.work.clone().into())?, self.running.resources())
    }
}

/// Print a planned job's next stage and its tasks as JSON; the stage is null when all are done
#[derive(Args)]
#[command(after_help = "Example:\n  leitong next \"$work\"      prints {\"stage\":\"read\",\"tasks\":[0,1,2]}")]
pub(super) struct Next {
    #[command(flatten)]
    planned: Planned,
}

impl Next {
    pub fn run(self) -> Result<()> {
        let (stage, tasks) = self.planned.open()?.next()?.unzip();
        print_json(
            &serde_json::json!({ "stage": stage.map(|stage| stage.to_string()), "tasks": tasks.unwrap_or_default() }),
        )
    }
}

/// Run some tasks of a planned job; running one twice, even at once, does no harm
#[derive(Args)]
#[command(after_help = "Example:\n  leitong task \"$work\" read 0 1 2")]
pub(super) struct RunTasks {
    #[command(flatten)]
    planned: Planned,
    /// The stage that `leitong next` named
    #[arg(help_heading = None::<&str>)]
    stage: String,
    /// The tasks' numbers
    #[arg(required = true, help_heading = None::<&str>)]
    tasks: Vec<usize>,
}

impl RunTasks {
    pub fn run(self) -> Result<()> {
        let job = self.planned.open()?;
        let stage = Stage::order(&Goal::Dedup).into_iter().find(|stage| stage.to_string() == self.stage);
        job.run(
            stage.ok_or_else(|| {
                Error::setting(&self.stage, "there is no such stage; `leitong next` names the one to run")
            })?,
            &self.tasks,
            &Progress::new(true),
        )
    }
}

/// Publish the output of a planned job whose tasks are all done, and add it to its index
#[derive(Args)]
#[command(after_help = "Example:\n  leitong commit \"$work\"")]
pub(super) struct Commit {
    #[command(flatten)]
    planned: Planned,
}

impl Commit {
    pub fn run(self) -> Result<()> {
        let plan = Plan::load(&self.planned.work.into())?;
        let out = plan.out.clone();
        let record = Session::adopt(plan, self.planned.running.resources())?.commit()?;
        anstream::eprintln!("{}", summary::of(&record, &out, std::time::Duration::from_secs_f64(record.seconds)));
        Ok(())
    }
}
