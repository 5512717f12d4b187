//! `leitong compare`.

use serde_json::json;

use crate::lab::{Lab, integers, strings};
use crate::texts::*;

#[test]
fn one_pair_is_explained_by_the_columns_of_pairs() {
    let lab = Lab::new();
    let swapped = lab.json("compare 今天我追赶了一只狗 一只狗今天追赶了我 --json");
    assert_eq!((&swapped["relation"], &swapped["differences"][0]["kind"]), (&json!("variant"), &json!("role")));
    for part in ["score", "semantic", "structure", "word_order", "coverage_a", "coverage_b"] {
        assert!((0.0..=1.0).contains(&swapped[part].as_f64().unwrap()), "{part}");
    }
    assert_eq!(lab.json("compare 警察抓住了小偷 小偷被警察抓住了 --json")["relation"], "paraphrase");
}

#[test]
fn a_file_of_pairs_keeps_its_columns_and_gains_a_verdict() {
    let lab = Lab::new();
    let others = strings([&exact(RAIN), &near(RAIN), &variant(RAIN), WHEAT, ""]);
    lab.parquet("pairs.parquet", [("label", integers(0..5)), ("text_a", strings([RAIN; 5])), ("text_b", others)]);
    lab.run("compare --pairs pairs.parquet --out scored.parquet");
    let scored = lab.table("scored.parquet");
    let expected = json!([[0, "exact"], [1, "near_copy"], [2, "variant"], [3, "different"], [4, "different"]]);
    assert_eq!(scored.select("label relation"), expected);
    assert_eq!((&scored.rows[0]["score"], &scored.rows[0]["text_a"]), (&json!(1.0), &json!(RAIN)));
}

#[test]
fn a_file_of_pairs_needs_both_columns_and_is_never_overwritten() {
    let lab = Lab::new();
    lab.parquet("half.parquet", [("text_a", strings([RAIN])), ("other", strings([RAIN]))]);
    lab.fails(2, "compare --pairs half.parquet --out scored.parquet", &["text_b", "text_a, other"]);
    assert!(!lab.has("scored.parquet"));

    lab.parquet("pairs.parquet", [("text_a", strings([RAIN])), ("text_b", strings([RAIN]))]);
    let before = lab.files("");
    lab.fails(2, "compare --pairs pairs.parquet --out pairs.parquet", &["pairs.parquet"]);
    lab.fails(2, "compare --pairs pairs.parquet --out half.parquet", &["half.parquet"]);
    assert_eq!(lab.files(""), before);
}
