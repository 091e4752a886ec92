//! One inbox file, read a stretch at a time while its writer may still be appending.

use std::fs::{File, OpenOptions};
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;

use super::line;
use super::transactions::Span;

/// Of lines that are read again.
const LOOK_AHEAD_BYTES: u64 = 64 << 10;
/// Transactions commit in nearly, but not quite, the order of their events.
const LOOK_BACK_BYTES: u64 = 4 << 10;

/// Splits `<writer>.<counter>.inbox`.
pub fn parse_name(name: &str) -> Option<(&str, u64)> {
    let (writer, counter) = name.strip_suffix(".inbox")?.split_once('.')?;
    Some((writer, counter.parse().ok().filter(|_| counter.len() == 10)?))
}

pub fn name(writer: &str, counter: u64) -> String {
    format!("{writer}.{counter:010}.inbox")
}

/// A stretch of some segment, in memory.
#[derive(Default)]
pub struct Window {
    segment: u64,
    offset: u64,
    bytes: Vec<u8>,
}

impl Window {
    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    pub fn lines(&self) -> impl Iterator<Item = (Span, &[u8])> {
        let mut start = 0;
        std::iter::from_fn(move || {
            let rest = self.bytes.get(start..).filter(|rest| !rest.is_empty())?;
            let line = memchr::memchr(b'\n', rest).map_or(rest, |end| &rest[..=end]);
            let span = Span { segment: self.segment, offset: self.offset + start as u64, bytes: line.len() };
            start += line.len();
            Some((span, line))
        })
    }

    pub fn get(&self, span: Span) -> Option<&[u8]> {
        let start = span.offset.checked_sub(self.offset).filter(|_| span.segment == self.segment)?;
        self.bytes.get(start as usize..)?.get(..span.bytes)
    }
}

pub struct Segment {
    file: File,
    counter: u64,
    next_line: u64,
}

impl Segment {
    pub fn open(path: &Path, counter: u64) -> io::Result<Self> {
        Ok(Self { file: OpenOptions::new().read(true).write(true).open(path)?, counter, next_line: 0 })
    }

    /// Reads the whole lines among the next `wanted` bytes, or among more if there is none, up to what a line may hold.
    /// Also returns whether more may follow.
    pub fn read_on(&mut self, mut wanted: usize) -> io::Result<(Window, bool)> {
        let size = self.file.metadata()?.len().max(self.next_line);
        loop {
            let end = size.min(self.next_line + wanted as u64);
            let mut window = self.read(self.next_line..end)?;
            match memchr::memrchr(b'\n', &window.bytes) {
                Some(last) => window.bytes.truncate(last + 1),
                None if window.size() >= line::MAX_BYTES => {}
                None if end == size => window.bytes.clear(),
                None => {
                    wanted = line::MAX_BYTES.min(2 * wanted);
                    continue;
                }
            }
            self.next_line += window.size() as u64;
            return Ok((window, end < size));
        }
    }

    /// Reads a line once more. Its neighbours are mostly wanted next, so they are read with it.
    pub fn read_again<'a>(&self, span: Span, window: &'a mut Window) -> io::Result<&'a [u8]> {
        if window.get(span).is_none() {
            let start = span.offset.saturating_sub(LOOK_BACK_BYTES);
            let end = self.next_line.min(start + LOOK_AHEAD_BYTES).max(span.offset + span.bytes as u64);
            *window = self.read(start..end)?;
        }
        Ok(window.get(span).unwrap_or_default())
    }

    fn read(&self, range: Range<u64>) -> io::Result<Window> {
        let mut bytes = vec![0; (range.end - range.start) as usize];
        self.file.read_exact_at(&mut bytes, range.start)?;
        Ok(Window { segment: self.counter, offset: range.start, bytes })
    }

    pub fn overwrite(&self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        self.file.write_all_at(bytes, offset)
    }
}
