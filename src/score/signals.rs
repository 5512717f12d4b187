//! The measures of a unit that the score weighs, and their weights from `data/weights.toml`.

use std::sync::LazyLock;

use super::facts::{Finding, Force};
use super::grams::Shares;
use super::links::{Account, Links};
use super::order::Order;
use super::token::{Part, Token};
use super::verdict::Kind;
use crate::lexicon::{Classes, Vocabulary};

macro_rules! signals {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// What is measured of a pair of sentences. Each is about 0 to 1.
        #[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(deny_unknown_fields)]
        pub struct Signals {
            $($(#[$doc])* pub $name: f32,)*
        }

        impl Signals {
            /// Their names, in the order of [`Self::values`].
            pub const NAMES: &[&str] = &[$(stringify!($name)),*];

            /// Their values.
            pub fn values(&self) -> impl Iterator<Item = f32> + use<> {
                [$(self.$name),*].into_iter()
            }
        }
    };
}

signals! {
    /// Always 1.
    bias,
    /// The similarity of the words within their roles.
    semantic,
    /// The share of structure types that both sides have.
    structure,
    /// The share of pairs of words that keep their order.
    word_order,
    /// The similarity of the words whatever their roles, on the side that has more of its own.
    least_support,
    /// The same on the other side.
    most_support,
    /// The cosine of the two sides' summed word vectors.
    gist,
    /// The share of characters that both have.
    characters,
    /// The share of character pairs that both have.
    wording,
    /// The weight of the heaviest word with no counterpart.
    lost,
    /// How many names and figures stand between other words than before, in sentences that otherwise agree.
    rehomed,
    /// The weight of the words with no counterpart.
    unmatched,
    /// The weight of the heaviest such word, on the side where it is lighter: something was replaced, not just added.
    replaced,
    /// The weight of the heaviest two words that trade places or roles.
    exchanged,
    /// The same, for names and figures.
    exchanged_names,
    /// How many runs of words have moved, in sentences that otherwise agree.
    displaced,
    /// A figure conflicts.
    figure,
    /// A negation or an opposite does.
    denial,
    /// A name, or one thing of a kind for another, does.
    name,
    /// The two ask different questions.
    question,
}

static WEIGHTS: LazyLock<Signals> = LazyLock::new(|| {
    toml::from_str(include_str!("../../data/weights.toml"))
        .unwrap_or_else(|error| unreachable!("weights.toml: {error}"))
});

/// The weighted mean of `value` over one side's words.
fn mean(links: &Links, side: usize, value: impl Fn(usize) -> f32) -> f32 {
    let (mut sum, mut total) = (0.0, 0.0);
    for (at, token) in links.tokens[side].iter().enumerate() {
        (sum, total) = (sum + token.weight * value(at), total + token.weight);
    }
    if total > 0.0 { sum / total } else { 0.0 }
}

/// The roles and frames that a side has, as bits.
fn structure_types(tokens: &[Token]) -> u32 {
    let marked = |token: &Token| {
        u32::from(token.is(Classes::NEGATOR)) << 30 | u32::from(token.is(Classes::QUESTION | Classes::POLAR)) << 31
    };
    tokens.iter().fold(1 << 29, |types, token| {
        types | 1 << token.role as u32 & !1 | 1 << (16 + token.frame as u32) | marked(token)
    })
}

impl Signals {
    pub(super) fn measure(links: &Links, order: &Order, findings: &[Finding], spelling: [Shares; 2]) -> Self {
        let support = [0, 1].map(|side| mean(links, side, |at| links.standings[side][at].support));
        let in_role = [0, 1].map(|side| {
            mean(links, side, |at| {
                let (role, standing) = (links.tokens[side][at].role, links.standings[side][at]);
                let other = standing.link.map_or(role, |link| links.tokens[1 - side][link].role);
                standing.support * if role != other && role.is_argument() && other.is_argument() { 0.4 } else { 1.0 }
            })
        });
        let lacking = [0, 1].map(|side| {
            let words = links.tokens[side].iter().zip(&links.standings[side]);
            let weights = words.map(|(token, standing)| token.weight * (1.0 - standing.support));
            weights.fold((0.0, 0.0), |(sum, most): (f32, f32), weight| (sum + weight, most.max(weight)))
        });
        let [gist_a, gist_b] = [0, 1].map(|side| {
            Vocabulary::get().gist(links.tokens[side].iter().map(|token| (token.text, &token.word, token.weight)))
        });
        let asks = [0, 1].map(|side| {
            let mut words = links.tokens[side].iter().zip(&links.standings[side]);
            words.any(|(token, standing)| {
                token.is(Classes::QUESTION | Classes::POLAR) && standing.account < Account::Synonym
            })
        });
        let [types_a, types_b] = [0, 1].map(|side| structure_types(&links.tokens[side]));
        let has = |test: &dyn Fn(&Finding) -> bool| f32::from(findings.iter().any(test));
        let is_paired = |finding: &Finding| finding.keys.iter().all(|&key| key != 0);
        let agreement = support[0].min(support[1]).powi(2);
        let heaviest = |only_names: bool| {
            let is_name =
                |token: &Token| matches!(token.part, Part::Person | Part::Place | Part::Foreign | Part::Number);
            let exchanges = order
                .exchanges
                .iter()
                .filter(|exchange| !only_names || is_name(&links.tokens[0][exchange.words[0].start]));
            let weights = exchanges.map(|exchange| exchange.weight * if exchange.is_adjacent { 0.4 } else { 1.0 });
            weights.fold(0.0, f32::max) * agreement
        };
        let rehomed = links.tokens[0].iter().zip(&links.standings[0]).enumerate().filter(|&(at, (token, standing))| {
            let neighbour = |side: usize, at: usize, step: isize| {
                links.tokens[side].get(at.wrapping_add_signed(step)).map(|token| token.key)
            };
            let is_rehomed =
                |link: usize| [-1, 1].iter().all(|&step| neighbour(0, at, step) != neighbour(1, link, step));
            let is_name =
                matches!(token.part, Part::Person | Part::Place | Part::Foreign) || token.stated_figure().is_some();
            is_name
                && standing.gap.is_some()
                && standing.account >= Account::Synonym
                && standing.link.is_some_and(is_rehomed)
        });
        let rehomed = rehomed.count();
        let length = (links.tokens[0].len().min(links.tokens[1].len()) as f32 / 14.0).min(1.0);
        Self {
            bias: 1.0,
            semantic: (in_role[0] + in_role[1]) / 2.0,
            structure: (types_a & types_b).count_ones() as f32 / (types_a | types_b).count_ones() as f32,
            word_order: order.kept,
            least_support: support[0].min(support[1]),
            most_support: support[0].max(support[1]),
            gist: if links.open(0).chain(links.open(1)).next().is_none() {
                1.0
            } else {
                gist_a.cosine(&gist_b).max(0.0)
            },
            characters: (spelling[0].singles + spelling[1].singles) / 2.0,
            wording: (spelling[0].pairs + spelling[1].pairs) / 2.0,
            lost: lacking[0].1.max(lacking[1].1),
            rehomed: (rehomed as f32 / 2.0).min(1.0) * agreement * length,
            unmatched: 1.0 - (-(lacking[0].0 + lacking[1].0) / 3.0).exp(),
            replaced: lacking[0].1.min(lacking[1].1),
            exchanged: heaviest(false),
            exchanged_names: heaviest(true),
            displaced: (order.displaced / 2.0).min(1.0) * agreement * length * length,
            figure: has(&|finding| finding.kind == Kind::Figure && is_paired(finding)),
            denial: has(&|finding| matches!(finding.kind, Kind::Negation | Kind::Opposite)),
            name: has(&|finding| {
                is_paired(finding)
                    && (finding.kind == Kind::Name || finding.kind == Kind::Term && finding.force > Force::Phrase)
            }),
            question: f32::from(asks[0] && asks[1]),
        }
    }

    /// Whether two questions may well ask different things, though they differ only in small words. Those are what
    /// a question turns on: 为什么考 is not 考了有什么用.
    pub(super) fn ask_otherwise(&self) -> bool {
        self.question > 0.0 || self.wording < 0.35 || self.gist < 0.8 || self.lost + self.replaced > 0.7
    }

    /// How alike the sentences are, from 0 to 1.
    pub fn similarity(&self) -> f32 {
        let logit: f32 = self.values().zip(WEIGHTS.values()).map(|(value, weight)| value * weight).sum();
        1.0 / (1.0 + (-logit).exp())
    }
}
