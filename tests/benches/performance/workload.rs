//! The events, made ahead so that making them is not measured, and a sender that costs little.

use std::fmt;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};

use auditwire_tests::dispatcher::Api;
use auditwire_tests::events::{self, Events};
use auditwire_tests::wait::PATIENCE;
use bytes::Bytes;

pub const EVENTS: u64 = 1_000_000;

/// No shipper here compresses or deduplicates, so repeating events favours none.
const REPEATS: usize = 10;
const DISTINCT_EVENTS: usize = EVENTS as usize / REPEATS;
const BATCH: usize = 100;
const USERS: usize = 50_000;
const SEED: u64 = 1;

#[derive(Default)]
pub struct Workload {
    batches: Vec<Bytes>,
    keyed_lines: Vec<u8>,
}

impl Workload {
    pub fn generate() -> Self {
        let mut source = Events::new(fastrand::Rng::with_seed(SEED), USERS);
        let mut workload = Self::default();
        for _ in 0..DISTINCT_EVENTS / BATCH {
            let batch = source.batch(BATCH);
            let ndjson = events::ndjson(&batch);
            for (event, line) in batch.iter().zip(ndjson.lines()) {
                writeln!(workload.keyed_lines, "{}\t{}", event.key, line.expect("UTF-8")).expect("it is in memory");
            }
            workload.batches.push(ndjson.into());
        }
        workload
    }

    /// All events as NDJSON, [`BATCH`] in each piece.
    pub fn batches(&self) -> impl Iterator<Item = &Bytes> {
        std::iter::repeat_n(&self.batches, REPEATS).flatten()
    }

    /// All events as lines, each after its key and a tab.
    pub fn keyed_lines(&self) -> Vec<u8> {
        self.keyed_lines.repeat(REPEATS)
    }

    /// Posts every batch on one connection, each once the one before it is acknowledged.
    pub async fn post(&self, api: &Api) {
        let (address, batches) = (api.address(), self.batches().cloned().collect());
        let sender = tokio::task::spawn_blocking(move || post_each(address, batches));
        sender.await.expect("every batch is accepted").expect("the dispatcher answers");
    }
}

/// By hand, because a whole HTTP client would take a good part of the cores that it shares.
fn post_each(address: SocketAddr, batches: Vec<Bytes>) -> io::Result<()> {
    let mut stream = TcpStream::connect(address)?;
    stream.set_nodelay(true)?;
    stream.set_read_timeout(Some(PATIENCE))?;
    let mut answers = BufReader::new(stream.try_clone()?);
    for batch in batches {
        let head = format!(
            "POST /v1/events HTTP/1.1\r\nhost: {address}\r\ncontent-type: application/x-ndjson\r\n\
            content-length: {}\r\n\r\n",
            batch.len()
        );
        stream.write_all(&[head.as_bytes(), &batch].concat())?;
        let mut answer = Vec::new();
        answers.by_ref().take(4096).read_until(b'}', &mut answer)?;
        let answer = String::from_utf8_lossy(&answer);
        assert!(answer.ends_with(&format!(r#"{{"accepted":{BATCH}}}"#)), "{answer}");
    }
    Ok(())
}

impl fmt::Display for Workload {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mean_bytes = self.batches.iter().map(Bytes::len).sum::<usize>() / DISTINCT_EVENTS;
        write!(formatter, "{EVENTS} events of {mean_bytes} bytes on average, {BATCH} in a batch")
    }
}
