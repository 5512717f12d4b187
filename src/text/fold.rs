//! Folds away what does not change a text: width, traditional script, case, spacing, invisible marks and hard wraps.
//!
//! Folding never changes a figure. Superscripts, fractions and circled digits stay as they are, and so does a space
//! between two digits.

use std::ops::Range;
use std::sync::LazyLock;

use unicode_normalization::char::decompose_compatible;
use xxhash_rust::xxh3::{Xxh3Default, xxh3_128};

use super::is_spaced_letter;
use super::scan::{Ideographs, odd_codes_while};
use super::wrap::HardWrap;

// Surrogates are never characters, so the table uses them as instructions.
const INVISIBLE: u16 = 0xd800;
const SPACE: u16 = 0xd801;
const LINE_BREAK: u16 = 0xd802;
const SEVERAL: u16 = 0xd803;
const BY_CONTEXT: u16 = 0xd804;

/// What each character of the basic plane folds to.
static TABLE: LazyLock<Box<[u16; 0x10000]>> = LazyLock::new(|| {
    let mut table = Box::new([0; 0x10000]);
    for (code, slot) in table.iter_mut().enumerate() {
        *slot = char::from_u32(code as u32).map_or(INVISIBLE, table_entry);
    }
    let mut pairs = include_str!("../../data/traditional.txt").chars().filter(|c| !c.is_whitespace());
    while let (Some(traditional), Some(simplified)) = (pairs.next(), pairs.next()) {
        table[traditional as usize] = simplified as u16;
    }
    // Radicals and compatibility ideographs, which PDF text is full of, may decompose to traditional forms.
    for code in (0x2e80..0x3400).chain(0xf900..0xfb00) {
        if (0x3400..0xa000).contains(&table[code]) {
            table[code] = table[usize::from(table[code])];
        }
    }
    for c in ['著', '着', '乾', 'W', 'P', 'Ｗ', 'Ｐ'] {
        table[c as usize] = BY_CONTEXT;
    }
    table
});

fn table_entry(c: char) -> u16 {
    match c {
        '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7ff}' | '\u{3041}'..='\u{30ff}' => c as u16,
        '\n' | '\r' | '\u{b}' | '\u{c}' | '\u{85}' | '\u{2028}' | '\u{2029}' => LINE_BREAK,
        '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{180e}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' => INVISIBLE,
        '\u{2060}'..='\u{206f}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}' | '\u{3164}' | '\u{ffa0}' => INVISIBLE,
        '“' | '”' | '「' | '」' | '〝' | '〞' | '｢' | '｣' => '"' as u16,
        '‘' | '’' | '『' | '』' => '\'' as u16,
        '−' | '‐' | '‑' | '–' => '-' as u16,
        '…' => c as u16,
        _ if c.is_whitespace() => SPACE,
        _ if c.is_control() => INVISIBLE,
        _ => {
            let (mut count, mut last) = (0, c);
            decompose(c, |part| (count, last) = (count + 1, part));
            u16::try_from(last as u32).ok().filter(|_| count == 1).unwrap_or(SEVERAL)
        }
    }
}

/// The lower-case compatibility form of `c`, unless that would make digits or spaces out of something else.
fn decompose(c: char, mut emit: impl FnMut(char)) {
    let is_plain_digit = matches!(c, '0'..='9' | '０'..='９' | '\u{1d7ce}'..='\u{1d7ff}');
    let mut misleads = c.is_numeric();
    decompose_compatible(c, |part| misleads |= part.is_ascii_digit() || part == ' ');
    if misleads && !is_plain_digit {
        c.to_lowercase().for_each(emit);
    } else {
        decompose_compatible(c, |part| part.to_lowercase().for_each(&mut emit));
    }
}

fn fold_by_context(c: char, before: &str, follows_milli: bool, after: &str) -> char {
    // A line may break anywhere.
    let follows = |set: &str| before.trim_end().ends_with(|previous| set.contains(previous));
    let precedes = |set: &str| after.trim_start().starts_with(|next| set.contains(next));
    let letter = if matches!(c, 'W' | 'Ｗ') { 'W' } else { 'P' };
    match c {
        // Taiwan writes both as 著, so only the context can say which it is.
        '著' | '着' if precedes("名作称稱") || follows("显卓土名原专巨论编") => '著',
        '著' | '着' => '着',
        '乾' if precedes("隆坤") => c,
        '乾' => '干',
        // 5mW and 5MW are a billion times apart.
        _ if follows_milli
            && before.strip_suffix('m').unwrap_or(before).trim_end().ends_with(|c: char| c.is_ascii_digit()) =>
        {
            letter
        }
        _ => letter.to_ascii_lowercase(),
    }
}

/// The folded form of `text`.
pub fn fold(text: &str) -> String {
    let mut folded = String::new();
    fold_reporting(text, &mut folded, |_, _| {});
    folded
}

/// Folds `text` into `out`, and reports the folded and the original bytes of each place where the two may differ.
#[inline(always)]
pub(super) fn fold_reporting(text: &str, out: &mut String, mut report: impl FnMut(Range<usize>, Range<usize>)) {
    let (table, bytes) = (&**TABLE, text.as_bytes());
    let wrap = HardWrap::detect(text);
    out.clear();
    out.reserve(text.len());
    let mut at = 0;
    // The white space that was last skipped, which is written only once the character after it is known.
    let mut gap: Option<(usize, bool)> = None;
    while at < bytes.len() {
        if gap.is_none() {
            at = fold_plain(text, at, out, &mut report);
        }
        let Some(c) = text[at..].chars().next() else { break };
        let entry = table.get(c as usize).copied().unwrap_or(SEVERAL);
        let visible = match entry {
            INVISIBLE | SPACE | LINE_BREAK => None,
            _ => char::from_u32(entry.into()).or(Some(c)),
        };
        if let (Some((gap_start, breaks_line)), Some(visible)) = (gap, visible) {
            let folded_start = out.len();
            match out.chars().next_back() {
                Some(_) if breaks_line => out.push('\n'),
                Some(previous) if is_spaced(previous) && is_spaced(visible) => out.push(' '),
                _ => {}
            }
            if out[folded_start..] != text[gap_start..at] {
                report(folded_start..out.len(), gap_start..at);
            }
            gap = None;
        }
        let (folded_start, original) = (out.len(), at..at + c.len_utf8());
        at = original.end;
        match entry {
            LINE_BREAK if wrap.as_ref().is_some_and(|wrap| wrap.breaks_at(text, original.start)) => {}
            SPACE | LINE_BREAK => {
                let (gap_start, breaks_line) = gap.unwrap_or((original.start, false));
                gap = Some((gap_start, breaks_line || entry == LINE_BREAK));
            }
            INVISIBLE => {}
            SEVERAL if matches!(c, '\u{e0000}'..='\u{e01ef}') => {}
            SEVERAL => decompose(c, |part| out.push(part)),
            BY_CONTEXT => {
                let follows_milli = text[..original.start].ends_with(['m', 'ｍ']);
                out.push(fold_by_context(c, out, follows_milli, &text[at..]));
            }
            _ => out.extend(char::from_u32(entry.into())),
        }
        if gap.is_none() && out[folded_start..] != text[original.clone()] {
            report(folded_start..out.len(), original);
        }
    }
    if let Some((gap_start, _)) = gap {
        report(out.len()..out.len(), gap_start..text.len());
    }
}

/// The ideographs that folding may change.
static CHANGING: LazyLock<Ideographs> =
    LazyLock::new(|| ('\u{4000}'..'\u{a000}').filter(|&c| TABLE[c as usize] != c as u16).collect());

/// Folds the characters from byte `at` on that become one other whatever their context, and returns where they end.
#[inline(always)]
fn fold_plain(text: &str, at: usize, out: &mut String, mut report: impl FnMut(Range<usize>, Range<usize>)) -> usize {
    let (table, mut copied) = (&**TABLE, at);
    let end = odd_codes_while(
        text,
        at,
        &CHANGING,
        #[inline(always)]
        |at, code| {
            let Some(folded) = char::from_u32(table[usize::from(code)].into()) else { return false };
            if folded as u16 != code {
                out.push_str(&text[copied..at]);
                out.push(folded);
                copied = at + if code < 0x80 { 1 } else { 3 };
                report(out.len() - folded.len_utf8()..out.len(), at..copied);
            }
            true
        },
    );
    out.push_str(&text[copied..end]);
    end
}

fn is_spaced(c: char) -> bool {
    c.is_ascii_graphic() || is_spaced_letter(c)
}

/// The hash that two folded texts share when they are `exact` copies. It ignores the spaces and line breaks that
/// folding keeps for the sake of words and sentences, except those that part two words or two numbers.
pub fn exact_hash(folded: &str) -> u128 {
    let bytes = folded.as_bytes();
    let mut gaps = memchr::memchr2_iter(b' ', b'\n', bytes).peekable();
    if gaps.peek().is_none() {
        return xxh3_128(bytes);
    }
    let (mut hasher, mut start) = (Xxh3Default::new(), 0);
    for gap in gaps {
        let (before, after) = (&folded[..gap], &folded[gap + 1..]);
        let is_digit = |c: char| c.is_ascii_digit();
        let parts_numbers =
            before.strip_suffix('.').unwrap_or(before).ends_with(is_digit) && after.starts_with(is_digit);
        hasher.update(&bytes[start..gap]);
        if parts_numbers || before.ends_with(is_spaced_letter) && after.starts_with(is_spaced_letter) {
            hasher.update(b" ");
        }
        start = gap + 1;
    }
    hasher.update(&bytes[start..]);
    hasher.digest128()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn exact(a: &str, b: &str) -> bool {
        exact_hash(&fold(a)) == exact_hash(&fold(b))
    }

    #[test]
    fn width_script_case_and_spacing_fold() {
        assert_eq!(fold("　ＩＰｈｏｎｅ １５　發佈了，\u{200b}價格\r\n\r\n不變 "), "iphone 15发布了,价格\n不变");
        assert!(exact("iPhone 15 發佈", "IPHONE15发布"));
        assert!(exact("他看著「著名」的乾隆", "他看着“著名”的乾隆"));
        assert!(exact("并无显著起色，功率19mW", "并无显\r\n著起色，功率１９ｍＷ"));
        assert!(exact("Café Ωμέγα", "CAFE\u{301} ΩΜΈΓΑ"));
    }

    #[test]
    fn figures_survive() {
        for (a, b) in [("10²", "102"), ("1 2", "12"), ("1\n2", "12"), ("1. 5", "1.5"), ("①5", "15"), ("1½", "11/2")]
        {
            assert!(!exact(a, b), "{a} and {b}");
        }
        assert!(!exact("功率5mW", "功率5MW"));
        assert!(!exact("the rapist", "therapist"));
    }

    #[test]
    fn hard_wraps_are_joined_even_inside_a_number() {
        let text = "今年全市共完成固定资产投资123456万元，比去年同期增长了不少，其中制造业投资987654万元，占比继续提高，\
                    服务业投资保持平稳增长的态势，民间投资的活力进一步得到释放。";
        let lines: Vec<String> = text.chars().collect::<Vec<_>>().chunks(16).map(String::from_iter).collect();
        assert_eq!(fold(&lines.join("\r\n")), fold(text));
    }
}
