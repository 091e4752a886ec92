use auditwire::intake::inbox::line::Line;
use proptest::prelude::*;

use crate::seeded;

fn line(body: &str) -> Vec<u8> {
    format!("{:08x} {body}\n", crc32c::crc32c(body.as_bytes())).into_bytes()
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn lines_read_back_as_written(transaction: u64, json in "[^\n]*", from: i64, to: i64) {
        for (body, expected) in [
            (format!("E {transaction} {json}"), Line::Event { transaction, json: json.as_bytes() }),
            (format!("C {transaction}"), Line::Commit { transaction }),
            (format!("R {transaction}"), Line::Rollback { transaction }),
            (format!("M {transaction} {from} {to}"), Line::Missed { count: transaction, from, to }),
        ] {
            let bytes = line(&body);
            prop_assert_eq!(Line::parse(&bytes), expected);
        }
    }

    #[test]
    fn a_cut_changed_or_half_erased_line_is_never_taken_for_sound(json in "[^\n]*", at: prop::sample::Index, bit in 0..8_u8) {
        let mut bytes = line(&format!("E 7 {json}"));
        let at = at.index(bytes.len());
        prop_assert_eq!(Line::parse(&bytes[..at]), Line::Damaged);
        let erased = [&vec![b' '; at + 1], &bytes[at + 1..]].concat();
        prop_assert_eq!(Line::parse(&erased), Line::Erased);

        bytes[at.max(8)] ^= 1 << bit;
        prop_assert_eq!(Line::parse(&bytes), Line::Damaged);
    }
}
