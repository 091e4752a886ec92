//! Takes personal data out of an event, before a format, a key or a name is made from it.
//!
//! A first pass finds the values of the named fields. A second removes or replaces those fields, and the
//! copies of their values elsewhere in the event.

mod copies;
mod pass;
mod rules;

use std::borrow::Cow;

use auditwire_crds::Redact;

use self::copies::Copies;
use self::pass::Pass;
use self::rules::Rules;
use crate::event::{Accepted, Event, Kind};
use crate::intake;

pub struct Redactor(Rules);

impl Redactor {
    /// The error starts with the field.
    pub fn new(spec: &Redact, key: &[u8]) -> Result<Self, String> {
        Rules::new(spec, key).map(Self)
    }

    pub fn apply<'a>(&self, accepted: &'a Accepted) -> Cow<'a, Accepted> {
        let (event, source) = (accepted.event(), || accepted.source.clone());
        // A notice holds nothing of a user's, and must stay whole.
        if event.kind == Kind::System {
            return Cow::Borrowed(accepted);
        }
        let accept = |event: &Event| Accepted::new(source(), accepted.sequence, event);
        let bare = Event { realm: "", client: "", key: "", ..event };
        Cow::Owned(match self.rewrite(&event) {
            Some((body, _)) if body.as_bytes() == event.body => return Cow::Borrowed(accepted),
            Some((body, false)) => accept(&Event { body: body.as_bytes(), ..event }),
            Some((body, true)) => {
                let redacted = Event { body: body.as_bytes(), ..bare };
                intake::with_labels_of_body(&redacted, accept).unwrap_or_else(|| accept(&redacted))
            }
            // Intake stores only valid JSON. Should that ever fail, nothing may slip through.
            None => accept(&Event { body: br#"{"redacted":true}"#, ..bare }),
        })
    }

    /// The new body, and whether a field that labels come from has changed.
    fn rewrite(&self, event: &Event) -> Option<(String, bool)> {
        let body = str::from_utf8(event.body).ok()?;
        let (mut copies, mut out) = (Copies::default(), String::with_capacity(body.len() + 128));
        let mut pass = Pass::new(&self.0, &mut copies);
        pass.note_the_realm(event.realm_name());
        pass.run(body, &mut out).ok()?;
        if pass.may_have_left_copies_in(&out) {
            pass.turn_to_copies();
            pass.run(body, &mut out).ok()?;
        }
        Some((out, pass.has_changed_labels))
    }
}
