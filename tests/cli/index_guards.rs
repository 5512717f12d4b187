//! Other settings, damaged files and a second writer get a clear error, and harm nothing.

use crate::lab::Lab;
use crate::texts::*;

const NIGHT: &str = "dedup two.parquet --out two --index archive";
const MANIFEST: &str = "archive/leitong-index.json";

fn after_one_night() -> Lab {
    let lab = Lab::new();
    lab.night("one", &[(1, RAIN), (2, WHEAT)]);
    lab.corpus("two.parquet", &[(3, &near(RAIN)[..]), (2, MUSEUM)]);
    lab
}

#[track_caller]
fn fails_harmlessly(lab: &Lab, status: i32, line: &str, words: &[&str]) {
    let before = lab.files("archive");
    lab.fails(status, line, words);
    let after = lab.files("archive");
    assert!(before.iter().all(|(name, bytes)| after.get(name) == Some(bytes)), "{line} changed the index");
    assert!(!lab.has("two/_SUCCESS"));
}

#[test]
fn settings_that_keys_or_decisions_depend_on_must_not_change() {
    let lab = after_one_night();
    lab.write("words.txt", "橙色预警");
    for (flags, word) in [
        ("--pipeline copies", "merge"),
        ("--drop variant", "drop"),
        ("--within id", "within"),
        ("--dictionary words.txt", "dictionary"),
    ] {
        fails_harmlessly(&lab, 2, &format!("{NIGHT} {flags}"), &["archive", word]);
    }
}

#[test]
fn a_night_with_bad_input_adds_nothing() {
    let lab = after_one_night();
    lab.corpus("two.parquet", &[(3, MUSEUM), (3, MATCH)]);
    fails_harmlessly(&lab, 2, NIGHT, &["--on-duplicate-id"]);
}

#[test]
fn a_first_night_that_failed_binds_no_settings() {
    let lab = Lab::new();
    lab.corpus("bad.parquet", &[(3, MUSEUM), (3, MATCH)]);
    lab.fails(2, "dedup bad.parquet --out out --index archive --pipeline copies", &["--on-duplicate-id"]);
    lab.run("index compact archive");
    assert_eq!(lab.night("one", &[(1, RAIN)]), [1]);
}

#[test]
fn every_missing_or_changed_file_is_named() {
    let lab = after_one_night();
    let whole = lab.files("archive");
    for (name, bytes) in lab.files("archive/segments") {
        let path = format!("archive/segments/{name}");
        for damaged in [bytes.iter().map(|byte| !byte).collect(), bytes[..bytes.len() - 1].to_vec()] {
            lab.write(&path, damaged);
            fails_harmlessly(&lab, 1, "index verify archive", &[&name, "damaged"]);
            fails_harmlessly(&lab, 1, NIGHT, &[&name, "damaged"]);
        }
        std::fs::remove_file(lab.path(&path)).unwrap();
        for line in [NIGHT, "index verify archive", "index compact archive", "query --index archive 暴雨"] {
            fails_harmlessly(&lab, 1, line, &[&name, "missing"]);
        }
        lab.restore("archive", &whole);
    }
    lab.run(NIGHT);
    assert_eq!(lab.clusters("two"), [1, 2]);
}

#[test]
fn a_damaged_lost_or_newer_manifest_is_never_taken_for_a_new_index() {
    let lab = after_one_night();
    let manifest = String::from_utf8(lab.read(MANIFEST)).unwrap();
    for damaged in [manifest.replace("\"live_rows\": 2", "\"live_rows\": 3"), manifest[..100].to_owned(), String::new()]
    {
        lab.write(MANIFEST, damaged);
        fails_harmlessly(&lab, 1, NIGHT, &["leitong-index.json", "damaged"]);
        fails_harmlessly(&lab, 1, "index verify archive", &["leitong-index.json", "damaged"]);
    }
    lab.write(MANIFEST, manifest.replace("\"format\": 2", "\"format\": 99"));
    fails_harmlessly(&lab, 2, NIGHT, &["format 99", "upgrade"]);
    std::fs::remove_file(lab.path(MANIFEST)).unwrap();
    fails_harmlessly(&lab, 1, NIGHT, &["leitong-index.json", "missing"]);
}

#[test]
fn a_folder_of_other_files_is_not_an_index() {
    let lab = Lab::new();
    lab.corpus("two.parquet", &[(1, RAIN)]);
    lab.write("archive/notes.txt", "mine");
    lab.fails(2, NIGHT, &["other files"]);
    for line in ["index info archive", "index verify archive", "index compact archive", "query --index archive 暴雨"]
    {
        lab.fails(2, line, &["no index here"]);
    }
    assert_eq!(lab.files("archive").len(), 1);
}

#[test]
fn a_second_writer_is_turned_away_and_readers_are_not() {
    let lab = after_one_night();
    let before = lab.files("archive");
    let lock = std::fs::File::options().append(true).open(lab.path("archive/_leitong.lock")).unwrap();
    lock.lock().unwrap();
    for line in [NIGHT, "index compact archive", "index remove archive --batch one"] {
        lab.fails(1, line, &["archive", "in use"]);
    }
    assert_eq!(lab.copies_of(RAIN), [1]);
    lab.run("index verify archive");
    drop(lock);
    assert_eq!(lab.files("archive"), before);
    lab.run(NIGHT);
}
