//! The flags and pipelines that decide which rows stay.

use std::sync::Arc;

use arrow::array::Int64Array;
use serde_json::json;

use crate::lab::{Lab, integers, strings};
use crate::texts::*;

#[track_caller]
fn clusters(lab: &Lab, flags: &str) -> Vec<i64> {
    lab.run(&format!("dedup a.parquet --out out --overwrite {flags}"));
    lab.clusters("out")
}

#[test]
fn keep_chooses_the_copy_with_nulls_last_and_ties_to_the_first() {
    let lab = Lab::new();
    let texts = strings([RAIN, RAIN, &near(RAIN), RAIN, RAIN]);
    let votes = Arc::new(Int64Array::from(vec![None, Some(9), Some(0), Some(9), Some(-5)]));
    let days = strings(["2020-01-01", "2020-03-01", "2020-02-01", "2020-11-01", "2020-01-02"]);
    lab.parquet("a.parquet", [("id", integers(0..5)), ("text", texts), ("votes", votes), ("day", days)]);
    for (rule, keeper) in [("first", 0), ("longest", 2), ("max:votes", 1), ("min:votes", 4), ("max:day", 3)] {
        assert_eq!(clusters(&lab, &format!("--keep {rule}")), [keeper; 5], "{rule}");
        let (mut members, pairs): (Vec<_>, _) = ((0..5).collect(), lab.table("out/pairs"));
        members.retain(|&id| id != keeper);
        assert_eq!((pairs.integers("id_a"), pairs.integers("id_b")), (vec![keeper; 4], members), "{rule}");
    }
}

#[test]
fn a_title_meets_its_copy_whose_figures_are_spelled_out() {
    let lab = Lab::new();
    lab.corpus(
        "a.parquet",
        &[(0, "展会二〇三一年六月八日闭幕"), (1, "展会2031年6月9日闭幕"), (2, "展会2031年6月8日闭幕")],
    );
    assert_eq!(clusters(&lab, ""), [0, 1, 0]);
}

#[test]
fn variants_and_contained_texts_go_only_on_request() {
    let lab = Lab::new();
    let rows = [(0, RAIN), (1, &format!("{RAIN}{MUSEUM}")), (2, WHEAT), (3, &variant(WHEAT))];
    lab.corpus("a.parquet", &rows);
    assert_eq!(clusters(&lab, ""), [0, 1, 2, 3]);
    assert_eq!(lab.table("out/pairs").select("id_a id_b relation"), json!([[1, 0, "contains"], [2, 3, "variant"]]));
    assert_eq!(clusters(&lab, "--threshold 0.01"), [0, 1, 2, 3]);
    assert_eq!(clusters(&lab, "--drop variant"), [0, 1, 2, 2]);
    assert_eq!(clusters(&lab, "--drop variant,contained"), [1, 1, 2, 2]);
    assert_eq!(lab.table("out/documents").column("relation"), json!(["contains", null, null, "variant"]));
}

#[test]
fn pipelines_differ_as_named_and_flags_override_them() {
    let lab = Lab::new();
    let rows = [
        (0, RAIN),
        (1, &near(RAIN)),
        (2, &variant(RAIN)),
        (3, WHEAT),
        (4, &format!("{MATCH}{WHEAT}")),
        (5, "警察抓住了小偷"),
        (6, "小偷被警察抓住了"),
    ];
    lab.corpus("a.parquet", &rows);
    lab.write("mine.toml", "merge = [\"exact\", \"near_copy\"]\nkeep = \"longest\"");
    assert_eq!(clusters(&lab, ""), [0, 0, 2, 3, 4, 5, 5]);
    assert_eq!(clusters(&lab, "--pipeline copies"), [0, 0, 2, 3, 4, 5, 6]);
    assert_eq!(clusters(&lab, "--pipeline training-corpus"), [1, 1, 2, 4, 4, 6, 6]);
    assert_eq!(clusters(&lab, "--pipeline audit"), [0, 1, 2, 3, 4, 5, 6]);
    assert_eq!(clusters(&lab, "--pipeline mine.toml"), [1, 1, 2, 3, 4, 5, 6]);
    assert_eq!(clusters(&lab, "--pipeline mine.toml --keep first"), [0, 0, 2, 3, 4, 5, 6]);
}

#[test]
fn within_and_across_limit_who_is_compared() {
    let lab = Lab::new();
    let texts = strings([RAIN, RAIN, WHEAT, WHEAT]);
    lab.parquet("a.parquet", [("id", integers(0..4)), ("text", texts), ("site", strings(["x", "x", "x", "y"]))]);
    assert_eq!(clusters(&lab, "--within site"), [0, 0, 2, 3]);
    assert_eq!(clusters(&lab, "--across site"), [0, 1, 2, 2]);
}

#[test]
fn a_large_family_of_near_copies_is_one_cluster() {
    let lab = Lab::new();
    let names =
        || "王李张刘陈杨黄赵周吴".chars().flat_map(|a| "明华伟芳军敏静强磊洋".chars().map(move |b| format!("{a}{b}")));
    let copies = names().map(|name| format!("{RAIN}（责任编辑：{name}）"));
    lab.corpus("a.parquet", &(0..).zip([RAIN.to_owned()].into_iter().chain(copies)).collect::<Vec<_>>());
    assert_eq!(clusters(&lab, ""), [0; 101]);
    assert_eq!(lab.table("out/documents").integers("cluster_size"), [101; 101]);
}
