//! `index remove` and `index compact`.

use serde_json::json;

use crate::lab::{Lab, integers};
use crate::texts::*;

fn remove_ids(lab: &Lab, ids: &str) -> String {
    lab.write("ids.txt", ids);
    lab.clear("removed");
    lab.run("index remove archive --ids ids.txt --out removed")
}

/// Whether any file of the index has these words, compressed or not.
fn holds(lab: &Lab, words: &str) -> bool {
    let has = |bytes: &[u8]| memchr::memmem::find(bytes, words.as_bytes()).is_some();
    lab.files("archive").values().any(|bytes| {
        let mut frames = memchr::memmem::find_iter(bytes, b"\x28\xb5\x2f\xfd").filter_map(|start| {
            let size = zstd::zstd_safe::find_frame_compressed_size(&bytes[start..]).ok()?;
            zstd::decode_all(&bytes[start..start + size]).ok()
        });
        has(bytes) || frames.any(|frame| has(&frame))
    })
}

#[test]
fn removing_a_keeper_releases_its_copies_at_once_and_to_the_next_night() {
    let lab = Lab::new();
    lab.night("one", &[(1, RAIN), (2, &near(RAIN)), (3, WHEAT), (4, MATCH), (5, MATCH)]);
    assert!(remove_ids(&lab, "1\r\n3\n4\n5\n99\n").contains("\"99\""));
    assert_eq!(lab.table("removed/released").select("id former_cluster_id reason"), json!([[2, 1, "removed"]]));
    assert_eq!(lab.info()["documents"], 1);
    assert_eq!(lab.night("two", &[(6, WHEAT), (7, &near(RAIN))]), [6, 2]);
    assert_eq!(lab.table("two/released").integers("id"), [2]);
    lab.night("three", &[(8, MUSEUM)]);
    assert_eq!(lab.table("three/released").rows.len(), 0);
}

#[test]
fn the_same_command_again_does_not_bring_a_removed_row_back() {
    let lab = Lab::new();
    lab.night("one", &[(1, RAIN), (2, WHEAT)]);
    remove_ids(&lab, "1");
    lab.run("dedup one.parquet --out one --index archive --batch one");
    assert_eq!(lab.copies_of(RAIN), [0; 0]);
}

#[test]
fn ids_come_from_the_column_that_the_index_was_made_with() {
    let lab = Lab::new();
    lab.write("a.csv", format!("key,text\n1,{RAIN}\n2,{WHEAT}\n"));
    lab.run("dedup a.csv --out out --index archive --id-column key");
    lab.parquet("ids.parquet", [("id", integers([1])), ("key", integers([2]))]);
    lab.run("index remove archive --ids ids.parquet");
    let found = |text: &str| lab.json(&format!("query --index archive --json {text}"))["matches"] != json!([]);
    assert!(found(RAIN) && !found(WHEAT));
}

#[test]
fn compacting_erases_removed_and_revised_texts_and_keeps_the_rest() {
    let lab = Lab::new();
    lab.night("one", &[(1, &variant(RAIN)[..]), (2, RAIN), (3, WHEAT), (4, MATCH), (5, &near(MATCH)), (6, RAIN)]);
    lab.night("two", &[(3, MUSEUM)]);
    remove_ids(&lab, "1\n4");
    assert!(holds(&lab, "780") && holds(&lab, "小麦"));
    assert_eq!(lab.info()["awaiting_compaction"], 3);
    lab.run("index compact archive");
    assert!(!holds(&lab, "780毫米") && !holds(&lab, "小麦") && holds(&lab, "青铜器"));
    let info = lab.info();
    assert_eq!(json!([info["documents"], info["awaiting_compaction"], info["segments"]]), json!([4, 0, 1]));
    lab.run("index verify archive");
    assert_eq!(lab.night("three", &[(7, RAIN), (8, &near(MATCH)), (9, WHEAT), (3, MUSEUM)]), [2, 5, 9, 3]);
    assert_eq!(lab.table("three/documents").integers("cluster_size"), [3, 2, 1, 1]);
    assert_eq!(lab.table("three/released").integers("id"), [5]);
}

#[test]
fn a_released_row_that_was_erased_is_not_released_again() {
    let lab = Lab::new();
    lab.night("one", &[(1, RAIN), (2, RAIN), (3, RAIN)]);
    lab.night("two", &[(1, WHEAT)]);
    remove_ids(&lab, "2");
    lab.run("index compact archive");
    lab.run("dedup two.parquet --out again --index archive");
    assert_eq!(lab.table("again/released").integers("id"), [3]);
}

#[test]
fn an_index_emptied_and_compacted_can_be_filled_again() {
    let lab = Lab::new();
    lab.night("one", &[(1, RAIN)]);
    remove_ids(&lab, "1");
    lab.run("index compact archive");
    assert_eq!(lab.night("two", &[(2, RAIN), (1, RAIN)]), [2, 2]);
}

#[test]
fn undoing_a_batch_brings_back_what_it_revised() {
    let lab = Lab::new();
    lab.night("one", &[(1, RAIN)]);
    lab.night("bad", &[(1, WHEAT), (2, MUSEUM)]);
    lab.night("three", &[(3, MUSEUM)]);
    lab.fails(2, "index remove archive --batch unknown", &["unknown", "index info"]);
    lab.fails(2, "index remove archive --batch bad --out three", &["output of a job"]);
    lab.run("index remove archive --batch bad");
    assert_eq!(lab.table("archive/released").select("id former_cluster_id"), json!([[3, 2]]));
    assert_eq!([RAIN, WHEAT, MUSEUM].map(|text| lab.copies_of(text)), [vec![1], vec![], vec![3]]);
    assert_eq!(lab.info()["documents"], 2);

    lab.run("dedup bad.parquet --out bad --index archive --batch bad");
    assert_eq!([RAIN, WHEAT, MUSEUM].map(|text| lab.copies_of(text)), [vec![], vec![1], vec![2, 3]]);
}

#[test]
fn batches_can_be_undone_in_any_order() {
    for order in [["two", "three"], ["three", "two"]] {
        let lab = Lab::new();
        for (name, text) in [("one", RAIN), ("two", WHEAT), ("three", MUSEUM)] {
            lab.night(name, &[(1, text)]);
        }
        for name in order {
            lab.run(&format!("index remove archive --batch {name}"));
            assert_eq!(lab.info()["documents"], 1);
        }
        assert_eq!([RAIN, WHEAT, MUSEUM].map(|text| lab.copies_of(text)), [vec![1], vec![], vec![]], "{order:?}");
    }
}

#[test]
fn undoing_a_batch_does_not_undo_a_takedown() {
    let lab = Lab::new();
    lab.night("one", &[(1, RAIN)]);
    lab.night("two", &[(1, WHEAT)]);
    remove_ids(&lab, "1");
    lab.run("index remove archive --batch two");
    assert_eq!((lab.info()["documents"].clone(), lab.copies_of(RAIN)), (json!(0), vec![]));
}
