//! The published measures of texts, the measures counted from a corpus, and `evaluate`.

use serde_json::{Value, json};

use crate::lab::Lab;
use crate::lexicons::{assert_near, with_lexicon};
use crate::texts::*;

const DOGS: &str = "今天我追赶了一只狗 一只狗今天追赶了我";

#[test]
fn only_the_syntactic_measure_tells_who_chased_whom() {
    let lab = with_lexicon("hownet2000");
    let judge = |flags: &str| lab.json(&format!("compare {DOGS} --lexicon lexicon --json {flags}"));
    for method in ["liu2002", "liao2013", "tfidf", "tfidf-semantic"] {
        let found = judge(&format!("--method {method}"));
        assert_near(&found["score"], 1.0);
        assert_eq!(found["relation"], "variant", "{method}");
    }
    let found = judge("--pipeline liao2016");
    let [score, semantic, structure, order] =
        ["score", "semantic", "structure", "word_order"].map(|part| found[part].as_f64().unwrap());
    assert!(score < 0.6);
    assert_near(&found["score"], 0.88 * semantic + 0.06 * (structure + order));
    assert_near(&judge("--method liao2016 --liao-a 0 --liao-b 1")["score"], structure);
    let found = lab.json("compare 他要去北京 他想去北京 --method tfidf --json");
    assert_eq!(json!([found["relation"], found["score"].as_f64().unwrap() > 0.99]), json!(["similar", true]));
    lab.fails(2, &format!("compare {DOGS} --method liao2016"), &["HowNet"]);
}

#[test]
fn a_method_gives_the_score_of_a_run_and_never_drops_a_fact() {
    let lab = with_lexicon("hownet2000");
    lab.corpus("a.parquet", &[(1, RAIN), (2, &near(RAIN)), (3, &variant(RAIN)), (4, WHEAT)]);
    for method in ["liu2002", "liao2013", "liao2016", "tfidf", "tfidf-semantic"] {
        lab.run(&format!("dedup a.parquet --out {method} --method {method} --lexicon lexicon --threshold 0.6"));
        assert_eq!(lab.clusters(method), [1, 1, 3, 4], "{method}");
    }
    let alone = lab.json(&format!("compare {RAIN} {} --method liao2013 --lexicon lexicon --json", near(RAIN)));
    assert_near(&lab.table("liao2013/documents").rows[1]["score"], alone["score"].as_f64().unwrap());
}

#[test]
fn ngd_and_context_are_counted_from_a_corpus() {
    let lab = Lab::new();
    let survey = lab.json("words horse rider --method ngd --counts 46700000,12200000,2630000,8058044651 --json");
    assert_near(&survey["distance"], 0.443);
    let texts =
        ["农民收割小麦", "农民收割水稻", "小麦和水稻", "小麦涨价", "小麦丰收", "工人修建铁路", "铁路通车", "天气转凉"];
    lab.corpus("a.parquet", &(0..).zip(texts).collect::<Vec<_>>());
    let found =
        |words: &str, method: &str| lab.json(&format!("words {words} --method {method} --corpus a.parquet --json"));
    // 4 and 2 of 8 documents have each, and 1 both.
    assert_near(&found("小麦 水稻", "ngd")["distance"], 1.0);
    assert_near(&found("收割 水稻", "ngd")["distance"], 0.5);
    assert_eq!(json!([found("小麦 铁路", "ngd")["score"], found("小麦 火箭", "ngd")["score"]]), json!([0.0, null]));
    assert!(found("小麦 水稻", "context")["score"].as_f64().unwrap() > 0.3);
    assert_near(&found("小麦 铁路", "context")["score"], 0.0);
    lab.fails(2, "words 小麦 水稻 --method ngd", &["--corpus"]);
}

#[test]
fn position_favours_the_title_and_clusters_cover_each_subject() {
    let lab = Lab::new();
    let titled = "水库\n工程已经完工。\n大家都到了。这里有隧道，那里也有隧道。";
    lab.corpus("a.parquet", &[(1, titled), (2, &("苹果、香蕉、葡萄、桃子、".repeat(3) + "税率、税率"))]);
    let best = |method: &str, top: usize, row: usize| -> Vec<Value> {
        lab.run(&format!("keywords a.parquet --out out --overwrite --method {method} --top {top}"));
        lab.table("out/keywords").rows[row]["keywords"]
            .as_array()
            .unwrap()
            .iter()
            .map(|found| found["word"].clone())
            .collect()
    };
    assert_eq!([best("tfidf", 1, 0), best("position", 1, 0)], [["隧道"], ["水库"]]);
    assert!(!best("tfidf", 2, 1).contains(&json!("税率")));
    assert_eq!(best("clusters", 2, 1)[1], "税率");
}

#[test]
fn evaluate_counts_by_threshold() {
    let lab = Lab::new();
    let rows = "弟弟把花瓶打碎了,花瓶被弟弟打碎了,是\n房东起诉租客,租客起诉房东,否\n今天下雨,今天下雨,是\n银行降息,球队获胜,否\n";
    lab.write("pairs.csv", format!("text_a,text_b,Label\n{rows}合计,,2\n"));
    let found = lab.json("evaluate pairs.csv --method default --method tfidf --json");
    let at = |method: usize| {
        found["methods"][method]["thresholds"].as_array().unwrap().iter().find(|row| row["threshold"] == 0.8).unwrap()
    };
    assert_eq!(json!([found["duplicates"], at(0)["precision"], at(0)["recall"]]), json!([2, 1.0, 1.0]));
    assert_near(&found["methods"][0]["spearman"], 0.8944);
    assert_near(&at(1)["precision"], 2.0 / 3.0);
    assert_eq!(found["methods"][1]["merged"]["precision"], 1.0);
    lab.write("pairs.csv", format!("text_a,text_b,label\n{rows}甲,乙,也许\n"));
    lab.fails(2, "evaluate pairs.csv", &["row 5", "也许"]);
}

#[cfg(not(feature = "models"))]
#[test]
fn a_build_without_models_says_so() {
    Lab::new().fails(2, "compare a b --model x", &["--features models"]);
}
