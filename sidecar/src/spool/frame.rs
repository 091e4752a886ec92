//! A frame: events that were accepted together, under one checksum.
//!
//! ```text
//! magic 4 | header CRC u32 | payload CRC u32 | payload length u32 | count u32 | first sequence u64 | accepted i64
//! payload: source length u8 | source | records
//! ```
//! Numbers are little-endian and checksums are CRC-32C. The header has a checksum of its own, so
//! that its length can be trusted and the next frame found after damage.

use bytes::{Buf, BufMut};

use crate::host::Millis;

/// Not valid UTF-8, so no event's text holds it. The last byte is the format's version.
pub const MAGIC: [u8; 4] = [0xF5, b'A', b'W', 1];
pub const HEADER_BYTES: usize = 36;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    payload_checksum: u32,
    pub payload_bytes: usize,
    pub first: u64,
    /// One past the last sequence.
    pub end: u64,
    pub accepted: Millis,
}

impl Header {
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let mut fields = bytes.get(..HEADER_BYTES)?.strip_prefix(&MAGIC)?;
        if fields.get_u32_le() != crc32c::crc32c(fields) {
            return None;
        }
        let (payload_checksum, payload_bytes) = (fields.get_u32_le(), fields.get_u32_le() as usize);
        let (count, first) = (fields.get_u32_le(), fields.get_u64_le());
        Some(Self {
            payload_checksum,
            payload_bytes,
            first,
            end: first.checked_add(count.into())?,
            accepted: fields.get_i64_le(),
        })
    }

    pub fn frame_bytes(&self) -> usize {
        HEADER_BYTES + self.payload_bytes
    }

    /// The source and the records of the frame at the start of `bytes`, if it is whole.
    pub fn open<'a>(&self, bytes: &'a [u8]) -> Option<(&'a str, &'a [u8])> {
        let payload = bytes.get(HEADER_BYTES..self.frame_bytes())?;
        self.open_unchecked(bytes).filter(|_| crc32c::crc32c(payload) == self.payload_checksum)
    }

    /// For a frame that has never left memory.
    pub fn open_unchecked<'a>(&self, bytes: &'a [u8]) -> Option<(&'a str, &'a [u8])> {
        let (source_bytes, rest) = bytes.get(HEADER_BYTES..self.frame_bytes())?.split_first()?;
        let (source, records) = rest.split_at_checked(usize::from(*source_bytes))?;
        Some((str::from_utf8(source).ok()?, records))
    }
}

/// An upper bound on what [`encode`] writes.
pub fn size(source: &str, records: &[u8]) -> usize {
    HEADER_BYTES + 1 + source.len() + records.len()
}

pub fn encode(out: &mut Vec<u8>, first: u64, count: u32, accepted: Millis, source: &str, records: &[u8]) {
    let source = &source[..source.floor_char_boundary(u8::MAX.into())];
    let start = out.len();
    out.resize(start + HEADER_BYTES, 0);
    out.put_u8(source.len() as u8);
    out.extend_from_slice(source.as_bytes());
    out.extend_from_slice(records);

    let (header, payload) = out[start..].split_at_mut(HEADER_BYTES);
    let (mut lead, fields) = header.split_at_mut(8);
    let mut rest = &mut *fields;
    rest.put_u32_le(crc32c::crc32c(payload));
    rest.put_u32_le(payload.len() as u32);
    rest.put_u32_le(count);
    rest.put_u64_le(first);
    rest.put_i64_le(accepted);
    lead.put_slice(&MAGIC);
    lead.put_u32_le(crc32c::crc32c(fields));
}
