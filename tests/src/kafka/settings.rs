//! The broker's `server.properties`.

use super::{Kafka, Listener, OUTSIDER, PASSWORD, USER};

/// Each listener's name and protocol, in the order of [`Listener`].
pub const LISTENERS: [(&str, &str); 6] = [
    ("PLAIN", "PLAINTEXT"),
    ("TLS", "SSL"),
    ("MTLS", "SSL"),
    ("SASL", "SASL_PLAINTEXT"),
    ("SASLTLS", "SASL_SSL"),
    ("CONTROLLER", "PLAINTEXT"),
];

impl Kafka {
    pub(super) fn write_settings(&self) {
        let settings = [self.node_settings(), self.tls_settings(), sasl_settings("sasl"), sasl_settings("sasltls")];
        self.folder.write("server.properties", settings.concat());
    }

    fn node_settings(&self) -> String {
        let addresses = LISTENERS.iter().zip(self.addresses);
        let listeners: Vec<_> = addresses.map(|((name, _), address)| format!("{name}://{address}")).collect();
        let listeners = listeners.join(",");
        let protocols = LISTENERS.map(|(name, protocol)| format!("{name}:{protocol}")).join(",");
        let controller = self.address(Listener::Controller);
        let data = self.folder.join("data");
        format!(
            "node.id=1
            process.roles=broker,controller
            controller.quorum.voters=1@{controller}
            controller.listener.names=CONTROLLER
            inter.broker.listener.name=PLAIN
            listeners={listeners}
            listener.security.protocol.map={protocols}
            log.dirs={data}
            log.cleaner.dedupe.buffer.size=2097152
            log.segment.delete.delay.ms=0
            num.network.threads=1
            num.io.threads=2
            auto.create.topics.enable=false
            offsets.topic.replication.factor=1
            offsets.topic.num.partitions=1
            broker.heartbeat.interval.ms=500
            broker.session.timeout.ms=4000
            authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
            super.users=User:ANONYMOUS;User:{USER};User:CN={USER}
            ",
            data = data.display(),
        )
    }

    fn tls_settings(&self) -> String {
        let identity = self.authority.issue(&self.address(Listener::Tls).ip().to_string());
        let keys = self.folder.write("keys.pem", identity.key + &identity.certificate);
        let roots = self.folder.write("roots.pem", self.authority.certificate());
        format!(
            "ssl.keystore.type=PEM
            ssl.keystore.location={keys}
            ssl.truststore.type=PEM
            ssl.truststore.location={roots}
            listener.name.mtls.ssl.client.auth=required
            ",
            keys = keys.display(),
            roots = roots.display(),
        )
    }
}

fn sasl_settings(listener: &str) -> String {
    let plain = "org.apache.kafka.common.security.plain.PlainLoginModule required";
    let scram = "org.apache.kafka.common.security.scram.ScramLoginModule required";
    let users = format!(r#"user_{USER}="{PASSWORD}" user_{OUTSIDER}="{PASSWORD}""#);
    format!(
        "listener.name.{listener}.sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512
        listener.name.{listener}.plain.sasl.jaas.config={plain} {users};
        listener.name.{listener}.scram-sha-256.sasl.jaas.config={scram};
        listener.name.{listener}.scram-sha-512.sasl.jaas.config={scram};
        "
    )
}
