use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

use super::{AmqpExchange, AmqpUrl, HostPort, HttpUrl, KafkaTopic, List, ObjectName, RoutingKey};

/// Declares the destinations as an enum in Rust and as "exactly one of these fields" on the wire.
/// A derived enum would give `oneOf`, whose errors name neither the field nor the fix.
macro_rules! destinations {
    ($($field:ident: $variant:ident),+) => {
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(rename_all = "lowercase", try_from = "DestinationFields")]
        pub enum Destination {
            $($variant($variant)),+
        }

        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct DestinationFields {
            $($field: Option<$variant>),+
        }

        const DESTINATION_NAMES: &[&str] = &[$(stringify!($field)),+];

        impl Destination {
            /// The field's name: `kafka`, `rabbitmq`, …
            pub fn name(&self) -> &'static str {
                match self {
                    $(Self::$variant(_) => stringify!($field)),+
                }
            }
        }

        impl TryFrom<DestinationFields> for Destination {
            type Error = String;

            fn try_from(fields: DestinationFields) -> Result<Self, String> {
                let mut given = [$(fields.$field.map(Self::$variant)),+].into_iter().flatten();
                given.next().filter(|_| given.next().is_none()).ok_or_else(exactly_one)
            }
        }

        impl JsonSchema for Destination {
            fn schema_name() -> Cow<'static, str> {
                "Destination".into()
            }

            fn json_schema(generator: &mut SchemaGenerator) -> Schema {
                let given = [$(concat!("has(self.", stringify!($field), ")")),+].join(", ");
                json_schema!({
                    "type": "object",
                    "properties": {$((stringify!($field)): generator.subschema_for::<$variant>()),+},
                    "x-kubernetes-validations": [{
                        "rule": format!("[{given}].exists_one(given, given)"),
                        "message": exactly_one(),
                    }],
                })
            }
        }
    };
}

destinations!(kafka: Kafka, rabbitmq: RabbitMq, http: Http, stdout: Stdout);

fn exactly_one() -> String {
    format!("set exactly one of {} (with no settings, as in stdout: {{}})", DESTINATION_NAMES.join(", "))
}

impl Destination {
    /// The Secret that holds this destination's credentials.
    pub fn auth_secret(&self) -> Option<&str> {
        let reference = match self {
            Self::Kafka(kafka) => &kafka.auth.as_ref()?.secret_ref,
            Self::RabbitMq(RabbitMq { auth, .. }) | Self::Http(Http { auth, .. }) => &auth.as_ref()?.secret_ref,
            Self::Stdout(_) => return None,
        };
        Some(&reference.name)
    }

    pub fn tls(&self) -> Option<&Tls> {
        match self {
            Self::Kafka(Kafka { tls, .. }) | Self::RabbitMq(RabbitMq { tls, .. }) | Self::Http(Http { tls, .. }) => {
                tls.as_ref()
            }
            Self::Stdout(_) => None,
        }
    }

    /// The Secret that holds this destination's certificates.
    pub fn tls_secret(&self) -> Option<&str> {
        Some(&self.tls()?.secret_ref.as_ref()?.name)
    }
}

/// A Kafka topic. Records are keyed, and partitioned as Java clients do.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Kafka {
    /// Bootstrap servers, as host:port.
    pub brokers: List<HostPort, 1, 32>,
    /// May hold {kind}, {realm} and {type}.
    pub topic: KafkaTopic,
    /// SASL credentials.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub auth: Option<KafkaAuth>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tls: Option<Tls>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct KafkaAuth {
    /// A Secret with the keys username and password.
    pub secret_ref: SecretRef,
    #[serde(default)]
    pub mechanism: SaslMechanism,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum SaslMechanism {
    #[default]
    Plain,
    ScramSha256,
    ScramSha512,
}

/// A RabbitMQ exchange. Messages are persistent, mandatory and confirmed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct RabbitMq {
    /// amqp://host:5672/vhost, without credentials.
    pub url: AmqpUrl,
    /// An existing exchange; "" is the default exchange.
    #[serde(default = "topic_exchange")]
    pub exchange: AmqpExchange,
    /// May hold {kind}, {realm} and {type}.
    #[serde(default = "kind_realm_type")]
    pub routing_key: RoutingKey,
    /// A Secret with the keys username and password.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub auth: Option<Auth>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tls: Option<Tls>,
}

fn topic_exchange() -> AmqpExchange {
    AmqpExchange("amq.topic".into())
}

fn kind_realm_type() -> RoutingKey {
    RoutingKey("{kind}.{realm}.{type}".into())
}

/// An HTTP endpoint that takes POST requests.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Http {
    /// Without credentials. The key url of the auth Secret replaces it.
    pub url: HttpUrl,
    /// One event in each request, or many.
    #[serde(default)]
    pub body: HttpBody,
    /// A Secret with the key token (bearer), or username and password (basic).
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub auth: Option<Auth>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tls: Option<Tls>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum HttpBody {
    #[default]
    Single,
    Ndjson,
    JsonArray,
}

/// The dispatcher's standard output, one event a line.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Stdout {}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Auth {
    pub secret_ref: SecretRef,
}

/// Turns TLS on. With no Secret, the system's roots are trusted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Tls {
    /// A Secret with the key ca.crt, or tls.crt and tls.key, or all three.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub secret_ref: Option<SecretRef>,
}

/// A Secret of the channel's namespace, labelled auditwire.dev/credentials: "true".
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SecretRef {
    pub name: ObjectName,
}
