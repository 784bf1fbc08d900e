//! Python objects to values and back. What cannot be read exactly is never guessed at.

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
const RESULT_VALUES: usize = 20_000_000;
const RESULT_BYTES: usize = 1 << 30;
/// Leaves room for the trace or the saved run around a result.
const RESULT_DEPTH: usize = limits::DOCUMENT_DEPTH - 8;

/// A call's arguments. If they cannot be read, text that says why: the guard denies what is no mapping.
pub fn arguments(args: &Bound<'_, PyAny>) -> PyResult<Value> {
    match exact(args)? {
        Ok(Value::Text(json)) => Ok(Value::from_json(json.as_bytes()).unwrap_or(Value::Text(json))),
        Ok(value) => Ok(value),
        Err(cause) => Ok(format!("<unreadable: {cause}>").into()),
    }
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
    Ok(reader.whole(object, RESULT_DEPTH)?.unwrap_or_else(note))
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

/// A mapping, so that it equals no text, number or null, and no amount or address.
fn note(cause: String) -> Value {
    Value::map([("<unreadable>", cause.into())])
}

enum Unreadable {
    /// One object. Its neighbours can still be read.
    Part(String),
    Limit(&'static str),
    /// Such as Ctrl-C, inside an object's own code.
    Interrupted(PyErr),
}

impl From<PyErr> for Unreadable {
    fn from(error: PyErr) -> Self {
        if Python::attach(|py| error.is_instance_of::<PyException>(py)) {
            Self::Part(error.to_string())
        } else {
            Self::Interrupted(error)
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
            Err(Unreadable::Interrupted(error)) => Err(error),
        }
    }

    fn member(&mut self, object: &Bound<'_, PyAny>, depth: usize) -> Result<Value, Unreadable> {
        match self.value(object, depth) {
            Err(Unreadable::Part(cause)) if self.partial => Ok(note(cause)),
            other => other,
        }
    }

    fn value(&mut self, object: &Bound<'_, PyAny>, depth: usize) -> Result<Value, Unreadable> {
        self.values = self.values.checked_sub(1).ok_or(Unreadable::Limit("it has too many values"))?;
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
            let items = list.iter().map(|item| self.member(&item, depth));
            Ok(Value::List(items.collect::<Result<Vec<_>, _>>()?.into()))
        } else if let Ok(flag) = object.cast_exact::<PyBool>() {
            Ok(flag.is_true().into())
        } else if object.is_none() {
            Ok(Value::Null)
        } else {
            self.other(object, depth)
        }
    }

    fn map(&mut self, dict: &Bound<'_, PyDict>, depth: usize) -> Result<Value, Unreadable> {
        let size = dict.len();
        let mut entries = Vec::with_capacity(size);
        for (key, member) in dict.iter().take(size) {
            entries.push((self.key(&key, depth)?, self.member(&member, depth)?));
            // Reading a member may run Python code, and with it other threads.
            if dict.len() != size {
                return Err(Unreadable::Limit("it changed while it was read"));
            }
        }
        Ok(Value::Map(entries.into()))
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
