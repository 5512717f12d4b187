//! Brings the columns of different files to one type that every warehouse reads.

use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::compute::{CastOptions, cast_with_options};
use arrow::datatypes::{DataType, FieldRef, TimeUnit};

use crate::error::Result;

/// The nearest type that Spark, Hive, DuckDB and ClickHouse all read.
pub fn portable(data_type: &DataType) -> DataType {
    use DataType::*;
    let inner = |field: &FieldRef| {
        Arc::new(
            field
                .as_ref()
                .clone()
                .with_data_type(portable(field.data_type()))
                .with_metadata(std::collections::HashMap::new()),
        )
    };
    match data_type {
        UInt8 => Int16,
        UInt16 => Int32,
        UInt32 => Int64,
        UInt64 => Decimal128(20, 0),
        Float16 => Float32,
        Null | LargeUtf8 | Utf8View | Time32(_) | Time64(_) | Interval(_) => Utf8,
        LargeBinary | BinaryView | FixedSizeBinary(_) => Binary,
        Timestamp(TimeUnit::Nanosecond | TimeUnit::Second, zone) => Timestamp(TimeUnit::Microsecond, zone.clone()),
        Date64 => Date32,
        Duration(_) => Int64,
        Dictionary(_, values) => portable(values),
        List(field) | LargeList(field) | FixedSizeList(field, _) => List(inner(field)),
        Map(field, is_sorted) => Map(inner(field), *is_sorted),
        Struct(fields) => Struct(fields.iter().map(inner).collect()),
        other => other.clone(),
    }
}

/// A portable type that holds the values of both.
pub fn unify(a: &DataType, b: &DataType) -> DataType {
    use DataType::*;
    if *a == Null || *b == Null {
        return if *a == Null { b.clone() } else { a.clone() };
    }
    match (portable(a), portable(b)) {
        (a, b) if a.equals_datatype(&b) => a,
        (a, b) if a.is_integer() && b.is_integer() => Int64,
        (a, b) if a.is_numeric() && b.is_numeric() && (a.is_floating() || b.is_floating()) => Float64,
        (Timestamp(_, zone), Timestamp(..) | Date32) | (Date32, Timestamp(_, zone)) => {
            Timestamp(TimeUnit::Microsecond, zone)
        }
        (Binary, Utf8) | (Utf8, Binary) => Binary,
        (List(a), List(b)) => {
            List(Arc::new(a.as_ref().clone().with_data_type(unify(a.data_type(), b.data_type())).with_nullable(true)))
        }
        _ => Utf8,
    }
}

/// A column in the given type. No value is lost: where a cast would make a null, this fails.
pub fn conform(column: &ArrayRef, to: &DataType) -> Result<ArrayRef> {
    if *to == DataType::Utf8 && !arrow::compute::can_cast_types(column.data_type(), to) {
        return Ok(Arc::new(arrow::array::StringArray::from(super::strings(column)?)));
    }
    Ok(cast_with_options(column, to, &CastOptions { safe: false, ..CastOptions::default() })?)
}
