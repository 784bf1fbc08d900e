//! Every limit of the proxy.

use std::num::NonZeroUsize;
use std::time::Duration;

/// Size of one message, in either direction.
pub const MESSAGE_BYTES: usize = 64 << 20;
/// The default size of one run in the event log, in MiB.
pub const RUN_MIB: NonZeroUsize = NonZeroUsize::new(512).unwrap();
/// Size of a question to a person. It is never cut, so a longer one is not asked.
pub const QUESTION_BYTES: usize = 64 << 10;
/// How long reads go ahead of the log after it last took a call of their run.
pub const READS_AHEAD: Duration = Duration::from_secs(1);
/// Requests of one session that wait for a reply.
pub const OPEN_REQUESTS: usize = 4096;
/// Messages that wait for a slow client, on one stream.
pub const QUEUED_MESSAGES: usize = 1024;
/// HTTP sessions. Each has its own server processes.
pub const SESSIONS: usize = 256;
/// How long an HTTP session with no open stream is kept.
pub const SESSION_IDLE: Duration = Duration::from_secs(30 * 60);
/// Questions, unfinished calls and tasks that are remembered, of each kind. The oldest go first.
pub const REMEMBERED: usize = 10_000;
/// Runs named by hosts that are kept at hand. Others are found again in the log.
pub const CACHED_RUNS: usize = 1024;
/// How long a person has to answer.
pub const QUESTION_TIME: Duration = Duration::from_secs(60 * 60);
/// How long a reply is still awaited after junk, a cancellation, or the client's leaving.
pub const GRACE: Duration = Duration::from_secs(5);
/// Pages of one list.
pub const PAGES: usize = 1000;
