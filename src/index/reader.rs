//! Reads an index: rows by number, id or key, as far as they are still live.

use std::collections::BTreeMap;

use borsh::{BorshDeserialize, BorshSerialize};

use super::manifest::{SEGMENTS, damaged};
use super::{Manifest, Purpose, Row, RowFile, Stored};
use crate::blocking::{Crowd, Evidence, Hit, Key, Mark};
use crate::document::{DocId, Id, Origin, Party};
use crate::error::{Error, Result};
use crate::keywords::Statistics;
use crate::lexicon::Additions;
use crate::score::Recurring;
use crate::store::Place;
use crate::text::mix;

/// The key under which the rows of an id are listed.
pub fn id_key(id_hash: u128) -> Key {
    Key::new(id_hash as u64, 0)
}

/// The key under which the rows that were dropped for one are listed.
pub fn member_key(keeper: DocId) -> Key {
    Key::new(mix(keeper, 9), 0)
}

/// The slots of the files of rows that a task has read marks from, by each file's first row.
pub type Slots = BTreeMap<DocId, Option<crate::store::Blob>>;
const MAX_OPEN_SLOT_TABLES: usize = 32;

/// What became of a row after its night.
#[derive(Clone, Copy, Debug, BorshSerialize, BorshDeserialize)]
pub struct Change {
    /// Whether it is gone. It comes back when the night that revised it is undone.
    pub is_dead: bool,
    /// The rows before this number that were dropped for it are released, even if it comes back.
    pub at: DocId,
    /// Whether a revision replaced it: that of the night which starts at `at`.
    pub was_revised: bool,
}

/// A row of the `released` table.
#[derive(Clone, Debug, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct Released {
    /// Its number.
    pub doc: DocId,
    /// Its id.
    pub id: Id,
    /// The id of the row that it was dropped for.
    pub keeper: Id,
    /// Whether that row was revised, and not removed.
    pub was_revised: bool,
}

/// What the nights so far have learnt of the corpus.
#[derive(Clone, Default, BorshSerialize, BorshDeserialize)]
pub struct Knowledge {
    /// Each set of statistics that keys were made with, newest first, and how many rows the index had with it.
    pub statistics: Vec<(Statistics, u64)>,
    /// Its boilerplate.
    pub recurring: Recurring,
}

/// An index, as of one manifest.
#[derive(Clone)]
pub struct Index {
    /// Its folder.
    pub place: Place,
    /// The manifest.
    pub manifest: Manifest,
    /// The rows that were revised or removed.
    pub changes: BTreeMap<DocId, Change>,
}

impl Index {
    /// The index that `manifest` describes.
    pub fn new(place: Place, manifest: Manifest) -> Result<Self> {
        Ok(Self { changes: Stored::record(&manifest.changes, &place)?, place, manifest })
    }

    /// The manifest in a folder that must hold an index.
    pub(super) fn manifest_in(place: &Place) -> Result<Manifest> {
        Manifest::read(place)?
            .ok_or_else(|| Error::input(place, "there is no index here; `leitong dedup --index` makes one"))
    }

    /// The index in a folder.
    pub fn open(place: &Place) -> Result<Self> {
        let index = Self::new(place.clone(), Self::manifest_in(place)?)?;
        index.check_sizes()?;
        Ok(index)
    }

    /// Fails if a file is missing or cut short. Damage within a file shows when that part is read.
    pub(super) fn check_sizes(&self) -> Result<()> {
        let sizes: BTreeMap<_, _> =
            self.place.join(SEGMENTS).list()?.into_iter().map(|entry| (entry.place, entry.size)).collect();
        self.manifest.files().try_for_each(|file| match (file.place(&self.place), file.size) {
            (place, size) if sizes.get(&place) == Some(&size) => Ok(()),
            (place, _) if sizes.contains_key(&place) => Err(damaged(&place, "its size is wrong")),
            (place, _) => Err(damaged(&place, "it is missing")),
        })
    }

    /// Its statistics and boilerplate.
    pub fn knowledge(&self) -> Result<Knowledge> {
        Stored::record(&self.manifest.knowledge, &self.place)
    }

    /// The user's dictionary, stop words and lexicon.
    pub fn additions(&self) -> Result<Additions> {
        let lexicon = Stored::record::<Vec<Vec<u8>>>(&self.manifest.lexicon, &self.place)?.into();
        Ok(Additions { lexicon, ..Stored::record(&self.manifest.language, &self.place)? })
    }

    /// The rows of a `released` table that it holds.
    pub fn released(&self, table: &Option<Stored>) -> Result<Vec<Released>> {
        Stored::record(table, &self.place)
    }

    /// Whether a row was revised or removed.
    pub fn is_dead(&self, doc: DocId) -> bool {
        self.changes.get(&doc).is_some_and(|change| change.is_dead)
    }

    /// The row that `row` is dropped for, unless it was kept or has been released.
    pub fn keeper_of<'a>(&self, row: &'a Row) -> Option<&'a Party> {
        row.keeper.as_ref().filter(|keeper| self.changes.get(&keeper.doc).is_none_or(|change| row.doc >= change.at))
    }

    fn file_of(&self, doc: DocId) -> Option<&RowFile> {
        let files = &self.manifest.rows;
        files.get(files.partition_point(|file| file.docs.end <= doc)).filter(|file| file.docs.contains(&doc))
    }

    /// A row's mark.
    fn mark(&self, doc: DocId, slots: &mut Slots) -> Result<Mark> {
        if slots.len() > MAX_OPEN_SLOT_TABLES {
            slots.clear();
        }
        self.file_of(doc)
            .map_or(Ok(Mark::default()), |file| file.mark(&self.place, doc, slots.entry(file.docs.start).or_default()))
    }

    /// A row, live or not. `near` holds the rows that were last unpacked.
    pub fn row<'a>(&self, doc: DocId, near: &'a mut Vec<Row>) -> Result<Option<&'a Row>> {
        if !near.iter().any(|row| row.doc == doc) {
            *near = self.file_of(doc).map_or(Ok(Vec::new()), |file| file.rows_around(&self.place, doc))?;
        }
        Ok(near.iter().find(|row| row.doc == doc))
    }

    /// The live rows under each of `keys`, as positions in `keys` and rows, in order of both.
    pub fn look_up(&self, purpose: Purpose, keys: &[Key]) -> Result<Vec<(usize, DocId)>> {
        let mut order: Vec<usize> = (0..keys.len()).collect();
        order.sort_unstable_by_key(|&at| keys[at].value());
        let runs: Vec<&[usize]> = order.chunk_by(|&a, &b| keys[a].value() == keys[b].value()).collect();
        let (values, mut found): (Vec<u64>, _) = (runs.iter().map(|run| keys[run[0]].value()).collect(), Vec::new());
        for file in self.manifest.segments.iter().flatten().filter(|file| file.purpose == purpose) {
            file.look_up(&self.place, &values, |run, doc| {
                found.extend(runs[run].iter().filter(|_| !self.is_dead(doc)).map(|&at| (at, doc)))
            })?;
        }
        found.sort_unstable();
        Ok(found)
    }

    /// Calls `meet` with the rows that some documents' keys find: as within a run, a list's first and latest.
    pub fn probe(
        &self,
        postings: &[(Key, DocId)],
        window: usize,
        mut meet: impl FnMut(Hit) -> Result<()>,
    ) -> Result<()> {
        let mut postings = postings.to_vec();
        postings.sort_unstable();
        let runs: Vec<_> = postings.chunk_by(|a, b| a.0.value() == b.0.value()).collect();
        let keys: Vec<Key> = runs.iter().map(|run| run[0].0).collect();
        for list in self.look_up(Purpose::Blocking, &keys)?.chunk_by(|a, b| a.0 == b.0) {
            let crowd = Crowd::of(list.len(), window);
            let met = if crowd == Crowd::Crowded { &[list[0], list[list.len() - 1]][..] } else { list };
            for &(key, doc) in runs[list[0].0] {
                met.iter().try_for_each(|&(_, earlier)| meet(Hit::new(doc, earlier, key, crowd)))?;
            }
        }
        Ok(())
    }

    /// Compares a document's mark with those of the most promising rows of the index that its keys found, and
    /// leaves out the others. Each mark costs a read.
    pub fn compare_marks(
        &self,
        found: &mut Vec<(DocId, Evidence)>,
        mark: &Mark,
        matches: usize,
        slots: &mut Slots,
    ) -> Result<()> {
        let (mut ours, others): (Vec<_>, Vec<_>) = found.drain(..).partition(|(doc, _)| *doc < self.manifest.next_doc);
        ours.sort_unstable_by_key(|(doc, evidence)| (std::cmp::Reverse(evidence.promise()), *doc));
        // Two documents that have keywords in plenty and share just two of them are not alike.
        let least = if mark.is_of_a_title() { 1 } else { 2 };
        for (doc, evidence) in
            ours.into_iter().take(3 * matches + 3).filter(|(_, evidence)| evidence.promise() >= least)
        {
            found.extend(evidence.between(mark, &self.mark(doc, slots)?).map(|evidence| (doc, evidence)));
        }
        found.extend(others);
        Ok(())
    }

    /// The live rows that are dropped for each of `keepers`, as positions in `keepers` and rows.
    pub fn members(&self, keepers: &[DocId]) -> Result<Vec<(usize, DocId)>> {
        let mut members =
            self.look_up(Purpose::LookUp, &keepers.iter().map(|&keeper| member_key(keeper)).collect::<Vec<_>>())?;
        members.retain(|(at, member)| self.changes.get(&keepers[*at]).is_none_or(|change| *member >= change.at));
        Ok(members)
    }

    /// Marks rows as gone, and returns the rows that are released by that.
    pub fn bury(&mut self, docs: &[DocId], was_revised: bool) -> Result<Vec<Released>> {
        let mut members = self.members(docs)?;
        self.changes
            .extend(docs.iter().map(|&doc| (doc, Change { is_dead: true, at: self.manifest.next_doc, was_revised })));
        members.sort_unstable_by_key(|&(_, member)| member);
        let (mut released, mut near) = (Vec::new(), Vec::new());
        for (_, member) in members.into_iter().filter(|&(_, member)| !self.is_dead(member)) {
            if let Some(Row { id, keeper: Some(keeper), .. }) = self.row(member, &mut near)? {
                released.push(Released { doc: member, id: id.clone(), keeper: keeper.id.clone(), was_revised });
            }
        }
        Ok(released)
    }
}

impl Row {
    /// The row as one side of tonight's pairs.
    pub fn party(&self) -> Party {
        Party { doc: self.doc, id: self.id.clone(), origin: Origin::Index }
    }
}
