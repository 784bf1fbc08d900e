//! Calls that are refused before any step is looked at.

use crate::{Value, limits, value::repeats_key};

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Invalid {
    #[error("its arguments were not recorded")]
    Unrecorded,
    #[error("its arguments are not a JSON object")]
    NotAnObject,
    #[error("its arguments repeat a key")]
    RepeatedKey,
    #[error("its arguments are nested deeper than {}", limits::ARGUMENT_DEPTH)]
    TooDeep,
    #[error("its arguments are larger than {} MiB", limits::ARGUMENT_BYTES >> 20)]
    TooLarge,
    #[error("its arguments hold more than {} values", limits::ARGUMENT_VALUES)]
    TooManyValues,
    #[error("it has more than {} arguments", limits::ARGUMENTS)]
    TooManyArguments,
    #[error("its tool name or id is longer than {} bytes", limits::NAME_BYTES)]
    LongName,
    #[error("the run has made more than {} calls", limits::CALLS)]
    TooManyCalls,
    #[error("its id belongs to another call that has no outcome yet")]
    OpenId,
}

pub(crate) fn validate(tool: &str, args: &Value, id: Option<&str>) -> Result<(), Invalid> {
    match args {
        _ if tool.len().max(id.map_or(0, str::len)) > limits::NAME_BYTES => Err(Invalid::LongName),
        Value::Map(entries) if entries.len() > limits::ARGUMENTS => Err(Invalid::TooManyArguments),
        Value::Map(_) => Size::default().add(args, 0),
        Value::Null => Err(Invalid::Unrecorded),
        _ => Err(Invalid::NotAnObject),
    }
}

#[derive(Default)]
struct Size {
    bytes: usize,
    values: usize,
}

impl Size {
    fn add(&mut self, value: &Value, depth: usize) -> Result<(), Invalid> {
        self.values += 1;
        self.bytes += value.as_str().map_or(1, str::len);
        match value {
            _ if depth > limits::ARGUMENT_DEPTH => Err(Invalid::TooDeep),
            _ if self.bytes > limits::ARGUMENT_BYTES => Err(Invalid::TooLarge),
            _ if self.values > limits::ARGUMENT_VALUES => Err(Invalid::TooManyValues),
            Value::List(items) => items.iter().try_for_each(|item| self.add(item, depth + 1)),
            Value::Map(entries) if repeats_key(entries) => Err(Invalid::RepeatedKey),
            Value::Map(entries) => entries.iter().try_for_each(|(key, inner)| {
                self.bytes += key.len();
                self.add(inner, depth + 1)
            }),
            _ => Ok(()),
        }
    }
}
