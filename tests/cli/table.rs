//! A Parquet table as JSON values, which are easy to compare.

use std::path::Path;

use arrow::array::{Array, AsArray};
use arrow::datatypes::{DataType, Float64Type, SchemaRef};
use arrow::util::display::array_value_to_string;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use serde_json::Value;

use crate::lab::files_in;

#[derive(Debug, PartialEq)]
pub struct Table {
    pub schema: SchemaRef,
    pub rows: Vec<Value>,
}

fn value(array: &dyn Array, row: usize) -> Value {
    match array.data_type() {
        _ if array.is_null(row) => Value::Null,
        DataType::Boolean => array.as_boolean().value(row).into(),
        DataType::Float64 => array.as_primitive::<Float64Type>().value(row).into(),
        DataType::List(_) => {
            let items = array.as_list::<i32>().value(row);
            (0..items.len()).map(|item| value(&items, item)).collect()
        }
        DataType::Struct(fields) => {
            let columns = fields.iter().zip(array.as_struct().columns());
            columns.map(|(field, column)| (field.name().clone(), value(column, row))).collect()
        }
        other if other.is_integer() => array_value_to_string(array, row).unwrap().parse::<i64>().unwrap().into(),
        _ => array_value_to_string(array, row).unwrap().into(),
    }
}

impl Table {
    /// Reads a file, or all the files of a folder, which must have one schema.
    pub fn read(path: &Path) -> Self {
        let (mut schema, mut rows) = (None, Vec::new());
        for bytes in files_in(path).into_values() {
            let reader = ParquetRecordBatchReaderBuilder::try_new(bytes::Bytes::from(bytes)).unwrap();
            assert_eq!(schema.get_or_insert_with(|| reader.schema().clone()), reader.schema());
            for batch in reader.build().unwrap() {
                let batch = arrow::array::StructArray::from(batch.unwrap());
                rows.extend((0..batch.len()).map(|row| value(&batch, row)));
            }
        }
        Self { schema: schema.unwrap_or_else(|| panic!("{} has no files", path.display())), rows }
    }

    pub fn names(&self) -> Vec<&str> {
        self.schema.fields().iter().map(|field| field.name().as_str()).collect()
    }

    pub fn type_of(&self, name: &str) -> &DataType {
        self.schema.field_with_name(name).unwrap().data_type()
    }

    /// One column, as an array.
    pub fn column(&self, name: &str) -> Value {
        self.rows.iter().map(|row| row.get(name).unwrap_or_else(|| panic!("no column {name}")).clone()).collect()
    }

    /// The columns that `names` lists, as an array of rows.
    pub fn select(&self, names: &str) -> Value {
        let cells =
            |row: &Value| names.split_whitespace().map(|name| row.get(name).unwrap().clone()).collect::<Value>();
        self.rows.iter().map(cells).collect()
    }

    pub fn integers(&self, name: &str) -> Vec<i64> {
        self.rows.iter().map(|row| row[name].as_i64().unwrap()).collect()
    }
}
