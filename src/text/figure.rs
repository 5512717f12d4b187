//! Reads figures by value and unit: 三千万 is 3000万, 1.5 is not 15, and 三年 is not 三个月.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::{is_spaced_letter, mix, word_hash};

/// A decimal number, exactly: `digits` times ten to the power `exponent`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Decimal {
    digits: u128,
    exponent: i32,
}

impl Decimal {
    fn new(mut digits: u128, mut exponent: i32) -> Self {
        while digits != 0 && digits.is_multiple_of(10) {
            (digits, exponent) = (digits / 10, exponent + 1);
        }
        Self { digits, exponent: if digits == 0 { 0 } else { exponent } }
    }

    fn times(self, other: Self) -> Self {
        Self::new(self.digits.wrapping_mul(other.digits), self.exponent + other.exponent)
    }

    fn plus(self, other: Self) -> Self {
        let exponent = self.exponent.min(other.exponent);
        let scaled = |n: Self| n.digits.wrapping_mul(10u128.wrapping_pow((n.exponent - exponent) as u32));
        Self::new(scaled(self).wrapping_add(scaled(other)), exponent)
    }

    fn hash(self) -> u64 {
        mix(mix(self.digits as u64, (self.digits >> 64) as u64), self.exponent as u64)
    }
}

/// A figure in a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Figure {
    /// Its length in bytes, unit included.
    pub len: usize,
    /// The hash of the number as stated.
    pub number: u64,
    /// The hash of the quantity, which 1.5吨 and 1500公斤 share.
    pub quantity: u64,
    /// What it measures; `None` for a bare number or a count.
    pub dimension: Option<&'static str>,
    /// What kind of thing it counts, if it has a measure word; 个 gives the empty kind.
    pub counter: Option<&'static str>,
    /// Whether it has Arabic digits, which neither typos nor translators make up.
    pub in_digits: bool,
    /// Whether it is 一 with a measure word, which is mostly just an article.
    pub is_article: bool,
}

impl Figure {
    /// Whether both state the same. A figure without a unit agrees with the same number in any unit.
    pub fn agrees_with(&self, other: &Self) -> bool {
        self.quantity == other.quantity || self.number == other.number && (self.is_bare() || other.is_bare())
    }

    fn is_bare(&self) -> bool {
        self.dimension.is_none() && self.counter.is_none()
    }

    /// Whether the two count different kinds of thing, as 3人 and 3家 do.
    pub fn counts_other_things(&self, other: &Self) -> bool {
        self.counter.zip(other.counter).is_some_and(|(a, b)| a != b && !a.is_empty() && !b.is_empty())
    }
}

static UNITS: LazyLock<FxHashMap<&str, (&str, Decimal)>> = LazyLock::new(|| {
    let entries = crate::lexicon::labelled_lines(include_str!("../../data/lists/units.txt"));
    let units = entries.flat_map(|(label, spellings)| {
        let (dimension, size) = label.split_once(' ').unwrap_or((label, "1"));
        let size = arabic(size).map_or(Decimal::new(1, 0), |(size, _)| size);
        spellings.map(move |spelling| (spelling, (if dimension == "counter" { spelling } else { dimension }, size)))
    });
    units.collect()
});

fn digit(c: char) -> Option<u128> {
    const DIGITS: [&str; 10] = ["零〇○", "一壹", "二两贰", "三叁", "四肆", "五伍", "六陆", "七柒", "八捌", "九玖"];
    DIGITS.iter().position(|forms| forms.contains(c)).map(|value| value as u128)
}

fn power(c: char) -> Option<i32> {
    match c {
        '十' | '拾' => Some(1),
        '百' | '佰' => Some(2),
        '千' | '仟' => Some(3),
        '万' => Some(4),
        '亿' => Some(8),
        _ => None,
    }
}

/// Whether `c` is one of the everyday Chinese numerals.
pub fn is_numeral(c: char) -> bool {
    matches!(
        c,
        '零' | '〇'
            | '一'
            | '二'
            | '两'
            | '三'
            | '四'
            | '五'
            | '六'
            | '七'
            | '八'
            | '九'
            | '十'
            | '百'
            | '千'
            | '万'
            | '亿'
    )
}

/// Whether a figure can start with `c`.
pub fn may_start(c: char) -> bool {
    c.is_ascii_digit()
        || is_numeral(c)
        || matches!(c, '第' | '半' | '-' | '负' | '壹' | '贰' | '叁' | '肆' | '柒' | '捌' | '玖')
}

/// Digits with optional thousands separators and decimals, and their length.
fn arabic(text: &str) -> Option<(Decimal, usize)> {
    let bytes = text.as_bytes();
    let run = |from: usize| bytes.iter().skip(from).take_while(|b| b.is_ascii_digit()).count();
    let mut end = run(0);
    if end == 0 {
        return None;
    }
    let groups = end <= 3;
    while groups && bytes.get(end) == Some(&b',') && run(end + 1) == 3 {
        end += 4;
    }
    let decimals = if bytes.get(end) == Some(&b'.') { run(end + 1) } else { 0 };
    // 2024.3.5 is three numbers.
    let is_dotted = bytes.get(end + 1 + decimals) == Some(&b'.') && run(end + 2 + decimals) > 0;
    let decimals = if is_dotted { 0 } else { decimals };
    end += decimals + usize::from(decimals > 0);
    let digits = bytes[..end].iter().filter(|b| b.is_ascii_digit());
    // Past 38 digits the value wraps, which leaves a fair hash of it.
    let digits =
        digits.fold(0u128, |sum, b| sum.wrapping_mul(10).wrapping_add(u128::from(b - b'0')) % (u128::MAX / 11));
    Some((Decimal::new(digits, -(decimals as i32)), end))
}

/// Chinese digits read one by one, as in 二〇二四 or 三点一四, and their length.
fn spelled(text: &str) -> Option<(Decimal, usize)> {
    let run = |text: &str| text.chars().map_while(digit).take(30).fold((0, 0), |(sum, n), d| (sum * 10 + d, n + 1));
    let (whole, count) = run(text);
    let mut read = (Decimal::new(whole, 0), count * 3);
    if let Some((fraction, places)) = text[read.1..].strip_prefix('点').map(run)
        && places > 0
        && !text[read.1 + 3 + places * 3..].starts_with(['十', '分', '刻'])
    {
        read = (read.0.plus(Decimal::new(fraction, -(places as i32))), read.1 + 3 + places * 3);
    }
    (read.1 > 0 && (count > 0 || read.0.digits > 0)).then_some(read)
}

/// A number in any mix of digits and Chinese numerals, and its length.
fn number(text: &str) -> Option<(Decimal, usize)> {
    let ten_to = |exponent| Decimal::new(1, exponent);
    let (mut total, mut section, mut at) = (Decimal::default(), Decimal::default(), 0);
    let (mut last_power, mut last_large) = (i32::MAX, 0);
    while !text[at..].starts_with('点') || last_power == 1 {
        let rest = &text[at..];
        let read = arabic(rest).or_else(|| spelled(rest));
        let after = &rest[read.map_or(0, |(_, len)| len)..];
        // In 5千米 the 千 belongs to the unit.
        let multiplier = after.chars().next().and_then(power).filter(|_| unit(after).is_none());
        let value = read.map(|(value, _)| value);
        match multiplier {
            Some(exponent @ 4..) if at > 0 || value.is_some() => {
                let part = section.plus(value.unwrap_or_default());
                total = match exponent > last_large {
                    true => total.plus(part).times(ten_to(exponent)),
                    false => total.plus(part.times(ten_to(exponent))),
                };
                (section, last_power, last_large) = (Decimal::default(), exponent, exponent);
            }
            Some(exponent) if exponent < last_power => {
                let value = value.filter(|value| value.digits > 0).unwrap_or(ten_to(0));
                (section, last_power) = (section.plus(value.times(ten_to(exponent))), exponent);
            }
            Some(_) => break,
            None => {
                let Some((value, len)) = read else { break };
                // 两万五 is 25,000, and in 3万2009年 the year is a figure of its own.
                let is_shorthand = at > 0 && last_power > 1 && (len == 1 || len == 3 && !rest.is_char_boundary(1));
                if at > 0 && value.digits.checked_ilog10().unwrap_or(0) as i32 + value.exponent >= last_power {
                    break;
                }
                section = section.plus(if is_shorthand { value.times(ten_to(last_power - 1)) } else { value });
                at += len;
                break;
            }
        }
        at += rest.len() - after.len() + 3;
    }
    (at > 0).then(|| (total.plus(section), at))
}

/// The longest unit at the start of `text`: its dimension, size and length.
fn unit(text: &str) -> Option<(&'static str, Decimal, usize)> {
    let ends = text.char_indices().take(4).map(|(at, c)| at + c.len_utf8());
    let whole_words =
        ends.filter(|&end| !(text.starts_with(is_spaced_letter) && text[end..].starts_with(is_spaced_letter)));
    whole_words.filter_map(|end| UNITS.get(&text[..end]).map(|&(dimension, size)| (dimension, size, end))).last()
}

/// Whether `text` is a unit or a measure word.
pub fn is_unit(text: &str) -> bool {
    UNITS.contains_key(text)
}

/// Whether `text` is a measure word.
pub fn is_counter(text: &str) -> bool {
    UNITS.get(text).is_some_and(|(dimension, _)| is_count(dimension))
}

fn is_count(dimension: &str) -> bool {
    dimension.starts_with("count") || !dimension.is_ascii()
}

/// The figure that starts at byte `start` of a folded text, if one does. `unit_may_end` says whether a unit can end
/// at a byte without splitting a word, which keeps 3日本 from being read as a date.
pub fn read(folded: &str, start: usize, unit_may_end: impl Fn(usize) -> bool) -> Option<Figure> {
    let (before, text) = folded.split_at(start);
    // After a number, a letter or a date's unit, a hyphen joins or marks a range.
    let joins = before.ends_with(|c: char| c.is_ascii_alphanumeric() || "-%年月日时分万元°".contains(c));
    let negative = text.strip_prefix('-').filter(|_| !joins).or_else(|| text.strip_prefix('负'));
    let ordinal = text.strip_prefix('第').map(str::trim_start);
    let digits = negative.or(ordinal).unwrap_or(text);
    let (mut value, len) = match digits.strip_prefix('半') {
        Some(rest) if unit(rest).is_some() => (Decimal::new(5, -1), 3),
        _ => number(digits)?,
    };
    let (written, mut rest) = digits.split_at(len);
    let mut measure = None;
    if let Some(numerator) = rest.strip_prefix("分之")
        && let Some((above, len)) = number(numerator)
    {
        let share =
            if value.digits == 1 { Decimal::new(1, -value.exponent) } else { Decimal::new(value.hash().into(), 0) };
        (measure, value, rest) = (Some(("ratio", share)), above, &numerator[len..]);
    } else if let Some(after) = rest.strip_prefix("个半")
        && let Some((dimension, size, len)) = unit(after)
    {
        let dimension = if dimension == "month" { "months" } else { dimension };
        (measure, value, rest) = (Some((dimension, size)), value.plus(Decimal::new(5, -1)), &after[len..]);
    } else if let Some((dimension, size, len)) = unit(rest.trim_start_matches(' ')) {
        let after = &rest.trim_start_matches(' ')[len..];
        // 四成为自有资金 has no 成为 in it.
        if unit_may_end(folded.len() - after.len()) || dimension == "ratio" && written != "一" {
            (measure, rest) = (Some((dimension, size)), after);
        }
        if let Some(after) = rest
            .strip_prefix('半')
            .filter(|_| measure.is_some_and(|(dimension, _)| matches!(dimension, "year" | "day")))
        {
            (value, rest) = (value.plus(Decimal::new(5, -1)), after);
        }
        // A year and a half is 18 months; a whole number of years may be a date.
        if measure.is_some_and(|(dimension, _)| dimension == "year") && value.exponent < 0 {
            measure = Some(("months", Decimal::new(12, 0)));
        }
    }
    let dimension = measure.map(|(dimension, _)| dimension).filter(|name| !is_count(name));
    let counter = measure.filter(|_| dimension.is_none()).map(|(kind, _)| if kind == "count" { "" } else { kind });
    // Codes and versions are not amounts: 007 is not 7, and 1.10 is not 1.1.
    let is_padded = written.starts_with('0') && written.len() > 2 && !written.starts_with("0.");
    let is_code = is_padded || measure.is_none() && written.contains('.') && written.ends_with('0');
    let sign = u64::from(negative.is_some()) + 2 * u64::from(ordinal.is_some() && dimension.is_none());
    let number = mix(if is_code { word_hash(written) } else { value.hash() }, sign);
    let quantity = match (dimension, measure) {
        (Some(dimension), Some((_, size))) if !is_code => {
            mix(mix(value.times(size).hash(), sign), word_hash(dimension))
        }
        (Some(dimension), _) => mix(number, word_hash(dimension)),
        _ => number,
    };
    Some(Figure {
        len: text.len() - rest.len(),
        number,
        quantity,
        dimension,
        counter,
        in_digits: written.starts_with(|c: char| c.is_ascii_digit()),
        is_article: text.starts_with('一')
            && written.len() == 3
            && dimension.is_none()
            && !before.ends_with(|c: char| c.is_ascii_digit()),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn agree(a: &str, b: &str) -> bool {
        let [x, y] = [a, b].map(|text| read(text, 0, |_| true).unwrap_or_else(|| panic!("no figure in {text}")));
        assert_eq!((x.len, y.len), (a.len(), b.len()), "{a} and {b} are one figure each");
        x.agrees_with(&y)
    }

    #[test]
    fn spellings_of_one_quantity_agree() {
        let same = "三千万=3000万 30,000,000=0.3亿 二〇二四年=2024年 百分之四十二=42% 1.5吨=一千五百公斤 两万五=25000 \
                    一百零五=105 一年半=18个月 半年=六个月 十二类=12种 3个=三人 半小时=30分钟 一个半小时=90分钟 两个半月=2.5个月 5千米=5000米 千分之五=0.5% 三成=30% 03月=3月 1.50元=1.5元 \
                    一亿二千万=1.2亿 1万2千=12000 三点五=3.5 十二点五=12.5 第三=第3 负5=-5 一万亿=10000亿 壹佰元=100元";
        for (a, b) in same.split_whitespace().filter_map(|pair| pair.split_once('=')) {
            assert!(agree(a, b), "{a} is {b}");
        }
    }

    #[test]
    fn other_values_and_units_do_not() {
        let different = "1.5=15 -5=5 三年=三个月 千分之五=万分之五 007=7 1.10=1.1 5元=5美元 3人=3天 5%=5个百分点 第3=3 \
                         110101199003071234=110101199003071235 三分之一=四分之一 5万=5亿 3斤=3公斤";
        for (a, b) in different.split_whitespace().filter_map(|pair| pair.split_once('=')) {
            assert!(!agree(a, b), "{a} is not {b}");
        }
    }
}
