//! One iteration in the columns of the classic mpiJava benchmark.

pub const CLASSIC_COLUMNS: [&str; 8] =
    ["seconds", "us", "bytes_per_us", "ranks", "floor_log2_ranks", "log2_ranks", "bytes", "floor_log4_bytes"];

pub fn classic_row(us: f64, ranks: usize, bytes: u64) -> [String; 8] {
    // From the exact time: a short broadcast takes no whole microsecond.
    let rate = if us > 0.0 { bytes as f64 / us } else { 0.0 };
    [
        format!("{:.6}", us / 1e6),
        (us as u64).to_string(),
        format!("{rate:.6}"),
        ranks.to_string(),
        ranks.ilog2().to_string(),
        format!("{:.6}", (ranks as f64).log2()),
        bytes.to_string(),
        bytes.checked_ilog(4).unwrap_or(0).to_string(),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_have_six_decimals_and_exact_logarithms() {
        assert_eq!(classic_row(12.25, 6, 49).join(" "), "0.000012 12 4.000000 6 2 2.584963 49 2");
        assert_eq!(classic_row(0.0, 1, 0).join(" "), "0.000000 0 0.000000 1 0 0.000000 0 0");
        for power in 1..32 {
            let row = classic_row(1.0, 1 << power, 1 << (2 * power));
            assert_eq!(
                [&row[4], &row[5], &row[7]],
                [&format!("{power}"), &format!("{power}.000000"), &format!("{power}")]
            );
            assert_eq!(classic_row(1.0, 1, (1 << (2 * power)) - 1)[7], (power - 1).to_string());
        }
    }
}
