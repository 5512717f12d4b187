//! A scratch folder in which the binary runs.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array, RecordBatch, StringArray};
use parquet::arrow::ArrowWriter;
use serde_json::Value;

use crate::table::Table;

pub struct Lab(tempfile::TempDir);

pub fn strings<T: AsRef<str>>(values: impl IntoIterator<Item = T>) -> ArrayRef {
    Arc::new(StringArray::from_iter_values(values))
}

pub fn integers(values: impl IntoIterator<Item = i64>) -> ArrayRef {
    Arc::new(Int64Array::from_iter_values(values))
}

/// The bytes of every file under a folder, by their paths in it.
pub fn files_in(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let files = walkdir::WalkDir::new(folder).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    let name = |path: &Path| path.strip_prefix(folder).unwrap().to_string_lossy().replace('\\', "/");
    files.map(|entry| (name(entry.path()), fs::read(entry.path()).unwrap())).collect()
}

fn stderr(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}

impl Lab {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// One in memory where the system offers that, for the tests that would wait on thousands of flushes.
    #[cfg(debug_assertions)]
    pub fn in_memory() -> Self {
        tempfile::tempdir_in("/dev/shm").map_or_else(|_| Self::new(), Self)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn has(&self, name: &str) -> bool {
        self.path(name).exists()
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn files(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
        files_in(&self.path(folder))
    }

    /// Makes a folder hold these files and no others.
    pub fn restore(&self, folder: &str, files: &BTreeMap<String, Vec<u8>>) {
        self.clear(folder);
        files.iter().for_each(|(name, bytes)| self.write(&format!("{folder}/{name}"), bytes));
    }

    pub fn clear(&self, folder: &str) {
        if self.has(folder) {
            fs::remove_dir_all(self.path(folder)).unwrap();
        }
    }

    pub fn parquet<const N: usize>(&self, name: &str, columns: [(&str, ArrayRef); N]) {
        let batch = RecordBatch::try_from_iter(columns).unwrap();
        let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), None).unwrap();
        writer.write(&batch).unwrap();
        self.write(name, writer.into_inner().unwrap());
    }

    /// Writes a Parquet file of ids and texts.
    pub fn corpus<T: AsRef<str>>(&self, name: &str, rows: &[(i64, T)]) {
        let (ids, texts) = (rows.iter().map(|row| row.0), rows.iter().map(|row| &row.1));
        self.parquet(name, [("id", integers(ids)), ("text", strings(texts))]);
    }

    /// The binary with the arguments of `line`, none of which may have a space.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(assert_cmd::cargo::cargo_bin!("leitong"));
        command.current_dir(self.0.path()).env_remove("LEITONG_FAULT").args(line.split_whitespace());
        command
    }

    #[track_caller]
    fn expect(&self, status: i32, line: &str) -> Output {
        let output = self.command(line).output().unwrap();
        assert_eq!(output.status.code(), Some(status), "leitong {line}\n{}", stderr(&output));
        output
    }

    /// Runs a command that must succeed, and returns its messages.
    #[track_caller]
    pub fn run(&self, line: &str) -> String {
        stderr(&self.expect(0, line))
    }

    /// Runs a command that must succeed, and returns the JSON that it prints.
    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_slice(&self.expect(0, line).stdout).unwrap()
    }

    /// Runs a command that must end with this status, and say all these words.
    #[track_caller]
    pub fn fails(&self, status: i32, line: &str, words: &[&str]) {
        let output = self.expect(status, line);
        let message = stderr(&output);
        assert!(words.iter().all(|word| message.contains(word)), "leitong {line}\nlacks one of {words:?}:\n{message}");
        assert!(output.stdout.is_empty() && !message.contains("panicked"), "leitong {line}\n{message}");
    }

    pub fn table(&self, name: &str) -> Table {
        Table::read(&self.path(name))
    }

    /// The `cluster_id` of each row of an output.
    pub fn clusters(&self, out: &str) -> Vec<i64> {
        self.table(&format!("{out}/documents")).integers("cluster_id")
    }

    /// All the tables of an output.
    pub fn tables(&self, out: &str) -> BTreeMap<&'static str, Table> {
        let names = ["documents", "pairs", "kept", "released"].into_iter();
        let names = names.filter(|name| self.has(&format!("{out}/{name}")));
        names.map(|name| (name, self.table(&format!("{out}/{name}")))).collect()
    }

    /// Adds rows to the index `archive`, as the batch `name`, with the output in the folder `name`.
    #[track_caller]
    pub fn night<T: AsRef<str>>(&self, name: &str, rows: &[(i64, T)]) -> Vec<i64> {
        self.corpus(&format!("{name}.parquet"), rows);
        self.run(&format!("dedup {name}.parquet --out {name} --index archive --batch {name}"));
        self.clusters(name)
    }

    /// The ids of the rows of `archive` that are exact copies of a text.
    #[track_caller]
    pub fn copies_of(&self, text: &str) -> Vec<i64> {
        let answer = self.json(&format!("query --index archive --json {text}"));
        let exact = answer["matches"].as_array().unwrap().iter().filter(|found| found["relation"] == "exact");
        let mut ids: Vec<_> = exact.map(|found| found["id"].as_i64().unwrap()).collect();
        ids.sort_unstable();
        ids
    }

    /// What `index info` says of `archive`.
    #[track_caller]
    pub fn info(&self) -> Value {
        self.json("index info archive --json")
    }

    /// Checks that an output holds what its `run.json` names, and nothing else.
    #[track_caller]
    pub fn assert_tidy(&self, out: &str) {
        let record: Value = serde_json::from_slice(&self.read(&format!("{out}/run.json"))).unwrap();
        let named = record["files"].as_array().unwrap().iter().map(|file| file["name"].as_str().unwrap());
        let mut named: Vec<_> = named.chain(["run.json", "_SUCCESS"]).collect();
        named.sort_unstable();
        assert_eq!(self.files(out).keys().collect::<Vec<_>>(), named);
        assert!(!self.has(&format!("{out}/_leitong")));
    }
}
