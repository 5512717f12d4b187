//! `leitong keywords`.

use serde_json::Value;

use crate::lab::Lab;
use crate::texts::*;

fn words(row: &Value) -> Vec<&str> {
    row["keywords"].as_array().unwrap().iter().map(|keyword| keyword["word"].as_str().unwrap()).collect()
}

const PANDA: &str = "熊猫是我们的国宝。熊猫喜欢吃竹子，熊猫也喜欢爬树。保护区的饲养员每天都在照顾熊猫。";

#[test]
fn every_method_ranks_the_subject_first_even_in_two_rows_that_share_it() {
    let lab = Lab::new();
    lab.corpus("a.parquet", &[(1, PANDA), (2, &format!("{PANDA}游客很多。"))]);
    for method in ["tfidf", "textrank", "both"] {
        lab.run(&format!("keywords a.parquet --out {method} --method {method} --top 4"));
        let table = lab.table(&format!("{method}/keywords"));
        assert_eq!((table.names(), table.integers("id")), (vec!["id", "keywords"], vec![1, 2]));
        for row in &table.rows {
            let weights = row["keywords"].as_array().unwrap().iter().map(|keyword| keyword["weight"].as_f64().unwrap());
            let weights: Vec<f64> = weights.collect();
            assert_eq!((words(row)[0], weights.len()), ("熊猫", 4), "{method}");
            assert!(weights.is_sorted_by(|a, b| a >= b) && weights[3] > 0.0, "{method}: {row}");
        }
        lab.assert_tidy(method);
    }
}

#[test]
fn a_blank_row_has_no_keywords() {
    let lab = Lab::new();
    lab.corpus("a.parquet", &[(1, ""), (2, RAIN)]);
    lab.run("keywords a.parquet --out out");
    assert_eq!(lab.table("out/keywords").rows.iter().map(|row| words(row).len()).collect::<Vec<_>>(), [0, 10]);
}

#[test]
fn the_users_words_stay_whole_and_stop_words_go() {
    let lab = Lab::new();
    lab.corpus("a.parquet", &[(1, PANDA)]);
    lab.write("dictionary.txt", "吃竹子\n");
    lab.write("stop.txt", "熊猫\n");
    lab.run("keywords a.parquet --out out --dictionary dictionary.txt --stop-words stop.txt");
    let table = lab.table("out/keywords");
    let words = words(&table.rows[0]);
    assert!(words.contains(&"吃竹子") && !words.contains(&"熊猫"), "{words:?}");
}
