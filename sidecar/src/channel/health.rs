use auditwire_crds::ChannelState;

use crate::destination::Failure;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Health {
    pub state: ChannelState,
    pub cause: Option<Failure>,
}

impl Health {
    pub fn new(state: ChannelState, cause: &Failure) -> Self {
        Self { state, cause: Some(cause.clone()) }
    }

    pub fn reason(&self) -> &'static str {
        self.cause.as_ref().map_or("Delivering", |cause| cause.reason)
    }

    pub fn message(&self) -> &str {
        self.cause.as_ref().map_or("Delivering", |cause| &cause.message)
    }
}
