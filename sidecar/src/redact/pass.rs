//! Copies an event's JSON, and the JSON inside its strings, with the named fields redacted.

use std::borrow::Cow;

use jiter::{JiterError, Peek};

use super::copies::{Copies, is_uuid};
use super::rules::{Action, Path, Rules};
use crate::intake::MAX_DEPTH;
use crate::transcript::{Transcript, quoted};

/// How a field is searched for copies.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Essential,
    /// Keycloak's own facts. Were these searched, typing an address as one's user name would hide it.
    Fact,
    /// A fact too, but a federated user's id ends in a user name.
    UserId,
    /// A fact for searches, but anyone can type one.
    ClientId,
    ResourcePath,
    Free,
}

impl Place {
    fn of(path: &Path) -> Self {
        if path.is_essential() {
            return Self::Essential;
        }
        let name = match (path.depth(), path.letters()) {
            (1, name) => name,
            (2, b"actorclientid") => b"clientid",
            (2, letters) => letters.strip_prefix(b"authdetails").unwrap_or_default(),
            _ => b"",
        };
        match name {
            b"realmid" | b"realmname" | b"sessionid" | b"ipaddress" | b"error" => Self::Fact,
            b"userid" => Self::UserId,
            b"clientid" => Self::ClientId,
            b"resourcepath" => Self::ResourcePath,
            _ => Self::Free,
        }
    }
}

pub struct Pass<'a> {
    rules: &'a Rules,
    copies: &'a mut Copies,
    /// The first pass collects values; the second looks for their copies.
    is_collecting: bool,
    path: Path,
    depth: usize,
    /// How many values and fields have been replaced or dropped.
    changes: usize,
    pub has_changed_labels: bool,
}

impl<'a> Pass<'a> {
    pub fn new(rules: &'a Rules, copies: &'a mut Copies) -> Self {
        Self {
            rules,
            copies,
            is_collecting: true,
            path: Path::with_room(),
            depth: 0,
            changes: 0,
            has_changed_labels: false,
        }
    }

    /// A realm that is created or deleted is named only in the path.
    pub fn note_the_realm(&mut self, realm: &str) {
        self.note_as("realmName", realm);
    }

    fn note_as(&mut self, name: &str, value: &str) {
        if let Some(action) = self.rules.action_for(&Path::of(name)) {
            self.copies.add(value, &self.rules.replacement(action, value), true);
        }
    }

    pub fn may_have_left_copies_in(&self, json: &str) -> bool {
        self.copies.may_be_in(json)
    }

    pub fn turn_to_copies(&mut self) {
        self.copies.sort();
        self.is_collecting = false;
    }

    pub fn run(&mut self, body: &str, out: &mut String) -> Result<(), JiterError> {
        out.clear();
        let mut source = Transcript::new(body);
        self.object(&mut source, None, out).map(|()| source.catch_up(out))
    }

    fn object(&mut self, source: &mut Transcript, outer: Option<Action>, out: &mut String) -> Result<(), JiterError> {
        let mut members = source.members(out);
        while let Some(member) = source.next_member(out, &mut members)? {
            self.path.push(&member.name);
            let own = self.rules.action_for(&self.path).filter(|_| !self.path.is_essential());
            // Of all that is inside an object, `Facts` reads only a caller's client.
            let is_label = match (self.path.depth(), &*member.name) {
                (1, b"details" | b"representation" | b"ipAddress" | b"data") => false,
                (1, _) => member.value != Peek::Object || own.is_some(),
                (depth, name) => depth == 2 && name == b"clientId",
            };
            // What is dropped whole is not a value to look for, but a named field inside it is.
            let action = own.or(outer.filter(|action| *action == Action::Pseudonymize));
            let changes = self.changes;
            let outcome = self.value(source, member.value, action, own.is_some(), out);
            self.path.pop();
            outcome?;
            if own == Some(Action::Drop) {
                source.drop_member(out, &member);
                self.changes += 1;
            }
            self.has_changed_labels |= is_label && self.changes > changes;
        }
        Ok(())
    }

    fn value(
        &mut self,
        source: &mut Transcript,
        peek: Peek,
        action: Option<Action>,
        is_named: bool,
        out: &mut String,
    ) -> Result<(), JiterError> {
        let start = source.index();
        let replacement = match peek {
            Peek::Object | Peek::Array if self.depth > MAX_DEPTH => {
                source.json.known_skip(peek)?;
                Some(self.rules.replacement(Action::Drop, ""))
            }
            Peek::Object => return self.nested(|pass| pass.object(source, action, out)),
            Peek::Array => return self.nested(|pass| pass.array(source, action, is_named, out)),
            Peek::String => self.text(&source.string()?.0, action, is_named),
            _ => {
                source.json.known_skip(peek)?;
                action.filter(|_| peek.is_num()).map(|action| self.redact(source.since(start), action, is_named))
            }
        };
        if let Some(text) = replacement {
            source.replace(out, start, &quoted(&text));
            self.changes += 1;
        }
        Ok(())
    }

    fn nested<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        self.depth += 1;
        let outcome = work(self);
        self.depth -= 1;
        outcome
    }

    fn array(
        &mut self,
        source: &mut Transcript,
        action: Option<Action>,
        is_named: bool,
        out: &mut String,
    ) -> Result<(), JiterError> {
        let mut next = source.next_item(out, true)?;
        while let Some(peek) = next {
            self.value(source, peek, action, is_named, out)?;
            next = source.next_item(out, false)?;
        }
        Ok(())
    }

    fn redact(&mut self, value: &str, action: Action, is_named: bool) -> String {
        let replacement = self.rules.replacement(action, value);
        // The acting admin is not who the event is about, and is often called as roles and clients are.
        if self.is_collecting && is_named && self.path.letters() != b"actorusername" {
            let is_id = (self.path.depth() == 1 || self.path.last() == b"id") && is_uuid(value.as_bytes());
            self.copies.add(value, &replacement, is_id || matches!(Place::of(&self.path), Place::Fact | Place::UserId));
        }
        replacement
    }

    /// What takes the place of a string, if anything does.
    fn text(&mut self, text: &str, action: Option<Action>, is_named: bool) -> Option<String> {
        let place = Place::of(&self.path);
        // What only looks like JSON in a named field is a value like any other: its keys are not spared.
        let is_whole = action.is_some() && self.path.letters() != b"representation";
        if place == Place::Free && !is_whole && text.trim_start().starts_with(['{', '[']) {
            match self.embedded(text, action) {
                Some(json) => return json,
                None if action.is_none() && self.rules.are_mentioned_in(text) => {
                    return Some(self.rules.replacement(Action::Drop, text));
                }
                None => {}
            }
        }
        if self.is_collecting && place == Place::ResourcePath {
            let parts = text.split('/').zip(text.split('/').skip(1));
            parts.filter(|(kind, id)| is_user_id(kind, id)).for_each(|(_, id)| self.note_as("userId", id));
        }
        match (action, place) {
            (Some(action), _) => Some(self.redact(text, action, is_named)),
            _ if self.is_collecting => None,
            (_, Place::Essential) => None,
            // A path's first part says what kind of thing it names.
            (_, Place::ResourcePath) if text.contains('/') => {
                let (kind, rest) = text.split_once('/')?;
                Some(format!("{kind}/{}", self.copies.replace_in(rest)?))
            }
            (_, Place::Free | Place::ResourcePath) => self.copies.replace_in(text),
            (_, Place::UserId) if text.starts_with("f:") => {
                let name = text.splitn(3, ':').nth(2)?;
                Some([&text[..text.len() - name.len()], &self.copies.replace_in(name)?].concat())
            }
            _ => self.copies.of_trusted(text).map(str::to_owned),
        }
    }

    /// `None` if the text is not JSON; otherwise what takes its place, if anything does.
    fn embedded(&mut self, text: &str, action: Option<Action>) -> Option<Option<String>> {
        let storable = crate::intake::storable(Cow::Borrowed(text));
        let (mut source, mut out) = (Transcript::new(&storable), String::with_capacity(text.len()));
        let peek = source.json.peek().ok()?;
        source.begin();
        self.value(&mut source, peek, action, false, &mut out).ok()?;
        source.catch_up(&mut out);
        source.json.finish().ok()?;
        Some(Some(out).filter(|json| json != text))
    }
}

/// As in `users/<id>` and `organizations/<id>/members/<id>`, but not `users/profile`.
fn is_user_id(kind: &str, id: &str) -> bool {
    matches!(kind, "users" | "members") && !matches!(id, "profile" | "count" | "invite-user" | "invite-existing-user")
}
