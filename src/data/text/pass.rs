//! Reading the wanted columns from each window of a table, while finding their types and units.
//!
//! A cell that its column cannot hold changes how the column is read, and the window is read again. That keeps the
//! inner loops simple, and happens at most four times a column.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::body::{Body, CHUNK};
use super::cell::{Kind, Misfit, is_missing, is_missing_number, shown};
use super::chunk::{Plan, Reading, Stop};
use super::growing::{Growing, too_wide};
use super::layout::Layout;
use super::rows::{BadQuote, Fault};
use super::table::{Place, Table};
use super::tally::Remarks;
use super::unit::Unit;
use crate::data::select::{Request, Role};
use crate::data::{Dictionary, Keys};
use crate::error::{Error, Result};
use crate::sink::Progress;

/// A column of the result.
pub struct Wanted {
    /// Where its cells are in a row: one place, or all those of a matrix.
    positions: Vec<usize>,
    /// None for a matrix, whose cells are plain numbers and may not be missing.
    role: Option<Role>,
    /// What errors call `--dtype`, for this column.
    type_flag: &'static str,
    kind: Kind,
    /// Knows the cells that `--skip-missing` leaves out.
    pub is_missing: fn(&[u8]) -> bool,
    /// Numbers its text.
    pub words: Dictionary,
    unit: Option<FoundUnit>,
    /// Why it is refused if it stays [`Kind::TooWide`].
    too_wide: Option<Error>,
}

struct FoundUnit {
    unit: Unit,
    note: String,
    /// The error for the cell that showed it, if the other cells turn out not to share it.
    if_alone: Error,
}

impl Wanted {
    pub fn column(position: usize, role: Role, request: &Request, layout: &Layout) -> Self {
        let (look, name) = (layout.looks[position], layout.name_at(position).to_lowercase());
        let are_steps = look.like_steps
            && look.has_point
            && ["job", "jobid", "job_id", "jobidraw", "step", "stepid", "step_id"].contains(&&*name);
        let kind = if role == Role::Values && (look.has_text || are_steps) { Kind::Text } else { Kind::first(role) };
        let is_missing =
            if matches!(role, Role::Keys(_)) || kind == Kind::Text { is_missing } else { is_missing_number };
        let plain = Self::matrix(vec![position], kind);
        Self { role: Some(role), type_flag: request.type_flag.unwrap_or(plain.type_flag), is_missing, ..plain }
    }

    pub fn matrix(positions: Vec<usize>, kind: Kind) -> Self {
        Self {
            positions,
            role: None,
            type_flag: "--dtype",
            kind,
            is_missing,
            words: Dictionary::default(),
            unit: None,
            too_wide: None,
        }
    }
}

pub struct Pass {
    wanted: Vec<Wanted>,
    /// One for each of `wanted`, and then perhaps the rows' offsets.
    columns: Vec<Growing>,
    remarks: Remarks,
}

impl Pass {
    pub fn new(mut wanted: Vec<Wanted>) -> Self {
        let columns = wanted.iter_mut().map(|wanted| Growing::new(wanted.kind, std::mem::take(&mut wanted.words)));
        Self { columns: columns.collect(), wanted, remarks: Remarks::default() }
    }

    /// Adds a last column: where each row starts in the text, which must be one window.
    pub fn with_offsets(mut self) -> Self {
        self.columns.push(Growing::new(Kind::Unsigned, Dictionary::default()));
        self
    }

    /// Reads a window's rows, and returns where they end. A row that goes on in the next window is left for that.
    pub fn read(&mut self, table: &Table, progress: &dyn Progress) -> Result<usize> {
        let (window, mut end) = (table.window, table.window.text.len());
        let earlier: Vec<usize> = self.columns.iter().map(Growing::len).collect();
        let furthest = AtomicUsize::new(0);
        loop {
            let read_before = furthest.load(Relaxed);
            let done = |bytes: Range<usize>| {
                progress.advance(bytes.end.saturating_sub(bytes.start.max(read_before)) as u64);
                furthest.fetch_max(bytes.end, Relaxed);
                window.release(bytes);
            };
            let plan = self.plan(table);
            let body = Body { text: &window.text[..end], start: table.start(), chunk: CHUNK, plan: &plan, done: &done };
            let stop = match body.read(&mut self.columns) {
                Ok(tally) => {
                    self.remarks.add(&tally, &window);
                    return self.wanted.iter_mut().find_map(|wanted| wanted.too_wide.take()).map_or(Ok(end), Err);
                }
                Err(stop) => stop,
            };
            self.columns.iter_mut().zip(&earlier).for_each(|(column, &length)| column.truncate(length));
            match stop {
                Stop::Cell(row, position, misfit) => {
                    self.adapt(table, (row, position), plan.columns[position].part, misfit)?
                }
                Stop::Quote(row, BadQuote::NeverClosed) if !window.is_last => end = row,
                Stop::Quote(row, quote) => return Err(window.locate(row, quote.error())),
                Stop::Ragged(row, cells) => return Err(table.ragged(row, cells)),
                Stop::Fault(Fault(row, error)) => return Err(window.locate(row, error)),
            }
        }
    }

    fn plan<'a>(&self, table: &Table<'a>) -> Plan<'a> {
        let looks = &table.layout.looks;
        let unread = looks.iter().map(|look| Reading::new(if look.blank { Kind::Blank } else { Kind::Unread }, 0));
        let mut readings: Vec<Reading> = unread.collect();
        for (part, (wanted, column)) in self.wanted.iter().zip(&self.columns).enumerate() {
            let is_printed = matches!(wanted.role, Some(Role::Printed | Role::Values)) && column.kind == Kind::Real;
            for &position in &wanted.positions {
                readings[position] = Reading {
                    unit: wanted.unit.as_ref().map(|found| found.unit.clone()),
                    skips: table.reader.dialect.skip_missing.then_some(wanted.is_missing),
                    watches_steps: is_printed && looks[position].like_steps,
                    ..Reading::new(column.kind, part)
                };
            }
        }
        Plan::new(table.layout, readings, (self.columns.len() > self.wanted.len()).then_some(self.wanted.len()))
    }

    /// Changes how a column is read so that the cell at `place` fits, or else refuses that cell.
    fn adapt(&mut self, table: &Table, place: Place, part: usize, misfit: Misfit) -> Result<()> {
        let (wanted, column) = (&mut self.wanted[part], &mut self.columns[part]);
        let (cell, unreadable) = (table.cell(place), table.unreadable(place, wanted.role.is_some()));
        let type_flag = wanted.type_flag;
        let located = |error: Error| table.in_cell(place, error.renaming("--dtype", type_flag));
        match misfit {
            Misfit::Widen(kind) => {
                if kind == Kind::Real {
                    table.check_point(place.0, place.1).map_err(|error| error.renaming("--dtype", type_flag))?;
                }
                wanted.too_wide = (kind == Kind::TooWide).then(|| located(too_wide()));
                column.widen(kind).map_err(located)
            }
            Misfit::Broken(error) => Err(located(error)),
            Misfit::Missing => Err(unreadable),
            Misfit::NoNumber if is_missing_number(&cell) => Err(unreadable),
            Misfit::NoNumber => match wanted.role {
                None | Some(Role::Keys(_)) => Err(unreadable),
                Some(Role::Values) if column.len() > 0 => {
                    Err(unreadable.hint("if the values are text, add --text-values"))
                }
                Some(Role::Values) => {
                    wanted.too_wide = None;
                    column.widen(Kind::Text)
                }
                Some(_) => wanted.find_unit(table, place, column.len() > 0, unreadable),
            },
        }
    }

    /// The columns. What was left out, doubted or converted on the way is told.
    pub fn finish(self, table: &Table) -> Vec<Keys> {
        for found in self.wanted.iter().filter_map(|wanted| wanted.unit.as_ref()) {
            table.reader.sink.note(&format!("{}: {}", table.name, found.note));
        }
        self.remarks.tell(table.name, table.reader.sink);
        self.finish_quietly()
    }

    pub fn finish_quietly(self) -> Vec<Keys> {
        self.columns.into_iter().map(Growing::finish).collect()
    }
}

impl Wanted {
    /// Takes the unit of the cell at `place` for the column's. `has_plain` says that earlier windows had none.
    fn find_unit(&mut self, table: &Table, place: Place, has_plain: bool, unreadable: Error) -> Result<()> {
        let cell = table.cell(place);
        match (self.unit.take(), Unit::of(cell.trim_ascii())) {
            (None, Some(unit)) if !has_plain || unit == Unit::Size => {
                let column = table.column_name(place.1).map(|name| format!("in {name}, ")).unwrap_or_default();
                let if_alone = unreadable.hint("give each cell of the column this unit, or none");
                self.unit = Some(FoundUnit { note: column + &unit.note(&cell), unit, if_alone });
                Ok(())
            }
            (Some(found), None) if super::cell::is_number(&cell) => Err(found.if_alone),
            (Some(found), Some(other)) if other != found.unit => {
                let error = Error::new(format!("{} is not in the unit of the cells above it", shown(&cell)));
                Err(table.in_cell(place, error.hint("give the whole column in one unit")))
            }
            _ => Err(unreadable),
        }
    }
}
