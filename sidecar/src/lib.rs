//! The dispatcher. Events flow through the modules in this order:
//!
//! [`intake`] checks and masks an [`event`], the [`spool`] keeps it on disk, each [`channel`] picks
//! and orders its share, [`redact`] takes personal data out, [`format`] writes it, and a [`destination`] sends it.
//!
//! A [`subscription`] goes the other way, from a broker to the local application.
//!
//! At the edge, [`config`] reads channels, [`dispatcher`] runs them, [`input`] reads files of events, and
//! [`server`] and [`cli`] face the user. [`metrics`] and [`traces`] show how it goes.

#![cfg_attr(not(test), warn(clippy::unwrap_used, clippy::expect_used, clippy::panic))]

pub mod channel;
pub mod cli;
pub mod config;
pub mod destination;
pub mod dispatcher;
pub mod event;
pub mod format;
pub mod host;
pub mod input;
pub mod intake;
pub mod integrity;
pub mod metrics;
pub mod packing;
pub mod redact;
pub mod server;
pub mod spool;
pub mod subscription;
pub mod traces;
mod transcript;
