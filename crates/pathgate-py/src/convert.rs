//! Python objects to values and back. What cannot be read exactly is never guessed at.

use std::sync::Arc;

use pathgate::{Number, Text, Value, limits};
use pyo3::{
    exceptions::PyException,
    prelude::*,
    sync::PyOnceLock,
    types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString, PyType},
};
use serde::Serialize;

use crate::errors::{PathgateError, raise};

/// Shared parts count each time that they occur, so these also bound the work on a small, tangled object.
const RESULT_VALUES: usize = 10_000_000;
const RESULT_BYTES: usize = 1 << 30;
/// Leaves room for the trace or the saved run around a result.
const RESULT_DEPTH: usize = limits::DOCUMENT_DEPTH - 8;

/// How the text that stands in for unreadable arguments begins.
pub const UNREADABLE: &str = "<unreadable: ";

/// A call's arguments. If they cannot be read, text that says why: the guard denies what is no mapping.
pub fn arguments(args: &Bound<'_, PyAny>) -> PyResult<Value> {
    match exact(args)? {
        Ok(Value::Text(json)) => Ok(Value::from_json(json.as_bytes()).unwrap_or(Value::Text(json))),
        Ok(value) => Ok(value),
        Err(cause) => Ok(unreadable(&cause)),
    }
}

pub fn unreadable(cause: &str) -> Value {
    format!("{UNREADABLE}{cause}>").into()
}

/// The whole of an object, or why it cannot be read.
pub fn exact(object: &Bound<'_, PyAny>) -> PyResult<Result<Value, String>> {
    let mut reader =
        Reader { values: limits::ARGUMENT_VALUES, bytes: limits::ARGUMENT_BYTES, partial: false };
    reader.whole(object, limits::ARGUMENT_DEPTH + 1)
}

/// A tool's result. The tool has run, so a part that cannot be read gives way to a note, and the rest counts.
pub fn result(object: &Bound<'_, PyAny>) -> PyResult<Value> {
    let mut reader = Reader { values: RESULT_VALUES, bytes: RESULT_BYTES, partial: true };
    Ok(reader.whole(object, RESULT_DEPTH)?.unwrap_or_else(|cause| Value::unreadable(&cause)))
}

pub fn to_json(value: &impl Serialize) -> PyResult<String> {
    serde_json::to_string(value).map_err(raise::<PathgateError>)
}

pub fn to_python<'py>(py: Python<'py>, value: &impl Serialize) -> PyResult<Bound<'py, PyAny>> {
    static LOADS: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    LOADS.import(py, "json", "loads")?.call1((to_json(value)?,))
}

#[pyfunction]
pub fn args_json(args: &Bound<'_, PyAny>) -> PyResult<String> {
    Ok(arguments(args)?.to_string())
}

#[pyfunction]
pub fn result_json(result: &Bound<'_, PyAny>) -> PyResult<String> {
    Ok(self::result(result)?.to_string())
}

enum Unreadable {
    /// One object. Its neighbours can still be read.
    Part(String),
    Limit(&'static str),
    /// Such as Ctrl-C, inside an object's own code.
    Interrupted(Box<PyErr>),
}

const TOO_MANY: Unreadable = Unreadable::Limit("it has too many values");
/// Reading a member may run Python code, and with it other threads.
const CHANGED: Unreadable = Unreadable::Limit("it changed while it was read");

impl From<PyErr> for Unreadable {
    fn from(error: PyErr) -> Self {
        if Python::attach(|py| error.is_instance_of::<PyException>(py)) {
            Self::Part(error.to_string())
        } else {
            Self::Interrupted(error.into())
        }
    }
}

struct Reader {
    values: usize,
    bytes: usize,
    partial: bool,
}

impl Reader {
    fn whole(&mut self, object: &Bound<'_, PyAny>, depth: usize) -> PyResult<Result<Value, String>> {
        match self.value(object, depth) {
            Ok(value) => Ok(Ok(value)),
            Err(Unreadable::Part(cause)) => Ok(Err(cause)),
            Err(Unreadable::Limit(cause)) => Ok(Err(cause.into())),
            Err(Unreadable::Interrupted(error)) => Err(*error),
        }
    }

    fn member(&mut self, object: &Bound<'_, PyAny>, depth: usize) -> Result<Value, Unreadable> {
        match self.value(object, depth) {
            Err(Unreadable::Part(cause)) if self.partial => Ok(Value::unreadable(&cause)),
            other => other,
        }
    }

    fn value(&mut self, object: &Bound<'_, PyAny>, depth: usize) -> Result<Value, Unreadable> {
        self.values = self.values.checked_sub(1).ok_or(TOO_MANY)?;
        let depth = depth.checked_sub(1).ok_or(Unreadable::Limit("it nests too deeply, or holds itself"))?;
        if let Ok(text) = object.cast_exact::<PyString>() {
            Ok(Value::Text(self.text(text)?))
        } else if let Ok(dict) = object.cast_exact::<PyDict>() {
            self.map(dict, depth)
        } else if let Ok(integer) = object.cast_exact::<PyInt>() {
            integer.extract::<i64>().map(Value::from).or_else(|_| self.long_number(object))
        } else if let Ok(float) = object.cast_exact::<PyFloat>() {
            let number = Number::from_f64(float.value());
            number
                .map(Value::Number)
                .ok_or_else(|| Unreadable::Part(format!("{} is not finite", float.value())))
        } else if let Ok(list) = object.cast_exact::<PyList>() {
            let (size, mut items) = (list.len(), list.iter());
            self.has_room_for(size)?;
            let read = filled(size, || self.member(&items.next().ok_or(CHANGED)?, depth))?;
            if list.len() == size { Ok(Value::List(read)) } else { Err(CHANGED) }
        } else if let Ok(flag) = object.cast_exact::<PyBool>() {
            Ok(flag.is_true().into())
        } else if object.is_none() {
            Ok(Value::Null)
        } else {
            self.other(object, depth)
        }
    }

    fn map(&mut self, dict: &Bound<'_, PyDict>, depth: usize) -> Result<Value, Unreadable> {
        let (size, mut entries) = (dict.len(), dict.iter());
        self.has_room_for(size)?;
        let entry = || {
            let (key, member) = entries.next().ok_or(CHANGED)?;
            let entry = (self.key(&key, depth)?, self.member(&member, depth)?);
            if dict.len() == size { Ok(entry) } else { Err(CHANGED) }
        };
        filled(size, entry).map(Value::Map)
    }

    /// Asked before a container is allocated.
    fn has_room_for(&self, size: usize) -> Result<(), Unreadable> {
        if size <= self.values { Ok(()) } else { Err(TOO_MANY) }
    }

    fn key(&mut self, key: &Bound<'_, PyAny>, depth: usize) -> Result<Text, Unreadable> {
        if let Ok(text) = key.cast::<PyString>() {
            return self.text(text);
        }
        // A result's keys read as they would in its JSON. In arguments, `1` and `"1"` must not be confused.
        match self.partial.then(|| self.value(key, depth)).transpose()? {
            Some(Value::Text(text)) => Ok(text),
            Some(scalar @ (Value::Number(_) | Value::Bool(_) | Value::Null)) => Ok(scalar.to_string().into()),
            _ => Err(Unreadable::Part("a key is not text".into())),
        }
    }

    fn text(&mut self, text: &Bound<'_, PyString>) -> Result<Text, Unreadable> {
        let text = text.to_str().map_err(|_| Unreadable::Part("text holds a lone surrogate".into()))?;
        self.bytes = self.bytes.checked_sub(text.len()).ok_or(Unreadable::Limit("it has too much text"))?;
        Ok(text.into())
    }

    fn long_number(&mut self, number: &Bound<'_, PyAny>) -> Result<Value, Unreadable> {
        let parsed = self.text(&number.str()?)?.parse::<Number>();
        parsed.map(Value::Number).map_err(|_| Unreadable::Part("a number is too long, or not finite".into()))
    }

    fn other(&mut self, object: &Bound<'_, PyAny>, depth: usize) -> Result<Value, Unreadable> {
        static DECIMAL: PyOnceLock<Py<PyType>> = PyOnceLock::new();
        static PLAIN: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let py = object.py();
        if object.is_exact_instance(DECIMAL.import(py, "decimal", "Decimal")?) {
            return self.long_number(object);
        }
        self.value(&PLAIN.import(py, "pathgate._plain", "plain")?.call1((object,))?, depth)
    }
}

/// Makes the slice in one allocation, which collecting into a `Result` does not.
fn filled<T: Default>(
    size: usize,
    mut next: impl FnMut() -> Result<T, Unreadable>,
) -> Result<Arc<[T]>, Unreadable> {
    let mut failure = None;
    let items = (0..size).map(|_| {
        if failure.is_some() {
            T::default()
        } else {
            next().map_err(|cause| failure = Some(cause)).unwrap_or_default()
        }
    });
    let items = items.collect();
    failure.map_or(Ok(items), Err)
}
