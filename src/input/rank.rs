//! Turns the values of a `--keep` column into bytes that sort as the values do.

use arrow::array::{ArrayRef, AsArray};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Int64Type, TimeUnit};
use chrono::{DateTime, Datelike, NaiveDate, NaiveTime};

use crate::error::Result;

/// Numbers and dates come before any other text, and nulls after everything.
const VALUE: u8 = 0;
const TEXT: u8 = 1;
const NULL: u8 = 2;

/// A number's order as bytes. The rest that a float drops from a large integer follows it.
fn number_bytes(value: f64, rest: i64) -> Vec<u8> {
    let bits = (value + 0.0).to_bits();
    let ordered = if bits >> 63 == 1 { !bits } else { bits | 1 << 63 };
    [&[VALUE][..], &ordered.to_be_bytes(), &((rest + (1 << 15)) as u16).to_be_bytes()].concat()
}

fn integer_bytes(value: i64) -> Vec<u8> {
    number_bytes(value as f64, (i128::from(value) - value as f64 as i128) as i64)
}

/// Microseconds since 1970 of a date as people write it: 2024-03-05, 2024/3/5 8:30, 2024年3月5日 or 5 Mar 2024.
fn date(text: &str) -> Result<Option<i64>, String> {
    if let Ok(time) = DateTime::parse_from_rfc3339(text) {
        return Ok(Some(time.timestamp_micros()));
    }
    let spelled = ["%d %B %Y", "%d-%B-%Y", "%d-%B-%y", "%B %d, %Y"]
        .iter()
        .find_map(|format| NaiveDate::parse_from_str(text, format).ok().filter(|date| date.year() >= 1000));
    if let Some(date) = spelled {
        return Ok(Some(date.and_time(NaiveTime::MIN).and_utc().timestamp_micros()));
    }
    let is_separator = |c: char| "-/.:, T年月日时分秒".contains(c);
    let parts: Vec<&str> = text.split(is_separator).filter(|part| !part.is_empty()).collect();
    let Ok(numbers) = parts.iter().map(|part| part.parse()).collect::<Result<Vec<u32>, _>>() else { return Ok(None) };
    let (year, month, day) = match (&numbers[..], parts.iter().position(|part| part.len() == 4)) {
        (&[year, month], Some(0)) => (year, month, 1),
        (&[year, month, day, ..], Some(0)) => (year, month, day),
        (&[day @ 13..=31, month, year, ..], Some(2)) | (&[month, day @ 13..=31, year, ..], Some(2)) => {
            (year, month, day)
        }
        (&[month, day, year, ..], Some(2)) if month == day => (year, month, day),
        ([_, _, _, ..], Some(2)) => {
            return Err(format!("{text} could be day/month or month/day; write the --keep column's dates year first"));
        }
        _ => return Ok(None),
    };
    let time = |at: usize| numbers.get(at).copied().unwrap_or(0);
    let moment =
        NaiveDate::from_ymd_opt(year as i32, month, day).and_then(|date| date.and_hms_opt(time(3), time(4), time(5)));
    let fraction = parts.get(6).and_then(|digits| format!("0.{digits}").parse::<f64>().ok()).unwrap_or(0.0);
    Ok(moment.map(|moment| moment.and_utc().timestamp_micros() + (fraction * 1e6) as i64))
}

fn text_bytes(text: &str) -> Result<Option<Vec<u8>>, String> {
    let folded = crate::text::fold(text);
    let is_grouped =
        folded.split('.').next().is_some_and(|whole| whole.split(',').skip(1).all(|group| group.len() == 3));
    let plain = if is_grouped { folded.replace(',', "") } else { folded.replace(',', ".") };
    Ok(if matches!(folded.as_str(), "" | "null" | "nan" | "n/a" | "na" | "none" | "-" | "\\n") {
        None
    } else if let Ok(integer) = plain.parse() {
        Some(integer_bytes(integer))
    } else if let Ok(number) = plain.parse() {
        Some(number_bytes(number, 0))
    } else if let Some(micros) = date(&folded.to_uppercase())? {
        Some(integer_bytes(micros))
    } else {
        Some([&[TEXT], text.as_bytes(), &[0]].concat())
    })
}

/// The rank of each row, or why it has none. The lesser bytes win.
pub(super) fn ranks(column: &ArrayRef, greatest_wins: bool) -> Result<Vec<Result<Vec<u8>, String>>> {
    let values: Vec<Result<Option<Vec<u8>>, String>> = match column.data_type() {
        DataType::Timestamp(..) | DataType::Date32 | DataType::Date64 | DataType::Boolean => {
            let zone = if let DataType::Timestamp(_, zone) = column.data_type() { zone.clone() } else { None };
            let micros = if *column.data_type() == DataType::Boolean {
                column.clone()
            } else {
                cast(column, &DataType::Timestamp(TimeUnit::Microsecond, zone))?
            };
            cast(&micros, &DataType::Int64)?
                .as_primitive::<Int64Type>()
                .iter()
                .map(|value| Ok(value.map(integer_bytes)))
                .collect()
        }
        _ => super::strings(column)?.iter().map(|text| text.as_deref().map_or(Ok(None), text_bytes)).collect(),
    };
    let finish = |bytes: Option<Vec<u8>>| {
        let mut bytes = bytes.unwrap_or(vec![NULL]);
        bytes[1..].iter_mut().filter(|_| greatest_wins).for_each(|byte| *byte = !*byte);
        bytes
    };
    Ok(values.into_iter().map(|value| value.map(finish)).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn order(values: &[Option<&str>], greatest_wins: bool) -> Vec<usize> {
        let column: ArrayRef = std::sync::Arc::new(arrow::array::StringArray::from(values.to_vec()));
        let ranks = ranks(&column, greatest_wins).unwrap();
        let mut order: Vec<usize> = (0..values.len()).collect();
        order.sort_by_key(|&at| ranks[at].clone().unwrap());
        order
    }

    #[test]
    fn text_is_ordered_as_the_numbers_and_dates_that_it_spells() {
        assert_eq!(order(&[Some("9"), None, Some("1,200"), Some("-2.5"), Some("10")], true), [2, 4, 0, 3, 1]);
        assert_eq!(
            order(&[Some("2024/10/1"), Some("2024年9月30日"), Some(""), Some("2024-09-30 08:00")], false),
            [1, 3, 0, 2]
        );
        assert_eq!(order(&[Some("20 Nov 2024"), Some("5-Mar-24"), Some("April 1, 2024")], false), [1, 2, 0]);
        assert_eq!(order(&[Some("9007199254740992"), Some("9007199254740993")], true), [1, 0]);
        assert_eq!(order(&[Some("ab"), Some("abc")], true), [1, 0]);
    }

    #[test]
    fn a_date_with_two_readings_is_refused() {
        assert!(text_bytes("01/02/2024").is_err());
        assert_eq!(text_bytes("13/02/2024"), text_bytes("2024-02-13"));
    }
}
