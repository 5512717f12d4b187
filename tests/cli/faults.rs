//! A kill or a full disk at every write, rename and removal. Only debug builds can inject them.
#![cfg(debug_assertions)]

use crate::lab::Lab;
use crate::texts::*;

/// Most runs are spared loading the dictionary by this pipeline, and one thread makes the order of writes repeat.
const FLAGS: &str = "--pipeline copies --threads 1";

/// Runs a command with a fault at a change. Returns whether it had so many changes, and so failed.
#[track_caller]
fn fails_at(lab: &Lab, line: &str, kind: &str, change: usize) -> bool {
    let output = lab.command(line).env("LEITONG_FAULT", format!("{kind}:{change}")).output().unwrap();
    let (status, message) = (output.status.code(), String::from_utf8_lossy(&output.stderr));
    let is_clean_failure =
        if kind == "kill" { status == Some(137) } else { status == Some(1) && message.contains("cannot") };
    assert!(status == Some(0) || is_clean_failure, "{kind}:{change} ended with {status:?}: {message}");
    is_clean_failure
}

/// Fails a command at each change in turn, from the state that `reset` makes, and then calls `check`.
fn at_every_change(lab: &Lab, line: &str, kind: &str, reset: impl Fn(), mut check: impl FnMut()) {
    for change in 0.. {
        reset();
        if !fails_at(lab, line, kind, change) {
            return assert!(change > 4, "{line} made only {change} changes");
        }
        println!("{kind}:{change}");
        check();
    }
}

/// A job that replaces an earlier output.
fn plain_job(kind: &str, copy: &str) {
    let lab = Lab::in_memory();
    lab.corpus("old.parquet", &[(9, MATCH)]);
    lab.corpus("a.parquet", &[(1, RAIN), (2, copy), (3, WHEAT), (4, RAIN)]);
    let line = format!("dedup a.parquet --out out --overwrite --write-kept --checkpoint-after 0 {FLAGS}");
    lab.run(&line);
    assert_eq!(lab.clusters("out"), [1, 1, 3, 1]);
    let new = lab.tables("out");
    lab.run(&format!("dedup old.parquet --out out --overwrite {FLAGS}"));
    let (old, old_files, mut resumes) = (lab.tables("out"), lab.files("out"), 0);
    let check = || {
        assert!(!lab.has("out/_SUCCESS") || [&old, &new].contains(&&lab.tables("out")));
        resumes += usize::from(lab.run(&line).contains("Resuming"));
        assert_eq!(lab.tables("out"), new);
        lab.assert_tidy("out");
    };
    at_every_change(&lab, &line, kind, || lab.restore("out", &old_files), check);
    assert!(resumes > 10);
}

#[test]
fn a_job_survives_a_kill_anywhere() {
    plain_job("kill", &near(RAIN));
}

#[test]
fn a_job_survives_a_full_disk_anywhere() {
    plain_job("full", &exact(RAIN));
}

/// The names of the index's files, which are made from their contents, and its live rows.
fn state_of_index(lab: &Lab) -> (Vec<String>, serde_json::Value) {
    (lab.files("archive").into_keys().collect(), lab.info()["documents"].clone())
}

/// Adds three small nights, so that the next one merges their segments.
fn three_nights(lab: &Lab) {
    for rows in [[(1, RAIN), (2, RAIN)], [(3, WHEAT), (4, "")], [(5, MATCH), (6, MATCH)]] {
        lab.corpus("old.parquet", &rows);
        lab.run(&format!("dedup old.parquet --out old --overwrite --index archive {FLAGS}"));
    }
}

fn night(kind: &str, flags: &str, prepare: impl Fn(&Lab)) {
    let lab = Lab::in_memory();
    prepare(&lab);
    let before = lab.files("archive");
    lab.corpus("a.parquet", &[(1, MUSEUM), (7, &exact(WHEAT)), (8, MUSEUM), (5, MATCH)]);
    let line = format!("dedup a.parquet --out out --index archive {FLAGS} {flags}");
    lab.run(&line);
    let (tables, index) = (lab.tables("out"), state_of_index(&lab));
    assert_eq!(tables["released"].rows.len(), usize::from(!before.is_empty()));
    let reset = || {
        lab.clear("out");
        lab.restore("archive", &before);
    };
    at_every_change(&lab, &line, kind, reset, || {
        assert!(!lab.has("out/_SUCCESS") || lab.tables("out") == tables);
        lab.run(&line);
        assert_eq!(lab.tables("out"), tables);
        assert_eq!(state_of_index(&lab), index);
        lab.assert_tidy("out");
    });
}

#[test]
fn a_night_survives_a_kill_anywhere() {
    night("kill", "--checkpoint-after 0", three_nights);
}

#[test]
fn a_night_survives_a_full_disk_anywhere() {
    night("full", "--checkpoint-after 1000", three_nights);
}

#[test]
fn the_first_night_survives_a_kill_anywhere() {
    night("kill", "--checkpoint-after 1000", |_| {});
}

#[test]
fn removing_and_compacting_survive_a_kill_anywhere() {
    let lab = Lab::in_memory();
    three_nights(&lab);
    lab.write("ids.txt", "1");
    for line in ["index remove archive --ids ids.txt", "index compact archive"] {
        let before = lab.files("archive");
        lab.run(line);
        let after = state_of_index(&lab);
        let check = || {
            lab.run("index verify archive");
            lab.run(line);
            assert_eq!(state_of_index(&lab), after);
        };
        at_every_change(&lab, line, "kill", || lab.restore("archive", &before), check);
    }
}

/// Kills a job at the first change after which its work files include one whose name has this end.
fn kill_after(lab: &Lab, line: &str, work: &str, marker: &str) -> String {
    for change in (0..).step_by(8) {
        lab.clear(work);
        assert!(fails_at(lab, line, "kill", change));
        if let Some(name) = lab.files(work).into_keys().find(|name| name.ends_with(marker)) {
            return format!("{work}/{name}");
        }
    }
    unreachable!()
}

#[test]
fn a_resume_takes_up_sound_work_and_no_other() {
    let lab = Lab::in_memory();
    lab.corpus("in/a.parquet", &[(1, RAIN), (2, RAIN), (3, WHEAT)]);
    // Work files among the inputs must not be read either.
    let line = format!("dedup in --out out --work-dir in/work --checkpoint-after 0 {FLAGS}");
    let interrupted = |marker: &str| {
        lab.clear("out");
        kill_after(&lab, &line, "in/work", marker)
    };
    let finish = |flags: &str, is_resumed: bool, clusters: [i64; 3]| {
        assert_eq!(lab.run(&format!("{line} {flags}")).contains("Resuming"), is_resumed);
        assert_eq!(lab.clusters("out"), clusters);
        assert!(lab.files("in/work").is_empty());
    };
    interrupted("documents/part-00000.parquet");
    finish("--memory 300MiB", true, [1, 1, 3]);

    let rows = interrupted("keys.done").replace("keys.done", "read/0.rows.0");
    lab.write(&rows, vec![0; lab.read(&rows).len()]);
    finish("", false, [1, 1, 3]);

    interrupted("keys.done");
    finish("--keep max:id", false, [2, 2, 3]);

    interrupted("keys.done");
    lab.corpus("in/a.parquet", &[(1, RAIN), (2, WHEAT), (3, RAIN)]);
    finish("", false, [1, 2, 1]);
}
