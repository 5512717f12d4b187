//! Runs a job's tasks through `spark-submit`. The driver only asks for the next tasks and spreads them out.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use super::job::Resources;
use super::plan::Plan;
use crate::error::{Error, Result};

/// The PySpark driver.
pub const DRIVER: &str = include_str!("spark_driver.py");
/// A failure shows this many of Spark's last lines.
const LOG_LINES: usize = 25;

fn launcher() -> Result<PathBuf> {
    let name = if cfg!(windows) { "spark-submit.cmd" } else { "spark-submit" };
    let home = std::env::var_os("SPARK_HOME").map(|home| PathBuf::from(home).join("bin"));
    let path = std::env::var_os("PATH").unwrap_or_default();
    let found = std::env::split_paths(&path).chain(home).map(|folder| folder.join(name)).find(|file| file.is_file());
    found.ok_or_else(|| {
        Error::setting(
            "--spark",
            "spark-submit is neither on PATH nor in SPARK_HOME/bin; install Spark, for one with `pip install pyspark`",
        )
    })
}

/// Runs all tasks of a plan on Spark, with extra `KEY=VALUE` settings. `on_stage` hears of each stage and its tasks.
pub fn submit(
    plan: &Plan,
    master: &str,
    settings: &[String],
    resources: Resources,
    mut on_stage: impl FnMut(&str, u64),
) -> Result<()> {
    let launcher = launcher()?;
    plan.save()?;
    let fail = |error| Error::io("run", launcher.display(), error);
    let (binary, folder) = (std::env::current_exe().map_err(fail)?, tempfile::tempdir().map_err(fail)?);
    let driver = folder.path().join("leitong_driver.py");
    std::fs::write(&driver, DRIVER).map_err(fail)?;
    // Spark takes the last of two settings of a key, and the binary must be shipped beside any files of the user's.
    let theirs = settings.iter().filter_map(|setting| setting.strip_prefix("spark.files="));
    let files: Vec<String> = theirs.map(str::to_owned).chain([binary.display().to_string()]).collect();
    let mut command = Command::new(&launcher);
    command
        .args(["--master", master, "--files", &files.join(",")])
        .args(settings.iter().flat_map(|setting| ["--conf", setting]));
    command.arg(driver).arg(&binary).args([plan.work.to_string(), "--memory".to_owned(), resources.memory.to_string()]);
    let (output, into_output) = std::io::pipe().map_err(fail)?;
    command.stdin(Stdio::null()).stdout(into_output.try_clone().map_err(fail)?).stderr(into_output);
    let mut child = command.spawn().map_err(fail)?;
    // The pipe ends only once this process has let go of its own end.
    drop(command);
    let (mut refusal, mut telling, mut has_waited) = (None, VecDeque::new(), false);
    for line in BufReader::new(output).split(b'\n').map_while(std::io::Result::ok) {
        let line = String::from_utf8_lossy(&line).trim_end().to_owned();
        match line
            .split_once(' ')
            .map(|(kind, json)| (kind, serde_json::from_str::<serde_json::Value>(json).unwrap_or_default()))
        {
            Some(("leitong-stage", step)) => {
                on_stage(step["stage"].as_str().unwrap_or_default(), step["tasks"].as_u64().unwrap_or(0))
            }
            Some(("leitong-error", message)) => {
                refusal = message.as_str().map(|message| message.trim().trim_start_matches("error: ").to_owned())
            }
            // Spark waits for ever, so even a quiet run must say why.
            _ if line.contains("Initial job has not accepted any resources") => {
                if !std::mem::replace(&mut has_waited, true) {
                    eprintln!("Waiting for {master}: no worker has the free cores and memory for an executor.");
                }
            }
            _ if line.trim_start().starts_with("at ") || line.contains(" INFO ") => {}
            _ => {
                telling.push_back(line);
                telling.drain(..telling.len().saturating_sub(LOG_LINES));
            }
        }
    }
    match (child.wait().map_err(fail)?, refusal) {
        // As a bad setting, which keeps the work done so far: the cause may be one executor's, or an expired token.
        (_, Some(refusal)) => Err(Error::setting("on Spark", refusal)),
        (status, None) if status.success() => Ok(()),
        (status, None) => {
            let last = Vec::from(telling).join("\n");
            Err(Error::Failed(format!(
                "spark-submit for {master} ended with {status}. The same command resumes. Spark said:\n{last}"
            )))
        }
    }
}
