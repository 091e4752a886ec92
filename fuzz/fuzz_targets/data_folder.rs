//! Segments, cursors and dead letters: whatever they hold, each sequence comes out once and in order.

#![no_main]

use std::fs;
use std::sync::Arc;

use auditwire::host::Os;
use auditwire::spool::{Options, Reader, Spool, Step, WhenFull, frame};

/// Junk, then a sound frame around any payload: its first sequence, count and records.
type Piece<'a> = (&'a [u8], u8, u8, &'a [u8]);

libfuzzer_sys::fuzz_target!(|input: (Vec<Piece>, &[u8], &[u8])| {
    let (pieces, cursor, envelope) = input;
    let mut frames = Vec::new();
    for (junk, first, count, records) in pieces {
        frames.extend(junk);
        frame::encode(&mut frames, first.into(), count.into(), 0, "pod", records);
    }
    let slot = [&(cursor.len() as u32).to_le_bytes()[..], &1_u64.to_le_bytes(), cursor].concat();
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in [
        ("log/00000000000000000001.segment", frames.clone()),
        ("channels/a/cursor", [&crc32c::crc32c(&slot).to_le_bytes(), &slot[..]].concat()),
        ("channels/a/dead/00000000000000000001.dead", [envelope, b"\n", &frames].concat()),
    ] {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, bytes)).unwrap();
    }
    let (dir, when_full) = (folder.path().to_owned(), WhenFull::Shed);
    let options =
        Options { host: Arc::new(Os), dir, limit_bytes: 64 << 10, when_full, source: "pod".into(), inbox: None };
    let Ok((spool, _)) = Spool::open(options) else { return };

    let (mut reader, mut next) = (Reader::new(&spool.log, 1), 1);
    loop {
        let sequences = match reader.step().unwrap() {
            Step::Event { sequence, .. } => sequence..sequence + 1,
            Step::Lost { sequences, .. } => sequences,
            Step::End => break,
        };
        assert!(sequences.start == next && !sequences.is_empty());
        next = sequences.end;
    }
    assert_eq!(next, spool.log.head());
    let ledger = &spool.ledgers.named()["a"];
    ledger.counts();
    ledger.dead_letters().read(1).unwrap();
});
