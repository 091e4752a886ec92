use std::sync::Arc;

use auditwire_crds::{Filter, FilterKind, NamePatterns};
use wildmatch::WildMatchPattern;

use crate::event::{Event, Kind};
use crate::spool::Selection;

/// Only `*` is special. The one-character wildcard is set to NUL, which no event holds.
struct Names(Vec<WildMatchPattern<'*', '\0'>>);

impl Names {
    fn new(patterns: &NamePatterns) -> Self {
        Self(patterns.iter().map(|pattern| WildMatchPattern::new(pattern)).collect())
    }

    fn include(&self, name: &str) -> bool {
        self.0.iter().any(|pattern| pattern.matches(name))
    }

    fn allow(&self, name: &str) -> bool {
        self.0.is_empty() || self.include(name)
    }
}

pub fn selection(filter: &Filter) -> Selection {
    if *filter == Filter::default() {
        return None;
    }
    let kinds: Vec<_> = (filter.kinds.iter())
        .map(|kind| match kind {
            FilterKind::User => Kind::User,
            FilterKind::Admin => Kind::Admin,
        })
        .collect();
    let [realms, clients, types, excluded] =
        [&filter.realms, &filter.clients, &filter.types, &filter.exclude_types].map(Names::new);
    let risk = filter.risk;
    Some(Arc::new(move |event: &Event| {
        (kinds.is_empty() || kinds.contains(&event.kind))
            && risk.is_none_or(|risk| risk == event.risk)
            && realms.allow(event.realm)
            && clients.allow(event.client)
            && types.allow(event.event_type)
            && !excluded.include(event.event_type)
    }))
}
