//! Writes an event as a destination receives it.

mod name;

pub use name::NameTemplate;

use std::io::Write;

use auditwire_crds::Format;

use crate::event::{Accepted, Event, Risk};

/// `event` is the decoded form of `accepted`.
pub fn write(format: Format, accepted: &Accepted, event: &Event, out: &mut Vec<u8>) {
    match format {
        Format::Json => write_with_audit_field(accepted, event, out),
    }
}

fn write_with_audit_field(accepted: &Accepted, event: &Event, out: &mut Vec<u8>) {
    out.extend_from_slice(event.body.strip_suffix(b"}").unwrap_or(event.body));
    let risk = if event.risk == Risk::High { "High" } else { "Normal" };
    for (name, text) in [
        (r#","audit":{"kind":"#, event.kind.name()),
        (r#","type":"#, event.event_type),
        (r#","risk":"#, risk),
        (r#","source":"#, &accepted.source),
    ] {
        out.extend_from_slice(name.as_bytes());
        write_json_string(out, text);
    }
    let in_doubt = if event.in_doubt { r#","inDoubt":true"# } else { "" };
    // Writing to a `Vec` cannot fail.
    let _ = write!(out, r#","sequence":{}{in_doubt}}}}}"#, accepted.sequence);
}

pub fn write_json_string(out: &mut Vec<u8>, text: &str) {
    // Writing to a `Vec` cannot fail.
    let _ = serde_json::to_writer(out, text);
}
