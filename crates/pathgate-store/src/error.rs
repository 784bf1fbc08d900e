use pathgate::{CallError, StartError, printable};

/// Whatever the error, the call that it concerns must not run.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Start(#[from] StartError),
    #[error(transparent)]
    Call(#[from] CallError),
    #[error("there is no run `{}`", printable(.0))]
    UnknownRun(String),
    #[error("run `{0}` began with another {1}: give a new task a new name")]
    OtherTask(String, &'static str),
    #[error("a run's name must be 1 to {} bytes of printable text", crate::NAME_BYTES)]
    BadName,
    #[error("the run has reached its limit of {0} bytes in the event log")]
    RunFull(usize),
    #[error("the event log has too much waiting for it")]
    Overloaded,
    /// The event log could not be opened, or was left incomplete.
    #[error("{0}")]
    Unusable(String),
    /// The database failed. What was asked may or may not be in the log.
    #[error("the event log is unavailable: {0}")]
    Unavailable(String),
    #[error("the run cannot be read back from the event log: {0}")]
    Unreadable(String),
    #[error("the guard failed")]
    Internal,
}

impl Error {
    /// Joins the causes, since the database clients keep the useful part in `source`.
    pub(crate) fn unavailable(error: impl std::error::Error) -> Self {
        let mut text = error.to_string();
        for cause in std::iter::successors(error.source(), |cause| cause.source()) {
            text = format!("{text}: {cause}");
        }
        Self::Unavailable(text.lines().next().unwrap_or_default().to_owned())
    }

    pub(crate) fn opening(self, location: &crate::Location) -> Self {
        let worded = |cause| format!("cannot open the event log `{location}`: {cause}");
        match self {
            Self::Unusable(cause) | Self::Unavailable(cause) => Self::Unusable(worded(cause)),
            other => other,
        }
    }

    pub(crate) fn unreadable(error: impl std::fmt::Display) -> Self {
        Self::Unreadable(error.to_string())
    }
}
