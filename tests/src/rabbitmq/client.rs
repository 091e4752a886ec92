//! Declares and drains queues, sharing no code with the dispatcher.

use futures::StreamExt;
use lapin::options::{BasicAckOptions, ExchangeDeclareOptions, QueueDeclareOptions};
use lapin::types::{AMQPValue, FieldTable};
use lapin::{BasicProperties, Channel, Connection, ConnectionProperties, ExchangeKind};
use serde_json::Value;

use super::{Listener, PASSWORD, RabbitMq, USER};
use crate::wait::{self, PATIENCE};

const PREFETCH: u16 = 1000;

#[derive(Clone, Debug)]
pub struct Message {
    pub routing_key: String,
    pub properties: BasicProperties,
    pub event: Value,
}

impl RabbitMq {
    /// Declares a durable topic exchange.
    pub async fn create_exchange(&self, name: &str) {
        let durable = ExchangeDeclareOptions { durable: true, ..Default::default() };
        self.with_channel(async |channel| {
            channel.exchange_declare(name.into(), ExchangeKind::Topic, durable, FieldTable::default()).await
        })
        .await;
    }

    /// Declares a durable queue that gets what `exchange` routes by `pattern`, such as `#`.
    pub async fn create_queue(&self, name: &str, exchange: &str, pattern: &str) {
        self.create_queue_with(name, exchange, pattern, &[]).await;
    }

    /// With arguments such as `x-queue-type`. A value that reads as a number is sent as one.
    pub async fn create_queue_with(&self, name: &str, exchange: &str, pattern: &str, arguments: &[(&str, &str)]) {
        let mut table = FieldTable::default();
        for &(key, value) in arguments {
            let value = value.parse().map_or_else(|_| AMQPValue::LongString(value.into()), AMQPValue::LongInt);
            table.insert(key.into(), value);
        }
        let durable = QueueDeclareOptions { durable: true, ..Default::default() };
        self.with_channel(async |channel| {
            channel.queue_declare(name.into(), durable, table).await?;
            channel
                .queue_bind(name.into(), exchange.into(), pattern.into(), Default::default(), Default::default())
                .await
        })
        .await;
    }

    /// Removes and returns every event that the queue holds now, in order.
    pub async fn take_events(&self, queue: &str) -> Vec<Value> {
        self.take(queue, |message| message.event).await
    }

    pub async fn take_messages(&self, queue: &str) -> Vec<Message> {
        self.take(queue, |message| message).await
    }

    /// Drains the queue, keeping only what `keep` makes of each message.
    pub async fn take<T>(&self, queue: &str, keep: fn(Message) -> T) -> Vec<T> {
        self.with_channel(async |channel| {
            let passive = QueueDeclareOptions { passive: true, ..Default::default() };
            let count = channel.queue_declare(queue.into(), passive, FieldTable::default()).await?.message_count();
            if count == 0 { Ok(Vec::new()) } else { consume(channel, queue, count, keep).await }
        })
        .await
    }

    async fn with_channel<T>(&self, work: impl AsyncFnOnce(&Channel) -> lapin::Result<T>) -> T {
        let url = format!("amqp://{USER}:{PASSWORD}@{}/%2f", self.address(Listener::Plain));
        let connect = async || Connection::connect(&url, ConnectionProperties::default()).await;
        let connection = wait::for_ok("a connection to RabbitMQ", connect).await;
        let channel = connection.create_channel().await.expect("a channel");
        let outcome = work(&channel).await.expect("RabbitMQ agrees");
        // An orderly close, so that the last acknowledgements count before the next look.
        channel.close(200, "done".into()).await.expect("the channel closes");
        connection.close(200, "done".into()).await.expect("the connection closes");
        outcome
    }
}

/// Messages past `count` are left unacknowledged, and so go back to the head of the queue.
async fn consume<T>(channel: &Channel, queue: &str, count: u32, keep: fn(Message) -> T) -> lapin::Result<Vec<T>> {
    channel.basic_qos(PREFETCH, Default::default()).await?;
    let mut consumer = channel.basic_consume(queue.into(), "".into(), Default::default(), Default::default()).await?;
    let mut kept = Vec::new();
    for number in 1..=count {
        let delivery = tokio::time::timeout(PATIENCE, consumer.next()).await.ok().flatten();
        let delivery = delivery.unwrap_or_else(|| panic!("{queue} stalled at message {number} of {count}"))?;
        if number == count || number % u32::from(PREFETCH / 4) == 0 {
            delivery.ack(BasicAckOptions { multiple: true }).await?;
        }
        kept.push(keep(Message {
            routing_key: delivery.routing_key.to_string(),
            event: serde_json::from_slice(&delivery.data).expect("the message is JSON"),
            properties: delivery.properties,
        }));
    }
    Ok(kept)
}
