//! Copies one JSON object, compacted and with its secrets masked, and remembers where its fields are.
//! Numbers and untouched strings are copied byte for byte.

use std::borrow::Cow;
use std::ops::Range;

use jiter::Peek;

use super::secrets::{self, MASK};
use super::{Fault, MAX_DEPTH, Problem, unstorable};
use crate::format::Raw;
use crate::transcript::{Member, Transcript, quoted};

const BUCKETS: usize = 32;

/// Text to put in place of a range of the output.
pub struct Edit(pub Range<usize>, pub Cow<'static, str>);

/// Where a field's name (without quotes) and value are in the output.
struct Field {
    name: Range<usize>,
    value: Range<usize>,
    /// The value is a string without escapes.
    is_plain_text: bool,
}

#[derive(Default)]
pub struct Rewriter {
    out: String,
    /// The fields of the objects being read, outermost first. At rest, those of the outermost.
    fields: Vec<Field>,
    /// For each [`bucket`], how many of the outermost object's fields there are up to the last with such a name.
    reach: [u32; BUCKETS],
    /// The input may not be read past this byte.
    limit: usize,
    masks_value_fields: bool,
    has_masked: bool,
}

impl Rewriter {
    /// The source must be at the object's brace.
    pub fn read_object(&mut self, source: &mut Transcript, max_bytes: usize) -> Result<(), Fault> {
        self.read(source, Peek::Object, 0, max_bytes)
    }

    fn read(&mut self, source: &mut Transcript, peek: Peek, depth: usize, max_bytes: usize) -> Result<(), Fault> {
        self.out.clear();
        self.fields.clear();
        (self.reach, self.has_masked) = ([0; _], false);
        self.limit = source.index().saturating_add(max_bytes);
        source.begin();
        self.value(source, peek, depth, false)?;
        source.catch_up(&mut self.out);
        Ok(())
    }

    /// Reads the object again, now that it is known to describe a credential.
    pub fn mask_every_value_field(&mut self) -> Result<(), Problem> {
        let object = std::mem::take(&mut self.out);
        self.masks_value_fields = true;
        let outcome = self.read_object(&mut Transcript::new(&object), usize::MAX);
        self.masks_value_fields = false;
        outcome.map_err(|Fault(_, problem)| problem)
    }

    pub fn has_masked(&self) -> bool {
        self.has_masked
    }

    #[inline]
    fn find(&self, name: &str) -> Option<&Field> {
        // Of repeated names the last counts, as in most parsers.
        self.candidates(name).iter().rev().find(|field| self.is_named(field, name))
    }

    #[inline]
    fn candidates(&self, name: &str) -> &[Field] {
        &self.fields[..self.reach[bucket(name.as_bytes())] as usize]
    }

    #[inline]
    fn is_named(&self, field: &Field, name: &str) -> bool {
        field.name.end - field.name.start == name.len() && self.bytes(&field.name) == name.as_bytes()
    }

    fn bytes(&self, place: &Range<usize>) -> &[u8] {
        &self.out.as_bytes()[place.clone()]
    }

    /// A top-level field's JSON, unless it is null or missing.
    #[inline]
    pub fn field(&self, name: &str) -> Option<&[u8]> {
        self.find(name).map(|field| self.bytes(&field.value)).filter(|json| *json != b"null")
    }

    /// A top-level field's text, unless it is empty, null or missing.
    #[inline(always)]
    pub fn text(&self, name: &'static str) -> Result<Option<Cow<'_, str>>, Problem> {
        let Some(Field { value, is_plain_text, .. }) = self.find(name) else { return Ok(None) };
        let text = match Raw(self.bytes(value)) {
            _ if *is_plain_text => self.out[value.start + 1..value.end - 1].into(),
            json if json.is_text() => json.decode(),
            json if json.is_null() => return Ok(None),
            _ => return Err(Problem::NotText(name)),
        };
        Ok(Some(text).filter(|text| !text.is_empty()))
    }

    pub fn keys_named(&self, name: &str) -> impl Iterator<Item = Range<usize>> {
        self.candidates(name).iter().filter(move |field| self.is_named(field, name)).map(|field| field.name.clone())
    }

    /// The edit that gives a top-level field this JSON. The object must have some field already.
    pub fn set(&self, name: &str, json: &str) -> Edit {
        match self.find(name) {
            Some(field) => Edit(field.value.clone(), json.to_owned().into()),
            None => Edit(1..1, format!("\"{name}\":{json},").into()),
        }
    }

    pub fn edited(&self, edits: Vec<Edit>) -> Cow<'_, str> {
        if edits.is_empty() { Cow::Borrowed(&self.out) } else { Cow::Owned(self.edited_from(0, edits)) }
    }

    fn edited_from(&self, mut from: usize, mut edits: Vec<Edit>) -> String {
        edits.sort_by_key(|edit| edit.0.start);
        let mut edited = String::with_capacity(self.out.len() - from + 64);
        for Edit(range, text) in edits {
            edited.extend([&self.out[from..range.start], &text]);
            from = range.end;
        }
        edited + &self.out[from..]
    }

    /// Returns whether it is known to have written a string without escapes.
    #[inline(always)]
    fn value(&mut self, source: &mut Transcript, peek: Peek, depth: usize, secret: bool) -> Result<bool, Fault> {
        let (start, mut is_plain_text) = (source.index(), false);
        match peek {
            Peek::Object | Peek::Array if depth >= MAX_DEPTH => return Err(Fault(start, Problem::TooDeep)),
            Peek::Object => self.object(source, depth, secret)?,
            Peek::Array => self.array(source, depth, secret)?,
            Peek::String => {
                let (text, is_ordinary) = source.string()?;
                match self.masked(&text, is_ordinary, depth, secret) {
                    Some(masked) => self.mask(source, start, &masked),
                    None => is_plain_text = is_ordinary,
                }
            }
            _ => {
                source.json.known_skip(peek)?;
                if secret && peek.is_num() {
                    self.mask(source, start, MASK);
                }
            }
        }
        if source.index() > self.limit { Err(Fault(start, Problem::EventTooLarge)) } else { Ok(is_plain_text) }
    }

    fn array(&mut self, source: &mut Transcript, depth: usize, secret: bool) -> Result<(), Fault> {
        let mut next = source.next_item(&mut self.out, true)?;
        while let Some(peek) = next {
            self.value(source, peek, depth + 1, secret)?;
            next = source.next_item(&mut self.out, false)?;
        }
        Ok(())
    }

    fn object(&mut self, source: &mut Transcript, depth: usize, secret: bool) -> Result<(), Fault> {
        let (mut members, first_field) = (source.members(&self.out), self.fields.len());
        let mut has_value_field = false;
        while let Some(Member { name, value, start }) = source.next_member(&mut self.out, &mut members)? {
            let is_value_field = *name == *b"value";
            has_value_field |= is_value_field;
            let secret = secret || secrets::is_secret_name(&name) || (self.masks_value_fields && is_value_field);
            if depth == 0 {
                self.reach[bucket(&name)] = self.fields.len() as u32 + 1;
            }
            let value_start = source.place_in(&self.out);
            let is_plain_text = self.value(source, value, depth + 1, secret)?;
            let (name, value) = (start + 2..value_start - 2, value_start..source.place_in(&self.out));
            self.fields.push(Field { name, value, is_plain_text });
        }
        if depth > 0 {
            if has_value_field {
                source.catch_up(&mut self.out);
                self.mask_labelled_value(members.start, first_field);
            }
            self.fields.truncate(first_field);
        }
        Ok(())
    }

    /// Runs at an object's end because the label may come after the value.
    fn mask_labelled_value(&mut self, start: usize, first_field: usize) {
        let fields = &self.fields[first_field..];
        if !fields.iter().any(|field| secrets::labels_a_credential(self.bytes(&field.name), self.bytes(&field.value))) {
            return;
        }
        let gives_away = |json: &[u8]| {
            !matches!(json, b"null" | b"true" | b"false")
                && !serde_json::from_slice(json).is_ok_and(secrets::is_harmless)
        };
        let values =
            fields.iter().filter(|field| self.is_named(field, "value") && gives_away(self.bytes(&field.value)));
        let edits: Vec<_> = values.map(|field| Edit(field.value.clone(), MASK.into())).collect();
        if !edits.is_empty() {
            let object = self.edited_from(start, edits);
            self.out.truncate(start);
            self.out.push_str(&object);
            self.has_masked = true;
        }
    }

    /// The JSON to store in place of text that is a secret, or has some inside it.
    #[inline(always)]
    fn masked(&self, text: &str, is_ordinary: bool, depth: usize, secret: bool) -> Option<Cow<'static, str>> {
        if secret && !secrets::is_harmless(text) {
            Some(MASK.into())
        } else if matches!(text.as_bytes().trim_ascii_start(), [b'{' | b'[', ..]) {
            self.masked_json(text, depth)
        } else if is_ordinary {
            // A URL has neither a password nor a parameter without `@` or `=`.
            None
        } else {
            secrets::mask_url(text).map(|url| quoted(&url).into())
        }
    }

    /// For JSON inside a string, such as a representation.
    fn masked_json(&self, text: &str, depth: usize) -> Option<Cow<'static, str>> {
        let storable = unstorable::replace(text.into());
        let mut source = Transcript::new(&storable);
        let (out, fields) = (String::with_capacity(text.len()), Vec::with_capacity(16));
        let mut inner = Self { out, fields, masks_value_fields: self.masks_value_fields, ..Self::default() };
        let parses = source.json.peek().is_ok_and(|peek| inner.read(&mut source, peek, depth + 1, usize::MAX).is_ok())
            && source.json.finish().is_ok();
        if parses {
            return inner.has_masked.then(|| quoted(&inner.out).into());
        }
        // Cut-off JSON cannot be masked piece by piece.
        (self.masks_value_fields || text.split('"').any(|part| secrets::is_secret_name(part.as_bytes())))
            .then_some(MASK.into())
    }

    fn mask(&mut self, source: &mut Transcript, start: usize, masked: &str) {
        source.replace(&mut self.out, start, masked);
        self.has_masked = true;
    }
}

/// An event is asked for a dozen names, and lacks half of them.
fn bucket(name: &[u8]) -> usize {
    (3 * name.len() + name.first().map_or(0, |letter| usize::from(*letter))) % BUCKETS
}
