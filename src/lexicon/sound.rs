//! Which characters a writer mistypes for one another.

use pinyin::ToPinyin;

/// Characters that look alike on a page, or to a scanner.
const LOOK_ALIKES: &str = "己已巳 未末 土士 人入八 日曰目 天夭 千干于 侯候 茶荼 拨拔 刺剌 折拆 崇祟 戌戍戊 贷货 治冶 酒洒 \
                           微徽 辨辩 待侍 今令 间问 乌鸟 免兔 历厉 竟竞 度席 休体 大太犬 力刀 因困 王玉 具县 白自 设没";

/// The sound of a character, with the distinctions that many speakers and input methods drop left out.
fn sound(c: char) -> Option<(&'static str, &'static str)> {
    let syllable = c.to_pinyin()?.plain();
    let (initial, rime) = syllable.split_at(syllable.find(['a', 'e', 'i', 'o', 'u', 'ü', 'v']).unwrap_or(0));
    let initial = if initial.len() == 2 { initial.trim_end_matches('h') } else { initial };
    Some((initial, rime.trim_end_matches('g')))
}

/// Whether two characters start with the same sound, as two transcriptions of a foreign syllable do.
pub fn start_alike(a: char, b: char) -> bool {
    sound(a).zip(sound(b)).is_some_and(|(a, b)| a.0 == b.0 && (!a.0.is_empty() || a.1.get(..1) == b.1.get(..1)))
}

/// Whether `a` is a likely slip for `b`: it sounds or looks the same.
pub fn sound_alike(a: char, b: char) -> bool {
    sound(a).is_some_and(|a| Some(a) == sound(b))
        || LOOK_ALIKES.split(' ').any(|set| set.contains(a) && set.contains(b))
}
