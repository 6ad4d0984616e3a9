//! Searches inputs in order: small files a thread each, a large one in parts, and pipes as their lines come.

use std::fs::{File, Metadata};
use std::io::{Read, Seek, SeekFrom};
use std::os::unix::fs::MetadataExt;

use super::batch::Batch;
use super::context::Trimmer;
use super::ordered::{self, Sender, Weighed};
use super::select::{Detail, Query, Selector};
use super::walk::{Found, Walk};
use crate::error::{Error, Result, bail};
use crate::input::{self, Blocks, Input, Part};
use crate::process;

/// A file up to this long is read in one call.
const SMALL: u64 = 64 << 10;

/// How much of a large file a thread takes at a time.
const PART: u64 = 2 << 20;

/// More threads than this only wait for memory, and each holds output.
const MOST_THREADS: usize = 32;

pub enum Event {
    /// More selected lines, numbered from the start of the input.
    Lines(Batch),
    /// The file became shorter while it was read.
    Shrank,
    /// The whole input is one line with CRs in it, so those were probably meant to end lines.
    OnlyCrs,
    /// The input is finished.
    Done(Result<()>),
    /// The next event may be long in coming, so output should be flushed.
    Lull,
}

pub struct Search<'a> {
    query: &'a Query,
    pub walk: Walk,
    /// The file that selected lines go to. Searching it would never end.
    pub output: Option<Metadata>,
    pub(super) threads: usize,
    pub(super) part: u64,
}

enum Message {
    Start(Input),
    Event(Event),
    /// The input is left to the calling thread: it is large, or reading it ahead could block or consume it.
    Deferred,
}

impl Weighed for Message {
    fn bytes(&self) -> usize {
        if let Self::Event(Event::Lines(batch)) = self { batch.bytes() } else { 0 }
    }
}

impl Weighed for Result<Batch> {
    fn bytes(&self) -> usize {
        self.as_ref().map_or(0, Batch::bytes)
    }
}

type Report<'a> = &'a mut dyn FnMut(&Input, Event) -> bool;

impl<'a> Search<'a> {
    pub fn new(query: &'a Query) -> Self {
        Self { query, walk: Walk::default(), output: None, threads: process::threads().min(MOST_THREADS), part: PART }
    }

    /// Tells `report` what each input holds, in order, until it returns false.
    pub fn run(&self, inputs: &[Input], report: Report) -> Result<()> {
        let threads = if self.walk.recursive { self.threads } else { self.threads.min(inputs.len()) };
        let work = |scanner: &mut Scanner, (input, found): (Input, Result<Found>), send: Sender<Message>| {
            if !send(Message::Start(input.clone())) {
                return Message::Event(Event::Done(Ok(())));
            }
            let last = self.read_on_worker(&input, found, scanner, &mut |event| send(Message::Event(event)));
            last.unwrap_or_else(|error| Message::Event(Event::Done(Err(error))))
        };
        let (mut current, mut scanner) = (Input::Stdin, Scanner::new(self.query));
        let take = &mut |messages: Vec<Message>| {
            let pass_on = |message| match message {
                Message::Start(input) => {
                    current = input;
                    true
                }
                Message::Event(event) => report(&current, event),
                Message::Deferred => before_waiting(&current, report) && self.read_here(&current, &mut scanner, report),
            };
            messages.into_iter().all(pass_on) && before_waiting(&current, report)
        };
        let jobs = inputs.iter().flat_map(|input| self.walk.expand(input));
        ordered::run(threads, jobs, || Scanner::new(self.query), work, take)
    }

    /// The last message about the input.
    fn read_on_worker(
        &self,
        input: &Input,
        found: Result<Found>,
        scanner: &mut Scanner,
        send: Sender<Event>,
    ) -> Result<Message> {
        if found? == Found::Named {
            let metadata = input.metadata()?;
            if metadata.is_dir() {
                bail!("it is a directory"; "add -r to search the files under it");
            }
            if *input == Input::Stdin || !metadata.is_file() {
                return Ok(Message::Deferred);
            }
        }
        let file = input.open()?;
        let metadata = file.metadata()?;
        if self.is_large(&metadata) && input::is_plain(&file, 0) {
            return Ok(Message::Deferred);
        }
        Ok(Message::Event(Event::Done(self.read(file, &metadata, scanner, send))))
    }

    /// On the calling thread. Says whether more inputs are wanted.
    fn read_here(&self, input: &Input, scanner: &mut Scanner, report: Report) -> bool {
        let mut wanted = true;
        let send = &mut |event| {
            wanted = wanted && report(input, event) && report(input, Event::Lull);
            wanted
        };
        let opened = input.open().and_then(|file| Ok((file.metadata()?, file)));
        let result = opened.map_err(Error::from).and_then(|(metadata, file)| self.read(file, &metadata, scanner, send));
        wanted && report(input, Event::Done(result))
    }

    fn require_not_the_output(&self, metadata: &Metadata) -> Result<()> {
        let identity = |metadata: &Metadata| (metadata.is_file(), metadata.dev(), metadata.ino());
        if metadata.is_file() && self.output.as_ref().is_some_and(|output| identity(output) == identity(metadata)) {
            bail!("the output goes to this file, so it was not searched"; "write the output elsewhere");
        }
        Ok(())
    }

    fn is_large(&self, metadata: &Metadata) -> bool {
        metadata.is_file() && metadata.len() > 2 * self.part
    }

    fn read(&self, mut file: File, before: &Metadata, scanner: &mut Scanner, send: Sender<Event>) -> Result<()> {
        self.require_not_the_output(before)?;
        if self.query.limit == 0 {
            return Ok(());
        }
        let mut tally = Tally::new(self.query);
        let take = &mut |batch| tally.pass_on(batch, send);
        // Standard input may be a file of which someone has read the start.
        let origin = self.is_large(before).then(|| file.stream_position()).transpose()?;
        let may_have_shrunk = match origin.filter(|&origin| input::is_plain(&file, origin)) {
            Some(origin) => {
                self.read_in_parts(&file, origin, before.len(), take)?;
                file.seek(SeekFrom::Start(before.len()))?;
                true
            }
            None if before.is_file() && (1..=SMALL).contains(&before.len()) => {
                !scanner.small_file(&file, before.len() as usize, take)?
            }
            None => {
                scanner.stream(&mut input::text(Box::new(&file))?, take)?;
                before.is_file()
            }
        };
        if may_have_shrunk && file.metadata().is_ok_and(|after| after.len() < before.len()) {
            send(Event::Shrank);
        }
        if tally.blocks == 1 && tally.has_inner_cr && tally.room > 0 {
            send(Event::OnlyCrs);
        }
        Ok(())
    }

    fn read_in_parts(&self, file: &File, origin: u64, end: u64, take: Sender<Batch>) -> Result<()> {
        let parts = (origin..end).step_by(self.part as usize).map(|start| start..end.min(start + self.part));
        let threads = self.threads.min(parts.size_hint().0);
        let map = input::map(file);
        let scan = |scanner: &mut Scanner, mut part: Part| {
            // Only reading checks that there is memory for a very long line.
            let map = map.as_ref().filter(|_| part.range.end.saturating_sub(part.range.start) <= 2 * PART);
            let mapped = map.and_then(|map| map.with(part.range.clone(), |text| scanner.gather_mapped(text)));
            mapped.map_or_else(|| scanner.gather(&mut part), Ok)
        };
        let work = |scanner: &mut Scanner, range, _: Sender<Result<Batch>>| {
            Part::new(file, origin, range).map_err(Error::from).and_then(|part| scan(scanner, part))
        };
        let mut result = Ok(());
        let mut pass_on = |batch: Result<Batch>| {
            batch.map(&mut *take).unwrap_or_else(|error| {
                result = Err(error);
                false
            })
        };
        let take = &mut |batches: Vec<_>| batches.into_iter().all(&mut pass_on);
        ordered::run(threads, parts, || Scanner::new(self.query), work, take)?;
        result
    }
}

/// Says whether more is wanted.
fn before_waiting(input: &Input, report: Report) -> bool {
    process::phase(format!("searching {}", String::from_utf8_lossy(input.name())));
    report(input, Event::Lull)
}

/// Joins the batches of one input.
struct Tally {
    room: u64,
    scanned: u64,
    blocks: u64,
    has_inner_cr: bool,
    trimmer: Option<Trimmer>,
}

impl Tally {
    fn new(query: &Query) -> Self {
        let trimmer = if let Detail::InContext(context) = query.detail { Some(Trimmer::new(context)) } else { None };
        Self { room: query.limit, scanned: 0, blocks: 0, has_inner_cr: false, trimmer }
    }

    /// Says whether more is wanted.
    fn pass_on(&mut self, mut batch: Batch, send: Sender<Event>) -> bool {
        batch.numbers.iter_mut().for_each(|number| *number += self.scanned);
        self.scanned += batch.scanned;
        self.blocks += batch.blocks;
        self.has_inner_cr |= batch.has_inner_cr;
        match &mut self.trimmer {
            Some(trimmer) => batch = trimmer.trim(&batch, self.room),
            None => batch.truncate(self.room),
        }
        self.room -= batch.selected;
        let owes_context = self.trimmer.as_ref().is_some_and(|trimmer| trimmer.wants_lines_after(self.scanned));
        (batch.is_empty() || send(Event::Lines(batch))) && (self.room > 0 || owes_context)
    }
}

struct Scanner<'a> {
    blocks: Blocks,
    selector: Selector<'a>,
    small_file: Vec<u8>,
}

impl<'a> Scanner<'a> {
    fn new(query: &'a Query) -> Self {
        Self { blocks: Blocks::default(), selector: Selector::new(query), small_file: Vec::new() }
    }

    /// Says whether one read gave the expected `length`, which saves the system calls that look for its end.
    fn small_file(&mut self, mut file: &File, length: usize, take: Sender<Batch>) -> Result<bool> {
        let mut buffer = std::mem::take(&mut self.small_file);
        buffer.resize(SMALL as usize + 1, 0);
        let filled = file.read(&mut buffer)?;
        let bytes = &buffer[..filled];
        if filled == length && bytes.ends_with(b"\n") && input::starts_plain(bytes) {
            let mut batch = Batch::default();
            self.selector.select(bytes, &mut batch);
            take(batch);
        } else {
            let rest = file.take(if filled == length { 0 } else { u64::MAX });
            self.stream(&mut input::text(Box::new(bytes.chain(rest)))?, take)?;
        }
        self.small_file = buffer;
        Ok(filled == length)
    }

    /// A batch for each read.
    fn stream(&mut self, reader: &mut dyn Read, take: Sender<Batch>) -> Result<()> {
        self.blocks.each(reader, &mut |block| {
            let mut batch = Batch::default();
            self.selector.select(block, &mut batch);
            take(batch)
        })
    }

    /// None if the last line lacks its newline, which only a copy can be given.
    fn gather_mapped(&mut self, text: &[u8]) -> Option<Batch> {
        let mut batch = Batch::default();
        input::each_block(text, &mut |block| self.selector.select(block, &mut batch))?;
        Some(batch)
    }

    /// One batch for it all.
    fn gather(&mut self, reader: &mut dyn Read) -> Result<Batch> {
        let mut batch = Batch::default();
        self.blocks.each(reader, &mut |block| {
            self.selector.select(block, &mut batch);
            true
        })?;
        Ok(batch)
    }
}
