//! What a CEL expression sees of the run.

use super::Fitter;
use crate::{
    Text, Value,
    evidence::trusted_part,
    rules::expression::{Converted, Expression, convert, holds_exactly},
    types,
};

impl Fitter<'_> {
    /// None if it fails, or names a step that has no result yet.
    pub(super) fn evaluate(&mut self, expression: &Expression, value: &Value) -> Option<bool> {
        let values =
            expression.variables.iter().map(|variable| match (variable.step, variable.name.as_str()) {
                (Some(step), _) => self.converted_records(step, expression),
                (None, "value") => convert(value),
                (None, "args") => {
                    let args = self.args_as_read();
                    let is_sound = |name: &Text| {
                        args.get(name).is_none_or(|value| types::is_sound(value, self.tool.argument(name).ty))
                    };
                    variable.fields.iter().all(is_sound).then(|| convert(&args))?
                }
                (None, "request") => self.origins.request_for_expressions(self.request),
                (None, "task") => convert(self.params),
                (None, _) => convert(&self.reference.catalogue.known),
            });
        expression.evaluate(&values.collect::<Option<Vec<_>>>()?)
    }

    /// With defaults filled in, so that a condition sees what the tool will.
    fn args_as_read(&self) -> Value {
        let given = self
            .args
            .entries()
            .iter()
            .filter(|(name, value)| !value.is_null() || self.tool.argument(name).default.is_none());
        let is_unset = |name: &Text| self.args.get(name).is_none_or(Value::is_null);
        let defaults = self.tool.args.iter().filter(|(name, _)| is_unset(name));
        let defaults = defaults.filter_map(|(name, argument)| Some((name, argument.default.as_ref()?)));
        let all = given.map(|(name, value)| (name, value)).chain(defaults);
        Value::map(all.map(|(name, value)| (name.clone(), self.tool.argument(name).as_read(value))))
    }

    fn converted_records(&mut self, step: usize, expression: &Expression) -> Option<Converted> {
        let position = self.search.base + step;
        let cache = &self.named.get(position)?.converted;
        let mut is_stable = self.pins.is_none() && self.reference.steps[position].rule.select.is_empty();
        if let Some(converted) = cache.get().filter(|_| is_stable) {
            return Some(converted.clone());
        }
        let (records, saw_echo) = self.trusted_records(step, expression)?;
        is_stable &= !saw_echo;
        let converted = convert(&Value::list(records))?;
        Some(if is_stable { cache.get_or_init(|| converted).clone() } else { converted })
    }

    /// The step's records with their trusted fields only, and whether any field was an echo.
    pub(crate) fn trusted_records(
        &mut self,
        step: usize,
        expression: &Expression,
    ) -> Option<(Vec<Value>, bool)> {
        let (mut records, mut saw_echo, mut hides_tested_field) = (Vec::new(), false, false);
        for chosen in self.records_of(step, &[])? {
            let (row, tool) = (chosen.row()?, self.seen.tool(chosen.bound()?.observation));
            // An echo stays if it has a trusted origin, or if the author wrote that very text in the expression.
            let mut keep = |leaf: &Value, path: &[Text]| {
                let is_echo = self.echoes(chosen, path, leaf);
                saw_echo |= is_echo;
                let is_quoted = |text: &str| {
                    ['"', '\''].iter().any(|q| expression.source().contains(&format!("{q}{text}{q}")))
                };
                let is_kept = !is_echo
                    || leaf.as_str().is_some_and(is_quoted)
                    || self.origins.has(leaf, crate::Type::Json, self.seen);
                // The agent chooses what is an echo, so it must not be able to make a field look absent.
                hides_tested_field |= !is_kept
                    && path.iter().any(|field| is_quoted(field) || expression.tested_fields.contains(field));
                is_kept && leaf.as_number().is_none_or(holds_exactly)
            };
            let record =
                trusted_part(&row.record, tool, &mut Vec::new(), &mut keep).unwrap_or_else(Value::empty_map);
            records.push(match row.key_args() {
                Some(args) => {
                    let own = record.entries().iter().filter(|(name, _)| name != "args").cloned();
                    Value::map(own.chain([("args".into(), args.clone())]))
                }
                None => record,
            });
        }
        (!hides_tested_field).then_some((records, saw_echo))
    }
}
