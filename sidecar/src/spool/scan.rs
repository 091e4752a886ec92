//! Steps through the frames of one segment file, and over damage between them.

use std::io;
use std::ops::Range;
use std::sync::Arc;

use super::frame::{HEADER_BYTES, Header, MAGIC};
use super::log::Log;
use super::recent::Stretch;
use crate::host::File;

const READ_AHEAD_BYTES: usize = 128 << 10;

pub enum Found {
    /// A sound header at `offset`, whose payload lies within the file.
    Frame(Header),
    /// Bytes that were skipped because no frame starts in them.
    Junk(Range<u64>),
    /// Nothing more, or the first part of a frame.
    End,
}

pub struct Scan {
    pub file: Arc<dyn File>,
    /// The segment's first sequence.
    pub segment: u64,
    pub offset: u64,
    loaded: Arc<Stretch>,
}

impl Scan {
    pub fn open(log: &Log, segment: u64) -> io::Result<Self> {
        Ok(Self { file: log.host.open(&log.path(segment))?, segment, offset: 0, loaded: Arc::default() })
    }

    /// Looks at `offset`, reading nothing past `limit`.
    pub fn peek(&mut self, log: &Log, limit: u64) -> io::Result<Found> {
        let start = self.offset;
        let mut at = start;
        while at + HEADER_BYTES as u64 <= limit {
            let bytes = self.load(log, at, HEADER_BYTES, limit)?;
            match Header::decode(bytes) {
                Some(_) if at > start => return Ok(self.skip_to(at)),
                Some(header) if at + header.frame_bytes() as u64 <= limit => return Ok(Found::Frame(header)),
                Some(_) => return Ok(Found::End),
                None => at += 1 + memchr::memchr(MAGIC[0], &bytes[1..]).unwrap_or(bytes.len() - 1) as u64,
            }
        }
        Ok(if at > start { self.skip_to(limit) } else { Found::End })
    }

    fn skip_to(&mut self, offset: u64) -> Found {
        Found::Junk(std::mem::replace(&mut self.offset, offset)..offset)
    }

    /// At least `wanted` bytes from `at` on.
    pub fn load(&mut self, log: &Log, at: u64, wanted: usize, limit: u64) -> io::Result<&[u8]> {
        if self.loaded.starting_at(at, wanted).is_none() {
            self.loaded = match log.recent(self.segment, at, wanted) {
                Some(stretch) => stretch,
                None => self.read(at, wanted.max(READ_AHEAD_BYTES.min(limit.saturating_sub(at) as usize)))?,
            };
        }
        Ok(self.loaded.starting_at(at, wanted).unwrap_or_default())
    }

    fn read(&mut self, offset: u64, count: usize) -> io::Result<Arc<Stretch>> {
        // Using the last buffer again saves clearing a new one.
        let mut bytes = Arc::into_inner(std::mem::take(&mut self.loaded)).unwrap_or_default().bytes;
        bytes.resize(count, 0);
        bytes.shrink_to(2 * READ_AHEAD_BYTES);
        self.file.read(offset, &mut bytes)?;
        Ok(Arc::new(Stretch { offset, bytes, is_original: false }))
    }

    /// Part of what was loaded last.
    pub fn loaded(&self, range: Range<u64>) -> &[u8] {
        &self.loaded.bytes[(range.start - self.loaded.offset) as usize..(range.end - self.loaded.offset) as usize]
    }

    /// The source and the records of the loaded frame at `start`, unless it is damaged.
    pub fn frame(&self, start: u64, header: &Header) -> Option<(&str, &[u8])> {
        let bytes = self.loaded.starting_at(start, header.frame_bytes())?;
        if self.loaded.is_original { header.open_unchecked(bytes) } else { header.open(bytes) }
    }
}
