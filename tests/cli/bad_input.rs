//! Bad input ends with status 2 and a message that names the cause, and publishes nothing.

use std::sync::Arc;

use arrow::array::{BinaryArray, Int64Array};
use serde_json::json;

use crate::lab::{Lab, integers, strings};
use crate::texts::*;

#[track_caller]
fn refuses(lab: &Lab, arguments: &str, words: &[&str]) {
    lab.fails(2, &format!("dedup {arguments} --out out"), words);
    assert!(!lab.has("out"), "{arguments} left {:?}", lab.files("out").keys());
}

#[test]
fn a_missing_column_is_named_with_those_that_exist() {
    let lab = Lab::new();
    lab.parquet("a.parquet", [("编号", integers([1])), ("正文", strings([RAIN]))]);
    refuses(&lab, "a.parquet --id-column 编号", &["a.parquet", "\"text\"", "编号, 正文", "--text-column"]);
    refuses(&lab, "a.parquet --text-column 正文", &["a.parquet", "\"id\"", "编号, 正文", "--id-column"]);
    for flag in ["--carry gone", "--keep max:gone", "--within gone", "--across gone", "--field gone=0.1"] {
        let words = ["\"gone\"", "编号, 正文", flag.split_once(' ').unwrap().0];
        refuses(&lab, &format!("a.parquet --id-column 编号 --text-column 正文 {flag}"), &words);
    }
}

#[test]
fn one_bad_file_among_good_ones_stops_the_job() {
    let lab = Lab::new();
    lab.corpus("in/a.parquet", &[(1, RAIN)]);
    let whole = lab.read("in/a.parquet");
    for bytes in [&whole[..whole.len() / 2], b"", b"not Parquet at all"] {
        lab.write("in/b.parquet", bytes);
        refuses(&lab, "in --checkpoint-after 0", &["b.parquet"]);
    }
    lab.write("c.jsonl", "{\"id\": 2, \"text\": \"甲\"}\n{\"id\": 3, \"text\": \n");
    refuses(&lab, "in/a.parquet c.jsonl", &["c.jsonl", "2"]);
}

#[test]
fn inputs_that_are_not_there_are_named() {
    let lab = Lab::new();
    lab.write("empty/_SUCCESS", "");
    refuses(&lab, "gone.parquet", &["gone.parquet", "no such file"]);
    refuses(&lab, "gone/*.parquet", &["gone/*.parquet", "no file matches"]);
    refuses(&lab, "empty", &["empty", "no input files"]);
}

#[test]
fn bad_settings_are_named() {
    let lab = Lab::new();
    lab.corpus("a.parquet", &[(1, RAIN)]);
    lab.write("typo.toml", "treshold = 0.9");
    for (flags, word) in [
        ("--threshold 1.5", "--threshold"),
        ("--threshold NaN", "--threshold"),
        ("--keep best", "max:COLUMN"),
        ("--drop overlap", "variant"),
        ("--memory 10MiB", "--memory"),
        ("--threads 0", "--threads"),
        ("--pipeline fastest", "training-corpus"),
        ("--pipeline typo.toml", "treshold"),
        ("--encoding klingon", "klingon"),
        ("--dictionary gone.txt", "gone.txt"),
        ("--batch monday", "--index"),
        ("--index archive --row-ids", "--row-ids"),
        ("--index=", "--index"),
        ("--index a.parquet", "is a file"),
        ("--index out", "index's folder"),
        ("--index out/pairs", "--index"),
        ("--work-dir a.parquet", "is a file"),
        ("--work-dir out/documents", "--work-dir"),
    ] {
        refuses(&lab, &format!("a.parquet {flags}"), &[word]);
    }
    lab.fails(2, "dedup a.parquet --out=", &["--out"]);
    lab.fails(2, "dedup a.parquet --out a.parquet", &["--out", "is a file"]);
}

#[test]
fn one_id_with_two_texts_is_refused_with_both_remedies() {
    let lab = Lab::new();
    lab.corpus("a.parquet", &[(7, RAIN), (8, WHEAT)]);
    lab.corpus("b.parquet", &[(9, MATCH), (7, MUSEUM)]);
    let words = ["a.parquet, row 1", "b.parquet, row 2", "\"7\"", "--row-ids", "--on-duplicate-id"];
    refuses(&lab, "a.parquet b.parquet", &words);

    lab.run("dedup a.parquet b.parquet --out last --on-duplicate-id last");
    let expected = json!([[7, false, "superseded"], [8, true, "ok"], [9, true, "ok"], [7, true, "ok"]]);
    assert_eq!(lab.table("last/documents").select("id keep status"), expected);
    lab.run("dedup a.parquet b.parquet --out rows --row-ids");
    assert_eq!(lab.table("rows/documents").column("keep"), json!([true, true, true, true]));
}

#[test]
fn one_id_with_one_text_twice_is_an_exact_copy() {
    let lab = Lab::new();
    lab.corpus("a.parquet", &[(7, RAIN), (7, RAIN)]);
    lab.run("dedup a.parquet --out out");
    assert_eq!(
        lab.table("out/documents").select("cluster_id keep relation"),
        json!([[7, true, null], [7, false, "exact"]])
    );
}

#[test]
fn a_null_id_is_refused_with_its_row() {
    let lab = Lab::new();
    lab.parquet(
        "a.parquet",
        [("id", Arc::new(Int64Array::from(vec![Some(1), None]))), ("text", strings([RAIN, WHEAT]))],
    );
    refuses(&lab, "a.parquet", &["a.parquet, row 2", "--row-ids"]);
}

#[test]
fn texts_that_cannot_be_compared_are_kept_with_a_status() {
    let (lab, huge) = (Lab::new(), vec![b'a'; (32 << 20) + 1]);
    let texts: [Option<&[u8]>; 7] =
        [None, None, Some(b" \n"), Some(b"\xff\xfe\xff"), Some(b"\xff\xfe\xff"), Some(&huge), Some(RAIN.as_bytes())];
    lab.parquet("a.parquet", [("id", integers(0..7)), ("text", Arc::new(BinaryArray::from_iter(texts)))]);
    lab.run("dedup a.parquet --out out");
    let documents = lab.table("out/documents");
    assert_eq!(
        documents.column("status"),
        json!(["empty", "empty", "empty", "unreadable", "unreadable", "too_large", "ok"])
    );
    assert!(documents.rows.iter().all(|row| row["keep"] == true && row["cluster_id"] == row["id"]));
}

#[test]
fn a_refused_job_spares_the_earlier_output_and_the_users_empty_folder() {
    let lab = Lab::new();
    lab.corpus("good.parquet", &[(1, RAIN)]);
    lab.corpus("bad.parquet", &[(1, RAIN), (1, WHEAT)]);
    lab.run("dedup good.parquet --out out");
    let before = lab.files("out");
    lab.fails(2, "dedup bad.parquet --out out --overwrite --checkpoint-after 0", &["--row-ids"]);
    assert_eq!(lab.files("out"), before);

    std::fs::create_dir(lab.path("mine")).unwrap();
    lab.fails(2, "dedup bad.parquet --out mine", &["--row-ids"]);
    assert_eq!(std::fs::read_dir(lab.path("mine")).unwrap().count(), 0);
}
