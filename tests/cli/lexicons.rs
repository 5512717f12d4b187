//! Importing lexicons, and what they do to a run. The samples here are made up, in the published files' formats.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use serde_json::{Value, json};

use crate::fixture::fixture;
use crate::lab::{Lab, files_in};

const SEMEMES: &str = "0 entity|实体 0\n1 animate|生物 0\n2 human|人 1\n3 beast|走兽 1\n4 livestock|牲畜 3\n5 tool|用具 0\n\
    6 event|事件 6\n7 chase|追赶 6\n8 teach|教 6\n9 cure|医治 6\n10 sex|性别 10\n11 male|男 10\n12 female|女 10\n\
    13 firstPerson|我 13\n14 time|时间 0\n";
const GLOSSARY: &str = "先生\tN\thuman|人,male|男\n先生\tN\thuman|人,*teach|教\n女士  N  human|人,female|女\n\
    教员\tN\thuman|人,*teach|教\n郎中\tN\thuman|人,*cure|医治\n狗\tN\tlivestock|牲畜\n追赶\tV\tchase|追赶\n\
    我\tPRON\t{firstPerson|我}\n今天\tN\ttime|时间,(today|今)\nX 光机\tN\ttool|用具,purpose=cure|医治\n";
const TRIPLES: &str = "human|人 hypernym animate|生物\nanimate|生物 hyponym beast|走兽\nmale|男 antonym female|女\n";
const OPEN_GLOSSARY: &str = "\n人\n先生\n人 男 教 \n女士\n人 女 \n野兽\n走兽 \n";
const CILIN: &str = "Aa01A01= 郎中 大夫 医生\r\nAa01A02# 护士 药剂师\r\nAa02A01@ 教员\r\nBa01A01= 器械 器具\r\n";
const NOUNS: &str = "  1 A licence stands here.\n00000100 03 n 01 being 0 000 | what lives\n\
    00000200 05 n 02 horse 0 riding_animal 0 001 @ 00000100 n 0000 | a mount\n\
    00000300 18 n 01 rider 0 002 + 00000900 v 0101 @ 00000100 n 0000 | who rides\n";
const OMW: &str =
    "# A wordnet\tcmn\n00000200-n\tcmn:lemma\t马\n00000200-n\tcmn:def\t0\t坐骑\n00000300-n\tcmn:lemma\t骑手\n";
const VECTORS: &str = "3 2\n苹果 1.0 0.0\n香蕉 0.6 0.8\n铁路 0 -2\n";
const SYNONYMS: &str = "# Ours.\n沪深三百，大盘指数\n\n开仓 建仓 != 平仓\n";

const IMPORTS: [(&str, &[(&str, &str)]); 6] = [
    ("hownet2000", &[("whole.dat", SEMEMES), ("glossary.dat", GLOSSARY)]),
    ("openhownet", &[("sememe_triples_taxonomy.txt", TRIPLES), ("hownet.txt", OPEN_GLOSSARY)]),
    ("cilin", &[("cilin.txt", CILIN)]),
    ("wordnet", &[("data.noun", NOUNS), ("wn-data-cmn.tab", OMW)]),
    ("vectors", &[("words.vec", VECTORS)]),
    ("synonyms", &[("ours.txt", SYNONYMS)]),
];

/// A lab whose folder `lexicon` has the samples of these formats.
pub fn with_lexicon(formats: &str) -> Lab {
    let lab = Lab::new();
    for (format, files) in IMPORTS.into_iter().filter(|(format, _)| formats.split(' ').any(|one| one == *format)) {
        files.iter().for_each(|(name, text)| lab.write(&format!("{format}/{name}"), text));
        lab.run(&format!("lexicon import {format} {format} --out lexicon"));
    }
    lab
}

#[track_caller]
pub fn assert_near(found: &Value, expected: f64) {
    assert!(found.as_f64().is_some_and(|found| (found - expected).abs() < 1e-3), "{found} is not {expected}");
}

fn score(lab: &Lab, words: &str, method: &str) -> Value {
    lab.json(&format!("words {words} --method {method} --lexicon lexicon --json"))["score"].clone()
}

#[test]
fn hownet_gives_liu_and_lis_values_and_explains_them() {
    let lab = with_lexicon("hownet2000");
    // Two edges lie between male and female, and between teaching and curing; three between a person and livestock.
    let (two, three) = (1.6 / 3.6, 1.6 / 4.6);
    assert_near(&score(&lab, "先生 教员", "liu2002"), 1.0);
    assert_near(&score(&lab, "教员 郎中", "liu2002"), 0.87 + 0.13 * two);
    assert_near(&score(&lab, "女士 狗", "liu2002"), three * (0.5 + 0.5 * 0.2));
    assert_near(&score(&lab, "我 狗", "liu2002"), 0.0);
    assert_near(&score(&lab, "教员 狗", "depth"), 3.2 / 6.2);
    let found = lab.json("words 先生 女士 --method liu2002 --lexicon lexicon --json");
    assert_near(&found["score"], 0.5 + 0.5 * two);
    assert_eq!(found["senses"], json!(["human|人,male|男", "human|人,female|女"]));
    assert_eq!(found["shared_sememes"], json!(["human|人"]));
    assert_eq!(score(&lab, "先生 火箭", "liu2002"), Value::Null);
}

#[test]
fn thesauri_give_paths_and_information() {
    let lab = with_lexicon("cilin wordnet");
    assert_near(&score(&lab, "郎中 医生", "path"), 1.0);
    assert_near(&score(&lab, "护士 药剂师", "path"), 1.6 / 3.6);
    assert_near(&score(&lab, "马 rider", "path"), 1.6 / 3.6);
    // Cilin's sample has 17 nodes, 4 of them under Aa01A.
    let shared = 1.0 - 5f64.ln() / 17f64.ln();
    assert_near(&score(&lab, "医生 护士", "resnik"), shared);
    assert_near(&score(&lab, "医生 护士", "lin"), shared);
    assert_near(&score(&lab, "医生 器械", "lin"), 0.0);
    lab.fails(2, "words 医生 护士 --method liu2002 --lexicon lexicon", &["HowNet", "lexicon get"]);
}

#[test]
fn a_wordnet_whose_offsets_were_shifted_still_fits_its_table() {
    let lab = Lab::new();
    let synsets = (1..30).map(|at| format!("{:08} 29 v 01 verb{at} 0 000 | does\n", at * 200 + 18));
    lab.write("wn/data.verb", synsets.collect::<String>());
    lab.write("wn/cmn.tab", (1..30).map(|at| format!("{:08}-v\tcmn:lemma\t动{at}\n", at * 200)).collect::<String>());
    lab.run("lexicon import wordnet wn --out lexicon");
    assert_near(&score(&lab, "动7 verb7", "path"), 1.0);
}

#[test]
fn every_format_is_read_in_the_encodings_that_it_circulates_in() {
    let (plain, lab) = (with_lexicon("hownet2000 openhownet cilin wordnet vectors synonyms"), Lab::new());
    for (format, files) in IMPORTS {
        let utf16 = |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let gbk = |text: &str| encoding_rs::GBK.encode(text).0.into_owned();
        for encode in [&utf16 as &dyn Fn(&str) -> Vec<u8>, &gbk] {
            files.iter().for_each(|(name, text)| lab.write(&format!("{format}/{name}"), encode(text)));
            lab.run(&format!("lexicon import {format} {format} --out lexicon"));
            let file = format!("lexicon/{format}.ltl");
            assert!(lab.read(&file) == plain.read(&file), "{format}");
        }
    }
}

#[test]
fn a_bad_line_is_named_and_nothing_is_stored() {
    let lab = Lab::new();
    for (format, files) in IMPORTS {
        files.iter().for_each(|(name, text)| lab.write(&format!("{format}/{name}"), text));
        let (name, text) = files[files.len() - 1];
        lab.write(&format!("{format}/{name}"), format!("{text}坏\n"));
        let line = format!("line {}", text.lines().count() + 1);
        lab.fails(2, &format!("lexicon import {format} {format} --out lexicon"), &[name, &line]);
    }
    lab.write("list.txt", "上涨 下跌\n");
    lab.fails(2, "lexicon import synonyms list.txt --out lexicon", &["line 1", "上涨 != 下跌"]);
    lab.fails(2, "compare a b --lexicon lexicon", &["has no lexicon"]);
}

#[test]
fn no_way_of_writing_a_list_makes_synonyms_of_other_words() {
    let lab = Lab::new();
    let import = |name: &str, text: &str| {
        lab.write(name, text);
        format!("lexicon import synonyms {name} --out lexicon")
    };
    let refused = [
        "红队 红方 0.9\n蓝队 蓝方 0.9",
        "红队,红方,队名\n蓝队,蓝方,队名",
        "红队 != 蓝队\n红队 蓝队",
        "买入 购入\n购入 卖出",
        "红队 red team",
    ];
    refused.iter().for_each(|text| lab.fails(2, &import("a.txt", text), &["a.txt", "line"]));
    let apart = [
        ("a.txt", "红队 红方 # 队名\r蓝队：蓝方 # 队名"),
        ("a.txt", "红队 ！＝ 蓝队"),
        ("a.txt", "红队≠蓝队"),
        ("a.csv", "原词,反义词\n红队,蓝队"),
        ("反义词/a.txt", "红队—蓝队"),
        ("a.txt", "# 同义词\n红队 红方\n# 反义词\n红队 蓝队"),
        ("a.txt", "红队\tred team\n蓝队\tblue team"),
    ];
    for (name, text) in apart {
        lab.run(&import(name, text));
        assert_eq!(
            lab.json("compare 红队赢得了比赛 蓝队赢得了比赛 --lexicon lexicon --json")["relation"],
            "variant",
            "{text}"
        );
    }
}

#[test]
fn a_teams_terms_are_whole_whatever_they_are_spelled_with() {
    let lab = Lab::new();
    lab.write("a.csv", "标准词,别名\nTCP/IP 传输协议\n增材制造,3D打印\n无线网,Wi-Fi\n主要负责人,一把手\n相反 相悖");
    lab.run("lexicon import synonyms a.csv --out lexicon");
    let relation = |[a, b]: [&str; 2]| {
        lab.json(&format!("compare 我们讨论了{a}的作用 我们讨论了{b}的作用 --lexicon lexicon --json"))
    };
    for pair in [["TCP/IP", "传输协议"], ["增材制造", "3D打印"], ["无线网", "wi-fi"], ["主要负责人", "一把手"]]
    {
        assert_eq!(relation(pair)["relation"], "paraphrase", "{pair:?}");
    }
    for pair in [["TCP", "IP"], ["增材制造", "13D打印"], ["标准词", "别名"]] {
        assert_ne!(relation(pair)["relation"], "paraphrase", "{pair:?}");
    }
}

#[test]
fn a_teams_lists_change_what_merges_and_the_index_holds_them() {
    let lab = with_lexicon("synonyms");
    let rows = [(1, "沪深三百今日收盘走高"), (2, "大盘指数今日收盘走高")];
    lab.corpus("a.parquet", &rows);
    lab.run("dedup a.parquet --out plain");
    lab.run("dedup a.parquet --out ours --lexicon lexicon --index archive");
    assert_eq!([lab.clusters("plain"), lab.clusters("ours")], [[1, 2], [1, 1]]);
    let found = lab.json("compare 基金经理昨天已经建仓 基金经理昨天已经平仓 --lexicon lexicon --json");
    assert_eq!(found["differences"], json!([{"kind": "opposite", "a": "建仓", "b": "平仓"}]));
    lab.fails(2, "dedup a.parquet --out again --index archive", &["lexicon"]);
    lab.clear("lexicon");
    lab.run("index compact archive");
    let matches = lab.json("query --index archive --json 大盘指数今天收盘走高")["matches"].clone();
    assert!(matches.as_array().unwrap().iter().any(|found| found["id"] == 1 && found["relation"] == "paraphrase"));
}

#[test]
fn a_damaged_lexicon_is_refused_and_a_users_file_is_not_replaced() {
    let lab = with_lexicon("cilin");
    let mut bytes = lab.read("lexicon/cilin.ltl");
    bytes[40] ^= 1;
    lab.write("lexicon/cilin.ltl", bytes);
    lab.fails(2, "words a b --lexicon lexicon", &["cilin.ltl", "damaged"]);
    lab.write("lexicon/cilin.ltl", "mine");
    lab.fails(2, "lexicon import cilin cilin --out lexicon", &["never replaces"]);
}

#[test]
fn a_download_with_another_hash_is_refused() {
    let (lab, server) = (Lab::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let line = format!("lexicon get openhownet --out lexicon --mirror http://{}/", server.local_addr().unwrap());
    let serving = std::thread::spawn(move || {
        let (mut stream, _) = server.accept().unwrap();
        let request: Vec<_> =
            BufReader::new(&stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
        write!(stream, "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{TRIPLES}", TRIPLES.len()).unwrap();
        request
    });
    let output = lab.command(&line).env("NO_PROXY", "127.0.0.1").output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("SHA-256") && !lab.has("lexicon"));
    assert!(serving.join().unwrap()[0].starts_with("GET /thunlp/OpenHowNet/3dcb11d0"));
}

/// Run this only for a version that no release has written.
#[test]
#[ignore = "rewrites the fixture"]
fn regenerate_lexicon() {
    let lab = with_lexicon("hownet2000 openhownet cilin wordnet vectors synonyms");
    std::fs::create_dir_all(fixture("lexicon-v1")).unwrap();
    lab.files("lexicon")
        .iter()
        .for_each(|(name, bytes)| std::fs::write(fixture("lexicon-v1").join(name), bytes).unwrap());
}

#[test]
fn a_stored_lexicon_of_version_1_has_all_its_parts() {
    let lab = Lab::new();
    lab.restore("lexicon", &files_in(&fixture("lexicon-v1")));
    assert_near(&score(&lab, "先生 教员", "liu2002"), 1.0);
    assert_near(&score(&lab, "女士 野兽", "liu2002"), (1.6 / 3.6 + 0.2) / 2.0);
    assert_near(&score(&lab, "郎中 医生", "path"), 1.0);
    assert_near(&score(&lab, "马 horse", "path"), 1.0);
    assert_near(&score(&lab, "苹果 香蕉", "vectors"), 0.599);
    assert!(lab.json("words 沪深三百 大盘指数 --lexicon lexicon --json")["reasons"].to_string().contains("synonyms"));
}
