//! The stages that find the rows that share keys: making the keys, and the join on them.

use super::identity::{Exemption, exemptions};
use super::prepare::PRINTS;
use super::stage::Stage;
use super::task::{Channel, Task};
use crate::blocking::{self, Alphabet, Hit, Key, KeyMaker, Lists, Mark, Posting, Splitter};
use crate::document::{DocId, Origin, Status};
use crate::error::Result;
use crate::index::{Purpose, write_keys};
use crate::model::Tagger;
use crate::text::{Folded, fold};

/// An index lists this many exact copies of a text under all its keys, so that they can be found if it is removed.
/// Any others are listed under their exact key alone.
const SPARE_COPIES: u32 = 2;

/// Each row's mark and keywords.
pub(super) const DESCRIPTIONS: Channel<Vec<(Mark, String)>> = Channel::new("descriptions");
/// Each row's alphabet, if it has one.
pub(super) const ALPHABETS: Channel<Vec<Option<Box<Alphabet>>>> = Channel::new("alphabets");
pub(super) const POSTINGS: Channel<Posting> = Channel::new("postings");
/// The keys of exact copies, which are stored and meet no one.
const SPARES: Channel<(u64, DocId)> = Channel::new("spares");
/// The middles of the hot keys' lists, which a shard keeps, and the first posting of each of those lists.
pub(super) const KEPT: Channel<Vec<(Key, DocId)>> = Channel::new("kept-postings");
pub(super) const FIRSTS: Channel<Posting> = Channel::new("firsts");
pub(super) const HITS: Channel<Hit> = Channel::new("hits");

fn tagged_words(tagger: &Tagger, text: &str) -> Result<Vec<String>> {
    Ok(tagger.keywords(text, blocking::SHOWN_KEYWORDS)?.into_iter().map(|found| fold(&text[found.span])).collect())
}

pub(super) fn keys(task: &mut Task) -> Result<()> {
    let (job, layout, shards) = (task.job, task.layout, task.layout.shards.len());
    let (recipe, exemptions) = (job.corpus()?.recipe(job), exemptions(task, task.number)?);
    let (prints, is_night) = (job.left(Stage::Normalise, task.number, &PRINTS)?, job.index.is_some());
    let (mut postings, mut spares, mut count) = (task.outbox(&POSTINGS), task.outbox(&SPARES), 0);
    let (mut maker, mut descriptions) = (KeyMaker::default(), Vec::with_capacity(prints.len()));
    let tagger = job.models()?.tagger.as_ref();
    let (mut alphabets, mut splitter) = (Vec::with_capacity(prints.len()), Splitter::default());
    layout.each_row(&job.store, task.number, |doc, head, folded @ Folded { text, .. }| {
        let ((text_hash, status), exemption) = (prints[descriptions.len()], exemptions.get(&doc));
        let is_spare = is_night
            && layout.origin(doc) == Origin::Input
            && matches!(exemption, Some(Exemption::Copy(..=SPARE_COPIES)));
        if status != Status::Ok || exemption.is_some() && !is_spare {
            descriptions.push(Default::default());
            alphabets.push(None);
            let (key, is_copy) =
                (KeyMaker::exact_key(text_hash, head.traits.within), matches!(exemption, Some(Exemption::Copy(_))));
            let is_archived = is_copy && is_night && layout.origin(doc) == Origin::Input;
            return if is_archived { spares.send(key.partition(shards), &(key.value(), doc)) } else { Ok(()) };
        }
        let _room = job.budget.reserve(4 * text.len(), || format!("the text of {}", head.id))?;
        let tagged = tagger.map_or(Ok(Vec::new()), |tagger| tagged_words(tagger, &folded.original()))?;
        maker.make(&recipe, text, &tagged, head.traits.within);
        let mark =
            Mark { signature: maker.signature, side: (head.traits.across & ((1 << Mark::SIDE_BITS) - 1)) as u32 };
        let exact = (is_night || !job.plan.collapses_copies() || !head.traits.fields.is_empty())
            .then(|| KeyMaker::exact_key(text_hash, head.traits.within));
        for key in maker.keys.iter().copied().chain(exact) {
            if is_spare {
                spares.send(key.partition(shards), &(key.value(), doc))?;
            } else if splitter.passes(key, doc) {
                postings.send(key.partition(shards), &Posting::new(key, doc, mark))?;
            }
            count += 1;
        }
        descriptions.push((mark, maker.keywords.clone()));
        alphabets.push(if mark.is_of_a_title() { None } else { Alphabet::of(text) });
        if text.len() > 1 << 20 {
            maker = KeyMaker::default();
        }
        Ok(())
    })?;
    let ([sent, kept], first) =
        (splitter.finish(blocking::window(job.plan.settings.matches)), layout.shards[task.number].docs.start);
    for (key, doc) in sent {
        postings.send(key.partition(shards), &Posting::new(key, doc, descriptions[(doc - first) as usize].0))?;
    }
    if !kept.is_empty() && layout.origin(first) == Origin::Input {
        task.leave(&KEPT, &kept)?;
    }
    task.report.count("keys", count);
    task.leave(&DESCRIPTIONS, &descriptions)?;
    task.leave(&ALPHABETS, &alphabets)?;
    task.post(spares)?;
    task.post(postings)
}

pub(super) fn block(task: &mut Task) -> Result<()> {
    let (job, input, index) = (task.job, task.layout.input(), task.job.revised_index()?);
    let (window, shards) = (blocking::window(job.plan.settings.matches), task.layout.shards.len());
    let mut lists = Lists::new(window, (job.counted(Stage::Keys, "keys") as usize / shards * 9 / 8).min(1 << 19));
    let (mut hits, mut met, mut probes, mut count) = (task.outbox(&HITS), Vec::new(), Vec::new(), 0);
    let mut send = |hit: Hit| {
        count += 1;
        hits.send_to(hit.doc, &hit)
    };
    let mut firsts = task.outbox(&FIRSTS);
    let is_archived = index.filter(|index| !index.manifest.segments.is_empty());
    task.receive(&[Stage::Keys], &POSTINGS, |posting| {
        let is_input = input.contains(&posting.doc()) && !posting.key.is_silent();
        if let Some(first) = posting.key.is_silent().then(|| lists.first(posting.key)).flatten() {
            firsts.send_to(posting.doc(), &first)?;
        }
        if let Some(index) = is_archived.filter(|_| is_input) {
            probes.push((posting.key, posting.doc()));
            if probes.len() >= 1 << 19 {
                index.probe(&std::mem::take(&mut probes), window, &mut send)?;
            }
        }
        if !posting.key.only_probes() {
            lists.add(posting, |hit| met.extend(is_input.then_some(hit)));
        }
        met.drain(..).try_for_each(&mut send)
    })?;
    if let Some(index) = index {
        index.probe(&probes, window, &mut send)?;
        let mut entries: Vec<_> = lists.entries().filter(|(_, doc)| input.contains(doc)).collect();
        task.receive(&[Stage::Keys], &SPARES, |entry| {
            entries.push(entry);
            Ok(())
        })?;
        task.report.key_files.extend(write_keys(&index.place, Purpose::Blocking, (task.number, shards), entries)?);
    }
    task.report.count("hits", count);
    task.report.count("crowded_keys", lists.crowded);
    task.post(firsts)?;
    task.post(hits)
}
