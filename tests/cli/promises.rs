//! What must hold for any corpus, tried on seeded random ones.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::lab::{Lab, strings};
use crate::texts::*;

/// One of a few subjects, changed in some way. Drifting texts are each like their neighbours, and invite chains.
fn text(subject: u64, change: usize) -> String {
    let text = generated(subject);
    match change {
        0 => text,
        1 => exact(&text),
        2 => near(&text),
        3 => variant(&text),
        4 => text + &generated(subject + 1),
        5 => String::new(),
        _ => {
            let is_mistyped =
                |at: usize, c: char| at % 7 == 3 && at / 7 < change - 5 && c > '\u{4e00}' && c < '\u{a000}';
            text.chars().enumerate().map(|(at, c)| if is_mistyped(at, c) { '之' } else { c }).collect()
        }
    }
}

fn corpus() -> impl Strategy<Value = Vec<(i64, String)>> {
    let texts = prop::collection::vec((0..4u64, 0..16usize).prop_map(|(subject, change)| text(subject, change)), 1..60);
    texts.prop_map(|texts| (0..).zip(texts).collect())
}

/// An output without the columns that say where a row was read.
fn result(lab: &Lab, out: &str) -> (Value, Vec<Value>) {
    let documents = lab.table(&format!("{out}/documents"));
    let columns = "id cluster_id keep cluster_size relation score status keywords";
    (documents.select(columns), lab.table(&format!("{out}/pairs")).rows)
}

/// Every dropped row's keeper is kept, is paired with it, and is related to it when the two are compared alone.
fn assert_no_chains(lab: &Lab, rows: &[(i64, String)], outs: &[&str]) {
    let all = |table: &str| outs.iter().flat_map(|out| lab.table(&format!("{out}/{table}")).rows).collect::<Vec<_>>();
    let (documents, pairs) = (all("documents"), all("pairs"));
    assert_eq!(
        documents.iter().map(|row| row["id"].as_i64().unwrap()).collect::<Vec<_>>(),
        (0..rows.len() as i64).collect::<Vec<_>>()
    );
    let at = |id: &Value| id.as_i64().unwrap() as usize;
    let dropped: Vec<_> = documents.iter().filter(|row| row["keep"] == false).collect();
    for row in &dropped {
        assert_eq!(documents[at(&row["cluster_id"])]["keep"], true);
        let listed = pairs.iter().filter(|pair| pair["id_a"] == row["cluster_id"] && pair["id_b"] == row["id"]);
        let listed: Vec<_> = listed.map(|pair| json!([pair["relation"], pair["score"]])).collect();
        assert_eq!(listed, [json!([row["relation"], row["score"]])]);
    }
    let texts = |column: &str| strings(dropped.iter().map(|row| &rows[at(&row[column])].1));
    lab.parquet("merges.parquet", [("text_a", texts("cluster_id")), ("text_b", texts("id"))]);
    lab.run("compare --pairs merges.parquet --out alone.parquet");
    assert_eq!(
        lab.table("alone.parquet").column("relation"),
        dropped.iter().map(|row| row["relation"].clone()).collect::<Value>()
    );
}

proptest! {
    #![proptest_config(Config {
        cases: 6,
        max_shrink_iters: 20,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn every_row_is_kept_or_dropped_directly_for_a_kept_one(
        rows in corpus(),
        flags in prop::sample::select(&["", "--keep max:id", "--pipeline training-corpus", "--drop variant"][..]),
    ) {
        let lab = Lab::new();
        lab.corpus("a.parquet", &rows);
        lab.run(&format!("dedup a.parquet --out out --write-kept {flags}"));
        assert_no_chains(&lab, &rows, &["out"]);
        let (clusters, documents) = (lab.clusters("out"), lab.table("out/documents"));
        let sizes = clusters.iter().map(|cluster| clusters.iter().filter(|other| *other == cluster).count() as i64);
        assert_eq!(documents.integers("cluster_size"), sizes.collect::<Vec<_>>());
        let kept = rows.iter().filter(|(id, _)| clusters[*id as usize] == *id).map(|(id, text)| json!([id, text]));
        assert_eq!(lab.table("out/kept").select("id text"), kept.collect::<Value>());
    }

    #[test]
    fn nights_make_no_chains_and_can_be_run_again(rows in corpus(), cut: prop::sample::Index) {
        let (lab, (one, two)) = (Lab::new(), rows.split_at(cut.index(rows.len())));
        lab.night("one", one);
        lab.night("two", two);
        assert_no_chains(&lab, &rows, &["one", "two"]);
        for name in ["one", "two"] {
            lab.run(&format!("dedup {name}.parquet --out again --overwrite --index archive"));
            assert_eq!(lab.tables("again"), lab.tables(name));
        }
    }

    #[test]
    fn threads_memory_files_and_resuming_change_nothing(
        rows in corpus(),
        rows_per_file in 1..20usize,
        threads in 2..6,
        change in 0..70usize,
    ) {
        let lab = Lab::new();
        lab.corpus("a.parquet", &rows);
        lab.run("dedup a.parquet --out plain --threads 1");
        for (number, rows) in rows.chunks(rows_per_file).enumerate() {
            lab.corpus(&format!("in/{number:03}.parquet"), rows);
        }
        let line = "dedup in --out other --checkpoint-after 0";
        lab.command(line).env("LEITONG_FAULT", format!("kill:{change}")).output().unwrap();
        lab.run(&format!("{line} --threads {threads} --memory 512MiB"));
        assert_eq!(result(&lab, "other"), result(&lab, "plain"));
    }
}

#[test]
fn a_corpus_of_several_tasks_gives_one_result_however_it_is_cut() {
    let lab = Lab::new();
    let rows: Vec<_> =
        (0..4500).map(|id| (id, text(id as u64 % 2000, id as usize / 2000 * (id as usize % 4)))).collect();
    lab.corpus("a.parquet", &rows);
    for (number, rows) in rows.chunks(700).enumerate() {
        lab.corpus(&format!("in/{number}.parquet"), rows);
    }
    lab.run("dedup a.parquet --out plain --threads 1 --memory 256MiB");
    let line = "dedup in --out other --threads 4 --checkpoint-after 0 --index archive";
    lab.command(line).env("LEITONG_FAULT", "kill:150").output().unwrap();
    lab.run(line);
    assert!(result(&lab, "other") == result(&lab, "plain"));
    let record: Value = serde_json::from_slice(&lab.read("other/run.json")).unwrap();
    assert!(record["stages"][1]["tasks"].as_u64().unwrap() > 1);
    let expected = (0..4500).map(|id| if id / 2000 * (id % 4) < 3 { id % 2000 } else { -1 });
    assert!(lab.clusters("plain").into_iter().zip(expected).all(|(found, expected)| expected < 0 || found == expected));
    assert_eq!(lab.night("next", &[(9000, near(&generated(3))), (9001, generated(1999))]), [3, 1999]);
}

#[test]
fn files_of_the_user_are_never_overwritten_or_deleted() {
    let lab = Lab::new();
    lab.corpus("a.parquet", &[(1, RAIN), (2, RAIN)]);
    let line = "dedup a.parquet --out out --overwrite --pipeline copies";
    for name in ["run.json", "_SUCCESS", "documents/part-00000.parquet", "kept/mine.parquet", "pairs"] {
        lab.restore("out", &BTreeMap::from([(name.to_owned(), b"mine".to_vec())]));
        let before = lab.files("");
        lab.fails(2, line, &["not written by leitong"]);
        assert_eq!(lab.files(""), before);
    }

    lab.clear("out");
    lab.run(&format!("{line} --index archive"));
    let names = [
        "out/notes.txt",
        "out/more/part-00000.parquet",
        "work/notes.txt",
        "archive/notes.txt",
        "archive/segments/notes.txt",
    ];
    names.iter().for_each(|name| lab.write(name, "mine"));
    let input = lab.read("a.parquet");
    lab.run(&format!("{line} --index archive --write-kept --work-dir work --checkpoint-after 0"));
    lab.run("index compact archive");
    assert!(names.iter().all(|name| lab.read(name) == b"mine") && lab.read("a.parquet") == input);
    assert_eq!(lab.files("work").len(), 1);
}
