//! One line of an inbox file: `<CRC-32C of the body, 8 hex digits> <body>\n`.

use std::str::FromStr;

use auditwire_crds::ListenerHello;

use crate::host::Millis;

pub const FORMAT: u32 = 1;
pub const MAX_BYTES: usize = crate::intake::MAX_EVENT_BYTES + 64;

#[derive(Debug, PartialEq)]
pub enum Line<'a> {
    Hello(ListenerHello),
    Event {
        transaction: u64,
        json: &'a [u8],
    },
    Commit {
        transaction: u64,
    },
    Rollback {
        transaction: u64,
    },
    /// Committed events that the listener could not write.
    Missed {
        count: u64,
        from: Millis,
        to: Millis,
    },
    /// Spooled earlier. Erasing goes left to right, so even a half-erased line starts with a space.
    Erased,
    Damaged,
}

impl<'a> Line<'a> {
    pub fn parse(line: &'a [u8]) -> Self {
        let is_sound = |(checksum, body)| hex::FromHex::from_hex(checksum) == Ok(crc32c::crc32c(body).to_be_bytes());
        match line {
            [b' ', ..] => Self::Erased,
            _ if split(line).is_some_and(is_sound) => Self::parse_sound(line),
            _ => Self::Damaged,
        }
    }

    /// For a line whose checksum has been found right.
    pub fn parse_sound(line: &'a [u8]) -> Self {
        split(line).and_then(|(_, body)| Self::of_body(body)).unwrap_or(Self::Damaged)
    }

    fn of_body(body: &'a [u8]) -> Option<Self> {
        let (kind, rest) = first_word(body)?;
        Some(match kind {
            b"H" => Self::Hello(serde_json::from_slice(rest).ok()?),
            b"E" => {
                let (transaction, json) = first_word(rest)?;
                Self::Event { transaction: number(transaction)?, json }
            }
            b"C" => Self::Commit { transaction: number(rest)? },
            b"R" => Self::Rollback { transaction: number(rest)? },
            b"M" => {
                let (count, times) = first_word(rest)?;
                let (from, to) = first_word(times)?;
                Self::Missed { count: number(count)?, from: number(from)?, to: number(to)? }
            }
            _ => return None,
        })
    }
}

/// Into the checksum and the body.
fn split(line: &[u8]) -> Option<(&[u8], &[u8])> {
    first_word(line.strip_suffix(b"\n")?)
}

fn first_word(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let end = text.iter().position(|byte| *byte == b' ')?;
    Some((&text[..end], &text[end + 1..]))
}

fn number<T: FromStr>(digits: &[u8]) -> Option<T> {
    str::from_utf8(digits).ok()?.parse().ok()
}
