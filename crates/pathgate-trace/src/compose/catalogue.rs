//! The tools that new references call: those that a person has described, and guesses for the rest.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt::Write,
};

use pathgate::{Effect, Source, Text, Value};

use super::{guess, yaml};

#[derive(Clone, Default)]
pub(super) struct Catalogue {
    described: BTreeMap<Text, Value>,
    guessed: BTreeMap<Text, Guess>,
}

#[derive(Clone, Default)]
pub(super) struct Guess {
    /// Each argument seen, and whether it held prose.
    args: BTreeMap<Text, bool>,
    pub(super) trusted: BTreeSet<Text>,
    pub(super) has_yaml_result: bool,
}

impl Catalogue {
    /// What is wrong with these files is reported when they are compiled with the new ones.
    pub(super) fn new(sources: &[Source]) -> Self {
        let tools =
            sources.iter().filter_map(|source| Value::from_yaml(&source.text).ok()?.get("tools").cloned());
        Self {
            described: tools.flat_map(|tools| tools.entries().to_vec()).collect(),
            guessed: BTreeMap::new(),
        }
    }

    pub(super) fn note_call(&mut self, tool: &Text, args: &Value) {
        if !self.described.contains_key(tool) {
            let guess = self.guessed.entry(tool.clone()).or_default();
            for (name, value) in args.entries() {
                *guess.args.entry(name.clone()).or_default() |= guess::is_prose(name, value);
            }
        }
    }

    /// None for a tool that a person has described.
    pub(super) fn guess_mut(&mut self, tool: &str) -> Option<&mut Guess> {
        self.guessed.get_mut(tool)
    }

    pub(super) fn guessed_count(&self) -> usize {
        self.guessed.len()
    }

    pub(super) fn effect(&self, tool: &str) -> Effect {
        match self.guessed.get(tool) {
            Some(guess) => guess::effect(tool, guess.args.keys().map(Text::as_str)),
            None => self
                .field(tool, "effect")
                .and_then(|word| word.as_str()?.parse().ok())
                .unwrap_or(Effect::Write),
        }
    }

    pub(super) fn is_key(&self, tool: &str, argument: &str) -> bool {
        if let Some(guess) = self.guessed.get(tool) {
            return guess.args.get(argument) != Some(&true);
        }
        let described = self.field(tool, "args").and_then(|args| args.get(argument));
        !matches!(
            described.and_then(|entry| entry.get("role").unwrap_or(entry).as_str()),
            Some("text" | "free")
        )
    }

    fn field(&self, tool: &str, key: &str) -> Option<&Value> {
        self.described.get(tool)?.get(key)
    }

    /// The `tools` section for the guesses; empty when there are none.
    pub(super) fn section(&self) -> String {
        let mut out = String::from(if self.guessed.is_empty() { "" } else { "\ntools:\n" });
        for (name, guess) in &self.guessed {
            let mut fields = vec![("effect", Value::from(self.effect(name).as_str()))];
            if guess.has_yaml_result {
                fields.push(("result", "yaml".into()));
            }
            if !guess.trusted.is_empty() {
                fields.push(("trusted", Value::list(guess.trusted.iter().cloned().map(Value::from))));
            }
            if guess.args.values().any(|is_prose| *is_prose) {
                let role = |is_prose: &bool| Value::from(if *is_prose { "text" } else { "key" });
                fields.push((
                    "args",
                    Value::map(guess.args.iter().map(|(name, prose)| (name.clone(), role(prose)))),
                ));
            }
            let _ = writeln!(out, "  {}:", yaml::text(name));
            for (key, value) in fields {
                let _ = writeln!(out, "    {key}: {}  # guess", yaml::flow(&value));
            }
        }
        out
    }
}
