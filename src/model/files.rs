//! Finds a model's folder, downloading it if it has a Hugging Face name, and reads what its files say of it.

use std::collections::BTreeMap;
use std::env::var;
use std::fs::File;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::unsuitable;
use crate::error::{Error, Result};
use crate::store::download;

const GRAPHS: [&str; 2] = ["model.onnx", "onnx/model.onnx"];
const NEEDED: [&str; 2] = ["config.json", "tokenizer.json"];
const OPTIONAL: [&str; 4] = ["1_Pooling/config.json", "sentence_bert_config.json", "modules.json", "crf.json"];
/// One ONNX file can hold no more.
const MAX_FILE_BYTES: u64 = 2 << 30;
/// Attention costs the square of the length, and few models were trained on more.
const MAX_TOKENS: usize = 512;
const EXPORT: &str = "export it with tools/export_model.py";

/// A model's folder, as it was when it was found.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Located {
    pub(super) folder: PathBuf,
    /// The sizes and times of its files.
    versions: Vec<(u64, Option<std::time::SystemTime>)>,
}

impl Located {
    /// About how much memory it takes: its weights, their packed copy, and its tokenizer's tables.
    pub fn memory(&self) -> u64 {
        let [_, tokenizer, rest @ ..] = &self.versions[..] else { return 0 };
        let graph = rest.iter().map(|(size, _)| size).sum::<u64>();
        graph + graph.min(graph / 4 + (256 << 20)) + 24 * tokenizer.0 + (128 << 20)
    }
}

/// Downloads a file of a repository, unless it is there already. Returns whether the repository has it.
fn fetch(name: &str, file: &str, folder: &Path) -> Result<bool> {
    let (path, endpoint) =
        (folder.join(file), var("HF_ENDPOINT").unwrap_or_else(|_| "https://huggingface.co".to_owned()));
    let fail = |error: std::io::Error| Error::io("write", path.display(), error);
    // Beside the models, so that a name which the hub lacks leaves nothing behind.
    let cache = folder.ancestors().nth(2).unwrap_or(folder);
    let scratch = std::fs::create_dir_all(cache).and_then(|()| tempfile::tempdir_in(cache)).map_err(fail)?;
    let (partial, url) =
        (scratch.path().join("partial"), format!("{}/{name}/resolve/main/{file}", endpoint.trim_end_matches('/')));
    let token = var("HF_TOKEN").ok();
    let is_there = download(&url, token.as_deref(), MAX_FILE_BYTES, &mut File::create(&partial).map_err(fail)?)?;
    if is_there {
        std::fs::create_dir_all(path.parent().unwrap_or(folder))
            .and_then(|()| std::fs::rename(partial, &path))
            .map_err(fail)?;
    }
    Ok(is_there)
}

fn downloaded(name: &str) -> Result<PathBuf> {
    let is_part = |part: &str| {
        !part.is_empty()
            && !part.starts_with('.')
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    if !name
        .split_once('/')
        .is_some_and(|(owner, model)| is_part(owner) && is_part(model) && !Path::new(owner).exists())
    {
        return Err(unsuitable(
            Path::new(name),
            "there is no such folder, and a Hugging Face name has the form owner/model",
        ));
    }
    let home =
        var("HF_HOME").map(PathBuf::from).ok().or_else(|| Some(std::env::home_dir()?.join(".cache/huggingface")));
    let folder = home
        .ok_or_else(|| Error::setting("HF_HOME", "set it to a folder for downloaded models"))?
        .join("leitong")
        .join(name);
    if GRAPHS.iter().any(|graph| folder.join(graph).is_file()) {
        return Ok(folder);
    }
    for file in NEEDED.into_iter().chain(OPTIONAL) {
        if !fetch(name, file, &folder)? && NEEDED.contains(&file) {
            return Err(unsuitable(
                Path::new(name),
                format!(
                    "it is no folder, and the hub has no {file} under that name. Check it, HF_ENDPOINT and HF_TOKEN, or {EXPORT}"
                ),
            ));
        }
    }
    // The graph comes last, so it shows that all is there.
    if !fetch(name, GRAPHS[1], &folder)? && !fetch(name, GRAPHS[0], &folder)? {
        return Err(unsuitable(Path::new(name), format!("its repository has no ONNX file; {EXPORT}")));
    }
    Ok(folder)
}

/// The folder that a user's name for a model stands for.
pub fn locate(name: &str) -> Result<Located> {
    super::runtime::check()?;
    if Path::new(name).is_file() {
        return Err(unsuitable(Path::new(name), "it is a file; name the folder that it is in"));
    }
    let folder = if Path::new(name).is_dir() { PathBuf::from(name) } else { downloaded(name)? };
    let folder = std::path::absolute(&folder).map_err(|error| unsuitable(&folder, error))?;
    About::read(&folder)?;
    let files = NEEDED.into_iter().chain(GRAPHS).chain(OPTIONAL).filter_map(|file| folder.join(file).metadata().ok());
    Ok(Located { versions: files.map(|file| (file.len(), file.modified().ok())).collect(), folder })
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Config {
    architectures: Option<Vec<String>>,
    id2label: BTreeMap<usize, String>,
    max_position_embeddings: Option<usize>,
    model_type: String,
}

/// What a model's small files say.
pub(super) struct About {
    pub folder: PathBuf,
    #[cfg_attr(not(feature = "models"), allow(dead_code))]
    pub graph: PathBuf,
    pub architecture: String,
    pub labels: Vec<String>,
    pub max_tokens: usize,
}

impl About {
    pub fn read(folder: &Path) -> Result<Self> {
        let lacks = |file: &str| unsuitable(folder, format!("it has no {file}; {EXPORT}"));
        let graph = GRAPHS
            .iter()
            .map(|graph| folder.join(graph))
            .find(|graph| graph.is_file())
            .ok_or_else(|| lacks(GRAPHS[0]))?;
        NEEDED.iter().find(|file| !folder.join(file).is_file()).map_or(Ok(()), |file| Err(lacks(file)))?;
        let config: Config = json(folder, NEEDED[0])?.unwrap_or_default();
        let stated = json::<Value>(folder, OPTIONAL[1])?.and_then(|config| config["max_seq_length"].as_u64());
        // RoBERTa's positions start at two.
        let reserved = if config.model_type.contains("roberta") || config.model_type == "mpnet" { 2 } else { 0 };
        let positions = config.max_position_embeddings.map_or(MAX_TOKENS, |count| count.saturating_sub(reserved));
        Ok(Self {
            folder: folder.to_owned(),
            graph,
            architecture: config.architectures.unwrap_or_default().concat(),
            labels: config.id2label.into_values().collect(),
            max_tokens: stated.map_or(positions, |stated| positions.min(stated as usize)).clamp(8, MAX_TOKENS),
        })
    }

    pub fn is_tagger(&self) -> bool {
        self.architecture.contains("TokenClassification") || self.folder.join(OPTIONAL[3]).is_file()
    }

    /// How many tokens two windows of a long text share.
    pub fn overlap(&self) -> usize {
        self.max_tokens / 8 * 2
    }
}

/// One of a folder's JSON files, if it has it.
pub(super) fn json<T: DeserializeOwned>(folder: &Path, file: &str) -> Result<Option<T>> {
    let read = || serde_json::from_slice(&std::fs::read(folder.join(file))?).map_err(std::io::Error::other);
    folder.join(file).is_file().then(read).transpose().map_err(|error| unsuitable(folder, format!("{file}: {error}")))
}
