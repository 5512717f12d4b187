//! `--against`: a reference set is compared with, and nothing else.

use serde_json::json;

use crate::lab::{Lab, strings};
use crate::texts::*;

#[test]
fn the_reference_wins_and_is_neither_deduplicated_nor_written() {
    let lab = Lab::new();
    lab.corpus("reference.parquet", &[(1, RAIN), (2, RAIN), (3, MUSEUM), (4, &near(MUSEUM))]);
    lab.corpus("a.parquet", &[(3, &near(RAIN)[..]), (1, WHEAT), (12, &near(WHEAT)), (13, RAIN)]);
    lab.run("dedup a.parquet --out out --against reference.parquet --keep longest --write-kept");
    let expected = json!([[3, 1, false], [1, 12, false], [12, 12, true], [13, 1, false]]);
    assert_eq!(lab.table("out/documents").select("id cluster_id keep"), expected);
    let expected = json!([[1, "reference", 3, "input"], [12, "input", 1, "input"], [1, "reference", 13, "input"]]);
    assert_eq!(lab.table("out/pairs").select("id_a origin_a id_b origin_b"), expected);
    assert_eq!(lab.table("out/kept").integers("id"), [12]);
}

#[test]
fn the_reference_has_columns_of_its_own() {
    let lab = Lab::new();
    lab.parquet("reference.parquet", [("key", strings(["q1"])), ("question", strings([RAIN]))]);
    lab.corpus("a.parquet", &[(1, RAIN), (2, WHEAT)]);
    let command = "dedup a.parquet --out out --against reference.parquet";
    lab.fails(2, command, &["reference.parquet", "key, question", "--against-"]);
    lab.run(&format!("{command} --against-id-column key --against-text-column question"));
    assert_eq!(lab.table("out/documents").select("id cluster_id"), json!([[1, "q1"], [2, "2"]]));
}

#[test]
fn the_reference_does_not_enter_the_index() {
    let lab = Lab::new();
    lab.corpus("reference.parquet", &[(1, RAIN), (2, MUSEUM)]);
    lab.corpus("a.parquet", &[(10, &near(RAIN)[..]), (11, WHEAT)]);
    for out in ["first", "again"] {
        lab.run(&format!("dedup a.parquet --out {out} --against reference.parquet --index archive"));
        assert_eq!(lab.clusters(out), [1, 11]);
    }
    assert_eq!(lab.tables("again"), lab.tables("first"));
    assert_eq!(lab.info()["documents"], 2);
    assert_eq!(lab.night("next", &[(20, MUSEUM), (21, WHEAT)]), [20, 11]);
}
