#![no_main]

use auditwire::intake::inbox::line::Line;

libfuzzer_sys::fuzz_target!(|body: &[u8]| {
    Line::parse(body);
    // A fuzzer would never guess the checksum.
    let line = [format!("{:08x} ", crc32c::crc32c(body)).as_bytes(), body, b"\n"].concat();
    if let Line::Event { json, .. } = Line::parse(&line) {
        assert!(body.ends_with(json));
    }
});
