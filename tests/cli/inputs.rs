//! Which files are read, in what order, and with what schemas.

use std::sync::Arc;

use arrow::array::{ArrayRef, StructArray};
use arrow::compute::cast;
use arrow::datatypes::DataType;
use serde_json::json;

use crate::lab::{Lab, integers, strings};
use crate::texts::*;

#[test]
fn inputs_are_read_as_given_and_globs_in_path_order() {
    let lab = Lab::new();
    for (name, id) in [("z.parquet", 1), ("in/b.parquet", 2), ("in/a.parquet", 3), ("in/other.pq", 4)] {
        lab.corpus(name, &[(id, RAIN)]);
    }
    lab.run("dedup z.parquet in/*.parquet --out out");
    assert_eq!(lab.table("out/documents").select("id cluster_id"), json!([[1, 1], [3, 1], [2, 1]]));
}

#[test]
fn hive_folders_give_columns_and_their_markers_are_skipped() {
    let lab = Lab::new();
    lab.corpus("in/site=甲/000000_0", &[(1, RAIN), (2, RAIN)]);
    lab.corpus("in/site=乙/part-0.parquet", &[(3, RAIN)]);
    for clutter in ["_SUCCESS", "site=甲/.000000_0.crc", "_temporary/0/part-1.parquet"] {
        lab.write(&format!("in/{clutter}"), "clutter");
    }
    lab.run("dedup in --out out --within site --carry site");
    assert_eq!(
        lab.table("out/documents").select("id cluster_id site"),
        json!([[3, 3, "乙"], [1, 1, "甲"], [2, 1, "甲"]])
    );
}

#[test]
fn schemas_may_differ_in_ways_that_do_not_matter() {
    let lab = Lab::new();
    let dictionary = DataType::Dictionary(Box::new(DataType::Int32), Box::new(DataType::Utf8));
    for (number, of) in (0..).zip([DataType::LargeUtf8, DataType::Utf8View, DataType::Binary, dictionary]) {
        let id = cast(&integers([number]), &DataType::Int32).unwrap();
        lab.parquet(&format!("in/{number}.parquet"), [("id", id), ("text", cast(&strings([RAIN]), &of).unwrap())]);
    }
    lab.parquet("in/4.parquet", [("extra", strings(["x"])), ("text", strings([WHEAT])), ("id", integers([1 << 40]))]);
    lab.run("dedup in --out out --write-kept");
    assert_eq!(lab.clusters("out"), [0, 0, 0, 0, 1 << 40]);
    assert_eq!(lab.table("out/kept").select("id extra"), json!([[0, null], [1i64 << 40, "x"]]));
}

#[test]
fn text_columns_are_joined_and_dots_reach_into_structs() {
    let lab = Lab::new();
    let page: ArrayRef = Arc::new(StructArray::try_from(vec![("body", strings([RAIN, RAIN, WHEAT]))]).unwrap());
    lab.parquet("a.parquet", [("id", integers(0..3)), ("title", strings(["今日要闻"; 3])), ("page", page)]);
    lab.run("dedup a.parquet --out out --text-column title --text-column page.body");
    assert_eq!(lab.clusters("out"), [0, 0, 2]);
}

#[test]
fn a_table_without_rows_gives_tables_without_rows() {
    let lab = Lab::new();
    lab.corpus::<&str>("a.parquet", &[]);
    lab.run("dedup a.parquet --out out --write-kept --index archive");
    let tables = lab.tables("out");
    assert_eq!(tables.len(), 4);
    assert!(tables.values().all(|table| table.rows.is_empty()));
    assert_eq!(tables["documents"].type_of("id"), &DataType::Int64);
}

#[test]
fn outputs_and_indexes_among_the_inputs_are_never_read() {
    let lab = Lab::new();
    lab.corpus("in/a.parquet", &[(1, RAIN), (2, RAIN)]);
    lab.run("dedup in --out in/first --write-kept --index in/archive");
    for input in ["in", "in/**/*.parquet"] {
        lab.run(&format!("dedup {input} --out in/second --write-kept --overwrite"));
        assert_eq!(lab.clusters("in/second"), [1, 1]);
    }
    lab.fails(2, "dedup in/first/kept --out in/first --overwrite", &["own output"]);
    lab.run("dedup in/first/kept --out third");
    assert_eq!(lab.clusters("third"), [1]);
}

#[test]
fn an_index_among_documents_is_not_one_of_them() {
    let lab = Lab::new();
    lab.write("in/a.txt", RAIN);
    lab.run("dedup in --out first --index in/archive");
    lab.run("dedup in --out second");
    assert_eq!(lab.table("second/documents").column("id"), json!(["a.txt"]));
}
