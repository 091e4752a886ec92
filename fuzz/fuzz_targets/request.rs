//! Whatever intake accepts is one line of JSON, and reading that again changes nothing.

#![no_main]

use auditwire::event::Event;
use auditwire::intake::read_request;

libfuzzer_sys::fuzz_target!(|body: &[u8]| {
    let Ok(records) = read_request(body, 1) else { return };
    assert_eq!(records.iter().count(), records.count());
    for record in records.iter() {
        let event = Event::decode(record).unwrap();
        serde_json::from_slice::<&serde_json::value::RawValue>(event.body).unwrap();
        assert!(!event.body.contains(&b'\n') && !event.key.contains('\0'));
        assert_eq!(read_request(event.body, 2).unwrap().bytes(), record);
    }
});
