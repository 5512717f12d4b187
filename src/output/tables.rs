//! The columns of the output tables. `docs/output.md` describes them.

use std::sync::Arc;

use arrow::array::*;
use arrow::buffer::OffsetBuffer;
use arrow::datatypes::{DataType, Field, Schema};

use crate::document::{Id, Pair, Status};
use crate::error::Result;
use crate::index::Released;
use crate::input::conform;
use crate::score::{Relation, Verdict};

/// A row of the `documents` table, without its carried columns.
#[allow(missing_docs)]
pub struct DocumentRow<'a> {
    pub id: &'a Id,
    pub cluster_id: &'a Id,
    pub keep: bool,
    pub cluster_size: u64,
    pub merge: Option<(Relation, f32)>,
    pub status: Status,
    /// A line each.
    pub keywords: &'a str,
    pub source_file: &'a str,
    pub source_row: u64,
    pub overlap_rate: Option<f32>,
}

/// A keyword.
pub struct WeightedWord {
    /// The word.
    pub word: String,
    /// Its weight.
    pub weight: f32,
    /// A tagger's label for it, and its first place, in code points of the original text.
    pub tag: Option<(String, std::ops::Range<u64>)>,
}

/// The shape of one run's tables.
pub struct Tables {
    /// The type of the input's ids.
    pub id_type: DataType,
    /// The type that holds those, and the ids of the index and the reference set.
    pub any_id_type: DataType,
    /// Whether there are passages and overlap rates.
    pub is_audit: bool,
    /// The `--field` columns.
    pub fields: Vec<String>,
    /// The `--carry` columns.
    pub carried: Vec<(String, DataType)>,
}

fn ids<'a>(ids: impl Iterator<Item = &'a Id>, data_type: &DataType) -> Result<ArrayRef> {
    if *data_type == DataType::Utf8 {
        let text =
            |id: &'a Id| if let Id::Text(text) = id { text.into() } else { std::borrow::Cow::from(id.to_string()) };
        return Ok(Arc::new(StringArray::from_iter_values(ids.map(text))));
    }
    let numbers: Int64Array = ids.map(|id| if let Id::Number(number) = id { Some(*number) } else { None }).collect();
    conform(&(Arc::new(numbers) as ArrayRef), data_type)
}

fn texts<'a>(values: impl Iterator<Item = &'a str>) -> ArrayRef {
    Arc::new(StringArray::from_iter_values(values))
}

fn integers(values: impl Iterator<Item = u64>) -> ArrayRef {
    Arc::new(Int64Array::from_iter_values(values.map(|value| value as i64)))
}

/// Shares to four places, as doubles, so that `score >= 0.8` in SQL means what it says.
fn shares(values: impl Iterator<Item = Option<f32>>) -> ArrayRef {
    Arc::new(
        values.map(|value| value.map(|value| (f64::from(value) * 1e4 + 1e-3).floor() / 1e4)).collect::<Float64Array>(),
    )
}

fn list(lengths: impl Iterator<Item = usize>, items: ArrayRef) -> Result<ArrayRef> {
    let item = Arc::new(Field::new("element", items.data_type().clone(), true));
    Ok(Arc::new(ListArray::try_new(item, OffsetBuffer::from_lengths(lengths), items, None)?))
}

fn batch(columns: Vec<(&str, ArrayRef)>) -> Result<RecordBatch> {
    let fields: Vec<_> =
        columns.iter().map(|(name, column)| Field::new(*name, column.data_type().clone(), true)).collect();
    Ok(RecordBatch::try_new(Arc::new(Schema::new(fields)), columns.into_iter().map(|(_, column)| column).collect())?)
}

fn structs(columns: Vec<(&str, ArrayRef)>) -> Result<ArrayRef> {
    Ok(Arc::new(StructArray::from(batch(columns)?)))
}

/// The columns that verdicts give a table of pairs.
pub fn verdict_columns<'a>(
    verdicts: impl Iterator<Item = &'a Verdict> + Clone,
) -> Result<Vec<(&'static str, ArrayRef)>> {
    let share = |value: fn(&Verdict) -> f32| shares(verdicts.clone().map(|verdict| Some(value(verdict))));
    let differences = || verdicts.clone().flat_map(|verdict| &verdict.differences);
    let items = structs(vec![
        ("kind", texts(differences().map(|difference| difference.kind.name()))),
        ("a", texts(differences().map(|difference| difference.a.as_str()))),
        ("b", texts(differences().map(|difference| difference.b.as_str()))),
    ])?;
    Ok(vec![
        ("relation", texts(verdicts.clone().map(|verdict| verdict.relation.name()))),
        ("score", share(|verdict| verdict.score)),
        ("semantic", share(|verdict| verdict.semantic)),
        ("structure", share(|verdict| verdict.structure)),
        ("word_order", share(|verdict| verdict.word_order)),
        ("coverage_a", share(|verdict| verdict.coverage_a)),
        ("coverage_b", share(|verdict| verdict.coverage_b)),
        ("differences", list(verdicts.clone().map(|verdict| verdict.differences.len()), items)?),
    ])
}

impl Tables {
    /// Rows of `documents`, with the values of their carried columns.
    pub fn documents(&self, rows: &[DocumentRow], carried: &[ArrayRef]) -> Result<RecordBatch> {
        let keywords = texts(rows.iter().flat_map(|row| row.keywords.lines()));
        let mut columns = vec![
            ("id", ids(rows.iter().map(|row| row.id), &self.id_type)?),
            ("cluster_id", ids(rows.iter().map(|row| row.cluster_id), &self.any_id_type)?),
            ("keep", Arc::new(rows.iter().map(|row| Some(row.keep)).collect::<BooleanArray>())),
            ("cluster_size", integers(rows.iter().map(|row| row.cluster_size))),
            (
                "relation",
                Arc::new(
                    rows.iter().map(|row| row.merge.map(|(relation, _)| relation.name())).collect::<StringArray>(),
                ),
            ),
            ("score", shares(rows.iter().map(|row| row.merge.map(|(_, score)| score)))),
            ("status", texts(rows.iter().map(|row| row.status.name()))),
            ("keywords", list(rows.iter().map(|row| row.keywords.lines().count()), keywords)?),
            ("source_file", texts(rows.iter().map(|row| row.source_file))),
            ("source_row", integers(rows.iter().map(|row| row.source_row))),
        ];
        columns.extend(self.is_audit.then(|| ("overlap_rate", shares(rows.iter().map(|row| row.overlap_rate)))));
        // Warehouses ignore the case of names, so `Status` would clash too.
        let is_taken = |name: &str| columns.iter().any(|(ours, _)| ours.eq_ignore_ascii_case(name));
        let names: Vec<String> = self
            .carried
            .iter()
            .map(|(name, _)| if is_taken(name) { format!("input_{name}") } else { name.clone() })
            .collect();
        for (at, (name, (_, data_type))) in names.iter().zip(&self.carried).enumerate() {
            columns.push((name, carried.get(at).cloned().unwrap_or_else(|| new_empty_array(data_type))));
        }
        batch(columns)
    }

    /// Rows of `pairs`.
    pub fn pairs(&self, pairs: &[&Pair]) -> Result<RecordBatch> {
        let mut columns = vec![
            ("id_a", ids(pairs.iter().map(|pair| &pair.a.id), &self.any_id_type)?),
            ("id_b", ids(pairs.iter().map(|pair| &pair.b.id), &self.any_id_type)?),
            ("origin_a", texts(pairs.iter().map(|pair| pair.a.origin.name()))),
            ("origin_b", texts(pairs.iter().map(|pair| pair.b.origin.name()))),
        ];
        columns.extend(verdict_columns(pairs.iter().map(|pair| &pair.verdict))?);
        if self.is_audit {
            let all = || pairs.iter().flat_map(|pair| &pair.verdict.passages);
            let items = structs(vec![
                ("start_a", integers(all().map(|passage| passage.start_a.into()))),
                ("end_a", integers(all().map(|passage| passage.end_a.into()))),
                ("start_b", integers(all().map(|passage| passage.start_b.into()))),
                ("end_b", integers(all().map(|passage| passage.end_b.into()))),
            ])?;
            columns.push(("passages", list(pairs.iter().map(|pair| pair.verdict.passages.len()), items)?));
        }
        if !self.fields.is_empty() {
            let items = structs(vec![
                (
                    "column",
                    texts(pairs.iter().flat_map(|pair| self.fields.iter().take(pair.fields.len())).map(String::as_str)),
                ),
                ("similarity", shares(pairs.iter().flat_map(|pair| &pair.fields).map(|&similarity| Some(similarity)))),
            ])?;
            columns.push(("fields", list(pairs.iter().map(|pair| pair.fields.len()), items)?));
        }
        batch(columns)
    }

    /// Rows of `released`, with ids of the given type.
    pub fn released(rows: &[Released], id_type: &DataType) -> Result<RecordBatch> {
        batch(vec![
            ("id", ids(rows.iter().map(|row| &row.id), id_type)?),
            ("former_cluster_id", ids(rows.iter().map(|row| &row.keeper), id_type)?),
            ("reason", texts(rows.iter().map(|row| if row.was_revised { "revised" } else { "removed" }))),
        ])
    }

    /// Rows of `keywords`. Words that are `tagged` have their labels and places too.
    pub fn keywords(&self, rows: &[(Id, Vec<WeightedWord>)], tagged: bool) -> Result<RecordBatch> {
        let all = || rows.iter().flat_map(|(_, words)| words);
        let mut fields = vec![
            ("word", texts(all().map(|found| found.word.as_str()))),
            ("weight", shares(all().map(|found| Some(found.weight)))),
        ];
        if tagged {
            let tags = || all().filter_map(|found| found.tag.as_ref());
            fields.extend([
                ("label", texts(tags().map(|(label, _)| label.as_str()))),
                ("start", integers(tags().map(|(_, place)| place.start))),
                ("end", integers(tags().map(|(_, place)| place.end))),
            ]);
        }
        let items = structs(fields)?;
        batch(vec![
            ("id", ids(rows.iter().map(|(id, _)| id), &self.id_type)?),
            ("keywords", list(rows.iter().map(|(_, words)| words.len()), items)?),
        ])
    }
}
