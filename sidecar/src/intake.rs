//! Turns JSON from a sender or from the inbox into records: checked, masked and classified, in one pass.

mod application;
mod classify;
pub mod inbox;
mod rewrite;
mod secrets;
mod unstorable;

use std::borrow::Cow;

use jiter::{JiterError, Peek};

use self::application::MAX_TOPIC_BYTES;
use self::classify::Facts;
use self::rewrite::{Edit, Rewriter};
pub use self::unstorable::replace as storable;
use crate::event::{Event, Kind, Records};
use crate::host::Millis;
use crate::transcript::Transcript;

pub const MAX_EVENT_BYTES: usize = 4 << 20;
pub const MAX_REQUEST_BYTES: usize = 64 << 20;
pub const MAX_DEPTH: usize = 64;
/// A record outgrows a tiny event many times over, so a request's size alone does not bound memory.
const MAX_RECORD_BYTES: usize = 2 * MAX_REQUEST_BYTES;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Problem {
    #[error("the text is not valid UTF-8")]
    Encoding,
    #[error("invalid JSON: {0}")]
    Syntax(String),
    #[error("an event must be a JSON object")]
    NotAnObject,
    #[error("an event needs \"type\" (a user event) or \"operationType\" (an admin event)")]
    NoType,
    #[error("an application event, which \"specversion\" makes this one, needs \"{0}\"")]
    MissingAttribute(&'static str),
    #[error("\"{0}\" must be {1}")]
    Attribute(&'static str, &'static str),
    #[error("\"topic\" must be words of letters, digits, - and _, joined by dots, in at most {MAX_TOPIC_BYTES} bytes")]
    Topic,
    #[error("\"{0}\" must be a string")]
    NotText(&'static str),
    #[error("\"time\" must be a whole number of milliseconds since 1970")]
    Time,
    #[error("the event is nested deeper than the limit of {MAX_DEPTH} levels")]
    TooDeep,
    #[error("the event is larger than the limit of 4 MiB")]
    EventTooLarge,
    #[error("too many events for one request: send them in several")]
    TooManyEvents,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {problem}")]
pub struct Refusal {
    pub line: usize,
    pub problem: Problem,
}

/// A problem, and the byte at which it was met.
#[derive(Debug)]
struct Fault(usize, Problem);

impl From<JiterError> for Fault {
    fn from(error: JiterError) -> Self {
        Self(error.index, Problem::Syntax(error.error_type.to_string()))
    }
}

/// Reads any run of events and arrays of events, which covers JSON, NDJSON and indented files alike.
pub fn read_request(body: &[u8], now: Millis) -> Result<Records, Refusal> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(body);
    let mut records = Records::with_capacity(text.len() + text.len() / 4);
    let outcome = if malformed {
        Err(Fault(text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0), Problem::Encoding))
    } else {
        read_events(&text, now, false, &mut Rewriter::default(), &mut records)
    };
    outcome.map(|()| records).map_err(|Fault(index, problem)| {
        // A cut-off event is blamed on its last line, not on the blank after it.
        let before = &text.as_bytes()[..index.min(text.trim_end().len())];
        Refusal { line: memchr::memchr_iter(b'\n', before).count() + 1, problem }
    })
}

/// Gives `take` the event with the realm, client and key that its body now calls for.
pub fn with_labels_of_body<T>(event: &Event, take: impl FnOnce(&Event) -> T) -> Option<T> {
    let mut rewriter = Rewriter::default();
    rewriter.read_object(&mut Transcript::new(str::from_utf8(event.body).ok()?), usize::MAX).ok()?;
    let facts = if event.kind == Kind::App { application::facts(&rewriter) } else { Facts::of(&rewriter) };
    let facts = facts.ok()?;
    Some(take(&Event { realm: &facts.realm, client: &facts.client, key: facts.key_of(event.id), ..*event }))
}

fn read_events(
    sent: &str,
    now: Millis,
    in_doubt: bool,
    rewriter: &mut Rewriter,
    records: &mut Records,
) -> Result<(), Fault> {
    let text = unstorable::replace(sent.into());
    let mut source = Transcript::new(&text);
    let mut read_one = |source: &mut Transcript, peek| {
        let start = source.index();
        if peek != Peek::Object {
            source.json.known_skip(peek)?;
            return Err(Fault(start, Problem::NotAnObject));
        }
        rewriter.read_object(source, MAX_EVENT_BYTES)?;
        let object = [&sent[start..source.index()], source.since(start)];
        push_event(rewriter, object, now, in_doubt, records).map_err(|problem| Fault(start, problem))
    };
    // Peeking fails only at the end of the text.
    while let Ok(peek) = source.json.peek() {
        if peek == Peek::Array {
            let mut next = source.json.known_array()?;
            while let Some(peek) = next {
                read_one(&mut source, peek)?;
                next = source.json.array_step()?;
            }
        } else {
            read_one(&mut source, peek)?;
        }
    }
    Ok(())
}

/// Completes the object that the rewriter holds, and adds its record.
fn push_event(
    rewriter: &mut Rewriter,
    object: [&str; 2],
    now: Millis,
    mut in_doubt: bool,
    records: &mut Records,
) -> Result<(), Problem> {
    let is_application = application::is_one(rewriter);
    if !is_application && rewriter.text("resourcePath")?.is_some_and(|path| secrets::is_credential_path(&path)) {
        rewriter.mask_every_value_field()?;
    }
    let mut edits = Vec::new();
    let id = rewriter.text("id")?.unwrap_or_else(|| {
        let id = uuid::Uuid::new_v4().to_string();
        edits.push(rewriter.set("id", &format!("\"{id}\"")));
        Cow::Owned(id)
    });
    let (time, facts) = if is_application {
        in_doubt |= rewriter.field("indoubt") == Some(b"true");
        (application::complete(rewriter, object, now, in_doubt, &mut edits)?, application::facts(rewriter)?)
    } else {
        (complete_keycloak_event(rewriter, now, &mut edits)?, Facts::of(rewriter)?)
    };
    let body = rewriter.edited(edits);
    records.push(&Event {
        kind: facts.kind,
        risk: facts.risk,
        in_doubt,
        time,
        id: &id,
        event_type: &facts.event_type,
        realm: &facts.realm,
        client: &facts.client,
        key: facts.key_of(&id),
        body: body.as_bytes(),
    });
    if records.bytes().len() > MAX_RECORD_BYTES { Err(Problem::TooManyEvents) } else { Ok(()) }
}

/// Adds the edits that complete the event, and returns its time.
fn complete_keycloak_event(event: &Rewriter, now: Millis, edits: &mut Vec<Edit>) -> Result<Millis, Problem> {
    // Formats add an `audit` field of their own, which a sender must not be able to shadow.
    edits.extend(event.keys_named("audit").map(|range| Edit(range, "upstreamAudit".into())));
    let Some(digits) = event.field("time") else {
        edits.push(event.set("time", &now.to_string()));
        return Ok(now);
    };
    str::from_utf8(digits).ok().and_then(|digits| digits.parse().ok()).ok_or(Problem::Time)
}
