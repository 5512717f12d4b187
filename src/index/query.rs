//! Answers "is anything in the archive like this text?".

use std::collections::BTreeMap;

use serde::Serialize;

use super::Index;
use crate::blocking::{self, Evidence, KeyMaker, Mark, Recipe, choose, trust};
use crate::document::{DocId, Id, Traits};
use crate::error::{Error, Result};
use crate::keywords::Rarities;
use crate::lexicon::Language;
use crate::measure::TextMethod;
use crate::model::Models;
use crate::referee::{Means, Referee};
use crate::score::{Relation, Verdict};
use crate::settings::Settings;
use crate::text::{exact_hash, fold};

/// A row of the archive that is like the text. In the verdict, the row is `a` and the text is `b`.
#[derive(Serialize)]
pub struct Match {
    /// The row's id.
    pub id: Id,
    /// The id of its kept copy; its own if it was kept.
    pub cluster_id: Id,
    /// What the score says.
    #[serde(flatten)]
    pub verdict: Verdict,
    /// In `contains`, whether it is the text that holds the row.
    pub query_holds_it: bool,
    /// How the row's text starts.
    pub excerpt: String,
}

/// The `top` rows most like a text, best first. An index made with `--within` needs the text's value of that column.
pub fn query(index: &Index, text: &str, within: Option<&str>, top: usize) -> Result<Vec<Match>> {
    let settings = &index.manifest.settings;
    let group = match (&settings.within, within) {
        (Some(column), None) => {
            return Err(Error::setting(
                "--within",
                format!("the index compares only rows with one {column}; give the text's"),
            ));
        }
        (column, value) => Traits::group_hash(value.filter(|_| column.is_some())),
    };
    let (language, knowledge, folded) = (Language::new(&index.additions()?)?, index.knowledge()?, fold(text));
    let rarities: Vec<_> = std::thread::scope(|scope| {
        scope.spawn(|| language.segmenter.warm_up());
        knowledge.statistics.iter().map(|(statistics, _)| Rarities::new(statistics, &language)).collect()
    });
    let recipe = Recipe {
        language: &language,
        rarities: &rarities,
        recurring: &knowledge.recurring,
        method: settings.keywords,
        opening: index.manifest.opening,
        by_clause: settings.passages,
    };
    let mut maker = KeyMaker::default();
    maker.make(&recipe, &folded, &[], group);
    let keys = maker.keys.iter().copied().chain([KeyMaker::exact_key(exact_hash(&folded), group)]);
    let mut evidence = BTreeMap::<DocId, Evidence>::new();
    index.probe(&keys.map(|key| (key, 0)).collect::<Vec<_>>(), blocking::window(top), |hit| {
        evidence.entry(hit.earlier).or_default().add(&hit);
        Ok(())
    })?;
    let mut found: Vec<_> = evidence.into_iter().collect();
    index.compare_marks(&mut found, &Mark { signature: maker.signature, side: 0 }, top, &mut Default::default())?;
    trust(&mut found);
    choose(&mut found, top, true);

    // An index does not hold its models, so the default score answers in place of a method that needs one.
    let method = Some(settings.method).filter(|&method| method != TextMethod::KeywordPairs).unwrap_or_default();
    let (settings, models, recurring) =
        (&Settings { method, ..settings.clone() }, &Models::default(), &knowledge.recurring);
    let mut referee =
        Referee::new(Means { settings, language: &language, models, recurring, rarities: rarities.first() });
    let (mut near, mut matches) = (Vec::new(), Vec::new());
    for (doc, _) in found {
        let Some(row) = index.row(doc, &mut near)? else { continue };
        let verdict = referee.judge_texts(&[[&row.text, text]])?.remove(0);
        if verdict.relation != Relation::Different {
            let cluster_id = index.keeper_of(row).map_or(&row.id, |keeper| &keeper.id).clone();
            matches.push(Match {
                id: row.id.clone(),
                cluster_id,
                query_holds_it: verdict.second_holds_first,
                verdict,
                excerpt: row.text.chars().take(60).collect(),
            });
        }
    }
    matches.sort_by(|a, b| b.verdict.score.total_cmp(&a.verdict.score));
    matches.truncate(top);
    Ok(matches)
}
