//! The command line: flags become settings, and results become lines that a person can read.

mod compare;
mod desk;
mod evaluate;
mod flags;
mod index;
mod jobs;
mod lexicon;
mod pair_file;
mod report;
mod summary;
mod words;

use std::io::Write;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::error::{Error, Result};

/// Finds the duplicates in Chinese corpora by what the documents say.
#[derive(Parser)]
#[command(name = "leitong", version, max_term_width = 110)]
#[command(after_help = "Start with:\n  leitong dedup corpus.parquet --out out\n  leitong report out")]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Dedup(jobs::Dedup),
    Compare(compare::Compare),
    Keywords(jobs::Keywords),
    Report(report::Report),
    Query(index::Query),
    #[command(subcommand)]
    Index(index::Maintain),
    Evaluate(evaluate::Evaluate),
    Words(words::CompareWords),
    #[command(subcommand)]
    Lexicon(lexicon::Lexicon),
    Plan(jobs::PlanJob),
    Next(jobs::Next),
    Task(jobs::RunTasks),
    Commit(jobs::Commit),
    /// Print the PySpark driver, for sites that submit it themselves
    #[command(after_help = "Example:\n  leitong spark-driver > leitong_driver.py")]
    SparkDriver,
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  leitong completions bash > ~/.local/share/bash-completion/completions/leitong")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// Prints a result. A reader that has seen enough, as `head` has, is no failure.
fn print(text: impl std::fmt::Display) -> Result<()> {
    match writeln!(anstream::stdout().lock(), "{text}") {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(Error::io("write", "the standard output", error))
        }
        _ => Ok(()),
    }
}

fn print_json(value: &impl serde::Serialize) -> Result<()> {
    print(serde_json::to_string(value).map_err(Error::failed)?)
}

/// A user's text on one line, without the control characters that would command a terminal.
fn harmless(text: &str) -> String {
    text.replace(char::is_control, " ")
}

fn run(command: Command) -> Result<()> {
    match command {
        Command::Dedup(command) => command.run(),
        Command::Compare(command) => command.run(),
        Command::Keywords(command) => command.run(),
        Command::Report(command) => command.run(),
        Command::Query(command) => command.run(),
        Command::Index(command) => command.run(),
        Command::Evaluate(command) => command.run(),
        Command::Words(command) => command.run(),
        Command::Lexicon(command) => command.run(),
        Command::Plan(command) => command.run(),
        Command::Next(command) => command.run(),
        Command::Task(command) => command.run(),
        Command::Commit(command) => command.run(),
        Command::SparkDriver => print(crate::run::DRIVER.trim_end()),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "leitong", &mut script);
            print(String::from_utf8_lossy(&script))
        }
    }
}

/// Runs the command that the process was given. Exits with 2 for wrong usage or bad input, and 1 for other failures.
pub fn main() -> ExitCode {
    let report_panic = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !crate::input::panics_are_caught() {
            report_panic(panic);
            // Other workers may be waiting for this one.
            std::process::exit(1);
        }
    }));
    let Err(error) = run(Arguments::parse().command) else { return ExitCode::SUCCESS };
    let red = anstyle::AnsiColor::Red.on_default().bold();
    anstream::eprintln!(
        "{red}error:{red:#} {}",
        error.to_string().lines().map(harmless).collect::<Vec<_>>().join("\n")
    );
    ExitCode::from(if error.is_usage() { 2 } else { 1 })
}
