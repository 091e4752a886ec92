//! Steps through the frames of one segment file, and over damage between them.

use std::io;
use std::ops::Range;
use std::sync::Arc;

use super::frame::{HEADER_BYTES, Header, MAGIC};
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
    pub offset: u64,
    buffer: Vec<u8>,
    buffered: Range<u64>,
}

impl Scan {
    pub fn new(file: Arc<dyn File>) -> Self {
        Self { file, offset: 0, buffer: Vec::new(), buffered: 0..0 }
    }

    /// Looks at `offset`, reading nothing past `limit`.
    pub fn peek(&mut self, limit: u64) -> io::Result<Found> {
        let start = self.offset;
        let mut at = start;
        while at + HEADER_BYTES as u64 <= limit {
            let bytes = self.load(at, HEADER_BYTES, limit)?;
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
    pub fn load(&mut self, at: u64, wanted: usize, limit: u64) -> io::Result<&[u8]> {
        if at < self.buffered.start || at + wanted as u64 > self.buffered.end {
            let bytes = wanted.max(READ_AHEAD_BYTES.min(limit.saturating_sub(at) as usize));
            // Growing only, short of giving back what a huge event took, saves clearing it each time.
            self.buffer.truncate(bytes.max(2 * READ_AHEAD_BYTES));
            self.buffer.shrink_to(bytes.max(2 * READ_AHEAD_BYTES));
            self.buffer.resize(bytes.max(self.buffer.len()), 0);
            self.buffered = at..at;
            self.file.read(at, &mut self.buffer[..bytes])?;
            self.buffered.end += bytes as u64;
        }
        Ok(self.loaded(at..self.buffered.end))
    }

    /// Part of what was loaded last.
    pub fn loaded(&self, range: Range<u64>) -> &[u8] {
        &self.buffer[(range.start - self.buffered.start) as usize..(range.end - self.buffered.start) as usize]
    }
}
