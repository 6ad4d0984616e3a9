//! The time in a line, as far as syslog tells it: with no year and no zone.

use crate::text::log::{groups, regex};

const MONTHS: [&str; 12] =
    ["Jan ", "Feb ", "Mar ", "Apr ", "May ", "Jun ", "Jul ", "Aug ", "Sep ", "Oct ", "Nov ", "Dec "];
const DAYS_BEFORE_MONTH: [i64; 12] = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334];

pub const MINUTE: i64 = 60;
pub const HOUR: i64 = 60 * MINUTE;
pub const DAY: i64 = 24 * HOUR;
const YEAR: i64 = 365 * DAY;

/// Seconds into the year.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(i64);

impl Time {
    /// The first of `2025-01-02T05:33:41`, `Jan  2 05:33:41`, glog's `E0102 05:33:41` and `01-02 05:33:41`.
    pub fn of(text: &str) -> Option<Self> {
        let is_clock = |bytes: &[u8]| {
            matches!(bytes, [b' ' | b'T' | b'_', _, _, b':', _, _, b':', _, _])
                && [1, 2, 4, 5, 7, 8].iter().all(|&at| bytes[at].is_ascii_digit())
        };
        let mut starts = memchr::memchr_iter(b':', text.as_bytes()).filter_map(|colon| colon.checked_sub(" 05".len()));
        let at = starts.find(|&at| text.as_bytes().get(at..at + " 05:33:41".len()).is_some_and(is_clock))?;
        let field = |offset: usize| text[at + offset..][..2].parse::<i64>().ok();
        let seconds = field(1)? * HOUR + field(4)? * MINUTE + field(7)?;

        let (month, day) = date_at_end(&text.as_bytes()[..at])?;
        Some(Self((DAYS_BEFORE_MONTH.get(month)? + day - 1) * DAY + seconds))
    }

    /// The seconds from `earlier` to this, the short way round the year.
    pub fn since(self, earlier: Self) -> i64 {
        (self.0 - earlier.0 + YEAR / 2).rem_euclid(YEAR) - YEAR / 2
    }

    pub fn hour(self) -> i64 {
        self.0 / HOUR
    }
}

/// The seconds of dmesg's `[  512.345678]`, or of kmsg's `4,1,512345678,-;`.
pub fn uptime(text: &str) -> Option<i64> {
    let [seconds, of_kmsg] = groups(regex!(r"\[ *(\d{1,9})\.\d{6}\]|^\d+,\d+,(\d+)\d{6},"), text)?;
    seconds.parse().or(of_kmsg.parse()).ok()
}

/// The month whose short name and a space start `text`, from 0.
pub fn month(text: &str) -> Option<usize> {
    MONTHS.iter().position(|month| text.starts_with(month))
}

/// The month, from 0, and the day.
fn date_at_end(text: &[u8]) -> Option<(usize, i64)> {
    let digit = |byte: u8| byte.is_ascii_digit().then(|| byte - b'0');
    let pair = |tens: u8, ones: u8| Some(10 * digit(tens).unwrap_or(0) + digit(ones)?);
    let (month, day) = match *text {
        [.., a, b, c, b' ', tens, ones] if c.is_ascii_lowercase() => {
            (MONTHS.iter().position(|month| month.as_bytes()[..3] == [a, b, c])?, pair(tens, ones)?)
        }
        [.., a, b, b'-' | b'/', tens, ones] | [.., a, b, tens, ones] => {
            (usize::from(pair(a, b)?).checked_sub(1)?, pair(tens, ones)?)
        }
        _ => return None,
    };
    Some((month, day.into()))
}
