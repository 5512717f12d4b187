//! What `compare` and `evaluate` judge pairs with, outside any corpus.

use crate::error::Result;
use crate::keywords::{Rarities, Statistics};
use crate::lexicon::Language;
use crate::model::{Models, locate};
use crate::referee::{Means, Referee};
use crate::score::Recurring;
use crate::settings::Settings;

/// The word knowledge and the models that some settings name.
pub(super) struct Desk {
    pub language: Language,
    pub models: Models,
    recurring: Recurring,
    /// The dictionary's, so that a pair's score does not depend on the file that it is in.
    rarities: std::sync::OnceLock<Rarities>,
}

impl Desk {
    /// Loads them, and sets the number of threads.
    pub fn new(settings: &Settings, threads: usize) -> Result<Self> {
        settings.check()?;
        super::flags::use_threads(threads)?;
        let models = settings.models.iter().map(|name| locate(name)).collect::<Result<Vec<_>>>()?;
        let language = Language::new(&crate::run::additions(settings)?)?;
        let (models, ()) = rayon::join(|| Models::load(&models, threads), || language.warm_up());
        Ok(Self { language, models: models?, recurring: Recurring::default(), rarities: Default::default() })
    }

    /// A referee for settings that have been checked against it.
    pub fn referee<'a>(&'a self, settings: &'a Settings, models: &'a Models) -> Referee<'a> {
        let rarities = || self.rarities.get_or_init(|| Rarities::new(&Statistics::default(), &self.language));
        let rarities = settings.method.weighs_keywords().then(rarities);
        Referee::new(Means { settings, language: &self.language, models, recurring: &self.recurring, rarities })
    }
}
