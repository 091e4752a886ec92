//! Replaces the JSON escapes that parsers and databases choke on: NUL and unpaired surrogates.

use std::borrow::Cow;
use std::sync::LazyLock;

use memchr::memmem::Finder;

const REPLACEMENT: &str = r"\ufffd";
const ESCAPE_BYTES: usize = REPLACEMENT.len();

/// Every byte keeps its place, so later errors name the right line.
pub fn replace(text: Cow<'_, str>) -> Cow<'_, str> {
    replace_units(text, true)
}

/// Leaves NUL, which is a character that an application may mean.
pub fn replace_surrogates(text: Cow<'_, str>) -> Cow<'_, str> {
    replace_units(text, false)
}

fn replace_units(mut text: Cow<'_, str>, nul_too: bool) -> Cow<'_, str> {
    static UNIT: LazyLock<Finder> = LazyLock::new(|| Finder::new(r"\u"));
    let mut at = 0;
    while let Some(found) = text.as_bytes().get(at..).and_then(|rest| UNIT.find(rest)) {
        at += found;
        // `\\u0000` is a backslash and five letters.
        let backslashes = text.as_bytes()[..=at].iter().rev().take_while(|byte| **byte == b'\\').count();
        match code_unit(&text, at).filter(|_| backslashes % 2 == 1) {
            Some(0xD800..=0xDBFF) if matches!(code_unit(&text, at + ESCAPE_BYTES), Some(0xDC00..=0xDFFF)) => {
                at += ESCAPE_BYTES;
            }
            Some(0) if !nul_too => {}
            Some(0 | 0xD800..=0xDFFF) => text.to_mut().replace_range(at..at + ESCAPE_BYTES, REPLACEMENT),
            _ => {}
        }
        at += 2;
    }
    text
}

fn code_unit(text: &str, at: usize) -> Option<u16> {
    let digits = text.get(at..at + ESCAPE_BYTES)?.strip_prefix(r"\u")?;
    u16::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))
}
