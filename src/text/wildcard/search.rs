//! Searches inputs in order: small files a thread each, a large one in parts, and pipes as their lines come.

use std::fs::{File, Metadata};
use std::io::{Read, Seek, SeekFrom};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use walkdir::WalkDir;

use super::ordered::{self, Sender};
use super::select::{Batch, Query, Selector};
use crate::error::{Error, Result, bail};
use crate::input::{self, Blocks, Input, Part};
use crate::process;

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
}

pub struct Search<'a> {
    query: &'a Query,
    /// Search the files under directories.
    pub recursive: bool,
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

impl<'a> Search<'a> {
    pub fn new(query: &'a Query) -> Self {
        Self { query, recursive: false, output: None, threads: process::threads().min(MOST_THREADS), part: PART }
    }

    /// Tells `report` what each input holds, in order, until it returns false.
    pub fn run(&self, inputs: &[Input], report: &mut dyn FnMut(&Input, Event) -> bool) -> Result<()> {
        let threads = if self.recursive { self.threads } else { self.threads.min(inputs.len()) };
        let work = |scanner: &mut Scanner, (input, found): (Input, Result<()>), send: Sender<Message>| {
            if send(Message::Start(input.clone())) {
                let last = match found.and_then(|()| self.suits_a_worker(&input)) {
                    Ok(false) => Message::Deferred,
                    Ok(true) => {
                        let send = &mut |event| send(Message::Event(event));
                        Message::Event(Event::Done(self.read(&input, scanner, send)))
                    }
                    Err(error) => Message::Event(Event::Done(Err(error))),
                };
                send(last);
            }
        };
        let (mut current, mut scanner) = (Input::Stdin, Scanner::new(self.query));
        let take = &mut |message| match message {
            Message::Start(input) => {
                current = input;
                process::phase(format!("searching {}", String::from_utf8_lossy(current.name())));
                true
            }
            Message::Event(event) => report(&current, event),
            Message::Deferred => {
                let mut wanted = true;
                let result = self.read(&current, &mut scanner, &mut |event| {
                    wanted = wanted && report(&current, event);
                    wanted
                });
                wanted && report(&current, Event::Done(result))
            }
        };
        let jobs = inputs.iter().flat_map(|input| self.expand(input));
        ordered::run(threads, jobs, || Scanner::new(self.query), work, take)
    }

    /// `input`, or the regular files under it in the order of their names. Links inside it are not followed.
    fn expand(&self, input: &Input) -> Box<dyn Iterator<Item = (Input, Result<()>)> + Send> {
        let Input::Path(path) = input else { return Box::new([(Input::Stdin, Ok(()))].into_iter()) };
        if !self.recursive || !path.is_dir() {
            return Box::new([(input.clone(), Ok(()))].into_iter());
        }
        let root = path.clone();
        let named = |path: &Path| Input::Path(path.to_owned());
        Box::new(WalkDir::new(path).sort_by_file_name().into_iter().filter_map(move |entry| match entry {
            Ok(entry) => entry.file_type().is_file().then(|| (named(entry.path()), Ok(()))),
            Err(cause) => {
                let error = cause.io_error().map_or_else(|| Error::new(&cause), Error::new);
                Some((named(cause.path().unwrap_or(&root)), Err(error)))
            }
        }))
    }

    fn suits_a_worker(&self, input: &Input) -> Result<bool> {
        let metadata = input.metadata()?;
        if metadata.is_dir() {
            bail!("it is a directory"; "add -r to search the files under it");
        }
        let identity = |metadata: &Metadata| (metadata.is_file(), metadata.dev(), metadata.ino());
        if metadata.is_file() && self.output.as_ref().is_some_and(|output| identity(output) == identity(&metadata)) {
            bail!("the output goes to this file, so it was not searched"; "write the output elsewhere");
        }
        let splits = || self.is_large(&metadata) && input.open().is_ok_and(|file| input::is_plain(&file, 0));
        Ok(*input != Input::Stdin && metadata.is_file() && !splits())
    }

    fn is_large(&self, metadata: &Metadata) -> bool {
        metadata.is_file() && metadata.len() > 2 * self.part
    }

    fn read(&self, input: &Input, scanner: &mut Scanner, send: Sender<Event>) -> Result<()> {
        let mut file = input.open()?;
        let before = file.metadata()?;
        let mut tally = Tally { room: self.query.limit, scanned: 0, blocks: 0, has_inner_cr: false };
        if tally.room == 0 {
            return Ok(());
        }
        let take = &mut |batch| tally.pass_on(batch, send);
        // Standard input may be a file of which someone has read the start.
        let origin = self.is_large(&before).then(|| file.stream_position()).transpose()?;
        match origin.filter(|&origin| input::is_plain(&file, origin)) {
            Some(origin) => {
                self.read_in_parts(&file, origin, before.len(), take)?;
                file.seek(SeekFrom::Start(before.len()))?;
            }
            None => scanner.stream(&mut input::text(Box::new(&file))?, take)?,
        }
        if before.is_file() && file.metadata().is_ok_and(|after| after.len() < before.len()) {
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
        let work = |scanner: &mut Scanner, range, send: Sender<Result<Batch>>| {
            send(Part::new(file, origin, range).map_err(Error::from).and_then(|part| scan(scanner, part)));
        };
        let mut result = Ok(());
        let take = &mut |batch: Result<Batch>| {
            batch.map(&mut *take).unwrap_or_else(|error| {
                result = Err(error);
                false
            })
        };
        ordered::run(threads, parts, || Scanner::new(self.query), work, take)?;
        result
    }
}

/// Joins the batches of one input.
struct Tally {
    room: u64,
    scanned: u64,
    blocks: u64,
    has_inner_cr: bool,
}

impl Tally {
    fn pass_on(&mut self, mut batch: Batch, send: Sender<Event>) -> bool {
        batch.truncate(self.room);
        batch.numbers.iter_mut().for_each(|number| *number += self.scanned);
        self.scanned += batch.scanned;
        self.blocks += batch.blocks;
        self.has_inner_cr |= batch.has_inner_cr;
        self.room -= batch.selected;
        (batch.selected == 0 || send(Event::Lines(batch))) && self.room > 0
    }
}

struct Scanner<'a> {
    blocks: Blocks,
    selector: Selector<'a>,
}

impl<'a> Scanner<'a> {
    fn new(query: &'a Query) -> Self {
        Self { blocks: Blocks::default(), selector: Selector::new(query) }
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
