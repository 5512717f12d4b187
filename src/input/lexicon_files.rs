//! Finds and reads the files that a lexicon is imported from, and the folder that it is stored in.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::encoding::{encoding_of, read_text};
use crate::error::{Error, Result};
use crate::lexicon::imported::{EmbeddingsReader, Format, HowNet, ListsReader, Part, Source, read_cilin, read_wordnet};
use crate::store::Place;

const EXTENSION: &str = "ltl";

/// What to import.
pub struct Import<'a> {
    /// Its format.
    pub format: Format,
    /// Files, and folders of files.
    pub paths: &'a [PathBuf],
    /// Their encoding, if the user gave one.
    pub encoding: Option<&'static Encoding>,
    /// How many word vectors to read.
    pub limit: usize,
    /// Whether the lines of a team's lists are pairs of opposites.
    pub has_opposites: bool,
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// The files at a path and in its first two levels of folders, in order.
fn files_at(path: &Path) -> Result<Vec<PathBuf>> {
    let entries = walkdir::WalkDir::new(path).max_depth(2).follow_links(true).sort_by_file_name().into_iter();
    let entries = entries.filter_entry(|entry| entry.depth() == 0 || !name_of(entry.path()).starts_with('.'));
    let entries = entries.collect::<Result<Vec<_>, _>>().map_err(|error| {
        Error::input(path.display(), error.io_error().map_or("it links to itself".to_owned(), ToString::to_string))
    })?;
    Ok(entries.into_iter().filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path()).collect())
}

/// Files that are read, each with what to call it.
struct Texts(Vec<(String, String)>);

impl Texts {
    fn sources(&self) -> Vec<Source<'_>> {
        self.0.iter().map(|(name, text)| Source { name, text }).collect()
    }
}

impl Import<'_> {
    /// The files whose lower-case names pass a test. If the user named one file of a set, the others lie beside it.
    fn find(&self, looks_beside: bool, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<PathBuf>> {
        let mut found = Vec::new();
        for path in self.paths {
            found.extend(files_at(path)?.into_iter().filter(|file| is_wanted(&name_of(file))));
        }
        let beside = self
            .paths
            .iter()
            .filter(|path| looks_beside && path.is_file())
            .filter_map(|path| std::path::absolute(path).ok());
        for folder in beside.filter_map(|path| path.parent()?.read_dir().ok()).take(usize::from(found.is_empty())) {
            found.extend(folder.flatten().map(|entry| entry.path()).filter(|file| is_wanted(&name_of(file))));
            found.sort();
        }
        Ok(found)
    }

    fn read(&self, files: Vec<PathBuf>) -> Result<Texts> {
        let texts = files.iter().map(|file| Ok((file.display().to_string(), read_text(file, self.encoding)?)));
        texts.collect::<Result<_>>().map(Texts)
    }

    fn lacks(&self, what: &str) -> Error {
        Error::input(self.paths[0].display(), format!("{what} is not there; name its folder or its file too"))
    }

    fn named(&self, name: &str) -> Result<Texts> {
        let found = self.find(true, |file| file.eq_ignore_ascii_case(name))?;
        self.read(vec![found.into_iter().next().ok_or_else(|| self.lacks(name))?])
    }

    /// The files that the user named, or the data files of a folder.
    fn any(&self) -> Result<Vec<PathBuf>> {
        let is_named = |name: &str| self.paths.iter().any(|path| path.is_file() && name_of(path) == name);
        let is_about_them = |name: &str| ["readme", "licen", "copying"].iter().any(|start| name.starts_with(start));
        self.find(false, |name| is_named(name) || !is_about_them(name) && !name.ends_with(EXTENSION))
    }

    fn only(&self) -> Result<PathBuf> {
        let [file] = self
            .any()?
            .try_into()
            .map_err(|_| Error::input(self.paths[0].display(), "this format has one file; name it"))?;
        Ok(file)
    }

    fn vectors(&self, path: &Path) -> Result<Part> {
        let (name, mut reader) = (path.display().to_string(), EmbeddingsReader::default());
        let fail = |error| Error::input(&name, error);
        let mut file = BufReader::with_capacity(1 << 20, File::open(path).map_err(fail)?);
        let encoding = encoding_of(file.fill_buf().map_err(fail)?, self.encoding);
        let encoding = encoding
            .ok_or_else(|| Error::input(&name, "it is not text; save the vectors in word2vec's text format"))?;
        let lines =
            BufReader::new(DecodeReaderBytesBuilder::new().encoding(Some(encoding)).strip_bom(true).build(file))
                .lines();
        for (number, line) in lines.enumerate() {
            if reader.embeddings.words() == self.limit {
                break;
            }
            reader.add(&name, number, &line.map_err(fail)?)?;
        }
        if self.limit > reader.embeddings.words() && reader.lines_to_come > 0 {
            return Err(Error::input(
                name,
                format!("it ends {} words before its first line says; copy it again", reader.lines_to_come),
            ));
        }
        Ok(Part::Vectors(reader.embeddings))
    }

    /// Reads the files. Returns the part, and anything that the user should know of it.
    pub fn run(&self) -> Result<(Part, Option<String>)> {
        let mut remark = None;
        let part = match self.format {
            Format::Hownet2000 => Part::HowNet2000(HowNet::read_2000(
                self.named("WHOLE.DAT")?.sources()[0],
                self.named("glossary.dat")?.sources()[0],
            )?),
            Format::Openhownet => {
                let is_outline = |name: &str| {
                    "attribute attributevalue entity event propernoun secondaryfeature sign"
                        .split(' ')
                        .any(|known| name.strip_suffix(".txt") == Some(known))
                };
                let (triples, glossary) = (self.named("sememe_triples_taxonomy.txt")?, self.named("hownet.txt")?);
                let outlines = self.read(self.find(false, is_outline)?)?;
                Part::OpenHowNet(HowNet::read_open(triples.sources()[0], &outlines.sources(), glossary.sources()[0])?)
            }
            Format::Cilin => Part::Cilin(read_cilin(self.read(vec![self.only()?])?.sources()[0])?),
            Format::Wordnet => {
                let data = self.read(
                    self.find(true, |name| ["data.noun", "data.verb", "data.adj", "data.adv"].contains(&name))?,
                )?;
                let tables = self.read(self.find(true, |name| name.ends_with(".tab"))?)?;
                if data.0.is_empty() {
                    return Err(self.lacks("Princeton WordNet 3.0's data.noun"));
                } else if tables.0.is_empty() {
                    return Err(self.lacks("an Open Multilingual Wordnet table, such as wn-data-cmn.tab,"));
                }
                let (wordnet, missing) = read_wordnet(&data.sources(), &tables.sources())?;
                remark = (missing > 0).then(|| format!("{missing} of the table's synsets are not in these WordNet files, and have only their synonyms. The tables go with WordNet 3.0."));
                Part::WordNet(wordnet)
            }
            Format::Vectors => self.vectors(&self.only()?)?,
            Format::Synonyms => {
                let mut reader = ListsReader::default();
                self.read(self.any()?)?
                    .sources()
                    .into_iter()
                    .try_for_each(|source| reader.add(source, self.has_opposites))?;
                let lists = reader.finish().map_err(|problem| Error::input(self.paths[0].display(), problem))?;
                remark = Some(format!(
                    "They are {} sets of synonyms, and {} of opposites.",
                    lists.synonyms.len(),
                    lists.opposites.len()
                ));
                Part::Synonyms(lists)
            }
        };
        if part.words() == 0 {
            return Err(Error::input(self.paths[0].display(), "it has no words; check that it is the right file"));
        }
        Ok((part, remark))
    }
}

/// The file that an import of a format is stored in.
fn stored(folder: &Place, format: Format) -> Place {
    let name = format.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default();
    folder.join(&format!("{name}.{EXTENSION}"))
}

/// Stores a part in a lexicon's folder, in place of any other of its format. Returns whether there was one.
pub fn store_lexicon(folder: &Place, format: Format, part: &Part) -> Result<bool> {
    if folder.local().is_some_and(Path::is_file) {
        return Err(Error::setting("--out", format!("{folder} is a file; name a folder")));
    }
    let file = stored(folder, format);
    let earlier = file.read_if_present()?;
    if earlier.as_ref().is_some_and(|bytes| !Part::is_stored_in(bytes)) {
        return Err(Error::setting(
            "--out",
            format!("{file} was not written by leitong, which never replaces such a file; name another folder"),
        ));
    }
    file.write_durably(part.to_bytes()?.into()).map(|()| earlier.is_some())
}

/// The files of a lexicon's folder, each checked.
pub fn load_lexicon(folder: &Place) -> Result<Vec<Vec<u8>>> {
    let mut parts = Vec::new();
    for file in Format::value_variants().iter().map(|&format| stored(folder, format)) {
        if let Some(bytes) = file.read_if_present().map_err(Error::as_bad_input)? {
            Part::body(&bytes).map_err(|problem| Error::input(&file, problem))?;
            parts.push(bytes.into());
        }
    }
    if parts.is_empty() {
        return Err(Error::setting(
            "--lexicon",
            format!("{folder} has no lexicon; make one with `leitong lexicon import` or `leitong lexicon get`"),
        ));
    }
    Ok(parts)
}
