//! The commands that ask or maintain an index.

use std::path::{Path, PathBuf};

use arrow::datatypes::DataType;
use clap::{Args, Subcommand};
use indicatif::{DecimalBytes, HumanCount};

use super::compare::reasons;
use super::flags::not_empty;
use super::{harmless, print, print_json};
use crate::error::{Error, Result};
use crate::index::{self, Index, Removal, Writer};
use crate::input::{self, Format, Wanted};
use crate::output::{PartWriter, Tables, holds_output};
use crate::store::Place;

/// Ask an index whether it has anything like a text
#[derive(Args)]
#[command(
    after_help = "Examples:\n  leitong query --index archive '央行宣布下调存款准备金率0.5个百分点'\n  leitong query --index archive --json - < article.txt"
)]
pub(super) struct Query {
    /// The text, or - to read it from the standard input
    #[arg(allow_hyphen_values = true)]
    text: String,
    /// The index
    #[arg(long, value_name = "DIR")]
    index: String,
    /// How many matches to show at most
    #[arg(long, value_name = "N", default_value = "10")]
    top: std::num::NonZeroU16,
    /// The text's value of the column that the index was made --within
    #[arg(long, value_name = "VALUE")]
    within: Option<String>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Query {
    pub fn run(self) -> Result<()> {
        let text = if self.text == "-" {
            std::io::read_to_string(std::io::stdin()).map_err(|error| Error::input("the standard input", error))?
        } else {
            self.text
        };
        let ask = || {
            index::query(
                &Index::open(&self.index.clone().into())?,
                &text,
                self.within.as_deref(),
                self.top.get().into(),
            )
        };
        // A night that commits meanwhile deletes the files that it has merged.
        let matches = ask().or_else(|error| if error.is_usage() { Err(error) } else { ask() })?;
        if self.json {
            return print_json(&serde_json::json!({ "matches": matches }));
        } else if matches.is_empty() {
            return print("Nothing in the index is like this text.");
        }
        let bold = anstyle::Style::new().bold();
        matches.iter().try_for_each(|found| {
            let dropped = if found.id == found.cluster_id {
                String::new()
            } else {
                format!("  (dropped for {})", harmless(&found.cluster_id.to_string()))
            };
            print(format!(
                "{bold}{}{bold:#}  {} {:.3}{dropped}",
                harmless(&found.id.to_string()),
                found.verdict.relation.name(),
                found.verdict.score
            ))?;
            print(format!(
                "  {}\n  {}",
                harmless(&found.excerpt),
                reasons(&found.verdict, ["it", "yours"]).join("\n  ")
            ))
        })
    }
}

#[derive(Args)]
pub(super) struct Target {
    /// The index
    #[arg(value_name = "DIR")]
    index: String,
    /// State that no other job writes to the index, where its store cannot lock it (S3)
    #[arg(long)]
    single_writer: bool,
}

impl Target {
    fn lock(&self) -> Result<Writer> {
        Writer::open(&self.index.clone().into(), self.single_writer)
    }
}

/// Describe, check, compact or remove from an index
#[derive(Subcommand)]
#[command(
    after_help = "Examples:\n  leitong index info archive\n  leitong index remove archive --ids takedowns.txt && leitong index compact archive"
)]
pub(super) enum Maintain {
    /// Show its size, batches and settings
    #[command(after_help = "Example:\n  leitong index info archive --json")]
    Info {
        /// The index
        #[arg(value_name = "DIR")]
        index: String,
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
    /// Check every file against its checksum
    #[command(after_help = "Example:\n  leitong index verify archive")]
    Verify {
        /// The index
        #[arg(value_name = "DIR")]
        index: String,
    },
    /// Erase revised and removed texts for good, and merge the segments
    #[command(after_help = "Example:\n  leitong index compact archive")]
    Compact(Target),
    /// Remove rows, and write the rows that were dropped for them to a `released` table
    #[command(
        after_help = "Examples:\n  leitong index remove archive --ids takedowns.txt\n  leitong index remove archive --batch 2027-01-02 --out undone"
    )]
    Remove {
        #[command(flatten)]
        target: Target,
        /// A text file with one id a line, or a table with the index's id column
        #[arg(long, value_name = "FILE", required_unless_present = "batch", conflicts_with = "batch")]
        ids: Option<PathBuf>,
        /// Undo this batch
        #[arg(long, value_name = "NAME")]
        batch: Option<String>,
        /// The folder for the `released` table [default: the index's]
        #[arg(long, value_name = "DIR", value_parser = not_empty())]
        out: Option<String>,
    },
}

fn ids_in(path: &Path, id_column: &str) -> Result<Vec<String>> {
    let files = input::discover(&[path.display().to_string()], &[]).map(|(files, _)| files).unwrap_or_default();
    let from_table = |name: &str| -> Result<Vec<String>> {
        let (wanted, mut ids) = (Wanted { id: Some(name.to_owned()), ..Wanted::default() }, Vec::new());
        for batch in
            files.iter().map(|file| input::open(file, None, &wanted)).collect::<Result<Vec<_>>>()?.into_iter().flatten()
        {
            ids.extend(input::strings(&input::column(&batch?.columns()?, name))?.into_iter().flatten());
        }
        Ok(ids)
    };
    let from_lines = || {
        Ok(input::read_text(path, None)?.lines().map(|id| id.trim().to_owned()).filter(|id| !id.is_empty()).collect())
    };
    match files.first().map(|file| file.format) {
        None | Some(Format::Document) => from_lines(),
        Some(Format::Delimited) => from_table(id_column).or_else(|_| from_table("id")).or_else(|_| from_lines()),
        Some(_) => from_table(id_column).or_else(|_| from_table("id")),
    }
}

fn remove(writer: Writer, removal: &Removal, out: Option<String>) -> Result<()> {
    if let Some(out) = &out
        && holds_output(&out.clone().into())?
    {
        return Err(Error::setting("--out", format!("{out} holds the output of a job; name another folder")));
    }
    let mut table = None;
    let (removed, released, unknown) = index::remove(writer, removal, |index, rows| {
        let rows =
            Tables::released(rows, if index.manifest.has_integer_ids { &DataType::Int64 } else { &DataType::Utf8 })?;
        let mut part = PartWriter::new(rows.schema())?;
        part.write(&rows)?;
        // Named for its contents too, so that it can replace no file but its own from an earlier try.
        let (bytes, folder) =
            (part.into_bytes()?, out.map_or_else(|| index.place.clone(), Place::from).join("released"));
        let name = format!(
            "part-{:05}-{:08x}.parquet",
            index.manifest.generation + 1,
            xxhash_rust::xxh3::xxh3_64(&bytes) as u32
        );
        table.insert(folder.join(&name)).write_durably(bytes)
    })?;
    if let Some(first) = unknown.first() {
        eprintln!("{} ids are not in the index, such as {:?}.", HumanCount(unknown.len() as u64), first);
    }
    eprintln!("Removed {} rows. Their text is erased by `leitong index compact`.", HumanCount(removed as u64));
    if let Some(table) = table.filter(|_| released > 0) {
        eprintln!(
            "{} rows that were dropped for them are released; restore those in {table}",
            HumanCount(released as u64)
        );
    }
    Ok(())
}

impl Maintain {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Info { index, json: true } => print_json(&index::info(&index.into())?),
            Self::Info { index, .. } => {
                let info = index::info(&index.into())?;
                print(format!(
                    "{} documents, {} in {} segments, format {}",
                    HumanCount(info.documents),
                    DecimalBytes(info.bytes),
                    info.segments,
                    info.format
                ))?;
                print(format!(
                    "{} revised or removed rows await `leitong index compact`\n\nBatches:",
                    HumanCount(info.awaiting_compaction)
                ))?;
                for batch in &info.batches {
                    print(format!(
                        "  {}  {:>11} rows  {}",
                        batch.added,
                        HumanCount(batch.rows).to_string(),
                        harmless(&batch.name)
                    ))?;
                }
                print(format!(
                    "\nSettings of the last night:\n{}",
                    toml::to_string(&info.settings).map_err(Error::failed)?.trim_end()
                ))
            }
            Self::Verify { index } => match index::verify(&index.clone().into())? {
                (files, damage) if damage.is_empty() => print(format!("All {files} files of {index} are whole.")),
                (files, damage) => {
                    damage.iter().for_each(|error| eprintln!("{error}"));
                    Err(Error::Failed(format!("{} of the {files} files of {index} are damaged", damage.len())))
                }
            },
            Self::Compact(target) => index::compact(target.lock()?)
                .map(|gone| eprintln!("Compacted {}: {} texts erased.", target.index, HumanCount(gone as u64))),
            Self::Remove { target, ids, batch, out } => {
                let writer = target.lock()?;
                let ids = ids.map(|path| ids_in(&path, &writer.index.manifest.settings.id_column)).transpose()?;
                remove(writer, &ids.map_or_else(|| Removal::Batch(batch.unwrap_or_default()), Removal::Ids), out)
            }
        }
    }
}
