//! The columns and files of an output, and when one may be replaced.

use arrow::compute::cast;
use arrow::datatypes::{DataType, TimeUnit};
use serde_json::{Value, json};

use crate::lab::{Lab, integers, strings};
use crate::texts::*;

fn sample() -> Lab {
    let lab = Lab::new();
    let texts = [RAIN.to_owned(), WHEAT.to_owned(), exact(RAIN), near(RAIN), variant(WHEAT)];
    lab.parquet(
        "a.parquet",
        [("id", strings(["a", "b", "c", "d", "e"])), ("text", strings(texts)), ("n", integers(10..15))],
    );
    lab
}

#[test]
fn documents_has_a_row_for_every_input_row() {
    let lab = sample();
    lab.run("dedup a.parquet --out out --carry n");
    let documents = lab.table("out/documents");
    let names = "id cluster_id keep cluster_size relation score status keywords source_file source_row n";
    assert_eq!(documents.names().join(" "), names);
    let expected = json!([
        ["a", "a", true, 3, null, "ok", "a.parquet", 0, 10],
        ["b", "b", true, 1, null, "ok", "a.parquet", 1, 11],
        ["c", "a", false, 3, "exact", "ok", "a.parquet", 2, 12],
        ["d", "a", false, 3, "near_copy", "ok", "a.parquet", 3, 13],
        ["e", "e", true, 1, null, "ok", "a.parquet", 4, 14],
    ]);
    assert_eq!(documents.select("id cluster_id keep cluster_size relation status source_file source_row n"), expected);
    let (scores, keywords) = (documents.column("score"), documents.column("keywords"));
    assert!(scores[0].is_null() && scores[2] == 1.0 && (0.8..=1.0).contains(&scores[3].as_f64().unwrap()));
    assert!(keywords[1].as_array().unwrap().iter().all(|word| WHEAT.contains(word.as_str().unwrap())));
    assert!(keywords[0][0].is_string() && keywords[2] == keywords[0]);
    lab.assert_tidy("out");
}

#[test]
fn pairs_has_each_merge_and_the_facts_that_kept_others_apart() {
    let lab = sample();
    lab.run("dedup a.parquet --out out");
    let pairs = lab.table("out/pairs");
    let names =
        "id_a id_b origin_a origin_b relation score semantic structure word_order coverage_a coverage_b differences";
    assert_eq!(pairs.names().join(" "), names);
    let expected =
        json!([["a", "c", "input", "exact"], ["a", "d", "input", "near_copy"], ["b", "e", "input", "variant"]]);
    assert_eq!(pairs.select("id_a id_b origin_a relation"), expected);
    let difference = &pairs.rows[2]["differences"][0];
    assert_eq!(difference["kind"], "figure");
    assert!(
        difference["a"].as_str().unwrap().starts_with("12") && difference["b"].as_str().unwrap().starts_with("712")
    );
}

#[test]
fn the_record_has_the_settings_inputs_and_counts() {
    let lab = sample();
    assert_eq!(lab.run("dedup a.parquet --out out --threshold 0.85 --quiet"), "");
    let record: Value = serde_json::from_slice(&lab.read("out/run.json")).unwrap();
    assert_eq!(record["version"], env!("CARGO_PKG_VERSION"));
    assert_eq!(record["settings"]["threshold"], 0.85);
    assert_eq!(record["inputs"][0]["shown"], "a.parquet");
    assert_eq!(["documents", "kept", "dropped_exact"].map(|name| record["counts"][name].clone()), [5, 3, 1]);
    assert_eq!(record["stages"][0]["stage"], "read");
}

#[test]
fn kept_has_the_rows_that_stay_as_they_were() {
    let lab = sample();
    lab.run("dedup a.parquet --out out --write-kept");
    let expected = json!([["a", RAIN, 10], ["b", WHEAT, 11], ["e", variant(WHEAT), 14]]);
    assert_eq!(lab.table("out/kept").select("id text n"), expected);
}

#[test]
fn only_types_that_every_warehouse_reads_are_written() {
    let lab = Lab::new();
    let of = |value, of| cast(&integers([value]), &of).unwrap();
    let time = of(1_000_000_000, DataType::Timestamp(TimeUnit::Nanosecond, None));
    let columns =
        [("id", of(7, DataType::Int32)), ("text", strings([RAIN])), ("score", of(200, DataType::UInt8)), ("at", time)];
    lab.parquet("a.parquet", columns);
    lab.run("dedup a.parquet --out out --write-kept --carry score --carry at");
    for (table, score) in [(lab.table("out/documents"), "input_score"), (lab.table("out/kept"), "score")] {
        assert_eq!(table.type_of("id"), &DataType::Int32);
        assert!(table.type_of(score).is_signed_integer());
        assert_eq!(table.type_of("at"), &DataType::Timestamp(TimeUnit::Microsecond, None));
        assert_eq!(table.select(&format!("{score} at")), json!([[200, "1970-01-01T00:00:01"]]));
    }
}

#[test]
fn the_same_command_again_does_nothing_and_another_needs_overwrite() {
    let lab = sample();
    lab.run("dedup a.parquet --out out --write-kept");
    let before = lab.files("out");
    assert!(lab.run("dedup a.parquet --out out --write-kept --threads 1").contains("Nothing to do"));
    lab.fails(2, "dedup a.parquet --out out", &["--overwrite"]);
    lab.corpus("a.parquet", &[(1, RAIN)]);
    lab.fails(2, "dedup a.parquet --out out --write-kept", &["--overwrite"]);
    assert_eq!(lab.files("out"), before);

    lab.run("dedup a.parquet --out out --overwrite");
    assert_eq!(lab.clusters("out"), [1]);
    assert!(!lab.has("out/kept"));
    lab.assert_tidy("out");
}

#[test]
fn a_lost_part_is_written_again() {
    let lab = sample();
    lab.run("dedup a.parquet --out out");
    let before = lab.tables("out");
    lab.clear("out/pairs");
    lab.run("dedup a.parquet --out out");
    assert_eq!(lab.tables("out"), before);
}

#[test]
fn a_second_job_for_one_output_is_turned_away() {
    let lab = sample();
    lab.write("out/_leitong/lock", "");
    let lock = std::fs::File::options().append(true).open(lab.path("out/_leitong/lock")).unwrap();
    lock.lock().unwrap();
    lab.fails(1, "dedup a.parquet --out out", &["in use"]);
    drop(lock);
    lab.run("dedup a.parquet --out out");
    lab.assert_tidy("out");
}
