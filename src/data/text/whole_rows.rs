//! A table's rows as the file spells them, to be written again in another order.

use std::io::{self, Write};
use std::path::Path;

use super::pass::{Pass, Wanted};
use super::rows::{Rows, Syntax, next_line};
use super::{Opened, Text};
use crate::data::select::Request;
use crate::data::{Array, Column, Reader};
use crate::device::prefetch_after;
use crate::error::Result;

/// How many rows ahead of the one being written the next is asked for.
const AHEAD: usize = 16;

pub struct WholeRows {
    text: Text,
    syntax: Syntax,
    /// The lines that name the columns. Empty if there are none.
    pub heading: Vec<u8>,
    /// What ends the first row, for a last one that has no end.
    line_end: &'static [u8],
}

impl WholeRows {
    /// The requested column, each row's offset, and the rows. None if there are no rows.
    pub(in crate::data) fn read(
        text: Text,
        reader: &Reader,
        path: &Path,
        request: Request,
    ) -> Result<Option<(Column, Array<u64>, Self)>> {
        let Some(mut opened) = Opened::new(text.held()?, reader, path, &[request])? else { return Ok(None) };
        let (position, role) = opened.choose(&[request])?[0];
        let mut columns = opened
            .read_all(Pass::new(vec![Wanted::column(position, role, &request, &opened.layout)]).with_offsets())?;
        let (offsets, keys) = (columns.remove(1).ids.into_array()?, columns.remove(0).ids);
        let Opened { text, layout, .. } = opened;
        let all = text.window().text;
        let line_end: &[u8] = if all[..next_line(all, layout.first)].ends_with(b"\r\n") { b"\r\n" } else { b"\n" };
        let heading = all[layout.heading].to_vec();
        Ok(Some((keys, offsets, Self { text, syntax: layout.syntax, heading, line_end })))
    }

    /// The row at `offset`, with its line end if it has one.
    pub fn row(&self, offset: u64) -> &[u8] {
        let (text, start) = (self.text.window().text, offset as usize);
        let line = &text[start..next_line(text, start)];
        if !line.contains(&b'"') {
            return line;
        }
        let mut rows = Rows::new(text, start, &self.syntax);
        rows.line(&mut Vec::new()).map_or(line, |_| &text[start..rows.at])
    }

    /// Writes the heading, and then the rows at `offsets`.
    pub fn write(&self, offsets: &[u64], out: &mut dyn Write) -> io::Result<()> {
        let mut write_line = |line: &[u8]| {
            out.write_all(line)?;
            if matches!(line, [] | [.., b'\n' | b'\r']) { Ok(()) } else { out.write_all(self.line_end) }
        };
        write_line(&self.heading)?;
        let text = self.text.window().text.as_ptr();
        for (index, &offset) in offsets.iter().enumerate() {
            prefetch_after(text, offsets.get(index + AHEAD).map_or(0, |&later| later as usize));
            write_line(self.row(offset))?;
        }
        Ok(())
    }
}
