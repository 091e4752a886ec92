//! The socket under a connection.
//!
//! Left to itself, the client would add `ca.crt` to the system's roots rather than trust it alone, and
//! would keep a socket and a thread for as long as a hung broker failed to answer its goodbye.

use std::io;
use std::net::{Shutdown, TcpStream};
use std::os::fd::AsFd;
use std::sync::{Arc, OnceLock};

use lapin::tcp::{AsyncTcpStream, RustlsConnector, RustlsConnectorConfig};
use lapin::uri::{AMQPScheme, AMQPUri};
use lapin::{Connection, ConnectionProperties};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

use crate::config::Certificates;

/// Cuts the connection when dropped.
#[derive(Default)]
pub struct Socket(Arc<OnceLock<TcpStream>>);

impl Drop for Socket {
    fn drop(&mut self) {
        if let Some(socket) = self.0.get() {
            let _ = socket.shutdown(Shutdown::Both);
        }
    }
}

pub async fn connect(uri: &AMQPUri, certificates: &Certificates) -> lapin::Result<(Connection, Socket)> {
    let socket = Socket::default();
    let (slot, certificates) = (Arc::downgrade(&socket.0), certificates.clone());
    let properties = ConnectionProperties::default().with_connection_name("auditwire".into());
    let connection = Connection::connector(
        uri.clone(),
        lapin::runtime::default_runtime()?,
        async move |uri, runtime| {
            let host = uri.authority.host;
            let stream =
                AsyncTcpStream::connect(&runtime, runtime.to_socket_addrs((host.clone(), uri.authority.port))).await?;
            if let AsyncTcpStream::Plain(plain) = &stream {
                let slot = slot.upgrade().ok_or_else(|| io::Error::other("the attempt was given up"))?;
                let _ = slot.set(plain.get_ref().as_fd().try_clone_to_owned()?.into());
            }
            Ok(match uri.scheme {
                AMQPScheme::AMQP => stream,
                AMQPScheme::AMQPS => stream.into_rustls(&tls_connector(&certificates)?, &host).await?,
            })
        },
        properties,
    );
    Ok((connection.await?, socket))
}

fn tls_connector(certificates: &Certificates) -> io::Result<RustlsConnector> {
    let parse = |pem: &str| CertificateDer::pem_slice_iter(pem.as_bytes()).flatten().collect();
    let roots = match &certificates.authority {
        Some(authority) => RustlsConnectorConfig::default().with_parsable_certificates(parse(authority)),
        None => RustlsConnectorConfig::new_with_native_certs()?,
    };
    match &certificates.identity {
        Some((certificate, key)) => {
            let key =
                PrivateKeyDer::from_pem_slice(key.as_bytes()).map_err(|_| io::Error::other("tls.key is not a key"))?;
            roots.connector_with_single_cert(parse(certificate), key)
        }
        None => roots.connector_with_no_client_auth(),
    }
}
