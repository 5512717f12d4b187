//! `leitong lexicon`: imports or downloads the word knowledge that leitong does not ship.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Subcommand, ValueEnum};
use indicatif::HumanCount;
use sha2::{Digest, Sha256};

use super::flags::not_empty;
use crate::error::{Error, Result};
use crate::input::{Import, encoding_named, store_lexicon};
use crate::lexicon::imported::{Format, HowNet, Part, Source};
use crate::store::{Place, download};

const ORIGIN: &str = "https://raw.githubusercontent.com";
const MAX_DOWNLOAD_BYTES: u64 = 32 << 20;
/// THUNLP's files, under the MIT licence: the folder, the name and the SHA-256 of each.
const OPENHOWNET: [[&str; 3]; 2] = [
    [
        "thunlp/OpenHowNet/3dcb11d0a7e6e5ac0a0fe90ec764004bb5af0b6a/OpenHowNet",
        "sememe_triples_taxonomy.txt",
        "d1b44ef0385c243b8f4661b39348df359b764247d2d1d0dd263ad31e6deb73a0",
    ],
    [
        "thunlp/Character-enhanced-Sememe-Prediction/7d48b45d29eb3595e5944d6fe7fb078838965d6e",
        "hownet.txt",
        "3457a84260490784e502a2bbac134870015f74cd0fe2c57f0e758d14c7e17ba1",
    ],
];

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum Published {
    /// The HowNet files that THUNLP published under the MIT licence
    Openhownet,
}

/// Make a lexicon for --lexicon. One folder holds one import of each format
#[derive(Subcommand)]
pub(super) enum Lexicon {
    /// Import HowNet, Cilin, WordNet, word vectors or your own synonyms
    #[command(after_help = "\
Examples:
  leitong lexicon import hownet2000 hownet/ --out lexicon
  leitong lexicon import wordnet WordNet-3.0/dict wn-data-cmn.tab --out lexicon
  leitong lexicon import synonyms 同义词.txt 反义词.txt --out lexicon")]
    Import {
        /// What the files are
        format: Format,
        /// The files, or their folders
        #[arg(value_name = "PATH", required = true)]
        paths: Vec<PathBuf>,
        /// The lexicon's folder
        #[arg(long, value_name = "DIR", value_parser = not_empty())]
        out: String,
        /// The files' encoding, such as gb18030 [default: detected]
        #[arg(long, value_name = "NAME")]
        encoding: Option<String>,
        /// Import only the first so many word vectors
        #[arg(long, value_name = "N")]
        limit: Option<NonZeroUsize>,
        /// For `synonyms`: each line is a pair of opposites
        #[arg(long)]
        opposites: bool,
    },
    /// Download a freely licensed lexicon, and import it
    #[command(after_help = "Example:\n  leitong lexicon get openhownet --out lexicon")]
    Get {
        /// Which
        name: Published,
        /// The lexicon's folder
        #[arg(long, value_name = "DIR", value_parser = not_empty())]
        out: String,
        /// A mirror of raw.githubusercontent.com, or a folder on a server that has the files
        #[arg(long, value_name = "URL", default_value = ORIGIN, hide_default_value = true)]
        mirror: String,
    },
}

fn fetch(mirror: &str, [folder, name, expected]: [&str; 3]) -> Result<String> {
    let (mirror, mut bytes) = (mirror.trim_end_matches('/'), Vec::new());
    if !mirror.starts_with("http://") && !mirror.starts_with("https://") {
        return Err(Error::setting("--mirror", "give an address that starts with https:// or http://"));
    }
    let mut get = |url: String| download(&url, None, MAX_DOWNLOAD_BYTES, &mut bytes);
    if !get(format!("{mirror}/{folder}/{name}"))? && !get(format!("{mirror}/{name}"))? {
        return Err(Error::io(
            "download",
            name,
            format!("the server has neither {folder}/{name} nor {name}; try another --mirror"),
        ));
    }
    let found = format!("{:x}", Sha256::digest(&bytes));
    let wrong =
        || Error::io("download", name, format!("its SHA-256 hash is {found}, not {expected}; try another --mirror"));
    String::from_utf8(bytes).ok().filter(|_| found == expected).ok_or_else(wrong)
}

impl Lexicon {
    pub fn run(self) -> Result<()> {
        let (format, out, (part, remark)) = match self {
            Self::Import { format, paths, out, encoding, limit, opposites } => {
                if limit.is_some() && format != Format::Vectors || opposites && format != Format::Synonyms {
                    return Err(Error::setting(
                        "lexicon import",
                        "--limit is for vectors, and --opposites for synonyms",
                    ));
                }
                let encoding = encoding.as_deref().map(encoding_named).transpose()?;
                let limit = limit.map_or(usize::MAX, NonZeroUsize::get);
                (format, out, Import { format, paths: &paths, encoding, limit, has_opposites: opposites }.run()?)
            }
            Self::Get { name: Published::Openhownet, out, mirror } => {
                let texts = [fetch(&mirror, OPENHOWNET[0])?, fetch(&mirror, OPENHOWNET[1])?];
                let [triples, glossary] = [0, 1].map(|at| Source { name: OPENHOWNET[at][1], text: &texts[at] });
                (Format::Openhownet, out, (Part::OpenHowNet(HowNet::read_open(triples, &[], glossary)?), None))
            }
        };
        let has_replaced = store_lexicon(&Place::from(out.clone()), format, &part)?;
        eprintln!("Imported {} words. Use them with --lexicon {out}", HumanCount(part.words() as u64));
        if has_replaced {
            eprintln!("They replace the last import of this format. To have several files in one, name them together.");
        }
        remark.iter().for_each(|remark| eprintln!("{remark}"));
        Ok(())
    }
}
