//! Mistakes that a person has to mend. They hold events back, and never cost one.

use crate::endpoint::{Endpoint, Transport};
use crate::rig::{Rig, assert_mentions};

pub async fn a_wrong_password_blocks_until_it_is_replaced<E: Endpoint>() {
    const WRONG: &str = "last-years-password";
    let mut rig = Rig::new(E::open(Transport::Plain).await).with_target().await;
    rig.log_in_as(E::USER, WRONG);
    let mut rig = rig.started().await;
    rig.send(200).await;

    let status = rig.expect_holding("Blocked", "Unauthorized").await;
    assert_mentions(&status, &["auth.secretRef"]);
    rig.expect_hidden(WRONG).await;

    rig.log_in_as(E::USER, E::PASSWORD);
    rig.expect_exact_delivery().await;
    rig.expect_hidden(E::PASSWORD).await;
}

pub async fn a_user_without_rights_blocks_until_it_is_replaced<E: Endpoint>() {
    let mut rig = Rig::new(E::open(Transport::Plain).await).with_target().await;
    rig.log_in_as(E::OUTSIDER, E::PASSWORD);
    let mut rig = rig.started().await;
    rig.send(200).await;

    rig.expect_holding("Blocked", "Unauthorized").await;
    rig.expect_hidden(E::PASSWORD).await;

    rig.log_in_as(E::USER, E::PASSWORD);
    rig.expect_exact_delivery().await;
}

pub async fn a_missing_target_blocks_until_it_is_created<E: Endpoint>() {
    let mut rig = Rig::new(E::open(Transport::Plain).await).started().await;
    rig.send(200).await;

    let status = rig.expect_holding("Blocked", "MissingTarget").await;
    assert_mentions(&status, &[&rig.endpoint.target()]);

    rig.endpoint.create_target().await;
    rig.send(50).await;
    rig.expect_delivery().await;
}
