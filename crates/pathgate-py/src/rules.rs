//! Loading rules, and starting runs.

use std::{collections::BTreeMap, path::PathBuf, str::FromStr};

use pathgate::{Source, Start, UnknownWord, Value};
use pyo3::{exceptions::PyValueError, prelude::*, types::PyString};

use crate::{
    convert,
    errors::{RulesError, StartError, raise},
    guard::Guard,
};

#[pyclass(module = "pathgate", frozen)]
pub struct Rules(pub pathgate::Rules);

#[derive(FromPyObject)]
pub enum Texts {
    #[pyo3(annotation = "str")]
    One(String),
    #[pyo3(annotation = "dict[str, str]")]
    Files(BTreeMap<String, String>),
}

#[derive(FromPyObject)]
enum Json {
    #[pyo3(annotation = "str")]
    Text(String),
    #[pyo3(annotation = "bytes")]
    Bytes(Vec<u8>),
}

#[pyfunction]
pub fn load(py: Python<'_>, path: PathBuf) -> PyResult<Rules> {
    py.detach(|| pathgate_trace::load_rules(&path)).map(Rules).map_err(raise::<RulesError>)
}

#[pyfunction]
pub fn loads(py: Python<'_>, text: Texts) -> PyResult<Rules> {
    let files = match text {
        Texts::One(text) => BTreeMap::from([("<rules>".into(), text)]),
        Texts::Files(files) => files,
    };
    let sources = files.into_iter().map(|(path, text)| {
        let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder).into();
        Source { path, folder, text }
    });
    py.detach(|| pathgate::Rules::compile(sources.collect())).map(Rules).map_err(raise::<RulesError>)
}

#[pymethods]
impl Rules {
    #[getter]
    fn digest(&self) -> &str {
        self.0.digest()
    }

    #[getter]
    fn references(&self) -> Vec<&str> {
        self.0.references().map(|reference| reference.id()).collect()
    }

    #[pyo3(signature = (reference=None, *, request=None, params=None, level="path", mode="enforce"))]
    fn start(
        &self,
        reference: Option<String>,
        request: Option<&Bound<'_, PyString>>,
        params: Option<&Bound<'_, PyAny>>,
        level: &str,
        mode: &str,
    ) -> PyResult<Guard> {
        let params = match params.map(convert::exact).transpose()? {
            None => Value::empty_map(),
            Some(Ok(params @ Value::Map(_))) => params,
            Some(Ok(_)) => return Err(StartError::new_err("`params` must be a mapping")),
            Some(Err(cause)) => return Err(StartError::new_err(format!("cannot read `params`: {cause}"))),
        };
        let request = request.map(|text| text.to_string_lossy().into_owned()).unwrap_or_default();
        let start = Start { reference, request, params, level: word(level)?, mode: word(mode)? };
        self.0.start(start).map(|guard| Guard::new(&self.0, guard)).map_err(raise::<StartError>)
    }

    fn restore(&self, py: Python<'_>, saved: Json) -> PyResult<Guard> {
        let json = match saved {
            Json::Text(text) => text.into_bytes(),
            Json::Bytes(bytes) => bytes,
        };
        py.detach(|| {
            let saved = serde_json::from_slice(&json)
                .map_err(|error| StartError::new_err(format!("this is not a saved run: {error}")))?;
            self.0.restore(&saved).map(|guard| Guard::new(&self.0, guard)).map_err(raise::<StartError>)
        })
    }

    fn audit<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        convert::to_python(py, &py.detach(|| self.0.audit()))
    }

    fn __repr__(&self) -> String {
        format!("<Rules with {} references>", self.0.references().count())
    }
}

/// A level, a mode or an answer, by its name.
pub fn word<T: FromStr<Err = UnknownWord>>(name: &str) -> PyResult<T> {
    name.parse().map_err(raise::<PyValueError>)
}
