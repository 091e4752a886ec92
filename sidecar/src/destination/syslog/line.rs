//! One event as a framed RFC 5424 message.
//!
//! ```text
//! <PRI>1 TIME POD APP - TYPE [audit@32473 id="…" kind="…" type="…" realm="…" client="…" risk="…"] PAYLOAD
//! ```

use std::io::Write;

use auditwire_crds::{self as crds, Risk, SyslogFraming};
use jiff::Timestamp;
use jiff::fmt::temporal::DateTimePrinter;

use crate::destination::{Failure, Message, Outcome};

const WARNING: u8 = 4;
const INFORMATIONAL: u8 = 6;
const MAX_HOST_NAME: usize = 255;
const MAX_MESSAGE_ID: usize = 32;
/// The payload has each value whole. Here a long one must not push the event over the limit.
const MAX_PARAMETER_BYTES: usize = 128;

pub struct Layout(crds::Syslog);

impl Layout {
    pub fn new(spec: &crds::Syslog) -> Self {
        Self(spec.clone())
    }

    /// Appends a frame, or nothing if the event is too large.
    pub fn write(&self, message: &Message, out: &mut Vec<u8>) -> Outcome {
        let start = out.len();
        self.write_header(message, out);
        let (bytes, limit) = (out.len() - start + message.payload.len(), self.0.max_message_bytes.get());
        if bytes > limit as usize {
            out.truncate(start);
            return Err(Failure::rejected(format!(
                "the message has {bytes} bytes: raise maxMessageBytes from {limit}, and the receiver's limit with it"
            )));
        }
        if self.0.framing == SyslogFraming::OctetCounting {
            out.splice(start..start, itoa::Buffer::new().format(bytes).bytes().chain([b' ']));
        }
        // It is compact JSON, and so holds no line end.
        out.extend_from_slice(message.payload);
        out.extend((self.0.framing == SyslogFraming::Newline).then_some(b'\n'));
        Ok(())
    }

    fn write_header(&self, Message { event, source, .. }: &Message, out: &mut Vec<u8>) {
        let severity = if event.risk == Risk::High { WARNING } else { INFORMATIONAL };
        // Writing to a `Vec` cannot fail.
        let _ = write!(out, "<{}>1 ", self.0.facility as u8 * 8 + severity);
        match Timestamp::from_millisecond(event.time) {
            Ok(time) if event.time >= 0 => {
                let _ = DateTimePrinter::new().precision(Some(3)).print_timestamp(&time, &mut *out);
            }
            _ => out.push(b'-'),
        }
        write_field(source, MAX_HOST_NAME, out);
        let _ = write!(out, " {} -", &*self.0.app_name);
        write_field(event.event_type, MAX_MESSAGE_ID, out);
        let _ = write!(out, " [{}", &*self.0.structured_data_id);
        let parameters = [
            ("id", event.id),
            ("kind", event.kind.name()),
            ("type", event.event_type),
            ("realm", event.realm_name()),
            ("client", event.client),
            ("risk", event.risk.name()),
        ];
        for (name, value) in parameters.into_iter().filter(|(_, value)| !value.is_empty()) {
            write_parameter(name, value, out);
        }
        out.extend_from_slice(b"] ");
    }
}

fn write_field(value: &str, max_length: usize, out: &mut Vec<u8>) {
    out.push(b' ');
    out.extend(
        value.chars().take(max_length).map(|letter| if letter.is_ascii_graphic() { letter as u8 } else { b'_' }),
    );
    out.extend(value.is_empty().then_some(b'-'));
}

fn write_parameter(name: &str, value: &str, out: &mut Vec<u8>) {
    for part in [" ", name, "=\""] {
        out.extend_from_slice(part.as_bytes());
    }
    // Whoever looks for the payload's brace must not find one that a stranger typed.
    let is_plain = |letter: char| !matches!(letter, '"' | '\\' | ']' | '{') && !letter.is_control();
    let mut rest = &value[..value.floor_char_boundary(MAX_PARAMETER_BYTES)];
    while let Some((at, letter)) = rest.char_indices().find(|(_, letter)| !is_plain(*letter)) {
        out.extend_from_slice(&rest.as_bytes()[..at]);
        match letter {
            '"' | '\\' | ']' => out.extend([b'\\', letter as u8]),
            _ => out.push(b'_'),
        }
        rest = &rest[at + letter.len_utf8()..];
    }
    out.extend_from_slice(rest.as_bytes());
    out.push(b'"');
}
