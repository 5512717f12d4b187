//! Passes over UTF-8 with vector instructions. Chinese prose changes between wide characters, marks and digits every
//! few bytes, so a loop that branches on each character's kind spends its time on mispredictions.

use std::hint::select_unpredictable;

use wide::i8x16;

use super::Span;

/// The code that stands for a character of two or four bytes. It is a surrogate, so no character has it.
pub const OTHER_WIDTH: u16 = 0xdfff;

/// A block is looked at whole, and a character that starts in it may reach this far.
const BLOCK: usize = 64;
const WINDOW: usize = BLOCK + 4;

/// Runs `work` with the instructions of the last decade where the processor has them: wide vectors, and counting and
/// finding bits. Only what is inlined into it gains. The results are the same either way.
#[multiversion::multiversion(targets("x86_64+avx2+bmi1+bmi2+lzcnt+popcnt"))]
pub fn accelerated<R, Work: FnOnce() -> R>(work: Work) -> R {
    work()
}

fn splat(byte: u8) -> i8x16 {
    i8x16::splat(byte as i8)
}

#[inline(always)]
fn lanes(bytes: &[u8]) -> i8x16 {
    i8x16::from_array(std::array::from_fn(|at| bytes[at] as i8))
}

/// `N` bytes from `at` on. Past the end they are continuation bytes, which no test here picks.
#[inline(always)]
fn window<'a, const N: usize>(bytes: &'a [u8], at: usize, spare: &'a mut [u8; N]) -> &'a [u8; N] {
    bytes[at..].first_chunk().unwrap_or_else(|| {
        spare.fill(0x80);
        spare[..bytes.len() - at].copy_from_slice(&bytes[at..]);
        spare
    })
}

type Window = [u8; WINDOW];

/// A bit for each byte of a block that is `picked`.
#[inline(always)]
fn places(window: &Window, picked: impl Fn(i8x16) -> i8x16) -> u64 {
    let mask = |part: usize| u64::from(picked(lanes(&window[16 * part..][..16])).to_bitmask()) << (16 * part);
    mask(0) | mask(1) | mask(2) | mask(3)
}

/// Each of some places in a block, with the four bytes there.
#[inline(always)]
fn quads(window: &Window, mut places: u64) -> impl Iterator<Item = (usize, u32)> {
    std::iter::from_fn(move || {
        let place = std::num::NonZero::new(places)?.trailing_zeros() as usize;
        places &= places - 1;
        Some((place, u32::from_le_bytes(*window[place..].first_chunk()?)))
    })
}

#[inline(always)]
fn within(bytes: i8x16, first: u8, last: u8) -> i8x16 {
    bytes.simd_gt(splat(first - 1)) & bytes.simd_lt(splat(last + 1))
}

/// Calls `visit` with each place from `at` on that `pick` names in its block, and the four bytes there, while it
/// agrees. Returns the place where it did not, or the end.
#[inline(always)]
fn each_while(
    bytes: &[u8],
    mut at: usize,
    pick: impl Fn(&Window) -> u64,
    mut visit: impl FnMut(usize, u32) -> bool,
) -> usize {
    let mut spare = [0; WINDOW];
    while at < bytes.len() {
        let window = window(bytes, at, &mut spare);
        for (place, four) in quads(window, pick(window)) {
            if !visit(at + place, four) {
                return at + place;
            }
        }
        at += BLOCK;
    }
    bytes.len()
}

#[inline(always)]
fn code_of(four: u32) -> u16 {
    let wide = (four << 12 | four >> 2 & 0xfc0 | four >> 16 & 0x3f) as u16;
    let wide = select_unpredictable(four & 0xf0 == 0xe0, wide, OTHER_WIDTH);
    select_unpredictable(four & 0x80 == 0, four as u16 & 0x7f, wide)
}

/// Calls `visit` with the place and the code of each character.
#[inline(always)]
pub fn each_code(text: &str, mut visit: impl FnMut(usize, u16)) {
    let starts = |window: &Window| places(window, |bytes| bytes.simd_gt(splat(0xbf)));
    each_while(
        text.as_bytes(),
        0,
        starts,
        #[inline(always)]
        |at, four| {
            visit(at, code_of(four));
            true
        },
    );
}

/// Some of the characters from U+4000 to U+9FFF: for their last two bytes, a bit for each first byte.
pub(super) struct Ideographs(Box<[u8; 0x10000]>);

impl FromIterator<char> for Ideographs {
    fn from_iter<I: IntoIterator<Item = char>>(characters: I) -> Self {
        let mut table = Box::new([0; 0x10000]);
        for c in characters {
            if let [first @ 0xe4..=0xe9, second, third] = *c.encode_utf8(&mut [0; 4]).as_bytes() {
                table[usize::from(u16::from_le_bytes([second, third]))] |= 1 << (first & 7);
            }
        }
        Self(table)
    }
}

/// Calls `visit` with the place and the code of the characters from byte `at` on, while it agrees, and returns the
/// place where it did not, or the end. It may skip digits, small letters, ASCII marks and the ideographs that are not
/// `wanted`, which in most texts leaves one character in ten.
#[inline(always)]
pub(super) fn odd_codes_while(
    text: &str,
    at: usize,
    wanted: &Ideographs,
    mut visit: impl FnMut(usize, u16) -> bool,
) -> usize {
    each_while(
        text.as_bytes(),
        at,
        #[inline(always)]
        |window| {
            let common = places(window, |bytes| within(bytes, 0xe4, 0xe9));
            let found = quads(window, common)
                .fold(0, |any, (_, four)| any | wanted.0[(four >> 8) as u16 as usize] >> (four & 7));
            let is_odd = |bytes: i8x16| {
                bytes.simd_gt(splat(0xbf)) & bytes.simd_lt(splat(b'!'))
                    | within(bytes, b'A', b'Z')
                    | bytes.simd_eq(splat(0x7f))
            };
            places(window, is_odd) & if found & 1 == 0 { !common } else { !0 }
        },
        #[inline(always)]
        |at, four| visit(at, code_of(four)),
    )
}

/// Calls `visit` with the first three bytes of each character from U+4000 on, which are mostly the Chinese ones.
#[inline(always)]
pub fn each_ideograph(text: &str, mut visit: impl FnMut(u32)) {
    let starts = |window: &Window| places(window, |bytes| within(bytes, 0xe4, 0xf4));
    each_while(
        text.as_bytes(),
        0,
        starts,
        #[inline(always)]
        |_, four| {
            visit(four & 0xff_ffff);
            true
        },
    );
}

/// The first place from `at` on that is `picked`, which sees the bytes there and those two further on; or the end.
#[inline(always)]
fn find(bytes: &[u8], mut at: usize, picked: impl Fn(i8x16, i8x16) -> i8x16) -> usize {
    let mut spare = [0; 34];
    while at < bytes.len() {
        let window = window(bytes, at, &mut spare);
        let mask = |from: usize| picked(lanes(&window[from..][..16]), lanes(&window[from + 2..][..16])).to_bitmask();
        let places = mask(0) | mask(16) << 16;
        if places != 0 {
            return at + places.trailing_zeros() as usize;
        }
        at += 32;
    }
    bytes.len()
}

/// The first place from `at` on with a line break or one of `!?;.。】`, or the end.
#[inline]
pub(super) fn next_closing_mark(bytes: &[u8], at: usize) -> usize {
    find(bytes, at, |first, third| {
        let is = |mark: u8| first.simd_eq(splat(mark));
        let is_wide_mark = is(0xe3) & (third.simd_eq(splat(0x82)) | third.simd_eq(splat(0x91)));
        is(b'\n') | is(b'!') | is(b'?') | is(b';') | is(b'.') | is_wide_mark
    })
}

/// The runs of digits in a text.
#[inline]
pub fn digit_runs(text: &str) -> impl Iterator<Item = Span> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    std::iter::from_fn(move || {
        let start = find(bytes, at, |bytes, _| within(bytes, b'0', b'9'));
        at = start + bytes[start..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        (start < at).then_some(start..at)
    })
}

/// The value of a run of digits. Past 19 digits it wraps, which leaves a fair hash of it.
#[inline]
pub fn value_of(digits: impl IntoIterator<Item = impl Into<u64>>) -> u64 {
    digits.into_iter().fold(0, |value, digit| value.wrapping_mul(10).wrapping_add(digit.into() & 15))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn scans_see_what_a_plain_loop_sees(text in "[a-c0-9,。、é雷同龥𠮷\n]{0,120}") {
            let mut seen = Vec::new();
            each_code(&text, |at, code| seen.push((at, code)));
            let code = |c: char| if c.len_utf8() % 2 == 1 { c as u16 } else { OTHER_WIDTH };
            prop_assert_eq!(seen, text.char_indices().map(|(at, c)| (at, code(c))).collect::<Vec<_>>());
            let numbers = text.split(|c: char| !c.is_ascii_digit()).filter(|number| !number.is_empty());
            prop_assert!(digit_runs(&text).map(|run| &text[run]).eq(numbers));
            prop_assert_eq!(next_closing_mark(text.as_bytes(), 0), text.find(['。', '\n']).unwrap_or(text.len()));
        }
    }
}
