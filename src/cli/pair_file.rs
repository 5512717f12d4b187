//! A user's file of pairs, in any format that has columns: read a batch at a time, and written back with more.

use arrow::array::{ArrayRef, RecordBatch};
use arrow::datatypes::DataType;
use rayon::prelude::*;

use crate::error::{Error, Result};
use crate::input::{self, Format, InputFile, STATUS_COLUMN, Texts, Wanted, batch_of, conform, portable, unify};
use crate::output::PartWriter;
use crate::store::Place;

/// Workers take this many pairs at a time, and this many such pieces are in memory at once.
const PIECE_ROWS: usize = 256;
const PIECES_AT_ONCE: usize = 256;

/// A file of pairs.
pub(super) struct PairFile {
    files: Vec<InputFile>,
    wanted: Wanted,
}

impl PairFile {
    /// A file with these two columns, and any `others`, each with the advice to give if it is missing.
    pub fn open(
        path: &str,
        columns: [&str; 2],
        others: &[(&str, &'static str)],
        encoding: Option<&str>,
    ) -> Result<Self> {
        let (mut files, _) = input::discover(&[path.to_owned()], &[])?;
        // Here a text file can only be a table, as Excel saves one.
        let texts = files.iter_mut().filter(|file| file.shown.to_lowercase().ends_with(".txt"));
        texts.for_each(|file| file.format = Format::Delimited);
        let others = columns
            .map(|name| (name, "Rename one of them."))
            .iter()
            .chain(others)
            .map(|&(name, advice)| (name.to_owned(), advice))
            .collect();
        Ok(Self {
            files,
            wanted: Wanted {
                others,
                everything: true,
                encoding: encoding.map(input::encoding_named).transpose()?,
                ..Wanted::default()
            },
        })
    }

    /// Calls `work` on each piece's pairs in parallel, and `collect` with the pieces and their results in order.
    /// A text that is null or cannot be read is given as empty.
    pub fn map<T: Send>(
        &self,
        work: impl Fn(&[[&str; 2]]) -> Result<T> + Sync,
        mut collect: impl FnMut(&RecordBatch, T) -> Result<()>,
    ) -> Result<()> {
        let mut pieces = input::batches_in(&self.files, &self.wanted).flat_map(|batch| match batch {
            Ok((file, batch)) => {
                let starts = (0..batch.num_rows().max(1)).step_by(PIECE_ROWS);
                starts.map(|start| Ok((file, batch.slice(start, PIECE_ROWS.min(batch.num_rows() - start))))).collect()
            }
            Err(error) => vec![Err(error)],
        });
        loop {
            let some = pieces.by_ref().take(PIECES_AT_ONCE).collect::<Result<Vec<_>>>()?;
            let results = some.par_iter().map(|(file, piece)| {
                let [a, b] = [0, 1].map(|side| Texts::new(piece, &[self.wanted.others[side].0.clone()], file));
                let (a, b) = (a?, b?);
                let texts: Vec<_> =
                    (0..piece.num_rows()).map(|row| [&a, &b].map(|texts| texts.get(row).unwrap_or_default())).collect();
                work(&texts.iter().map(|[a, b]| [a.as_ref(), b.as_ref()]).collect::<Vec<_>>())
            });
            results
                .collect::<Result<Vec<T>>>()?
                .into_iter()
                .zip(&some)
                .try_for_each(|(result, (_, piece))| collect(piece, result))?;
            if some.len() < PIECES_AT_ONCE {
                return Ok(());
            }
        }
    }

    /// The columns of all its files, in types that hold all their values.
    fn columns(&self) -> Result<Vec<(String, DataType)>> {
        let mut columns: Vec<(String, DataType)> = Vec::new();
        for file in &self.files {
            let count = if file.format == input::Format::Parquet { 1 } else { usize::MAX };
            for batch in input::open(file, None, &self.wanted)?.take(count) {
                for field in
                    batch?.columns()?.schema_ref().fields().iter().filter(|field| field.name() != STATUS_COLUMN)
                {
                    match columns.iter_mut().find(|(name, _)| name == field.name()) {
                        Some((_, known)) => *known = unify(known, field.data_type()),
                        None => columns.push((field.name().clone(), field.data_type().clone())),
                    }
                }
            }
        }
        Ok(columns)
    }

    /// Writes the file's rows to `out` as Parquet, with the columns that `work` gives each piece. Returns the rows.
    pub fn extend(
        &self,
        out: &str,
        work: impl Fn(&[[&str; 2]]) -> Result<Vec<(&'static str, ArrayRef)>> + Sync,
    ) -> Result<usize> {
        let out = Place::from(out.to_owned());
        let is_input = self.files.iter().any(|file| file.entry.place == out.absolute());
        if is_input || out.entry()?.is_some_and(|entry| !PartWriter::wrote(&entry)) {
            return Err(Error::setting(
                "--out",
                format!("{out} was not written by leitong, which never replaces such a file; name another"),
            ));
        }
        let (columns, mut part, mut rows) = (self.columns()?, None, 0);
        self.map(work, |piece, added| {
            // A label is often called `score`.
            let renamed = |name: &String| {
                if added.iter().any(|(ours, _)| ours.eq_ignore_ascii_case(name)) {
                    format!("input_{name}")
                } else {
                    name.clone()
                }
            };
            let own = columns
                .iter()
                .map(|(name, found)| Ok((renamed(name), conform(&input::column(piece, name), &portable(found))?)));
            let all = own
                .chain(added.iter().map(|(name, column)| Ok(((*name).to_owned(), column.clone()))))
                .collect::<Result<_>>()?;
            let batch = batch_of(all, piece.num_rows())?;
            rows += batch.num_rows();
            match &mut part {
                Some(part) => part,
                None => part.insert(PartWriter::new(batch.schema())?),
            }
            .write(&batch)
        })?;
        part.map_or(Ok(()), |part| out.write_durably(part.into_bytes()?))?;
        Ok(rows)
    }
}
