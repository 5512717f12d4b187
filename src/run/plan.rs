//! All that a job's tasks need to know, fixed before any of them runs.

use std::ops::Range;
use std::path::Path;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

use crate::error::{Error, Result};
use crate::index::{Batch, Manifest};
use crate::input::{self, Format, InputFile, Wanted};
use crate::lexicon::Additions;
use crate::model::{Located, locate};
use crate::output::Folder;
use crate::settings::Settings;
use crate::store::{Blob, Place, decode, encode};
use crate::text::{UserWord, fold};

/// A task reads about this many bytes, or this many small files.
const SPLIT_BYTES: u64 = 8 << 20;
const SPLIT_FILES: usize = 256;

/// What a job writes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Goal {
    /// Documents and pairs.
    Dedup,
    /// Each document's best keywords.
    Keywords {
        /// How many.
        top: usize,
    },
}

/// What a user asks for.
#[derive(Clone, Debug)]
pub struct Request {
    /// What to write.
    pub goal: Goal,
    /// The pipeline, with the flags applied.
    pub settings: Settings,
    /// Files, folders, globs and URLs, as the user wrote them.
    pub inputs: Vec<String>,
    /// Those of the reference set.
    pub against: Vec<String>,
    /// The output folder.
    pub out: Place,
    /// Whether another run's output may be replaced.
    pub overwrite: bool,
    /// Where work files go, if not in the output folder.
    pub work: Option<Place>,
    /// The index to compare with and extend.
    pub index: Option<Place>,
    /// The name of this night.
    pub batch: Option<String>,
    /// The user's word that no other job writes to an index that cannot be locked.
    pub is_sole_writer: bool,
    /// Whether other processes run the tasks.
    pub is_distributed: bool,
}

/// What one task reads: some small files, or some row groups of a large one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Split {
    pub files: Range<usize>,
    pub row_groups: Option<Range<usize>>,
    pub first_row: u64,
    pub bytes: u64,
}

/// The index that a job extends, as it was when the job was planned.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Night {
    pub place: Place,
    pub manifest: Manifest,
    pub batch: Option<String>,
    pub is_sole_writer: bool,
}

/// A planned job.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Plan {
    pub(super) version: String,
    /// The hash of the inputs and the settings.
    pub(super) job: String,
    /// The hash of the input files and the columns that are read from them.
    pub(super) files_hash: String,
    pub(super) goal: Goal,
    pub(super) settings: Settings,
    pub(super) additions: Additions,
    pub(super) models: Vec<Located>,
    /// The folded text of the blank form.
    pub(super) template: Option<String>,
    /// The files of the reference set, and then the input's.
    pub(super) files: Vec<InputFile>,
    pub(super) reference_files: usize,
    pub(super) skipped: Vec<String>,
    pub(super) splits: Vec<Split>,
    pub(super) night: Option<Night>,
    /// Its output folder.
    pub out: Place,
    pub(super) overwrite: bool,
    /// The folder of all work for this output, and within it that of this very job.
    pub(super) work_root: Place,
    /// Where its work files are.
    pub work: Place,
    pub(super) is_distributed: bool,
}

fn entries(path: &Path) -> Result<Vec<(usize, String)>> {
    let text = input::read_text(path, None)?;
    Ok(text
        .lines()
        .map(|line| line.trim().to_owned())
        .enumerate()
        .filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
        .collect())
}

/// Reads the dictionary, the stop words and the lexicon that settings name.
pub fn additions(settings: &Settings) -> Result<Additions> {
    let mut additions = Additions::default();
    if let Some(path) = &settings.dictionary {
        for (number, line) in entries(path)? {
            let parts: Vec<&str> = line.split_whitespace().collect();
            let (frequency, tag) = match parts[1..] {
                [] => (None, None),
                [only] => (only.parse().ok(), Some(only).filter(|tag| tag.parse::<usize>().is_err())),
                [frequency, tag] if frequency.parse::<usize>().is_ok() => (frequency.parse().ok(), Some(tag)),
                _ => {
                    return Err(Error::Row {
                        file: path.display().to_string(),
                        row: number as u64,
                        problem: "write a word, then if you like its frequency and its tag".into(),
                    });
                }
            };
            additions.words.push(UserWord { word: fold(parts[0]), frequency, tag: tag.map(str::to_owned) });
        }
    }
    if let Some(path) = &settings.stop_words {
        additions.stop_words = entries(path)?.iter().flat_map(|(_, line)| line.split_whitespace().map(fold)).collect();
    }
    if let Some(folder) = &settings.lexicon {
        additions.lexicon = input::load_lexicon(&Place::from(folder.display().to_string()))?.into();
    }
    Ok(additions)
}

fn splits(files: &[InputFile], first: usize) -> Result<Vec<Split>> {
    let is_large = |file: &InputFile| file.format == Format::Parquet && file.entry.size >= SPLIT_BYTES / 4;
    let groups: Vec<_> =
        files.par_iter().map(|file| is_large(file).then(|| input::row_groups(file)).transpose()).collect();
    let mut splits: Vec<Split> = Vec::new();
    for ((file, groups), number) in files.iter().zip(groups).zip(first..) {
        let Some(groups) = groups?.filter(|groups| !groups.is_empty()) else {
            match splits.last_mut() {
                Some(last)
                    if last.row_groups.is_none() && last.bytes < SPLIT_BYTES && last.files.len() < SPLIT_FILES =>
                {
                    (last.files.end, last.bytes) = (number + 1, last.bytes + file.entry.size)
                }
                _ => splits.push(Split {
                    files: number..number + 1,
                    row_groups: None,
                    first_row: 0,
                    bytes: file.entry.size,
                }),
            }
            continue;
        };
        let mut first_row = 0;
        for (group, (rows, bytes)) in groups.into_iter().enumerate() {
            match splits.last_mut() {
                Some(Split { row_groups: Some(last), bytes: so_far, .. }) if group > 0 && *so_far < SPLIT_BYTES => {
                    (last.end, *so_far) = (group + 1, *so_far + bytes)
                }
                _ => splits.push(Split {
                    files: number..number + 1,
                    row_groups: Some(group..group + 1),
                    first_row,
                    bytes,
                }),
            }
            first_row += rows;
        }
    }
    Ok(splits)
}

/// A hash of a file's two ends, since a copy can keep the size and the time of the file that it replaces.
fn ends_hash(file: &InputFile) -> u64 {
    let (size, ends) = (file.entry.size, file.entry.size.min(1 << 12));
    let blob =
        Some(&file.entry.place).filter(|place| place.local().is_some()).and_then(|place| Blob::open(place, size).ok());
    blob.map_or(0, |blob| {
        [0..ends, size - ends..size]
            .map(|end| blob.read(end).map_or(0, |bytes| xxh3_64(&bytes)))
            .into_iter()
            .fold(0, crate::text::mix)
    })
}

fn hash_of(value: &impl Serialize) -> Result<String> {
    Ok(format!("{:032x}", xxh3_128(&serde_json::to_vec(value).map_err(Error::failed)?)))
}

/// Refuses folders that would lie in one another's way.
fn check_places(request: &Request, out: &Place) -> Result<()> {
    let written = Folder::written_places(out);
    for (flag, place) in [("--index", &request.index), ("--work-dir", &request.work)] {
        let Some(place) = place.as_ref().map(Place::absolute) else { continue };
        if place.local().is_some_and(Path::is_file) {
            return Err(Error::setting(flag, format!("{place} is a file; name a folder")));
        } else if let Some(ours) = written.iter().find(|ours| place.relative_to(ours).is_some()) {
            return Err(Error::setting(flag, format!("the output needs {ours} for itself; name another folder")));
        }
    }
    match request.index.as_ref().and_then(|index| out.relative_to(&index.absolute())) {
        Some(_) => Err(Error::setting("--out", "it lies in the index's folder; name one beside it")),
        None => Ok(()),
    }
}

impl Plan {
    /// Finds the inputs and cuts them into tasks. The index, if there is one, is added by [`Self::extend`].
    pub(super) fn new(request: &Request) -> Result<Self> {
        let settings = request.settings.clone();
        settings.check()?;
        if request.index.is_some() && settings.row_ids {
            return Err(Error::setting(
                "--row-ids",
                "an index knows rows by ids that last, and these change with every file; name the ids with --id-column",
            ));
        }
        let out = request.out.absolute();
        check_places(request, &out)?;
        let work_root = match &request.work {
            // The underscore keeps it from being read, where it lies in a folder of inputs.
            Some(work) => work.absolute().join(&format!("_leitong-{}", &hash_of(&out)?[..16])),
            None => Folder::default_work(&out),
        };
        let written: Vec<Place> = Folder::written_places(&out).into_iter().chain(request.index.clone()).collect();
        let (mut files, mut skipped) = input::discover(&request.against, &written)?;
        let (reference_files, mut all_splits) = (files.len(), splits(&files, 0)?);
        let (inputs, also_skipped) = input::discover(&request.inputs, &written)?;
        all_splits.extend(splits(&inputs, reference_files)?);
        files.extend(inputs);
        skipped.extend(also_skipped);

        let encoding = settings.encoding.as_deref().map(input::encoding_named).transpose()?;
        let template = settings
            .template
            .as_deref()
            .map(|path| input::read_document(path, None).or_else(|_| input::read_document(path, encoding)));
        let (template, additions) = (template.transpose()?.map(|text| fold(&text)), additions(&settings)?);
        let (version, index) = (env!("CARGO_PKG_VERSION").to_owned(), request.index.as_ref().map(Place::absolute));
        let ends: Vec<u64> = files.par_iter().map(ends_hash).collect();
        let input_files: Vec<_> = files.iter().map(|file| &file.entry).zip(&ends).skip(reference_files).collect();
        let files_hash = hash_of(&(input_files, &settings.text_columns, &settings.id_column, &settings.encoding))?;
        let models = settings.models.iter().map(|name| locate(name)).collect::<Result<Vec<_>>>()?;
        let job = hash_of(&(
            &version,
            &request.goal,
            &settings,
            (&additions, additions.lexicon.iter().map(|part| xxh3_64(part)).collect::<Vec<_>>(), &models),
            &template,
            &files,
            reference_files,
            ends,
            index,
        ))?;
        let Request { goal, overwrite, is_distributed, .. } = request.clone();
        let work = work_root.join(&hash_of(&(&job, is_distributed))?[..16]);
        Ok(Self {
            version,
            job,
            files_hash,
            goal,
            settings,
            additions,
            models,
            template,
            files,
            reference_files,
            skipped,
            splits: all_splits,
            night: None,
            out,
            overwrite,
            work_root,
            work,
            is_distributed,
        })
    }

    /// Makes the job a night of an index. Work done against another state of the index is then not reused.
    pub(super) fn extend(&mut self, night: Night) -> Result<()> {
        self.work = self.work_root.join(&hash_of(&(&self.job, self.is_distributed, &night.manifest))?[..16]);
        self.night = Some(night);
        Ok(())
    }

    /// The night that added these very files to the index, unless tonight's `--batch` says that this is another.
    pub(super) fn first_run(&self) -> Option<&Batch> {
        let night = self.night.as_ref()?;
        let mut batches = night.manifest.batches.iter().filter(|batch| batch.files == self.files_hash);
        batches.find(|batch| night.batch.as_ref().is_none_or(|name| *name == batch.name))
    }

    /// Writes the plan into its work folder, for other processes.
    pub fn save(&self) -> Result<()> {
        if !self.additions.lexicon.is_empty() {
            self.work.join("lexicon").write(encode(&*self.additions.lexicon).into())?;
        }
        self.work.join("plan.json").write(serde_json::to_vec(self).map_err(Error::failed)?.into())
    }

    /// The plan in a work folder.
    pub fn load(work: &Place) -> Result<Self> {
        let bytes = work.join("plan.json").read_if_present()?;
        let bytes = bytes.ok_or_else(|| Error::input(work, "there is no plan here. Name the folder that `leitong plan` printed, and check that this machine can reach it"))?;
        let plan = serde_json::from_slice(&bytes).ok().filter(|plan: &Self| plan.version == env!("CARGO_PKG_VERSION"));
        let mut plan =
            plan.ok_or_else(|| Error::input(work, "its plan was made by another version of leitong; plan it again"))?;
        if plan.settings.lexicon.is_some() {
            plan.additions.lexicon = decode::<Vec<Vec<u8>>>(&work.join("lexicon").read()?)?.into();
        }
        Ok(plan)
    }

    /// About how much memory its lexicon and its models take.
    pub(super) fn fixed_memory(&self) -> u64 {
        let lexicon =
            self.additions.lexicon.iter().map(|part| part.len() as u64).map(|size| 2 * size + 5 * size.min(8 << 20));
        lexicon.chain(self.models.iter().map(Located::memory)).sum()
    }

    /// The columns to read from a file.
    pub(super) fn wanted(&self, file: usize) -> Result<Wanted> {
        self.settings.wanted(file < self.reference_files)
    }

    pub(super) fn reference_splits(&self) -> usize {
        self.splits.partition_point(|split| split.files.start < self.reference_files)
    }

    /// Whether one row can stand for its exact copies. It cannot where they stay, or may not be compared.
    pub(super) fn collapses_copies(&self) -> bool {
        !self.settings.merge.is_empty() && self.settings.across.is_none() && !self.settings.passages
    }

    /// Whether each read of a work file is a request over the network.
    pub(super) fn is_remote(&self) -> bool {
        self.work.local().is_none()
    }

    /// Where the output's files wait until all are written.
    pub(super) fn staged(&self) -> Place {
        self.work.join("output")
    }
}
