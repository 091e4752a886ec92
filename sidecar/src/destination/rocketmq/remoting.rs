//! Requests and responses.
//!
//! ```text
//! length of the rest u32 | 0u8, for JSON | header length u24 | header | body
//! ```
//! A socket serves one caller at a time, and is used again only when all its responses have been read. So a
//! call that is dropped leaves nothing behind.

use std::collections::BTreeMap;
use std::io;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bytes::BufMut;
use hmac::{Hmac, Mac};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use sha1::Sha1;
use tokio::io::{AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::time::Instant;

use crate::config::Credentials;
use crate::destination::Failure;
use crate::destination::socket::{Dialer, Socket};

/// 4.9.4, from which on a name server answers in standard JSON.
const VERSION: i32 = 401;
const IS_RESPONSE: i32 = 1;
const MAX_RESPONSE_BYTES: u32 = 1 << 20;
/// Servers close a socket after two idle minutes.
const MAX_IDLE: Duration = Duration::from_secs(60);

pub struct Request {
    pub code: i32,
    /// In the order in which they are signed.
    pub fields: BTreeMap<&'static str, String>,
    pub body: Vec<u8>,
}

pub struct Response {
    pub code: i32,
    pub remark: String,
    pub body: Vec<u8>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct RequestHeader<'a> {
    code: i32,
    language: &'static str,
    version: i32,
    opaque: usize,
    ext_fields: &'a BTreeMap<&'static str, String>,
}

#[derive(Deserialize)]
struct ResponseHeader {
    code: i32,
    flag: i32,
    opaque: i64,
    remark: Option<String>,
}

pub struct Remoting {
    dialer: Dialer,
    /// The access key, and the secret key. Whole batches are signed, and ring's SHA-1 would not use the CPU's own.
    keys: Option<(String, Hmac<Sha1>)>,
    /// For each address, at most one for each worker.
    idle: Mutex<Vec<Idle>>,
}

struct Idle {
    address: String,
    socket: BufReader<Socket>,
    since: Instant,
}

impl Remoting {
    pub fn new(dialer: Dialer, credentials: &Credentials) -> Result<Self, String> {
        let keys =
            |(access, secret): (&str, &str)| Hmac::new_from_slice(secret.as_bytes()).map(|key| (access.into(), key));
        let keys = credentials.login()?.map(keys).transpose().map_err(|error| error.to_string())?;
        Ok(Self { dialer, keys, idle: Mutex::default() })
    }

    pub fn close_idle(&self) {
        self.idle.lock().clear();
    }

    pub async fn call(&self, address: &str, request: Request) -> Result<Response, Failure> {
        Ok(self.call_all(address, vec![request]).await?.remove(0))
    }

    /// Sends all requests at once. The server may take them in any order. Gives one response for each.
    pub async fn call_all(&self, address: &str, requests: Vec<Request>) -> Result<Vec<Response>, Failure> {
        self.exchange(address, requests).await.map_err(|error| self.dialer.failure(address, &error))
    }

    async fn exchange(&self, address: &str, requests: Vec<Request>) -> io::Result<Vec<Response>> {
        let mut socket = match self.take_idle(address) {
            Some(socket) => socket,
            None => BufReader::new(self.dialer.connect(address).await?),
        };
        let count = requests.len();
        let mut frames = Vec::with_capacity(requests.iter().map(|request| request.body.len() + 512).sum());
        for (number, request) in requests.into_iter().enumerate() {
            self.write(request, number, &mut frames)?;
        }
        let write = async {
            socket.write_all(&frames).await?;
            socket.flush().await
        };
        if let Err(error) = write.await {
            // A TLS alert that came before the reset says more than a broken pipe does.
            return Err(read(&mut socket).await.err().unwrap_or(error));
        }
        drop(frames);

        let mut responses = BTreeMap::new();
        while responses.len() < count {
            let (header, body) = read(&mut socket).await?;
            // A broker also makes requests of its own, to consumers and transactional producers.
            if header.flag & IS_RESPONSE != 0 && (0..count as i64).contains(&header.opaque) {
                let response = Response { code: header.code, remark: header.remark.unwrap_or_default(), body };
                responses.insert(header.opaque, response);
            }
        }
        self.idle.lock().push(Idle { address: address.to_owned(), socket, since: Instant::now() });
        Ok(responses.into_values().collect())
    }

    fn take_idle(&self, address: &str) -> Option<BufReader<Socket>> {
        let mut idle = self.idle.lock();
        idle.retain(|idle| idle.since.elapsed() < MAX_IDLE);
        let place = idle.iter().rposition(|idle| idle.address == address)?;
        Some(idle.remove(place).socket)
    }

    fn write(&self, Request { code, mut fields, body }: Request, number: usize, out: &mut Vec<u8>) -> io::Result<()> {
        if let Some((access_key, secret_key)) = &self.keys {
            fields.insert("AccessKey", access_key.clone());
            let mut signature = secret_key.clone();
            fields.values().for_each(|value| signature.update(value.as_bytes()));
            signature.update(&body);
            fields.insert("Signature", BASE64_STANDARD.encode(signature.finalize().into_bytes()));
        }
        let header = RequestHeader { code, language: "OTHER", version: VERSION, opaque: number, ext_fields: &fields };
        let header = serde_json::to_vec(&header)?;
        out.put_u32((4 + header.len() + body.len()) as u32);
        out.put_u32(header.len() as u32);
        out.put_slice(&header);
        out.put_slice(&body);
        Ok(())
    }
}

async fn read(socket: &mut BufReader<Socket>) -> io::Result<(ResponseHeader, Vec<u8>)> {
    let foreign = || io::Error::other("it does not speak RocketMQ's remoting protocol: check the port, and tls");
    let length = socket.read_u32().await.map_err(|error| match error.kind() {
        io::ErrorKind::UnexpectedEof => io::Error::other("it hung up"),
        _ => error,
    })?;
    if !(4..=MAX_RESPONSE_BYTES).contains(&length) {
        return Err(foreign());
    }
    let header_length = socket.read_u32().await?;
    let mut rest = vec![0; length as usize - 4];
    socket.read_exact(&mut rest).await?;
    let (header, body) = rest.split_at_checked(header_length as usize).ok_or_else(foreign)?;
    Ok((serde_json::from_slice(header).map_err(|_| foreign())?, body.to_vec()))
}
