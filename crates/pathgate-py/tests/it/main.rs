//! No input is known to make the engine panic, so pytest cannot reach this part.

#[path = "../../src/contained.rs"]
mod contained;

use contained::{Contained, Failed};

#[test]
fn a_panic_fails_that_call_and_every_later_one() {
    let state = Contained::new(1);
    assert_eq!(state.with(|count| *count), Ok(1));
    assert_eq!(state.with(|_| panic!("half-made change")), Err::<(), _>(Failed));
    assert_eq!(state.with(|count| *count), Err(Failed));
}
