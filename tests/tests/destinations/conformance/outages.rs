//! Outages, which end by themselves and never make a dead letter.

use crate::endpoint::Endpoint;
use crate::rig::{CHANNEL, Rig};

pub async fn a_stopped_server_gets_its_backlog<E: Endpoint>() {
    let mut rig = Rig::new(E::open_private().await).with_target().await.started().await;
    rig.send(100).await;
    rig.expect_exact_delivery().await;

    rig.endpoint.stop().await;
    rig.send(500).await;
    rig.expect_holding("Down", "Unavailable").await;

    rig.endpoint.start().await;
    rig.send(100).await;
    rig.expect_delivery().await;
}

pub async fn a_hung_server_gets_its_backlog<E: Endpoint>() {
    let mut rig = Rig::new(E::open_private().await).with_target().await;
    rig.spec["delivery"]["timeout"] = "2s".into();
    rig.spec["delivery"]["retry"]["retries"] = 1.into();
    let mut rig = rig.started().await;
    rig.send(100).await;
    rig.expect_delivery().await;

    rig.endpoint.pause();
    rig.send(500).await;
    let status = rig.dispatcher.wait_for_state(CHANNEL, "Down").await;
    assert_eq!((status.delivered, status.pending, status.dead_letters), (100, 500, 0), "{status:?}");

    rig.endpoint.resume();
    rig.send(100).await;
    rig.expect_delivery().await;
}
