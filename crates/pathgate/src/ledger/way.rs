//! One way for a call to be on the path: a seat, and what else it takes.

use std::sync::Arc;

use smallvec::SmallVec;

use super::Seat;
use crate::{Number, Text, Value, fit::Pin};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Way {
    pub(crate) seat: Seat,
    /// Apart, because few ways have any, and each write's ways are kept.
    terms: Option<Arc<Terms>>,
}

pub(crate) type Ways = SmallVec<[Way; 1]>;

#[derive(Debug, PartialEq)]
struct Terms {
    pins: Vec<Pin>,
    shares: Vec<Share>,
}

/// What a write adds to a sum that its step caps.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Share {
    pub(crate) quota: Quota,
    pub(crate) amount: Number,
    pub(crate) cap: Number,
}

/// An argument's total, or the count of one element of it.
pub(super) type Quota = (Text, Option<Value>);

impl Way {
    #[inline]
    pub(crate) fn new(seat: Seat, pins: Vec<Pin>, shares: Vec<Share>) -> Self {
        let has_terms = !pins.is_empty() || !shares.is_empty();
        Self { seat, terms: has_terms.then(|| Arc::new(Terms { pins, shares })) }
    }

    pub(crate) fn with_pins(&self, pins: &[Pin]) -> Self {
        Self::new(self.seat, pins.to_vec(), self.shares().to_vec())
    }

    /// Earlier writes that must sit in given steps.
    pub(crate) fn pins(&self) -> &[Pin] {
        self.terms.as_ref().map_or(&[], |terms| &terms.pins)
    }

    pub(crate) fn shares(&self) -> &[Share] {
        self.terms.as_ref().map_or(&[], |terms| &terms.shares)
    }
}
