//! The last stage of `leitong keywords`: writes one part of its table.

use super::plan::Goal;
use super::task::Task;
use crate::error::Result;
use crate::keywords::{Ranker, Terms};
use crate::model::Tagger;
use crate::output::{PartWriter, WeightedWord};
use crate::text::Folded;

fn tagged(tagger: &Tagger, text: &str, top: usize) -> Result<Vec<WeightedWord>> {
    let words = tagger.keywords(text, top)?.into_iter().map(|found| {
        let (start, word) = (text[..found.span.start].chars().count() as u64, text[found.span].to_owned());
        WeightedWord {
            tag: Some((found.label, start..start + word.chars().count() as u64)),
            word,
            weight: found.weight,
        }
    });
    Ok(words.collect())
}

pub(super) fn write(task: &mut Task) -> Result<()> {
    let (job, layout) = (task.job, task.layout);
    let (Goal::Keywords { top }, Some(rarities)) = (&job.plan.goal, job.corpus()?.rarities.first()) else {
        return Ok(());
    };
    let (tagger, method) = (job.models()?.tagger.as_ref(), job.plan.settings.keywords);
    let mut part = PartWriter::new(layout.tables.keywords(&[], tagger.is_some())?.schema())?;
    let (mut terms, mut ranker) = (Terms::default(), Ranker::default());
    for shard in layout.parts[task.number].clone() {
        let mut rows = Vec::new();
        layout.each_row(&job.store, shard, |_, head, folded @ Folded { text, .. }| {
            let _room = job.budget.reserve(7 * text.len(), || format!("the text of {}", head.id))?;
            let words =
                tagger.map(|tagger| tagged(tagger, &folded.original(), *top)).transpose()?.unwrap_or_else(|| {
                    terms.count(&job.language, text, std::slice::from_ref(&(0..text.len())), true);
                    let keywords = ranker.rank(text, &terms, rarities, method, *top).iter();
                    keywords
                        .map(|found| WeightedWord {
                            word: text[found.span.clone()].to_owned(),
                            weight: found.weight,
                            tag: None,
                        })
                        .collect()
                });
            rows.push((head.id, words));
            Ok(())
        })?;
        task.report.count("documents", rows.len() as u64);
        part.write(&layout.tables.keywords(&rows, tagger.is_some())?)?;
    }
    let written = part.finish(&job.plan.staged(), format!("keywords/part-{:05}.parquet", task.number))?;
    task.report.written.push(written);
    Ok(())
}
