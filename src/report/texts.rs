//! Reads the texts of the chosen cases again, from the run's inputs or its index.

use std::collections::{BTreeMap, HashMap};

use rayon::prelude::*;

use super::cases::Cases;
use crate::document::Id;
use crate::error::Result;
use crate::index::{Index, Purpose, id_key};
use crate::input::{self, Format, InputFile, RowReader};
use crate::output::Record;

/// Texts by their origin and id.
#[derive(Default)]
pub(super) struct Texts {
    found: HashMap<(String, String), String>,
    /// The files and indexes that are gone or no longer as the run found them.
    pub changed: Vec<String>,
}

/// Calls `visit` with the id, row and text of a file's rows: all of them, or at least those in `rows`.
fn read(
    record: &Record,
    file: &InputFile,
    is_reference: bool,
    rows: Option<&[u64]>,
    mut visit: impl FnMut(String, u64, &str),
) -> Result<()> {
    let (wanted, mut stretches) = (record.settings.wanted(is_reference)?, vec![(None, 0)]);
    if let Some(rows) = rows.filter(|_| file.format == Format::Parquet) {
        let mut start = 0;
        stretches.clear();
        for (group, (count, _)) in input::row_groups(file)?.into_iter().enumerate() {
            stretches.extend(
                rows.iter().any(|row| (start..start + count).contains(row)).then_some((Some(group..group + 1), start)),
            );
            start += count;
        }
    }
    for (groups, mut first_row) in stretches {
        for batch in input::open(file, groups, &wanted)? {
            let (batch, reader) =
                (batch?.columns()?, RowReader { settings: &record.settings, wanted: &wanted, file: (file, 0) });
            reader.read(&batch, first_row, |head, text| visit(head.id.to_string(), head.row, text))?;
            first_row += batch.num_rows() as u64;
        }
    }
    Ok(())
}

impl Texts {
    pub fn fetch(record: &Record, cases: &Cases) -> Result<Self> {
        let parties = || cases.pairs.iter().flat_map(|pair| pair.origins.iter().zip(&pair.ids));
        let mut rows = BTreeMap::<&str, Vec<u64>>::new();
        cases.documents.values().for_each(|document| rows.entry(&document.file).or_default().push(document.row));
        let references: Vec<&String> =
            parties().filter(|(origin, _)| *origin == "reference").map(|(_, id)| id).collect();
        let files: Vec<_> = record
            .inputs
            .iter()
            .map(|file| (file, "input"))
            .chain(record.against.iter().map(|file| (file, "reference")))
            .collect();
        let results = files.par_iter().map(|&(file, origin)| {
            let (is_reference, rows, mut found) = (origin == "reference", rows.get(file.shown.as_str()), Vec::new());
            let is_wanted = |id: &String, row| {
                if is_reference {
                    references.contains(&id)
                } else {
                    cases.documents.get(id).is_some_and(|document| document.row == row)
                }
            };
            let is_same = file.entry.place.entry().ok().flatten().as_ref() == Some(&file.entry);
            let keep = |id, row, text: &str| {
                found.extend(is_wanted(&id, row).then(|| ((origin.to_owned(), id), text.to_owned())))
            };
            let is_needed = if is_reference { !references.is_empty() } else { rows.is_some() };
            let is_read = is_same
                && (!is_needed
                    || read(record, file, is_reference, rows.filter(|_| !is_reference).map(Vec::as_slice), keep)
                        .is_ok());
            if is_read { Ok(found) } else { Err(file.shown.clone()) }
        });
        let mut texts = Self::default();
        for result in results.collect::<Vec<_>>() {
            result.map_or_else(|name| texts.changed.push(name), |found| texts.found.extend(found));
        }
        if let Some(place) = &record.index {
            let missing: Vec<_> =
                parties().filter(|&(origin, id)| origin != "reference" && texts.get(origin, id).is_none()).collect();
            match Index::open(place).and_then(|index| texts.add_archived(&index, record, &missing)) {
                Ok(true) => {}
                _ => texts.changed.push(place.to_string()),
            }
        }
        Ok(texts)
    }

    /// Returns whether the index still has all of them as they were.
    fn add_archived(&mut self, index: &Index, record: &Record, wanted: &[(&String, &String)]) -> Result<bool> {
        let keys: Vec<_> = wanted.iter().map(|(_, id)| id_key(Id::Text((*id).clone()).hash())).collect();
        let (end, mut near) = (record.count("index_end"), Vec::new());
        for (at, doc) in index.look_up(Purpose::LookUp, &keys)?.into_iter().filter(|&(_, doc)| doc < end) {
            let (origin, id) = wanted[at];
            self.found.extend(index.row(doc, &mut near)?.map(|row| ((origin.clone(), id.clone()), row.text.clone())));
        }
        Ok(wanted.iter().all(|(origin, id)| self.get(origin, id).is_some()))
    }

    pub fn get(&self, origin: &str, id: &str) -> Option<&str> {
        self.found.get(&(origin.to_owned(), id.to_owned())).map(String::as_str)
    }
}
