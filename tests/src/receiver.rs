//! A web hook endpoint whose answers a test scripts.

mod exchange;
mod tls;

use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use http_body_util::{BodyExt, Full, Limited};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use serde_json::Value;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;

pub use self::exchange::{Reply, Request};
use crate::certificates::{Authority, Identity};
use crate::{ports, wait};

const MAX_BODY_BYTES: usize = 128 << 20;

type Script = Box<dyn FnMut(&Request) -> Reply + Send>;
type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// Answers 200 until it is given a script. It runs on the test's own runtime.
pub struct Receiver {
    address: SocketAddr,
    tls: Option<TlsAcceptor>,
    state: Arc<Mutex<State>>,
    server: JoinSet<()>,
}

struct State {
    script: Script,
    keeps: bool,
    accepted: Vec<Request>,
}

impl Receiver {
    pub async fn http() -> Self {
        Self::listen(ports::free_address(), None).await
    }

    /// Plain HTTP on a chosen address of this network namespace.
    pub async fn http_on(address: SocketAddr) -> Self {
        Self::listen(address, None).await
    }

    /// With `clients`, it demands a certificate from that authority.
    pub async fn https(identity: &Identity, clients: Option<&Authority>) -> Self {
        Self::listen(ports::free_address(), Some(tls::acceptor(identity, clients))).await
    }

    async fn listen(address: SocketAddr, tls: Option<TlsAcceptor>) -> Self {
        let state = State { script: Box::new(|_| Reply::status(200)), keeps: true, accepted: Vec::new() };
        let state = Arc::new(Mutex::new(state));
        let mut receiver = Self { address, tls, state, server: JoinSet::new() };
        receiver.start().await;
        receiver
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub fn url(&self, path: &str) -> String {
        let scheme = if self.tls.is_some() { "https" } else { "http" };
        format!("{scheme}://{}{path}", self.address)
    }

    /// Decides every answer from now on.
    pub fn script(&self, script: impl FnMut(&Request) -> Reply + Send + 'static) {
        self.state.lock().unwrap().script = Box::new(script);
    }

    /// The requests that were answered with a 2xx, in order of arrival.
    pub fn accepted(&self) -> Vec<Request> {
        self.state.lock().unwrap().accepted.clone()
    }

    /// Stops keeping requests, for loads that would not fit in memory.
    pub fn keep_nothing(&self) {
        self.state.lock().unwrap().keeps = false;
    }

    /// The events of the accepted requests.
    pub fn events(&self) -> Vec<Value> {
        self.accepted().iter().flat_map(Request::events).collect()
    }

    /// Closes the port and every connection.
    pub async fn stop(&mut self) {
        self.server.shutdown().await;
    }

    /// Listens again, on the same port.
    pub async fn start(&mut self) {
        let address = self.address;
        let listener = wait::for_ok("the port", async || TcpListener::bind(address).await).await;
        self.server.spawn(accept(listener, self.tls.clone(), self.state.clone()));
    }
}

async fn accept(listener: TcpListener, tls: Option<TlsAcceptor>, state: Arc<Mutex<State>>) {
    let mut connections = JoinSet::new();
    while let Ok((stream, _)) = listener.accept().await {
        while connections.try_join_next().is_some() {}
        let _ = stream.set_nodelay(true);
        let (tls, state) = (tls.clone(), state.clone());
        connections.spawn(async move {
            match tls {
                None => serve(stream, state).await,
                Some(tls) => {
                    if let Ok(stream) = tls.accept(stream).await {
                        serve(stream, state).await;
                    }
                }
            }
        });
    }
}

async fn serve(stream: impl AsyncRead + AsyncWrite + Unpin, state: Arc<Mutex<State>>) {
    let service = service_fn(|request| answer(request, state.clone()));
    // Clients that vanish are what many tests are about.
    let _ = http1::Builder::new().serve_connection(TokioIo::new(stream), service).await;
}

async fn answer(
    request: hyper::Request<Incoming>,
    state: Arc<Mutex<State>>,
) -> Result<hyper::Response<Full<bytes::Bytes>>, BoxError> {
    let (head, body) = request.into_parts();
    let body = Limited::new(body, MAX_BODY_BYTES).collect().await?.to_bytes();
    let request = Request::new(head, body);
    let reply = {
        let mut state = state.lock().unwrap();
        let reply = (state.script)(&request);
        if state.keeps && reply.is_success() {
            state.accepted.push(request);
        }
        reply
    };
    match reply {
        Reply::Answer(response) => Ok(response.map(Full::new)),
        Reply::Hang => std::future::pending().await,
        Reply::Disconnect => Err("scripted disconnect".into()),
    }
}
