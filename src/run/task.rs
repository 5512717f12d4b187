//! One task of a stage: what it reads from earlier stages, and what it leaves for later ones.

use std::collections::BTreeMap;
use std::marker::PhantomData;

use borsh::{BorshDeserialize, BorshSerialize};

use super::job::Job;
use super::layout::Layout;
use super::stage::Stage;
use crate::document::DocId;
use crate::error::Result;
use crate::index::{KeyFile, RowFile};
use crate::output::Written;
use crate::store::{Receipt, Sender, encode, read_partition};

/// The name under which records of one type pass between stages.
pub(super) struct Channel<T> {
    pub name: &'static str,
    records: PhantomData<fn(T)>,
}

impl<T> Channel<T> {
    pub const fn new(name: &'static str) -> Self {
        Self { name, records: PhantomData }
    }
}

/// What a task did. Once this is stored, the task is done.
#[derive(Default, BorshSerialize, BorshDeserialize)]
pub(super) struct Report {
    pub counts: BTreeMap<String, u64>,
    /// Its blobs, each with its channel.
    pub blobs: Vec<(String, Receipt)>,
    /// Its files of the output, and of the index.
    pub written: Vec<Written>,
    pub key_files: Vec<KeyFile>,
    pub row_files: Vec<RowFile>,
    /// A small record of the stage's own kind.
    pub note: Vec<u8>,
    /// When it started and ended, in microseconds since 1970.
    pub time: (u64, u64),
}

impl Report {
    pub fn count(&mut self, name: &str, count: u64) {
        match self.counts.get_mut(name) {
            Some(total) => *total += count,
            None => _ = self.counts.insert(name.to_owned(), count),
        }
    }
}

/// Records on their way to the tasks of a later stage.
pub(super) struct Outbox<'a, T> {
    channel: &'static str,
    layout: &'a Layout,
    sender: Sender<'a, T>,
}

impl<T: BorshSerialize> Outbox<'_, T> {
    /// Sends a record to a task.
    #[inline]
    pub fn send(&mut self, task: usize, record: &T) -> Result<()> {
        self.sender.send(task, record)
    }

    /// Sends a record to the task whose shard has a row.
    #[inline]
    pub fn send_to(&mut self, doc: DocId, record: &T) -> Result<()> {
        self.send(self.layout.shard_of(doc), record)
    }

    /// Sends a record to the task that all with this hash go to.
    pub fn send_by(&mut self, hash: u128, record: &T) -> Result<()> {
        self.send((hash >> 64) as usize % self.layout.shards.len(), record)
    }
}

/// A task at work.
pub(super) struct Task<'a> {
    pub job: &'a Job,
    pub layout: &'a Layout,
    pub stage: Stage,
    pub number: usize,
    pub report: Report,
}

impl<'a> Task<'a> {
    fn blob_name(&self, channel: &str) -> String {
        format!("{}/{}.{channel}", self.stage, self.number)
    }

    /// Starts sending on a channel, which has a partition for each shard.
    pub fn outbox<T: BorshSerialize>(&self, channel: &Channel<T>) -> Outbox<'a, T> {
        let sender = Sender::new(
            &self.job.store,
            self.blob_name(channel.name),
            self.layout.shards.len(),
            self.layout.shard_bytes,
        );
        Outbox { channel: channel.name, layout: self.layout, sender }
    }

    /// Ends sending.
    pub fn post<T: BorshSerialize>(&mut self, outbox: Outbox<T>) -> Result<()> {
        self.report
            .blobs
            .extend(outbox.sender.finish()?.into_iter().map(|receipt| (outbox.channel.to_owned(), receipt)));
        Ok(())
    }

    /// Leaves a record for the later tasks of this number, or for any that ask.
    pub fn leave<T: BorshSerialize>(&mut self, channel: &Channel<T>, record: &T) -> Result<()> {
        let receipt = self.job.store.put(self.blob_name(channel.name), encode(record))?;
        self.report.blobs.push((channel.name.to_owned(), receipt));
        Ok(())
    }

    /// Calls `receive` with each record that `stages` sent to a partition, in the order of the senders.
    pub fn receive_as<T: BorshDeserialize>(
        &self,
        partition: usize,
        stages: &[Stage],
        channel: &Channel<T>,
        mut receive: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        for sealed in stages.iter().filter_map(|&stage| self.job.sealed(stage)) {
            read_partition(
                &self.job.store,
                sealed.blobs(channel.name),
                (partition, self.layout.shards.len()),
                &mut receive,
            )?;
        }
        Ok(())
    }

    /// Like [`Self::receive_as`], for this task's own partition.
    pub fn receive<T: BorshDeserialize>(
        &self,
        stages: &[Stage],
        channel: &Channel<T>,
        receive: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        self.receive_as(self.number, stages, channel, receive)
    }

    /// The records that `stages` sent to a partition, by the row that each is about.
    pub fn inbox<T: BorshDeserialize>(
        &self,
        partition: usize,
        stages: &[Stage],
        channel: &Channel<(DocId, T)>,
    ) -> Result<BTreeMap<DocId, Vec<T>>> {
        let mut inbox = BTreeMap::<DocId, Vec<T>>::new();
        self.receive_as(partition, stages, channel, |(doc, record)| {
            inbox.entry(doc).or_insert_with(|| Vec::with_capacity(1)).push(record);
            Ok(())
        })?;
        Ok(inbox)
    }
}
