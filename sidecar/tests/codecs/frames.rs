use auditwire::event::{Event, Kind, Records, Risk};
use auditwire::spool::frame::{self, Header};
use proptest::prelude::*;

use crate::{events, seeded};

type Fields = (bool, bool, bool, i64, [String; 5], Vec<u8>);

fn event((is_admin, is_high, in_doubt, time, [id, event_type, realm, client, key], body): &Fields) -> Event<'_> {
    let (kind, risk) =
        (if *is_admin { Kind::Admin } else { Kind::User }, if *is_high { Risk::High } else { Risk::Normal });
    Event { kind, risk, in_doubt: *in_doubt, time: *time, id, event_type, realm, client, key, body }
}

#[test]
fn a_long_label_is_cut_between_characters() {
    let fields = (false, false, false, 0, [(); 5].map(|()| "€".repeat(30_000)), b"{}".to_vec());
    let mut records = Records::default();
    records.push(&event(&fields));
    assert_eq!((events(&records)[0].client, events(&records)[0].body), ("€".repeat(341).as_str(), &b"{}"[..]));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn records_read_back_as_written(all in prop::collection::vec(any::<Fields>(), 0..4)) {
        let mut records = Records::default();
        all.iter().for_each(|fields| records.push(&event(fields)));
        prop_assert_eq!(events(&records), all.iter().map(event).collect::<Vec<_>>());
    }

    #[test]
    fn a_frame_reads_back_whole_or_not_at_all(first: u32, count: u32, accepted: i64, source in ".{0,40}", payload: Vec<u8>, at: prop::sample::Index, bit in 0..8_u8) {
        let mut bytes = Vec::new();
        frame::encode(&mut bytes, first.into(), count, accepted, &source, &payload);
        let header = Header::decode(&bytes).unwrap();
        prop_assert_eq!((header.first, header.end - header.first, header.accepted), (first.into(), count.into(), accepted));
        prop_assert_eq!(header.open(&bytes), Some((source.as_str(), payload.as_slice())));

        let opens = |bytes: &[u8]| Header::decode(bytes).is_some_and(|header| header.open(bytes).is_some());
        let at = at.index(bytes.len());
        prop_assert!(!opens(&bytes[..at]));
        bytes[at] ^= 1 << bit;
        prop_assert!(!opens(&bytes));
    }
}
