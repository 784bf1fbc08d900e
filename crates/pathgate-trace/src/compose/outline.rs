//! References that are about to be written.

use std::{fmt, ops::RangeInclusive};

use pathgate::{Text, Value};

use super::yaml;

#[derive(Default)]
pub(super) struct Reference {
    pub(super) name: String,
    pub(super) description: String,
    pub(super) params: Vec<Text>,
    pub(super) is_draft: bool,
    /// None leaves it blank. With no step, it is read-only.
    pub(super) steps: Option<Vec<Step>>,
}

#[derive(Default)]
pub(super) struct Step {
    pub(super) tool: Text,
    pub(super) name: Option<String>,
    pub(super) times: Option<RangeInclusive<usize>>,
    pub(super) repeats: bool,
    /// Each argument's matcher, as data.
    pub(super) args: Vec<(Text, Value)>,
    pub(super) example: Vec<(Text, Value)>,
}

/// The matcher for just this value, whatever it looks like.
pub(super) fn literal(value: &Value) -> Value {
    fn could_be_misread(value: &Value) -> bool {
        match value {
            Value::Text(text) => text.starts_with('$'),
            Value::List(items) => items.iter().any(could_be_misread),
            other => other.as_map().is_some(),
        }
    }
    if could_be_misread(value) { Value::map([("equals", value.clone())]) } else { value.clone() }
}

/// A key argument like this needs no matcher, and with one it could not be left out.
pub(super) fn is_unset(value: &Value) -> bool {
    value.is_null() || value.as_list().is_some_and(<[Value]>::is_empty)
}

/// The same matcher for an argument that may be left out.
pub(super) fn optional(matcher: &Value) -> Value {
    let listed = [("one_of".into(), Value::list([matcher.clone()]))];
    Value::map(matcher.as_map().unwrap_or(&listed).iter().cloned().chain([("optional".into(), true.into())]))
}

pub(super) fn any() -> Value {
    Value::map([("any", true.into())])
}

impl fmt::Display for Reference {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "  {}:", yaml::text(&self.name))?;
        if !self.description.is_empty() {
            writeln!(out, "    description: {}", yaml::text(&self.description))?;
        }
        if self.is_draft {
            writeln!(out, "    draft: true")?;
        }
        if !self.params.is_empty() {
            writeln!(
                out,
                "    params: {}",
                yaml::flow(&Value::list(self.params.iter().cloned().map(Value::from)))
            )?;
        }
        match self.steps.as_deref() {
            None => writeln!(out, "    steps: []  # blank: the source expects nothing"),
            Some([]) => writeln!(out, "    read_only: true"),
            Some(steps) => writeln!(out, "    steps:").and(steps.iter().try_for_each(|step| step.fmt(out))),
        }
    }
}

impl fmt::Display for Step {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "      - call: {}", yaml::text(&self.tool))?;
        if let Some(name) = &self.name {
            writeln!(out, "        as: {}", yaml::text(name))?;
        }
        match self.times.clone().map(RangeInclusive::into_inner) {
            None | Some((1, 1)) => {}
            Some((0, 1)) => writeln!(out, "        optional: true")?,
            Some((min, max)) if min == max => writeln!(out, "        times: {max}")?,
            Some((min, max)) => writeln!(out, "        times: {{min: {min}, max: {max}}}")?,
        }
        if self.repeats {
            writeln!(out, "        repeat: true")?;
        }
        for (key, entries) in [("args", &self.args), ("example", &self.example)] {
            if !entries.is_empty() {
                writeln!(out, "        {key}:")?;
            }
            for (name, value) in entries {
                writeln!(out, "          {}: {}", yaml::text(name), yaml::flow(value))?;
            }
        }
        Ok(())
    }
}

pub(super) fn section(references: &[Reference]) -> String {
    let references: Vec<_> = references.iter().map(Reference::to_string).collect();
    format!("\nreferences:\n{}", references.join("\n"))
}
