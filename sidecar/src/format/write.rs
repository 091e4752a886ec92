//! Writes a JSON object straight into the output, leaving out whatever is absent.

use std::borrow::Cow;

use super::read::Raw;
use super::write_json_string;

pub trait Value {
    fn write(self, out: &mut Vec<u8>);
}

impl Value for Raw<'_> {
    fn write(self, out: &mut Vec<u8>) {
        out.extend_from_slice(self.0);
    }
}

impl Value for &str {
    fn write(self, out: &mut Vec<u8>) {
        write_json_string(out, self);
    }
}

impl Value for Cow<'_, str> {
    fn write(self, out: &mut Vec<u8>) {
        write_json_string(out, &self);
    }
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl Value for $number {
            fn write(self, out: &mut Vec<u8>) {
                out.extend_from_slice(itoa::Buffer::new().format(self).as_bytes());
            }
        }
    )*};
}

numbers!(u32, u64, i64);

pub const NULL: Raw = Raw(b"null");
pub const TRUE: Raw = Raw(b"true");

/// Text of our own that needs no escaping.
#[derive(Clone, Copy)]
pub struct Word(pub &'static str);

impl Value for Word {
    fn write(self, out: &mut Vec<u8>) {
        out.push(b'"');
        out.extend_from_slice(self.0.as_bytes());
        out.push(b'"');
    }
}

pub struct List<I>(pub I);

impl<I: IntoIterator<Item: Value>> Value for List<I> {
    fn write(self, out: &mut Vec<u8>) {
        out.push(b'[');
        for (position, item) in self.0.into_iter().enumerate() {
            out.extend((position > 0).then_some(b','));
            item.write(out);
        }
        out.push(b']');
    }
}

/// An object that is still open. Names must need no escaping, or be escaped already.
pub struct Object<'a>(&'a mut Vec<u8>);

impl Object<'_> {
    pub fn write(out: &mut Vec<u8>, fill: impl FnOnce(&mut Object)) {
        out.push(b'{');
        fill(&mut Object(out));
        out.push(b'}');
    }

    /// Starts with all the fields of a compact object.
    pub fn copy(&mut self, object: &[u8]) {
        if let [b'{', fields @ .., b'}'] = object {
            self.0.extend_from_slice(fields);
        }
    }

    #[inline]
    pub fn put(&mut self, name: impl AsRef<[u8]>, value: impl Value) {
        self.name(name.as_ref());
        value.write(self.0);
    }

    #[inline]
    pub fn maybe(&mut self, name: &str, value: Option<impl Value>) {
        if let Some(value) = value {
            self.put(name, value);
        }
    }

    #[inline]
    pub fn object(&mut self, name: &str, fill: impl FnOnce(&mut Object)) {
        self.name(name.as_bytes());
        Object::write(self.0, fill);
    }

    /// An object that is left out if nothing is put in it.
    #[inline]
    pub fn section(&mut self, name: &str, fill: impl FnOnce(&mut Object)) {
        let start = self.0.len();
        self.object(name, fill);
        if self.0.ends_with(b"{}") {
            self.0.truncate(start);
        }
    }

    #[inline(always)]
    fn name(&mut self, name: &[u8]) {
        // No value ends in an opening brace.
        if self.0.last() != Some(&b'{') {
            self.0.push(b',');
        }
        self.0.push(b'"');
        self.0.extend_from_slice(name);
        self.0.extend_from_slice(b"\":");
    }
}
