//! Finds an event's redacted values inside other text, in time that does not grow with their number.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

/// A shorter value counts only as the whole of a text or of a part of a path: it is a word of too many.
const MIN_WORD_BYTES: usize = 3;
/// A longer one counts only as the whole of a text, which bounds the work at each word.
const MAX_WORD_BYTES: usize = 320;
const UUID_BYTES: usize = 36;
const MAX_VALUES_AT_A_GLANCE: usize = 16;
const RESERVED_IN_URLS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');

struct Value {
    /// In lower case: Keycloak stores names so, whatever was typed.
    text: String,
    replacement: String,
    /// Keycloak set it, rather than whoever stood at the login form.
    is_trusted: bool,
}

#[derive(Default)]
pub struct Copies {
    values: Vec<Value>,
    /// A bit for how each value starts. It spares most words a search.
    starts: Vec<u64>,
    /// The first bytes of values that are too short for that, by their low bits.
    short_initials: u128,
    long: BTreeMap<String, String>,
}

impl Copies {
    pub fn add(&mut self, text: &str, replacement: &str, is_trusted: bool) {
        if matches!(text, "" | "true" | "false") || text.bytes().all(|byte| byte == b'*') {
            return;
        } else if text.len() > MAX_WORD_BYTES {
            self.long.insert(text.to_ascii_lowercase(), replacement.to_owned());
            return;
        }
        let encoded: std::borrow::Cow<str> = utf8_percent_encode(text, RESERVED_IN_URLS).into();
        for text in [Some(text), Some(&*encoded).filter(|encoded| *encoded != text)].into_iter().flatten() {
            let text = text.to_ascii_lowercase();
            self.values.push(Value { text, replacement: replacement.to_owned(), is_trusted });
        }
    }

    /// A quick look at JSON as a whole, which spares most events a search of each text.
    pub fn may_be_in(&self, json: &str) -> bool {
        if self.values.len() > MAX_VALUES_AT_A_GLANCE || !self.long.is_empty() {
            return true;
        }
        let json = json.to_ascii_lowercase();
        let may_be_escaped = |letter: char| matches!(letter, '"' | '\\' | '/') || letter.is_control();
        self.values.iter().any(|value| value.text.contains(may_be_escaped) || json.contains(&value.text))
            || (!self.values.is_empty() && json.contains(r"\u"))
    }

    /// Call between adding and looking.
    pub fn sort(&mut self) {
        self.values.sort_by(|one, other| (&one.text, !one.is_trusted).cmp(&(&other.text, !other.is_trusted)));
        self.values.dedup_by(|later, first| later.text == first.text);
        self.starts = vec![0; self.values.len().next_power_of_two()];
        for text in self.values.iter().map(|value| value.text.as_bytes()) {
            match start_bit(text, self.starts.len()) {
                Some((word, bit)) => self.starts[word] |= bit,
                None => self.short_initials |= initial(text[0]),
            }
        }
    }

    fn may_start(&self, text: &[u8]) -> bool {
        start_bit(text, self.starts.len()).is_some_and(|(word, bit)| self.starts[word] & bit != 0)
            || self.short_initials & initial(text[0].to_ascii_lowercase()) != 0
    }

    /// The replacement for a text that is nothing but a value that Keycloak set.
    pub fn of_trusted(&self, text: &str) -> Option<&str> {
        let value = self.at_start_of(text.as_bytes()).filter(|value| value.text.len() == text.len());
        value.filter(|value| value.is_trusted).map(|value| value.replacement.as_str())
    }

    /// The text with its copies replaced, if it has any. A copy is never part of a longer word.
    pub fn replace_in(&self, text: &str) -> Option<String> {
        if let Some(replacement) = (!self.long.is_empty()).then(|| self.long.get(&text.to_ascii_lowercase())).flatten()
        {
            return Some(replacement.clone());
        }
        let bytes = text.as_bytes();
        let (mut replaced, mut copied, mut at) = (String::new(), 0, 0);
        while at < bytes.len() {
            // Or someone could erase an id by choosing it, or a part of it, as their name.
            let id = text.get(at..at + UUID_BYTES).filter(|id| is_uuid(id.as_bytes()));
            if id.is_some_and(|id| self.of_trusted(id).is_none() && id.len() >= self.longest_at(&bytes[at..])) {
                at += UUID_BYTES;
                continue;
            }
            let may_start = is_boundary(bytes, at) && self.may_start(&bytes[at..]);
            let stands_apart = |value: &&Value| {
                let around = [at.checked_sub(1).map(|before| &bytes[before]), bytes.get(at + value.text.len())];
                value.text.len() >= MIN_WORD_BYTES || around.iter().all(|byte| matches!(byte, None | Some(b'/')))
            };
            match may_start.then(|| self.at_start_of(&bytes[at..])).flatten().filter(stands_apart) {
                Some(value) => {
                    replaced.extend([text.get(copied..at)?, &value.replacement]);
                    at += value.text.len();
                    copied = at;
                }
                None => at += 1,
            }
        }
        (copied > 0).then(|| replaced + &text[copied..])
    }

    fn longest_at(&self, text: &[u8]) -> usize {
        self.at_start_of(text).map_or(0, |value| value.text.len())
    }

    /// The longest value that `text` starts with, up to the end of a word.
    fn at_start_of(&self, text: &[u8]) -> Option<&Value> {
        let mut query = text;
        loop {
            let letters = || query.iter().map(u8::to_ascii_lowercase);
            let after = self.values.partition_point(|value| value.text.bytes().cmp(letters()) != Ordering::Greater);
            let value = &self.values[after.checked_sub(1)?];
            let shared = value.text.bytes().zip(letters()).take_while(|(one, other)| one == other).count();
            if shared == value.text.len() && is_boundary(text, shared) {
                return Some(value);
            }
            // Any other value that the text starts with is a start of this one too.
            query = &query[..shared.min(value.text.len() - 1)];
        }
    }
}

pub fn is_uuid(text: &[u8]) -> bool {
    text.len() == UUID_BYTES && text[8] == b'-' && uuid::Uuid::try_parse_ascii(text).is_ok()
}

/// The place of a text's first four bytes, in any case, among so many words of bits: a power of two.
fn start_bit(text: &[u8], words: usize) -> Option<(usize, u64)> {
    let start = u32::from_le_bytes(*text.first_chunk()?) | 0x2020_2020;
    let hash = u64::from(start).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32;
    Some(((hash >> 6) as usize & (words - 1), 1 << (hash & 63)))
}

fn initial(byte: u8) -> u128 {
    1 << (byte & 0x7f)
}

/// Whether no word runs across this place. In a URL, `%20` and its like end a word.
fn is_boundary(text: &[u8], at: usize) -> bool {
    match (&text[..at], text.get(at)) {
        (_, Some(0x80..0xc0)) => false,
        ([] | [.., b'%', _, _], _) | (_, None) => true,
        ([.., before], Some(after)) => !(before.is_ascii_alphanumeric() && after.is_ascii_alphanumeric()),
    }
}
