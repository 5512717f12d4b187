//! `dedup --index`, night after night, and `query`.

use serde_json::json;

use crate::lab::{Lab, strings};
use crate::texts::*;

#[test]
fn earlier_documents_win_though_their_files_are_gone() {
    let lab = Lab::new();
    assert_eq!(lab.night("one", &[(1, RAIN), (2, WHEAT), (3, RAIN)]), [1, 2, 1]);
    std::fs::remove_file(lab.path("one.parquet")).unwrap();
    lab.corpus("two.parquet", &[(4, &near(RAIN)[..]), (5, MUSEUM), (6, &near(MUSEUM)), (7, &variant(WHEAT))]);
    lab.run("dedup two.parquet --out two --index archive --keep longest --threshold 0.85");
    let expected = json!([[4, 1, false, 3], [5, 6, false, 2], [6, 6, true, 2], [7, 7, true, 1]]);
    assert_eq!(lab.table("two/documents").select("id cluster_id keep cluster_size"), expected);
    let expected = json!([[1, "index", 4, "near_copy"], [6, "input", 5, "near_copy"], [2, "index", 7, "variant"]]);
    assert_eq!(lab.table("two/pairs").select("id_a origin_a id_b relation"), expected);
    // A copy of a dropped row goes to that row's keeper.
    assert_eq!(lab.night("three", &[(8, MUSEUM)]), [6]);
    assert_eq!(lab.info()["documents"], 8);
}

#[test]
fn a_night_run_again_gives_the_same_output_and_adds_nothing() {
    let lab = Lab::new();
    lab.night("one", &[(1, RAIN), (2, &near(RAIN)), (3, WHEAT), (4, ""), (3, WHEAT)]);
    lab.night("two", &[(1, MUSEUM), (5, &near(WHEAT)), (6, &variant(WHEAT)), (3, WHEAT), (7, MATCH), (8, MATCH)]);
    lab.night("three", &[(9, WHEAT), (10, MATCH)]);
    let (index, output) = (lab.files("archive"), lab.files("two"));
    assert!(lab.run("dedup two.parquet --out two --index archive --batch two").contains("Nothing to do"));
    assert_eq!(lab.files("two"), output);
    lab.run("dedup two.parquet --out again --index archive");
    assert_eq!(lab.tables("again"), lab.tables("two"));
    assert_eq!(lab.files("archive"), index);
}

#[test]
fn an_old_night_run_again_does_not_undo_a_later_revision() {
    let lab = Lab::new();
    lab.night("one", &[(1, RAIN), (2, WHEAT)]);
    lab.night("two", &[(1, MUSEUM)]);
    let index = lab.files("archive");
    lab.run("dedup one.parquet --out one --index archive --batch one");
    assert_eq!(lab.table("one/documents").column("keep"), json!([true, true]));
    lab.run("dedup one.parquet --out again --index archive");
    assert_eq!(lab.table("again/documents").select("keep status"), json!([[false, "superseded"], [true, "ok"]]));
    assert_eq!(lab.files("archive"), index);

    // Under a new name, the same file is a new night.
    lab.run("dedup one.parquet --out three --index archive --batch three");
    assert_eq!((lab.copies_of(RAIN), lab.copies_of(MUSEUM)), (vec![1], vec![]));
}

#[test]
fn a_revision_replaces_its_old_text_and_releases_its_copies() {
    let lab = Lab::new();
    lab.night("one", &[(1, RAIN), (2, RAIN), (3, WHEAT), (4, MATCH)]);
    assert_eq!(lab.table("one/released").rows.len(), 0);
    assert_eq!(lab.night("two", &[(1, &near(RAIN)[..]), (3, MUSEUM), (5, WHEAT)]), [1, 3, 5]);
    assert_eq!(lab.table("two/released").select("id former_cluster_id reason"), json!([[2, 1, "revised"]]));
    assert_eq!((lab.copies_of(RAIN), lab.copies_of(WHEAT)), (vec![2], vec![5]));
    assert_eq!(lab.info()["documents"], 5);
    // It is still a copy of any other row.
    assert_eq!(lab.night("three", &[(3, MATCH)]), [4]);
    assert_eq!(lab.table("three/released").rows.len(), 0);
}

#[test]
fn a_revised_copy_is_judged_anew() {
    let lab = Lab::new();
    lab.night("one", &[(1, RAIN), (2, RAIN), (3, RAIN)]);
    assert_eq!(lab.night("two", &[(2, WHEAT), (3, &near(RAIN))]), [2, 1]);
    assert_eq!(lab.table("two/documents").integers("cluster_size"), [1, 2]);
    lab.night("three", &[(1, MUSEUM)]);
    assert_eq!(lab.table("three/released").integers("id"), [3]);
}

#[test]
fn an_empty_or_tiny_first_night_does_not_blind_later_ones() {
    let lab = Lab::new();
    lab.night::<&str>("none", &[]);
    lab.night("tiny", &[(1000, RAIN), (1001, "警察抓住了小偷")]);
    lab.night("large", &(0..600).map(|id| (id, generated(id as u64))).collect::<Vec<_>>());
    let rows = [(2000, &near(RAIN)[..]), (2001, "小偷被警察抓住了"), (2002, &near(&generated(300)))];
    assert_eq!(lab.night("last", &rows), [1000, 1001, 300]);
}

#[test]
fn many_small_nights_leave_few_segments_and_lose_nothing() {
    let lab = Lab::new();
    for night in 0..24 {
        lab.corpus("a.parquet", &[(night, generated(night as u64)), (100 + night, generated(night as u64 / 2))]);
        lab.run("dedup a.parquet --out out --overwrite --index archive --pipeline copies");
        assert_eq!(lab.clusters("out"), [night, night / 2]);
    }
    let info = lab.info();
    assert_eq!((&info["documents"], info["batches"].as_array().unwrap().len()), (&json!(48), 24));
    assert!(info["segments"].as_u64().unwrap() <= 8, "{info}");
    let bytes: usize = lab.files("archive/segments").values().map(Vec::len).sum();
    assert_eq!(info["bytes"], bytes);
}

#[test]
fn an_id_is_the_same_as_a_number_and_as_text() {
    let lab = Lab::new();
    lab.night("one", &[(1, RAIN)]);
    lab.parquet("two.parquet", [("id", strings(["1", "b"])), ("text", strings([RAIN, RAIN]))]);
    lab.run("dedup two.parquet --out two --index archive");
    assert_eq!(lab.table("two/documents").select("cluster_id keep"), json!([["1", true], ["1", false]]));
    assert_eq!(lab.info()["documents"], 2);
}

#[test]
fn query_gives_ids_relations_and_reasons_and_changes_nothing() {
    let lab = Lab::new();
    lab.night("one", &[(1, RAIN), (2, RAIN), (3, WHEAT)]);
    let before = lab.files("archive");
    let matches = |text: &str| lab.json(&format!("query --index archive --json {text}"))["matches"].clone();
    let rain = matches(&near(RAIN));
    assert_eq!(
        json!([rain[0]["id"], rain[1]["id"], rain[1]["cluster_id"], rain[1]["relation"]]),
        json!([1, 2, 1, "near_copy"])
    );
    let wheat = &matches(&variant(WHEAT))[0];
    assert_eq!(
        json!([wheat["id"], wheat["relation"], wheat["differences"][0]["kind"]]),
        json!([3, "variant", "figure"])
    );
    assert_eq!(matches(MUSEUM), json!([]));
    let piped = assert_cmd::Command::from_std(lab.command("query --index archive -")).write_stdin(WHEAT).unwrap();
    assert!(String::from_utf8(piped.stdout).unwrap().starts_with("3  exact"));
    assert_eq!(lab.files("archive"), before);
}
