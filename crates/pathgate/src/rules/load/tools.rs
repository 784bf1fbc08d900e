//! Reads the `tools` section.

use regex::Regex;

use super::{
    file::{At, Fields},
    matchers,
};
use crate::{
    Effect, ListKind, Role, Type, Value,
    rules::{
        catalogue::{Argument, Path, ResultFormat, Tool},
        keys,
    },
};

pub(super) fn tool(name: At, written: At, known: &Value) -> Tool {
    let fields = written.fields(keys::TOOL);
    fields.text("description");
    let effect = fields.get("effect").map_or(Some(Effect::Write), |at| at.parse("effect", Effect::WORDS));
    for (key, applies, kind) in [("private", false, "reads"), ("atomic", true, "writes")] {
        if let (Some(at), Some(effect), true) = (fields.key(key), effect, fields.flag(key))
            && (effect == Effect::Write) != applies
        {
            at.error::<()>(format!("`{key}` is for {kind} only"));
        }
    }
    let args: Vec<_> = fields
        .entries("args")
        .into_iter()
        .map(|(name, written)| (name.name(), argument(written, known)))
        .collect();
    Tool {
        name: name.name(),
        effect: effect.unwrap_or(Effect::Write),
        trusted: trusted(&fields),
        result: fields.get("result").and_then(result_format).unwrap_or(ResultFormat::Json),
        private: fields.flag("private"),
        atomic: fields.flag("atomic"),
        takes_text: args.iter().any(|(_, argument)| argument.role == Role::Text),
        args,
        lists_args: fields.key("args").is_some(),
        place: name.place(),
    }
}

fn trusted(fields: &Fields) -> Vec<Path> {
    if fields.get("trusted").is_some_and(|at| at.name() == "all") {
        return vec![Path::new()];
    }
    fields.names("trusted").into_iter().filter_map(|(at, name)| matchers::path(at, &name)).collect()
}

fn result_format(written: At) -> Option<ResultFormat> {
    if !written.is_map() {
        let is_yaml = written.word("result format", keys::RESULT_FORMATS)? == "yaml";
        return Some(if is_yaml { ResultFormat::Yaml } else { ResultFormat::Json });
    }
    let at = written.fields(keys::RESULT).get("regex").or_else(|| written.error("expected a `regex`"))?;
    let pattern = Regex::new(&at.text()?).map_or_else(|error| matchers::bad_regex(at, &error), Some)?;
    if pattern.capture_names().flatten().next().is_none() {
        return at.error_with_help("the regex gives no fields", "name a group, as in `(?P<id>[0-9]+)`");
    }
    Some(ResultFormat::Regex(pattern))
}

fn argument(written: At, known: &Value) -> Argument {
    let role = |at: At| at.parse("role", Role::WORDS);
    if written.scalar().is_some_and(|scalar| !scalar.is_null()) {
        return Argument { role: role(written).unwrap_or_default(), ..Argument::default() };
    }
    let fields = written.fields(keys::ARGUMENT);
    if let (Some(also), None) = (fields.key("also"), fields.key("list")) {
        also.error_with_help::<()>("`also` is for lists only", "add `list: set` or `list: ordered`");
    }
    let also = fields.get("also").map(At::one_or_more).unwrap_or_default();
    let also = also.into_iter().filter_map(|at| matchers::constant(at, known));
    Argument {
        role: fields.get("role").and_then(role).unwrap_or_default(),
        ty: fields.get("type").and_then(|at| at.parse("type", Type::WORDS)).unwrap_or_default(),
        list: fields.get("list").and_then(|at| at.parse("kind of list", ListKind::WORDS)),
        default: fields.get("default").and_then(|at| matchers::constant(at, known)),
        also: also
            .flat_map(|value| value.as_list().map_or_else(|| vec![value.clone()], <[Value]>::to_vec))
            .collect(),
    }
}
