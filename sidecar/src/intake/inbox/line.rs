//! One line of an inbox file: `<CRC-32C of the body, 8 hex digits> <body>\n`.

use auditwire_crds::ListenerHello;

use crate::host::Millis;

pub const FORMAT: u32 = 1;
pub const MAX_BYTES: usize = crate::intake::MAX_EVENT_BYTES + 64;

#[derive(Debug, PartialEq)]
pub enum Line<'a> {
    Hello(ListenerHello),
    Event {
        transaction: u64,
        json: &'a str,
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
        if line.starts_with(b" ") { Self::Erased } else { Self::parse_legible(line).unwrap_or(Self::Damaged) }
    }

    fn parse_legible(line: &'a [u8]) -> Option<Self> {
        let (checksum, body) = str::from_utf8(line).ok()?.strip_suffix('\n')?.split_once(' ')?;
        if u32::from_str_radix(checksum, 16).ok()? != crc32c::crc32c(body.as_bytes()) {
            return None;
        }
        Some(match body.split_once(' ')? {
            ("H", json) => Self::Hello(serde_json::from_str(json).ok()?),
            ("E", rest) => {
                let (transaction, json) = rest.split_once(' ')?;
                Self::Event { transaction: transaction.parse().ok()?, json }
            }
            ("C", transaction) => Self::Commit { transaction: transaction.parse().ok()? },
            ("R", transaction) => Self::Rollback { transaction: transaction.parse().ok()? },
            ("M", rest) => {
                let (count, times) = rest.split_once(' ')?;
                let (from, to) = times.split_once(' ')?;
                Self::Missed { count: count.parse().ok()?, from: from.parse().ok()?, to: to.parse().ok()? }
            }
            _ => return None,
        })
    }
}
