//! Every limit of the service. `docs/service.md` states them.

use std::time::Duration;

pub const BODY_BYTES: usize = 32 << 20;
/// The bodies of all requests under way.
pub const ALL_BODY_BYTES: usize = 256 << 20;
pub const RUN_BYTES: usize = 256 << 20;
pub const REQUESTS: usize = 2048;
/// Hosts that wait for a person's answer.
pub const WAITERS: usize = 2048;
pub const CONNECTIONS: usize = 8192;
pub const WAIT: Duration = Duration::from_secs(300);
/// For a request's head or body to arrive. It also ends idle connections, later than load balancers do.
pub const ARRIVAL: Duration = Duration::from_secs(75);
/// For requests under way at shutdown.
pub const DRAIN: Duration = Duration::from_secs(20);
/// Asks in one listing.
pub const LISTED_ASKS: usize = 100;
/// The name of the person who answers.
pub const NAME_BYTES: usize = 200;
