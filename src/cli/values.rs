//! Parsers for the values that flags share.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};

/// A count or a size. `K`, `M` and `G` are powers of 1024; `1e6` is decimal.
pub fn count(text: &str) -> Result<usize, String> {
    let parsed = parse_size::Config::new().with_binary().parse_size(text);
    // The parser would round a fraction of one item in silence.
    let fraction = text.parse::<f64>().is_ok_and(|number| number.fract() != 0.0);
    match parsed.ok().and_then(|count| usize::try_from(count).ok()) {
        Some(count) if !fraction => Ok(count),
        _ => Err("expected a whole number from 0 to 2^64-1, such as 1000, 1e6 or 16M".to_owned()),
    }
}

pub fn count_in(range: RangeInclusive<usize>) -> impl Fn(&str) -> Result<usize, String> + Clone {
    move |text| match count(text)? {
        count if range.contains(&count) => Ok(count),
        _ => Err(format!("expected {} to {}", range.start(), range.end())),
    }
}

/// A duration above zero: `500ms`, `2s`, or plain seconds.
pub fn duration(text: &str) -> Result<Duration, String> {
    const A_YEAR: Duration = Duration::from_secs(365 * 24 * 3600);
    let seconds = || Duration::try_from_secs_f64(text.parse().ok()?).ok();
    match humantime::parse_duration(text).ok().or_else(seconds) {
        Some(duration) if !duration.is_zero() && duration <= A_YEAR => Ok(duration),
        _ => Err("expected a duration above zero and up to a year, such as 500ms or 2s".to_owned()),
    }
}

/// `5%` or `5`.
pub fn percent(text: &str) -> Result<f64, String> {
    match text.strip_suffix('%').unwrap_or(text).trim().parse::<f64>() {
        Ok(number) if number > 0.0 && number < 1.0 && !text.ends_with('%') => {
            Err(format!("it may be a percentage or a fraction; write {number}% or {}%", (100.0 * number) as f32))
        }
        Ok(number) if (0.0..=1e6).contains(&number) => Ok(number),
        _ => Err("expected a percentage of zero or more, such as 5%".to_owned()),
    }
}

/// GB/s.
pub fn rate(text: &str) -> Result<f64, &'static str> {
    let rate = text.parse().ok().filter(|rate: &f64| rate.is_finite() && *rate >= 0.0);
    rate.ok_or("expected GB/s as a number, such as 12.5; 100 Gbit/s is 12.5 GB/s")
}

/// The sizes of a sweep.
#[derive(Clone, Debug, PartialEq)]
pub struct Sizes(pub Vec<usize>);

/// `MIN:MAX`: doubles from MIN while within MAX; 1 follows 0. One size alone is a sweep of one.
pub fn sizes(text: &str) -> Result<Sizes, String> {
    let (min, max) = text.split_once(':').unwrap_or((text, text));
    let (min, max) = (count(min)?, count(max)?);
    if min > max {
        return Err("expected MIN:MAX with MIN no larger than MAX, such as 8:1M".to_owned());
    }
    let doubling = std::iter::successors(Some(min), |size| Some(size.checked_mul(2)?.max(1)));
    Ok(Sizes(doubling.take_while(|&size| size <= max).collect()))
}

/// One of `choices`, by its `Display` name, so that modules' enums need not know clap.
pub fn one_of<T: Display + Copy + Send + Sync>(choices: &'static [T]) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(choices.iter().map(T::to_string)).try_map(|name: String| {
        let named = |choice: &T| choice.to_string().eq_ignore_ascii_case(&name);
        choices.iter().copied().find(named).ok_or("not one of the choices")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_are_binary_with_a_suffix_and_decimal_without() {
        for (text, expected) in [("0", 0), ("1K", 1024), ("1.5M", 3 << 19), ("5G", 5 << 30), ("1e6", 1_000_000)] {
            assert_eq!(count(text), Ok(expected));
        }
        for text in ["", "-1", "1.5", "1e30", "many"] {
            assert!(count(text).is_err(), "{text}");
        }
    }

    #[test]
    fn durations_take_units_or_seconds() {
        assert_eq!(duration("500ms"), duration("0.5"));
        assert!(["0", "-1", "1e300", "soon"].iter().all(|text| duration(text).is_err()));
    }

    #[test]
    fn sweeps_double() {
        assert_eq!(sizes("0:5"), Ok(Sizes(vec![0, 1, 2, 4])));
        assert_eq!(sizes("3:12"), Ok(Sizes(vec![3, 6, 12])));
        assert!(sizes("2:1").is_err());
    }
}
