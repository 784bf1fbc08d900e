//! Options that several commands share.

use std::fmt::Debug;
use std::str::FromStr;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use pathgate_trace::{Format, Reader};

#[derive(clap::Args)]
pub struct ReadArgs {
    /// The format of the traces [default: told from each one's shape]
    #[arg(long, value_name = "FORMAT", value_parser = one_of::<Format>(Format::ALL.map(Format::as_str)))]
    from: Option<Format>,
    /// The label, metadata key or span attribute that holds a run's reference id
    #[arg(long, value_name = "NAME")]
    reference_from: Option<String>,
}

impl ReadArgs {
    pub fn reader(&self) -> Reader {
        Reader { format: self.from, reference_from: self.reference_from.clone() }
    }
}

/// Parses a word from a closed set, which `--help` and the completions then list.
pub fn one_of<T>(words: impl Into<PossibleValuesParser>) -> impl TypedValueParser<Value = T>
where
    T: FromStr<Err: Debug + Into<Box<dyn std::error::Error + Send + Sync>>> + Clone + Send + Sync + 'static,
{
    words.into().try_map(|word| word.parse::<T>())
}
