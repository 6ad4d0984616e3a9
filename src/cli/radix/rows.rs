//! `radix sort --rows`: a text table's own lines, in the order of one column.

use std::borrow::Cow;
use std::path::Path;

use serde_json::json;

use crate::cli::Ui;
use crate::cli::bench::DeviceArgs;
use crate::cli::files::Output;
use crate::compute::radix::{self, Shape};
use crate::data::{Reader, with_column};
use crate::error::Result;

pub struct RowSort<'a> {
    pub path: &'a Path,
    pub column: Option<&'a str>,
    pub descending: bool,
    pub device: &'a DeviceArgs,
}

impl RowSort<'_> {
    pub fn run(&self, reader: Reader, mut output: Output, ui: &Ui) -> Result<()> {
        output.require_text("--rows")?;
        let Some((keys, offsets, rows)) = output.read(|| reader.whole_rows(self.path, self.column))? else {
            return output.write_lines(
                "radix sort",
                0,
                &|_| Ok(()),
                &|| json!({"header": null, "row": []}),
                json!({"items": 0}),
            );
        };
        let mut offsets = offsets.into_vec()?;
        let shape = Shape { len: keys.len(), key_width: keys.dtype().width(), value_size: size_of::<u64>() };
        let device = self.device.device.for_job(radix::sort_job(shape), ui)?;
        let facts = json!({"items": keys.len(), "dtype": keys.dtype(), "device": device.hardware().name});
        output.compute(|| with_column!(keys, keys => radix::sort(&device, &mut keys.into_vec()?, &mut offsets, self.descending, &())))?;
        output.copied(device.copy_time());
        let as_json = || {
            let header = Some(line(&rows.heading)).filter(|header| !header.is_empty());
            json!({"header": header, "row": offsets.iter().map(|&offset| line(rows.row(offset))).collect::<Vec<_>>()})
        };
        output.write_lines("radix sort", offsets.len(), &|out| rows.write(&offsets, out), &as_json, facts)
    }
}

/// Without its end.
fn line(bytes: &[u8]) -> Cow<'_, str> {
    let bytes = bytes.strip_suffix(b"\n").unwrap_or(bytes);
    String::from_utf8_lossy(bytes.strip_suffix(b"\r").unwrap_or(bytes))
}
