//! A shallow parse: finds each clause's main verb, and gives every word a role by the markers around it.

use super::token::{Part, Token};
use crate::lexicon::Classes;

/// What a word does in its clause. Roles are logical: the doer after 被 is the subject.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// A marker, or a word in a clause without a verb.
    None,
    /// Who or what acts.
    Subject,
    /// The main verb.
    Predicate,
    /// Who or what is acted on.
    Object,
    /// After 对, 向 or 给.
    Recipient,
    /// After 从 or 自.
    Source,
    /// After 到 or 往.
    Goal,
    /// After 比.
    Standard,
    /// Place, means or grounds.
    Setting,
    /// When.
    Time,
}

impl Role {
    /// Whether two words that exchange this role for another change what is said.
    pub fn is_argument(self) -> bool {
        !matches!(self, Self::None | Self::Predicate | Self::Setting | Self::Time)
    }
}

/// A clause's place in a chain of cause or sequence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Frame {
    None,
    Cause,
    Effect,
    Earlier,
    Later,
}

/// Gives roles to the words of some sentences.
pub fn parse(tokens: &mut [Token]) {
    for clause in tokens.chunk_by_mut(|a, b| a.clause == b.clause) {
        repair_parts(clause);
        assign_frames(clause);
        assign_roles(clause, main_verb(clause));
    }
    // A cause gives the clause after it its part, whether or not that says 所以.
    let mut previous = Frame::None;
    for clause in tokens.chunk_by_mut(|a, b| a.clause == b.clause) {
        let stated = clause[clause.len() - 1].frame;
        let implied = match previous {
            Frame::Cause => Frame::Effect,
            Frame::Earlier => Frame::Later,
            _ => Frame::None,
        };
        clause.iter_mut().filter(|token| token.frame == Frame::None).for_each(|token| token.frame = implied);
        previous = stated;
    }
}

/// A word that jieba calls an adverb, and the grammar does not, is a noun at a clause's end, before 被, after 的, or
/// alone before a finished action.
fn repair_parts(clause: &mut [Token]) {
    for at in 0..clause.len() {
        let is_in_a_nouns_place = clause.get(at + 1).is_none_or(|next| next.is(Classes::PASSIVE))
            || at > 0 && clause[at - 1].text == "的"
            || at == 0
                && matches!(clause, [_, verb, aspect, _, ..] if verb.part == Part::Verb && aspect.is(Classes::ASPECT));
        let token = &mut clause[at];
        if matches!(token.part, Part::Adverb | Part::Other)
            && is_in_a_nouns_place
            && token.word.classes == Classes::default()
            && !token.is_single()
        {
            token.part = Part::Noun;
        }
    }
}

fn assign_frames(clause: &mut [Token]) {
    let mut frame = Frame::None;
    for at in 0..clause.len() {
        let token = &clause[at];
        let (before, after) = match token.text {
            _ if token.is(Classes::CAUSE) => (Frame::None, Frame::Cause),
            _ if token.is(Classes::EFFECT) => (Frame::Cause, Frame::Effect),
            _ if token.is(Classes::EARLIER) => (Frame::None, Frame::Earlier),
            _ if token.is(Classes::LATER) => (Frame::Earlier, Frame::Later),
            "后" | "之后" | "以后" => (Frame::Earlier, Frame::Later),
            "前" | "之前" | "以前" if at > 0 => (Frame::Later, Frame::Earlier),
            _ => (Frame::None, frame),
        };
        if before != Frame::None {
            clause[..at].iter_mut().filter(|token| token.frame == Frame::None).for_each(|token| token.frame = before);
        }
        (frame, clause[at].frame) = (after, after);
    }
}

/// The role that a marker gives to what follows it. Many markers are also verbs, so the main verb is none.
fn marked_role(token: &Token) -> Option<Role> {
    const MARKERS: [(Classes, Role); 7] = [
        (Classes::PASSIVE, Role::Subject),
        (Classes::DISPOSAL, Role::Object),
        (Classes::RECIPIENT, Role::Recipient),
        (Classes::SOURCE, Role::Source),
        (Classes::GOAL, Role::Goal),
        (Classes::STANDARD, Role::Standard),
        (Classes::SETTING, Role::Setting),
    ];
    let any = MARKERS.iter().fold(Classes::default(), |any, &(class, _)| any | class);
    token.is(any).then(|| MARKERS.iter().find(|(class, _)| token.is(*class)).map(|&(_, role)| role))?
}

/// jieba gives a word one tag whatever its context, so the verb is chosen by its neighbours.
fn main_verb(clause: &[Token]) -> Option<usize> {
    let is_de = |token: &Token| token.text == "的";
    let last_de = clause.iter().rposition(is_de).filter(|&at| at + 1 < clause.len());
    let (mut best, mut in_phrase, mut verbs_before) = (None, false, 0);
    for (at, token) in clause.iter().enumerate() {
        let (previous, next) = (at.checked_sub(1).map(|at| &clause[at]), clause.get(at + 1));
        let is_marker = marked_role(token).is_some();
        let mut merit: i32 = match token.part {
            _ if token.is(Classes::COPULA) => 9,
            _ if token.figure.is_some() || token.is(Classes::NEGATOR | Classes::POLAR | Classes::ASPECT) => -20,
            _ if token.is(Classes::AUXILIARY) || is_marker => 0,
            Part::Verb => 6,
            Part::Gerund => 3,
            Part::Adjective => i32::from(next.is_none()) * 4 - 2,
            Part::Noun => -3,
            _ => -20,
        };
        let is_candidate = merit >= 3;
        if next.is_some_and(|next| next.is(Classes::ASPECT)) {
            merit += 7;
        }
        if let Some(previous) = previous {
            merit += match previous.part {
                _ if is_de(previous) || previous.text == "所" => -8,
                _ if previous.is(Classes::AUXILIARY | Classes::NEGATOR | Classes::PASSIVE) => 4,
                _ if marked_role(previous).is_some() || previous.is(Classes::COORDINATOR) && verbs_before == 0 => -3,
                Part::Adverb => 4,
                Part::Pronoun | Part::Locative => 1,
                Part::Adjective => -1,
                _ => 0,
            };
        }
        // Before 的, or inside 在…中, a verb belongs to a phrase.
        let phrase_end = clause[at + 1..].iter().take(4).position(|token| is_de(token) || token.part == Part::Locative);
        merit -= match phrase_end {
            Some(0) => 6,
            Some(_) if in_phrase => 3,
            _ => i32::from(last_de.is_some_and(|de| de > at) && (at == 0 || in_phrase)),
        };
        merit -= i32::from(token.is_single() && !token.is(Classes::COPULA)) + 2 * verbs_before.min(2);
        if merit > best.map_or(0, |(_, best)| best) {
            best = Some((at, merit));
        }
        verbs_before += i32::from(is_candidate && merit >= 5);
        in_phrase = is_marker || in_phrase && token.part != Part::Locative;
    }
    best.map(|(at, _)| at)
}

fn assign_roles(clause: &mut [Token], verb: Option<usize>) {
    let verb_at = verb.unwrap_or(clause.len());
    let is_passive = clause[..verb_at].iter().any(|token| token.is(Classes::PASSIVE));
    let opening = match verb {
        None => Role::None,
        Some(_) if is_passive => Role::Object,
        Some(_) => Role::Subject,
    };
    let mut role = opening;
    for (at, token) in clause.iter_mut().enumerate() {
        let marked = marked_role(token);
        token.role = if at == verb_at {
            role = marked
                .filter(|role| matches!(role, Role::Goal | Role::Source | Role::Standard))
                .unwrap_or(Role::Object);
            Role::Predicate
        } else if let Some(marked) = marked {
            role = marked;
            Role::None
        } else if token.part == Part::Time || token.figure.is_some_and(|figure| is_date(figure.dimension)) {
            Role::Time
        } else if matches!(token.part, Part::Adverb | Part::Other)
            || token.is(Classes::AUXILIARY | Classes::COORDINATOR)
        {
            Role::None
        } else {
            role
        };
        if token.part == Part::Locative && at < verb_at && role == Role::Setting {
            role = opening;
        }
    }
}

fn is_date(dimension: Option<&str>) -> bool {
    matches!(dimension, Some("year" | "month" | "day" | "clock" | "century" | "decade"))
}
