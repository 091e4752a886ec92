//! Which fields a channel's `redact` names, and what takes their place.

use auditwire_crds::Redact;
use ring::hmac;

const PSEUDONYM_BYTES: usize = 16;
/// They say which event this is.
const ESSENTIAL: [&str; 11] = [
    "id",
    "time",
    "type",
    "operationtype",
    "resourcetype",
    "resourcetypeasstring",
    "specversion",
    "source",
    "topic",
    "schemaversion",
    "datacontenttype",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Drop,
    Pseudonymize,
}

struct Rule {
    ending: Vec<u8>,
    last_name: Vec<u8>,
    /// Admin events keep in `representation` and `actor` what user events keep in `details`.
    is_nested_only: bool,
    action: Action,
}

pub struct Rules {
    /// Those that drop come first, and so prevail.
    rules: Vec<Rule>,
    key: hmac::Key,
}

/// The names that lead to a field, run together without case or punctuation, so that `first_name` and
/// `firstName` are one name, and a dot may be part of a name.
pub struct Path {
    letters: Vec<u8>,
    starts: Vec<usize>,
}

impl Path {
    pub fn with_room() -> Self {
        Self { letters: Vec::with_capacity(64), starts: Vec::with_capacity(8) }
    }

    pub fn of(name: &str) -> Self {
        let mut path = Self::with_room();
        path.push(name.as_bytes());
        path
    }

    pub fn push(&mut self, name: &[u8]) {
        self.starts.push(self.letters.len());
        let significant = name.iter().filter(|byte| !byte.is_ascii() || byte.is_ascii_alphanumeric());
        self.letters.extend(significant.map(|byte| byte.to_ascii_lowercase()));
    }

    pub fn pop(&mut self) {
        self.letters.truncate(self.starts.pop().unwrap_or(0));
    }

    pub fn depth(&self) -> usize {
        self.starts.len()
    }

    pub fn letters(&self) -> &[u8] {
        &self.letters
    }

    pub fn last(&self) -> &[u8] {
        &self.letters[self.starts.last().copied().unwrap_or(0)..]
    }

    pub fn is_essential(&self) -> bool {
        self.depth() == 1 && ESSENTIAL.iter().any(|name| name.as_bytes() == self.letters)
    }

    fn ends_with(&self, rule: &Rule) -> bool {
        // Every field is held against every rule, and this clears most without a call.
        if self.letters.last() != rule.ending.last() {
            return false;
        }
        let Some(before) = self.letters.strip_suffix(rule.ending.as_slice()) else { return false };
        // Keycloak reports a change to a profile as previous_email and updated_email.
        let is_start = |start: &usize| matches!(before.get(*start..), Some(b"" | b"previous" | b"updated"));
        self.starts.iter().skip(usize::from(rule.is_nested_only)).any(is_start)
    }
}

impl Rules {
    pub fn new(spec: &Redact, key: &[u8]) -> Result<Self, String> {
        let mut rules = Vec::new();
        for (field, paths, action) in
            [("drop", &spec.drop, Action::Drop), ("pseudonymize", &spec.pseudonymize, Action::Pseudonymize)]
        {
            for (index, text) in paths.iter().enumerate() {
                let text: &str = text.strip_prefix("event.").unwrap_or(text);
                let detail = text.strip_prefix("details.");
                let path = Path::of(detail.unwrap_or(text));
                if path.letters.is_empty() {
                    return Err(format!("{field}[{index}]: must name a field"));
                } else if detail.is_none() && (path.is_essential() || text.split('.').next() == Some("audit")) {
                    return Err(format!("{field}[{index}]: {text} says which event this is, and cannot be redacted"));
                }
                let last_name = Path::of(text.rsplit('.').next().unwrap_or(text)).letters;
                rules.push(Rule { ending: path.letters, last_name, is_nested_only: detail.is_some(), action });
            }
        }
        Ok(Self { rules, key: hmac::Key::new(hmac::HMAC_SHA256, key) })
    }

    pub fn action_for(&self, path: &Path) -> Option<Action> {
        self.rules.iter().find(|rule| path.ends_with(rule)).map(|rule| rule.action)
    }

    /// Whether text that cannot be parsed may hold a named field.
    pub fn are_mentioned_in(&self, text: &str) -> bool {
        text.split('"').map(Path::of).any(|name| self.rules.iter().any(|rule| name.letters.ends_with(&rule.last_name)))
    }

    pub fn replacement(&self, action: Action, value: &str) -> String {
        match action {
            Action::Drop => "*".repeat(10),
            Action::Pseudonymize => hex::encode(&hmac::sign(&self.key, value.as_bytes()).as_ref()[..PSEUDONYM_BYTES]),
        }
    }
}
