//! A compact copy of JSON, made while it is read, in which the reader replaces or drops what it likes.
//!
//! What stays as it is gets copied only at the next difference, so most events take one copy, not one for each token.

use std::borrow::Cow;

use jiter::{Jiter, JiterError, JsonWriter, Peek};

use crate::format::Raw;

pub struct Transcript<'a> {
    pub json: Jiter<'a>,
    text: &'a str,
    /// The output stands for everything before this byte.
    copied: usize,
    /// Where the last search found a `\`, which starts an escape, or the `@` or `=` that a URL with a secret has.
    sign: usize,
}

/// An object that is being read.
pub struct Members {
    /// In the output.
    pub start: usize,
    has_begun: bool,
}

pub struct Member<'a> {
    pub name: Cow<'a, [u8]>,
    pub value: Peek,
    /// Where the output has the comma or brace before it.
    pub start: usize,
}

impl<'a> Transcript<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { json: Jiter::new(text.as_bytes()), text, copied: 0, sign: 0 }
    }

    pub fn index(&self) -> usize {
        self.json.current_index()
    }

    pub fn since(&self, start: usize) -> &'a str {
        &self.text[start..self.index()]
    }

    /// What was read so far is not to be copied.
    pub fn begin(&mut self) {
        self.copied = self.index();
    }

    /// How long `out` would be after [`catch_up`](Self::catch_up).
    pub fn place_in(&self, out: &str) -> usize {
        out.len() + self.index() - self.copied
    }

    pub fn catch_up(&mut self, out: &mut String) {
        self.replace(out, self.index(), "");
    }

    /// Puts `json` in the place of what was read since `start`.
    pub fn replace(&mut self, out: &mut String, start: usize, json: &str) {
        out.extend([&self.text[self.copied..start], json]);
        self.copied = self.index();
    }

    /// Call after the member's value.
    pub fn drop_member(&mut self, out: &mut String, member: &Member) {
        self.catch_up(out);
        out.truncate(member.start);
    }

    /// Reads the string that was peeked at. Also says if it is sure to have no `\`, `@` or `=`, as written.
    #[inline(always)]
    pub fn string(&mut self) -> Result<(Cow<'_, str>, bool), JiterError> {
        let start = self.index();
        // JSON inside a string has escapes, and may be long: scanning it before decoding it would be a waste.
        if matches!(self.text.as_bytes().get(start + 1), Some(b'{' | b'[')) {
            return Ok((self.json.known_str()?.into(), false));
        }
        self.json.known_bytes()?;
        Ok(if self.is_ordinary_since(start) {
            (self.text[start + 1..self.index() - 1].into(), true)
        } else {
            (Raw(self.json.slice_to_current(start)).decode(), false)
        })
    }

    /// Steps into the array that was peeked at, or with `false` on from an item.
    pub fn next_item(&mut self, out: &mut String, is_first: bool) -> Result<Option<Peek>, JiterError> {
        let start = self.index();
        let next = if is_first { self.json.known_array() } else { self.json.array_step() }?;
        let punctuation = match (is_first, next) {
            (true, Some(_)) => "[",
            (true, None) => "[]",
            (false, Some(_)) => ",",
            (false, None) => "]",
        };
        if self.index() - start != punctuation.len() {
            self.replace(out, start, punctuation);
        }
        Ok(next)
    }

    /// Of the object that was peeked at.
    pub fn members(&self, out: &str) -> Members {
        Members { start: self.place_in(out), has_begun: false }
    }

    /// Reads up to the next value. Its name is copied without any needless escape.
    #[inline(always)]
    pub fn next_member(&mut self, out: &mut String, members: &mut Members) -> Result<Option<Member<'a>>, JiterError> {
        let (index, start) = (self.index(), self.place_in(out));
        let has_begun = std::mem::replace(&mut members.has_begun, true);
        let next = if has_begun { self.json.next_key_bytes() } else { self.json.next_object_bytes() }?;
        // Also after a first member that was dropped.
        let needs_brace = start == members.start;
        let Some(name_bytes) = next.map(<[u8]>::len) else {
            if needs_brace || self.index() - index > 1 {
                self.replace(out, index, if needs_brace { "{}" } else { "}" });
            }
            return Ok(None);
        };
        let value = self.json.peek()?;
        let name = match self.json.slice_to_current(index) {
            [_, _, name @ .., _, _]
                if name.len() == name_bytes && needs_brace != has_begun && self.is_ordinary_since(index) =>
            {
                name.into()
            }
            _ => self.rewrite_name(out, index, if needs_brace { "{" } else { "," }),
        };
        Ok(Some(Member { name, value, start }))
    }

    /// What was read since `start` is like `, "name" : `.
    fn rewrite_name(&mut self, out: &mut String, start: usize, punctuation: &str) -> Cow<'a, [u8]> {
        let written = self.since(start).trim_matches(|letter| letter != '"');
        self.replace(out, start, punctuation);
        match Raw(written.as_bytes()).decode() {
            Cow::Borrowed(name) => {
                out.extend([written, ":"]);
                name.as_bytes().into()
            }
            Cow::Owned(name) => {
                out.extend([&quoted(&name), ":"]);
                name.into_bytes().into()
            }
        }
    }

    /// One search serves all the strings up to the next [`sign`](Self::sign).
    fn is_ordinary_since(&mut self, start: usize) -> bool {
        if self.sign <= start {
            let rest = &self.text.as_bytes()[start..];
            self.sign = start + memchr::memchr3(b'\\', b'@', b'=', rest).unwrap_or(rest.len());
        }
        self.index() <= self.sign
    }
}

/// As a JSON string. On a representation it is quicker than `write_json_string`, but it zeroes room ahead, which
/// would cost more than it saves in a batch's buffer.
#[allow(clippy::expect_used, reason = "it fails only for want of memory, where any other allocation aborts")]
pub fn quoted(text: &str) -> String {
    let mut json = Vec::with_capacity(text.len() + text.len() / 4 + 128);
    let mut writer = JsonWriter::new(&mut json);
    let outcome = writer.write_str(text);
    writer.finish();
    outcome.ok().and_then(|()| String::from_utf8(json).ok()).expect("text is written as text")
}
