//! Reads a run's own tables back, a row at a time.

use arrow::array::{Array, ArrayRef, AsArray, RecordBatch};
use arrow::datatypes::{Float64Type, Int64Type};
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use serde::Serialize;

use crate::error::{Error, Result};
use crate::input::{column, strings};
use crate::output::Record;
use crate::store::Place;

/// A row of `documents`.
#[derive(Clone, Serialize)]
pub(super) struct Document {
    pub id: String,
    #[serde(skip)]
    pub cluster_id: String,
    #[serde(skip)]
    pub keep: bool,
    pub size: i64,
    pub status: String,
    pub rate: Option<f64>,
    pub file: String,
    pub row: u64,
    /// The values of its carried columns.
    pub labels: Vec<String>,
}

/// A row of `pairs`.
#[derive(Clone, Serialize)]
pub(super) struct Pair {
    pub ids: [String; 2],
    pub origins: [String; 2],
    pub relation: String,
    pub score: f64,
    pub coverage: [f64; 2],
    pub parts: [f64; 3],
    /// Each difference's kind and two sides.
    pub differences: Vec<[String; 3]>,
    /// Each `--field` column and its similarity.
    pub fields: Vec<[String; 2]>,
    /// In an audit: each passage's start and end in one text, and then in the other.
    #[serde(skip)]
    pub passages: Option<Vec<[u32; 4]>>,
}

fn texts(column: &ArrayRef) -> Result<Vec<String>> {
    Ok(strings(column)?.into_iter().map(Option::unwrap_or_default).collect())
}

/// The rows of a column of lists of structs, as text.
fn lists<const N: usize>(column: &ArrayRef) -> Result<Option<Vec<Vec<[String; N]>>>> {
    let Some(lists) = column.as_list_opt::<i32>() else { return Ok(None) };
    let mut fields = lists.values().as_struct().columns().iter().map(texts).collect::<Result<Vec<_>>>()?;
    let rows = lists.offsets().windows(2).map(|ends| {
        (ends[0]..ends[1])
            .map(|item| std::array::from_fn(|field| std::mem::take(&mut fields[field][item as usize])))
            .collect()
    });
    Ok(Some(rows.collect()))
}

/// The tables of a finished run.
pub(super) struct Tables<'a> {
    pub folder: &'a Place,
    pub record: &'a Record,
}

impl Tables<'_> {
    fn each_batch(&self, table: &str, mut visit: impl FnMut(RecordBatch) -> Result<()>) -> Result<()> {
        for file in self.record.files.iter().filter(|file| file.name.starts_with(table)) {
            let place = self.folder.join(&file.name);
            let bytes =
                Some(place.read().map_err(Error::as_bad_input)?).filter(|bytes| bytes.len() as u64 == file.size);
            let bytes =
                bytes.ok_or_else(|| Error::input(&place, "it has changed since the run; run `leitong dedup` again"))?;
            ParquetRecordBatchReaderBuilder::try_new(bytes)?.build()?.try_for_each(|batch| visit(batch?))?;
        }
        Ok(())
    }

    pub fn each_document(&self, mut visit: impl FnMut(Document)) -> Result<()> {
        self.each_batch("documents/", |batch| {
            let text = |name| texts(&column(&batch, name));
            let (mut ids, mut clusters, mut statuses, mut files) =
                (text("id")?, text("cluster_id")?, text("status")?, text("source_file")?);
            let carried = &batch.columns()[batch.num_columns() - self.record.settings.carry.len()..];
            let mut labels = carried.iter().map(texts).collect::<Result<Vec<_>>>()?;
            let [keeps, sizes, rows, rates] =
                ["keep", "cluster_size", "source_row", "overlap_rate"].map(|name| column(&batch, name));
            let rates = rates.as_primitive_opt::<Float64Type>().filter(|_| self.record.settings.passages);
            for at in 0..batch.num_rows() {
                let take = |values: &mut Vec<String>| std::mem::take(&mut values[at]);
                visit(Document {
                    id: take(&mut ids),
                    cluster_id: take(&mut clusters),
                    keep: keeps.as_boolean().value(at),
                    size: sizes.as_primitive::<Int64Type>().value(at),
                    status: take(&mut statuses),
                    rate: rates.filter(|rates| rates.is_valid(at)).map(|rates| rates.value(at)),
                    file: take(&mut files),
                    row: rows.as_primitive::<Int64Type>().value(at) as u64,
                    labels: labels.iter_mut().map(take).collect(),
                });
            }
            Ok(())
        })
    }

    pub fn each_pair(&self, mut visit: impl FnMut(Pair) -> Result<()>) -> Result<()> {
        self.each_batch("pairs/", |batch| {
            let names = ["id_a", "id_b", "origin_a", "origin_b", "relation"];
            let mut text = names.iter().map(|name| texts(&column(&batch, name))).collect::<Result<Vec<_>>>()?;
            let shares = ["score", "coverage_a", "coverage_b", "semantic", "structure", "word_order"]
                .map(|name| column(&batch, name));
            let (mut differences, mut fields) =
                (lists(&column(&batch, "differences"))?, lists(&column(&batch, "fields"))?);
            let passages = lists::<4>(&column(&batch, "passages"))?;
            (0..batch.num_rows()).try_for_each(|at| {
                let [id_a, id_b, origin_a, origin_b, relation] =
                    std::array::from_fn(|column| std::mem::take(&mut text[column][at]));
                let [score, coverage_a, coverage_b, parts @ ..] =
                    shares.each_ref().map(|shares| shares.as_primitive::<Float64Type>().value(at));
                let offsets = |passage: &[String; 4]| passage.each_ref().map(|offset| offset.parse().unwrap_or(0));
                visit(Pair {
                    ids: [id_a, id_b],
                    origins: [origin_a, origin_b],
                    relation,
                    score,
                    coverage: [coverage_a, coverage_b],
                    parts,
                    differences: differences.as_mut().map(|all| std::mem::take(&mut all[at])).unwrap_or_default(),
                    fields: fields.as_mut().map(|all| std::mem::take(&mut all[at])).unwrap_or_default(),
                    passages: passages.as_ref().map(|all| all[at].iter().map(offsets).collect()),
                })
            })
        })
    }
}
