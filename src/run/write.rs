//! The stage that writes one part of `documents` and `pairs`, and the same rows to the index.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use arrow::array::ArrayRef;
use rustc_hash::FxHashMap;

use super::archive::{self, LOOK_UPS};
use super::block::DESCRIPTIONS;
use super::identity::{Exemption, exemptions};
use super::layout::{Chunk, text_in};
use super::overlap::{self, COVERED};
use super::prepare::PRINTS;
use super::scoring::RELATED;
use super::stage::Stage;
use super::tally::{NEWS, News};
use super::task::{Channel, Task};
use crate::blocking::Mark;
use crate::document::{DocId, Head, Origin, Pair, Party, Status};
use crate::error::Result;
use crate::index::{Row, RowWriter, id_key, member_key};
use crate::input::conform;
use crate::output::{DocumentRow, PartWriter, Tables};
use crate::store::encode;

/// The ignored wording is collected from the first rows of each chunk, since a form is in most.
const ROWS_SHOWING_FORM: usize = 50;

/// Whether each row of a part is kept.
pub(super) const KEEPS: Channel<Vec<bool>> = Channel::new("keeps");

/// What the earlier stages say about the rows of one shard.
struct Findings {
    prints: std::vec::IntoIter<(u128, Status)>,
    descriptions: std::vec::IntoIter<(Mark, String)>,
    exemptions: FxHashMap<DocId, Exemption>,
    related: BTreeMap<DocId, Vec<Pair>>,
    news: BTreeMap<DocId, Vec<News>>,
    covered: BTreeMap<DocId, Vec<Range<u32>>>,
    near: Vec<Row>,
}

/// A row as it is written.
struct Finished {
    row: Row,
    mark: Mark,
    source: (u32, u64),
    cluster_size: u64,
    is_new: bool,
    covered: Vec<Range<u32>>,
}

impl Findings {
    fn of(task: &Task, shard: usize) -> Result<Self> {
        Ok(Self {
            prints: task.job.left(Stage::Normalise, shard, &PRINTS)?.into_iter(),
            descriptions: task.job.left(Stage::Keys, shard, &DESCRIPTIONS)?.into_iter(),
            exemptions: exemptions(task, shard)?,
            related: task.inbox(shard, &[Stage::Score], &RELATED)?,
            news: task.inbox(shard, &[Stage::Tally], &NEWS)?,
            covered: task.inbox(shard, &[Stage::Score], &COVERED)?,
            near: Vec::new(),
        })
    }

    /// Finishes the shard's next row.
    fn finish(&mut self, task: &Task, doc: DocId, head: Head) -> Result<Finished> {
        let ((text_hash, status), (mark, keywords)) =
            (self.prints.next().unwrap_or((0, head.status)), self.descriptions.next().unwrap_or_default());
        let mut row = Row {
            doc,
            id: head.id,
            status,
            text_hash,
            traits: head.traits,
            keeper: None,
            pairs: Vec::new(),
            keywords,
            covered: Vec::new(),
            text: String::new(),
        };
        let (mut cluster_size, mut absorbed) = (1, BTreeSet::new());
        for news in self.news.remove(&doc).into_iter().flatten() {
            match news {
                News::Keeper(size) => cluster_size = size,
                News::Absorbed(member) => _ = absorbed.insert(member),
                News::Member(member, size) => {
                    cluster_size = size;
                    row.keywords = member.keywords.unwrap_or(row.keywords);
                    row.keeper = member.merge.as_ref().map(|merge| merge.a.clone());
                    row.pairs.extend(
                        member
                            .merge
                            .map(|merge| Pair { b: Party { doc, id: row.id.clone(), origin: Origin::Input }, ..merge }),
                    );
                }
            }
        }
        let settings = &task.job.plan.settings;
        for pair in self.related.remove(&doc).into_iter().flatten() {
            let (other, could_merge) = (pair.a.doc + pair.b.doc - doc, settings.merge.contains(&pair.verdict.relation));
            // A dropped row's other duplicates are its keeper's business.
            if !absorbed.contains(&other)
                && row.keeper.as_ref().is_none_or(|keeper| keeper.doc != other && !could_merge)
            {
                row.pairs.push(if could_merge && pair.a.origin == Origin::Input { pair.led_by(doc) } else { pair });
            }
        }
        let (exemption, mut covered) = (self.exemptions.get(&doc), self.covered.remove(&doc).unwrap_or_default());
        match exemption {
            Some(Exemption::Superseded) => row.status = Status::Superseded,
            Some(&Exemption::Known(stored)) => {
                archive::recall(task.job, stored, &mut row, &mut covered, &mut self.near)?
            }
            _ => {}
        }
        let is_new = !matches!(exemption, Some(Exemption::Superseded | Exemption::Known(_)));
        Ok(Finished { row, mark, source: (head.file, head.row), cluster_size, is_new, covered })
    }
}

fn carried(task: &Task, chunk: &Chunk) -> Result<Vec<ArrayRef>> {
    let batches = chunk.carried(&task.job.store)?;
    let columns = task.layout.tables.carried.iter().enumerate().map(|(at, (_, data_type))| {
        let pieces = batches.iter().map(|batch| conform(batch.column(at), data_type)).collect::<Result<Vec<_>>>()?;
        Ok(arrow::compute::concat(&pieces.iter().map(AsRef::as_ref).collect::<Vec<_>>())?)
    });
    columns.collect()
}

fn count(task: &mut Task, rows: &[Finished]) {
    // No prefix is `None`, since comparing two empty literals takes the C library a hundred times as long as words.
    let mut counts = FxHashMap::<(Option<&str>, &str), u64>::default();
    let mut add = |prefix, name| *counts.entry((prefix, name)).or_default() += 1;
    for Finished { row, cluster_size, is_new, .. } in rows {
        match (row.status, row.keeper.as_ref().and(row.pairs.first())) {
            (Status::Superseded, _) => add(Some("dropped_"), "superseded"),
            (_, Some(merge)) => add(Some("dropped_"), merge.verdict.relation.name()),
            _ => add(None, "kept"),
        }
        add(Some("status_"), row.status.name());
        let listed = row.pairs.iter().skip(usize::from(row.keeper.is_some()));
        listed.for_each(|pair| add(Some("listed_"), pair.verdict.relation.name()));
        let flags = [(row.keeper.is_none() && *cluster_size > 1, "clusters"), (*is_new, "new"), (true, "documents")];
        flags.into_iter().filter(|(is_set, _)| *is_set).for_each(|(_, name)| add(None, name));
    }
    for ((prefix, name), count) in counts {
        task.report.count(&format!("{}{name}", prefix.unwrap_or_default()), count);
    }
}

pub(super) fn write(task: &mut Task) -> Result<()> {
    let (job, layout, tables) = (task.job, task.layout, &task.layout.tables);
    let mut documents = PartWriter::new(tables.documents(&[], &[])?.schema())?;
    let mut pairs = PartWriter::new(tables.pairs(&[])?.schema())?;
    let (mut archived, mut look_ups, mut keeps, mut form) =
        (RowWriter::default(), task.outbox(&LOOK_UPS), Vec::new(), Vec::<String>::new());
    for shard in layout.parts[task.number].clone() {
        let mut findings = Findings::of(task, shard)?;
        for number in layout.shards[shard].chunks.clone() {
            let chunk = &layout.chunks[number];
            let heads = chunk.all_heads(&job.store)?.into_iter().zip(layout.starts[number]..);
            let mut rows = heads.map(|(head, doc)| findings.finish(task, doc, head)).collect::<Result<Vec<_>>>()?;
            let texts =
                (tables.is_audit || job.index.is_some()).then(|| chunk.texts(&job.store)?.load()).transpose()?;
            let mut rates = vec![None; rows.len()];
            for (at, Finished { row, mark, is_new, covered, .. }) in rows.iter_mut().enumerate() {
                let Some(cell) = texts.as_ref().map(|texts| texts.cell(at)).transpose()? else { break };
                if tables.is_audit && row.status == Status::Ok {
                    let (text, recurring) = (text_in(&cell)?, &job.corpus()?.recurring);
                    rates[at] = Some(overlap::rate(text, covered.clone(), recurring));
                    if at < ROWS_SHOWING_FORM {
                        overlap::collect_form(text, recurring, &mut form);
                    }
                }
                if job.index.is_some() && *is_new {
                    archived.add(
                        &Row { text: text_in(&cell)?.original(), covered: std::mem::take(covered), ..row.clone() },
                        *mark,
                    )?;
                    for key in [id_key(row.id.hash())]
                        .into_iter()
                        .chain(row.keeper.as_ref().map(|keeper| member_key(keeper.doc)))
                    {
                        look_ups.send(key.partition(layout.parts.len()), &(key.value(), row.doc))?;
                    }
                }
            }
            let described =
                rows.iter().zip(rates).map(|(Finished { row, source, cluster_size, .. }, overlap_rate)| DocumentRow {
                    id: &row.id,
                    cluster_id: row.keeper.as_ref().map_or(&row.id, |keeper| &keeper.id),
                    keep: row.keeper.is_none() && row.status != Status::Superseded,
                    cluster_size: *cluster_size,
                    merge: row
                        .keeper
                        .as_ref()
                        .and(row.pairs.first())
                        .map(|merge| (merge.verdict.relation, merge.verdict.score)),
                    status: row.status,
                    keywords: &row.keywords,
                    source_file: &job.plan.files[source.0 as usize].shown,
                    source_row: source.1,
                    overlap_rate,
                });
            let described: Vec<DocumentRow> = described.collect();
            keeps.extend(described.iter().map(|row| row.keep));
            documents.write(&tables.documents(&described, &carried(task, chunk)?)?)?;
            pairs.write(&tables.pairs(&rows.iter().flat_map(|finished| &finished.row.pairs).collect::<Vec<_>>())?)?;
            count(task, &rows);
        }
    }
    let (staged, name) = (job.plan.staged(), |table: &str| format!("{table}/part-{:05}.parquet", task.number));
    let mut written = vec![documents.finish(&staged, name("documents"))?, pairs.finish(&staged, name("pairs"))?];
    if let Some(index) = &job.index {
        task.report.row_files.extend(archived.finish(&index.place)?);
        if task.number == 0 {
            let released = Tables::released(&archive::released(job)?, &tables.any_id_type)?;
            let mut part = PartWriter::new(released.schema())?;
            part.write(&released)?;
            written.push(part.finish(&staged, name("released"))?);
            // Rows that the index gets later have greater numbers, which lets a report tell a later revision.
            task.report.count("index_end", layout.input().end);
            task.report.count("released", released.num_rows() as u64);
        }
    }
    (task.report.written, task.report.note) = (written, encode(&form));
    if job.plan.settings.write_kept {
        task.leave(&KEEPS, &keeps)?;
    }
    task.post(look_ups)
}
