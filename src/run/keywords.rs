//! The last stage of `leitong keywords`: writes one part of its table.

use super::plan::Goal;
use super::task::Task;
use crate::error::Result;
use crate::keywords::{Ranker, Terms};
use crate::output::PartWriter;

pub(super) fn write(task: &mut Task) -> Result<()> {
    let (job, layout) = (task.job, task.layout);
    let (Goal::Keywords { top }, Some(rarities)) = (&job.plan.goal, job.corpus()?.rarities.first()) else {
        return Ok(());
    };
    let mut part = PartWriter::new(layout.tables.keywords(&[])?.schema())?;
    let (mut terms, mut ranker) = (Terms::default(), Ranker::default());
    for shard in layout.parts[task.number].clone() {
        let mut rows = Vec::new();
        layout.each_row(&job.store, shard, |_, head, folded| {
            let _room = job.budget.reserve(6 * folded.len(), || format!("the text of {}", head.id))?;
            terms.count(&job.language, folded, std::slice::from_ref(&(0..folded.len())), true);
            let keywords = ranker.rank(&terms, rarities, job.plan.settings.keywords, *top);
            let _: () = rows.push((
                head.id,
                keywords.iter().map(|keyword| (folded[keyword.span.clone()].to_owned(), keyword.weight)).collect(),
            ));
            Ok(())
        })?;
        task.report.count("documents", rows.len() as u64);
        part.write(&layout.tables.keywords(&rows)?)?;
    }
    let written = part.finish(&job.plan.staged(), format!("keywords/part-{:05}.parquet", task.number))?;
    task.report.written.push(written);
    Ok(())
}
