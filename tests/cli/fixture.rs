//! An index of each format, as committed in `tests/fixtures`, must go on working.

use std::path::{Path, PathBuf};

use leitong::index::FORMAT;
use serde_json::json;

use crate::lab::{Lab, files_in};
use crate::texts::*;

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

/// Revises a keeper, copies an earlier row, and has a variant and a blank.
fn second_night() -> Vec<(i64, String)> {
    vec![(3, MUSEUM.to_owned()), (8, exact(RAIN)), (9, variant(RAIN)), (10, String::new())]
}

/// Run this only for a format that no release has written: `cargo test --test cli regenerate -- --ignored`.
#[test]
#[ignore = "rewrites the fixture"]
fn regenerate() {
    let lab = Lab::new();
    let rows = [(1, RAIN), (2, &near(RAIN)), (3, WHEAT), (4, WHEAT), (5, MATCH), (6, MATCH), (7, "警察抓住了小偷")];
    lab.night("one", &rows);
    lab.night("two", &second_night());
    lab.write("ids.txt", "5");
    lab.run("index remove archive --ids ids.txt --out removed");
    let folder = fixture(&format!("index-v{FORMAT}"));
    _ = std::fs::remove_dir_all(&folder);
    std::fs::create_dir_all(folder.join("segments")).unwrap();
    for (name, bytes) in lab.files("archive").into_iter().filter(|(name, _)| !name.ends_with(".lock")) {
        std::fs::write(folder.join(name), bytes).unwrap();
    }
}

/// A copy of the index of each format.
fn opened() -> impl Iterator<Item = (u32, Lab)> {
    (1..=FORMAT).map(|format| {
        let lab = Lab::new();
        lab.restore("archive", &files_in(&fixture(&format!("index-v{format}"))));
        (format, lab)
    })
}

#[test]
fn it_is_whole_and_answers_queries() {
    for (format, lab) in opened() {
        lab.run("index verify archive");
        let info = lab.info();
        assert_eq!(json!([info["format"], info["documents"], info["awaiting_compaction"]]), json!([format, 9, 2]));
        assert_eq!(
            [RAIN, WHEAT, MUSEUM, MATCH].map(|text| lab.copies_of(text)),
            [vec![1, 8], vec![4], vec![3], vec![6]]
        );
    }
}

#[test]
fn its_night_run_again_adds_nothing() {
    for (_, lab) in opened() {
        let before = lab.files("archive/segments");
        assert_eq!(lab.night("two", &second_night()), [3, 1, 9, 10]);
        let pairs = lab.table("two/pairs");
        let listed = pairs.select("id_a origin_a id_b relation");
        assert_eq!([&listed[0], &listed[1]], [&json!([1, "index", 8, "exact"]), &json!([1, "index", 9, "variant"])]);
        assert_eq!(pairs.rows[1]["differences"][0]["kind"], "figure");
        assert_eq!(lab.table("two/released").select("id reason"), json!([[4, "revised"], [6, "removed"]]));
        assert_eq!(lab.files("archive/segments"), before);
    }
}

#[test]
fn it_can_be_extended_and_compacted() {
    for (_, lab) in opened() {
        let rows = [(11, &near(MUSEUM)[..]), (12, WHEAT), (13, "小偷被警察抓住了"), (14, &generated(1))];
        assert_eq!(lab.night("three", &rows), [3, 4, 7, 14]);
        lab.run("index compact archive");
        assert_eq!(lab.night("four", &[(15, MATCH), (16, &generated(1))]), [6, 14]);
    }
}

#[test]
fn an_index_goes_on_choosing_keywords_as_it_began() {
    for (format, lab) in opened() {
        lab.night("three", &[(11, generated(1))]);
        let manifest: serde_json::Value = serde_json::from_slice(&lab.read("archive/leitong-index.json")).unwrap();
        assert_eq!(manifest["format"], FORMAT);
        assert_eq!(manifest["index"]["opening"], if format == 1 { "sampled" } else { "counted" });
    }
}
