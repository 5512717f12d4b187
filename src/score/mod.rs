//! The syntax-semantic score. No I/O happens here.
//!
//! A pair goes through three levels, and each passes on only what it could not settle:
//!
//! 1. Characters. `tiles` finds what the texts share letter for letter, and `screen` settles most pairs on that.
//! 2. Sentences. `units` aligns those that differ, including split and merged ones.
//! 3. Words. `token` and `roles` parse each unit, `links` pairs its words, `facts`, `qualifiers` and `order`
//!    look for changed facts, and `signals` measures it.
//!
//! `ledger` sums the units up, and `conclusion` names the relation.
//!
//! ```
//! use leitong::{lexicon::Language, score::{Recurring, Relation, Scorer}};
//!
//! let (language, recurring) = (Language::default(), Recurring::default());
//! let mut scorer = Scorer::new(&language, &recurring);
//! assert_eq!(scorer.compare("警察抓住了小偷", "小偷被警察抓住了").relation, Relation::Paraphrase);
//! assert_eq!(scorer.compare("警察抓住了小偷", "小偷抓住了警察").relation, Relation::Variant);
//! ```

mod analysis;
mod conclusion;
mod facts;
mod grams;
mod ledger;
mod likeness;
mod links;
mod negation;
mod order;
mod passages;
mod qualifiers;
mod recurring;
mod roles;
mod scorer;
mod screen;
mod side;
mod signals;
mod slips;
mod symbols;
mod tally;
mod tiles;
mod token;
mod units;
mod verdict;

pub use conclusion::SURE;
pub use likeness::spelling_overlap;
pub use recurring::{Recurring, Sightings};
pub use roles::Role;
pub use scorer::{Interest, Scorer};
pub use signals::Signals;
pub use token::{Mark, Part, Token};
pub use verdict::{Difference, Kind, Passage, Relation, Verdict};

/// The words of a folded text, with their roles.
pub fn parse<'a>(language: &'a crate::lexicon::Language, folded: &'a str) -> Vec<Token<'a>> {
    let mut tokens = Vec::new();
    crate::text::sentences(folded).for_each(|sentence| token::tokenise(language, folded, sentence, &mut tokens));
    roles::parse(&mut tokens);
    tokens
}
