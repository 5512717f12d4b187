//! `leitong report`.

use clap::Args;

use crate::error::Result;
use crate::report::{self, Language};

/// Write report.html and pairs.xlsx into the output folder of a dedup run
#[derive(Args)]
#[command(after_help = "Example:\n  leitong report out --lang zh")]
pub(super) struct Report {
    /// The run's --out folder
    #[arg(value_name = "DIR")]
    folder: String,
    /// The language that the page opens in [default: the reader's browser's]
    #[arg(long)]
    lang: Option<Language>,
}

impl Report {
    pub fn run(self) -> Result<()> {
        let (page, workbook, changed) = report::write(&self.folder.into(), self.lang)?;
        if let Some(first) = changed.first() {
            eprintln!(
                "{} of the run's inputs changed or went away since, such as {}; the report says so.",
                changed.len(),
                super::harmless(first)
            );
        }
        eprintln!("Wrote {page} and {workbook}.");
        Ok(())
    }
}
