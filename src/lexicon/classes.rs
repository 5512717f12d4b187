//! The closed word classes of `data/lists/grammar.txt`, as a set of flags.

/// The classes that a word belongs to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Classes(u32);

macro_rules! classes {
    ($($(#[$doc:meta])* $name:ident = $bit:literal,)*) => {
        impl Classes {
            $($(#[$doc])* pub const $name: Self = Self(1 << $bit);)*

            pub(super) fn named(label: &str) -> Option<Self> {
                let all = [$((stringify!($name), Self::$name)),*];
                all.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(label)).map(|(_, class)| class)
            }
        }
    };
}

classes! {
    /// Can be added or left out without changing what a text states.
    FREE = 0,
    /// 不, 没有, 并非.
    NEGATOR = 1,
    /// Denies without a negator: 禁止, 避免.
    DENYING = 2,
    /// Starts like a negation and is none: 不仅, 非常.
    AFFIRMATIVE = 3,
    /// Joins things whose order is free.
    COORDINATOR = 4,
    /// 被: the doer follows.
    PASSIVE = 5,
    /// 把: the object follows.
    DISPOSAL = 6,
    /// 对, 向, 给.
    RECIPIENT = 7,
    /// 从, 自.
    SOURCE = 8,
    /// 到, 往.
    GOAL = 9,
    /// 比: what is compared against follows.
    STANDARD = 10,
    /// 在, 以, 根据.
    SETTING = 11,
    /// Opens a cause or a condition.
    CAUSE = 12,
    /// Opens a result.
    EFFECT = 13,
    /// Opens the first of two steps.
    EARLIER = 14,
    /// Opens a later step.
    LATER = 15,
    /// 会, 应该: the main verb follows.
    AUXILIARY = 16,
    /// 了, 着, 过.
    ASPECT = 17,
    /// A verb that is nearly always its clause's main one.
    COPULA = 18,
    /// 分别: the order of a list matters.
    RESPECTIVE = 19,
    /// 什么, 怎么.
    QUESTION = 20,
    /// Makes a yes-or-no question.
    POLAR = 21,
    /// Looks like a figure and is none.
    IDIOMATIC = 22,
    /// A family name.
    SURNAME = 23,
    /// A well-known place.
    PLACE = 24,
    /// Never a keyword.
    STOP = 25,
    /// Says little, but is not free.
    LIGHT = 26,
    /// 这, 该, 哪.
    POINTER = 27,
    /// A character that foreign names are written with.
    TRANSCRIBING = 28,
    /// Free in a question, and light elsewhere: 谢谢, 呢.
    POLITE = 29,
    /// Too common for a keyword, and yet missed when it is left out: 只, 经常.
    LIMITING = 30,
}

impl Classes {
    /// Whether any of `other`'s classes is among these.
    #[inline]
    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl std::ops::BitOr for Classes {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}
