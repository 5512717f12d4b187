//! Runs a job's tasks through `spark-submit`. The driver only asks for the next tasks and spreads them out.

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
    let (driver, log) = (folder.path().join("leitong_driver.py"), folder.path().join("spark.log"));
    std::fs::write(&driver, DRIVER).map_err(fail)?;
    // Spark takes the last of two settings of a key, and the binary must be shipped beside any files of the user's.
    let theirs = settings.iter().filter_map(|setting| setting.strip_prefix("spark.files="));
    let files: Vec<String> = theirs.map(str::to_owned).chain([binary.display().to_string()]).collect();
    let mut command = Command::new(&launcher);
    command
        .args(["--master", master, "--files", &files.join(",")])
        .args(settings.iter().flat_map(|setting| ["--conf", setting]));
    command.arg(driver).arg(&binary).args([plan.work.to_string(), "--memory".to_owned(), resources.memory.to_string()]);
    let mut child = command
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(std::fs::File::create(&log).map_err(fail)?)
        .spawn()
        .map_err(fail)?;
    let (mut refusal, mut said) = (None, String::new());
    for line in
        child.stdout.take().into_iter().flat_map(|out| BufReader::new(out).lines().map_while(std::io::Result::ok))
    {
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
            _ => said.extend([&line, "\n"]),
        }
    }
    match (child.wait().map_err(fail)?, refusal) {
        (_, Some(refusal)) => Err(Error::input("on Spark", refusal)),
        (status, None) if status.success() => Ok(()),
        (status, None) => {
            let log = std::fs::read_to_string(&log).unwrap_or_default() + &said;
            let telling: Vec<&str> =
                log.lines().filter(|line| !line.trim_start().starts_with("at ") && !line.contains(" INFO ")).collect();
            let last = telling[telling.len().saturating_sub(LOG_LINES)..].join("\n");
            Err(Error::Failed(format!(
                "spark-submit for {master} ended with {status}. The same command resumes. Spark said:\n{last}"
            )))
        }
    }
}
