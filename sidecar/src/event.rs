//! An event, and the record that stores it: a small header that filters read, then the JSON body.
//!
//! ```text
//! length u32 | kind u8 | flags u8 | time i64 | 5 × label length u16 | id type realm client key | body
//! ```
//! Numbers are little-endian; `length` counts the whole record.

pub use auditwire_crds::Risk;
use bytes::{Buf, BufMut};

use crate::host::Millis;

/// Labels are cut to this many bytes: anyone can type a client id at a failed login.
const MAX_LABEL_BYTES: usize = 1024;
const FIXED_BYTES: usize = 4 + 1 + 1 + 8 + 5 * 2;
/// A run becomes a frame of the spool. This bounds what readers hold at once, and what one damaged byte costs.
const RUN_BYTES: usize = 64 << 10;
const HIGH_RISK: u8 = 1;
const IN_DOUBT: u8 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    User = 0,
    Admin = 1,
    /// A notice from the dispatcher itself.
    System = 2,
    /// An application's own event: a CloudEvent.
    App = 3,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::User => "User",
            Self::Admin => "Admin",
            Self::System => "System",
            Self::App => "App",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Event<'a> {
    pub kind: Kind,
    pub risk: Risk,
    /// Keycloak died or stalled mid-commit, so the operation may not have happened.
    pub in_doubt: bool,
    pub time: Millis,
    pub id: &'a str,
    pub event_type: &'a str,
    /// Of an application event, the topic. See [`Self::realm_name`] and [`Self::topic`].
    pub realm: &'a str,
    /// Of an application event, the source.
    pub client: &'a str,
    /// Events with one key are delivered in order.
    pub key: &'a str,
    /// Keycloak's event object, or the CloudEvent: masked, compact and never empty.
    pub body: &'a [u8],
}

impl<'a> Event<'a> {
    pub fn realm_name(&self) -> &'a str {
        if self.kind == Kind::App { "" } else { self.realm }
    }

    pub fn topic(&self) -> &'a str {
        match self.kind {
            Kind::User | Kind::Admin => "keycloak",
            Kind::System => "auditwire",
            Kind::App => self.realm,
        }
    }

    /// The dispatcher's other events are checkpoints, which are no news.
    pub fn is_gap_notice(&self) -> bool {
        self.kind == Kind::System && self.risk == Risk::High
    }

    fn labels(&self) -> [&'a str; 5] {
        [self.id, self.event_type, self.realm, self.client, self.key]
            .map(|label| &label[..label.floor_char_boundary(MAX_LABEL_BYTES)])
    }

    fn record_bytes(&self) -> usize {
        FIXED_BYTES + self.labels().iter().map(|label| label.len()).sum::<usize>() + self.body.len()
    }

    pub fn encode(&self, out: &mut Vec<u8>) {
        let (labels, length) = (self.labels(), self.record_bytes());
        out.reserve(length);
        out.put_u32_le(length as u32);
        out.put_u8(self.kind as u8);
        out.put_u8(u8::from(self.risk == Risk::High) * HIGH_RISK + u8::from(self.in_doubt) * IN_DOUBT);
        out.put_i64_le(self.time);
        labels.iter().for_each(|label| out.put_u16_le(label.len() as u16));
        labels.iter().for_each(|label| out.extend_from_slice(label.as_bytes()));
        out.extend_from_slice(self.body);
    }

    pub fn decode(record: &'a [u8]) -> Option<Self> {
        let (mut fixed, rest) = record.split_at_checked(FIXED_BYTES)?;
        fixed.advance(4);
        let kind = *[Kind::User, Kind::Admin, Kind::System, Kind::App].get(usize::from(fixed.get_u8()))?;
        let flags = fixed.get_u8();
        let time = fixed.get_i64_le();
        let lengths = [(); 5].map(|()| usize::from(fixed.get_u16_le()));
        let (labels, body) = rest.split_at_checked(lengths.iter().sum())?;
        let labels = str::from_utf8(labels).ok()?;
        let (id, labels) = labels.split_at_checked(lengths[0])?;
        let (event_type, labels) = labels.split_at_checked(lengths[1])?;
        let (realm, labels) = labels.split_at_checked(lengths[2])?;
        let (client, key) = labels.split_at_checked(lengths[3])?;
        let risk = if flags & HIGH_RISK == 0 { Risk::Normal } else { Risk::High };
        Some(Self { kind, risk, in_doubt: flags & IN_DOUBT != 0, time, id, event_type, realm, client, key, body })
    }
}

/// The record at the start of `bytes`.
pub fn first_record(bytes: &[u8]) -> Option<&[u8]> {
    let length = u32::from_le_bytes(*bytes.first_chunk()?) as usize;
    bytes.get(..length).filter(|_| length >= FIXED_BYTES)
}

/// Records end to end, on their way into the spool.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Records {
    bytes: Vec<u8>,
    count: usize,
    /// The bytes and the count so far, at the end of each full run.
    run_ends: Vec<(usize, usize)>,
}

impl Records {
    pub fn with_capacity(bytes: usize) -> Self {
        Self { bytes: Vec::with_capacity(bytes), ..Self::default() }
    }

    pub fn push(&mut self, event: &Event) {
        event.encode(&mut self.bytes);
        self.count += 1;
        if self.bytes.len() - self.run_ends.last().map_or(0, |(end, _)| *end) >= RUN_BYTES {
            self.run_ends.push((self.bytes.len(), self.count));
        }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        let mut rest = self.bytes.as_slice();
        std::iter::from_fn(move || rest.split_off(..first_record(rest)?.len()))
    }

    /// Runs of whole records, with their counts.
    pub fn runs(&self) -> impl Iterator<Item = (&[u8], u32)> {
        let ends = self.run_ends.iter().copied().chain([(self.bytes.len(), self.count)]);
        let runs = ends.scan((0, 0), |before, (end, count)| {
            let (start, earlier) = std::mem::replace(before, (end, count));
            Some((&self.bytes[start..end], (count - earlier) as u32))
        });
        runs.filter(|(_, count)| *count > 0)
    }
}

/// An event that owns its bytes, with where and as which number it was accepted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Accepted {
    pub source: std::sync::Arc<str>,
    /// Counts from 1. A notice has 0.
    pub sequence: u64,
    record: Box<[u8]>,
}

impl Accepted {
    pub fn new(source: std::sync::Arc<str>, sequence: u64, event: &Event) -> Self {
        let mut record = Vec::with_capacity(event.record_bytes());
        event.encode(&mut record);
        Self { source, sequence, record: record.into() }
    }

    /// The record must be one that has been decoded.
    pub(crate) fn of_record(source: std::sync::Arc<str>, sequence: u64, record: &[u8]) -> Self {
        Self { source, sequence, record: record.into() }
    }

    #[allow(clippy::expect_used, reason = "the record was encoded by `new`, or decoded before")]
    pub fn event(&self) -> Event<'_> {
        Event::decode(&self.record).expect("an encoded event decodes")
    }

    pub fn record(&self) -> &[u8] {
        &self.record
    }
}
