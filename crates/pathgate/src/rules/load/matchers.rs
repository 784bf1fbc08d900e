//! Reads matchers, and the `$name`s and expressions in them.

use foldhash::HashMap;
use globset::GlobBuilder;
use regex::Regex;

use super::file::At;
use crate::{
    Effect, Reference, Role, Text, Type, Value,
    rules::{
        catalogue::{Path, ToolId},
        expression::{BUILT_IN, Expression},
        keys,
        matcher::{Binding, Matcher, Operand, Scope},
    },
    types::Item,
    wording::quoted,
};

/// The names that one reference's matchers may use.
pub(super) struct Vocabulary<'a> {
    pub(super) owner: &'a Reference,
    /// None for a name that several included references define.
    pub(super) names: HashMap<Text, Option<Named>>,
}

pub(super) struct Named {
    pub(super) step: usize,
    pub(super) tools: Vec<ToolId>,
}

impl Vocabulary<'_> {
    /// After a problem the rules never compile, so what is returned then does not matter.
    pub(super) fn matcher(&self, at: At) -> Matcher {
        let matcher = if at.is_map() { self.keyed(at) } else { self.literal(at) };
        matcher.unwrap_or(Matcher::OneOf(Default::default()))
    }

    fn literal(&self, at: At) -> Option<Matcher> {
        if !at.is_list() {
            return self.operand(at).map(Matcher::Equals);
        }
        let mut operands = Vec::new();
        for item in at.items() {
            match self.operand(item) {
                Some(Operand::Literal(Value::List(constants))) if !item.is_list() => {
                    operands.extend(constants.iter().cloned().map(Operand::Literal));
                }
                operand => operands.extend(operand),
            }
        }
        let list = Matcher::List(operands);
        Some(list.constant(&Value::Null).map_or(list, |literal| Matcher::Equals(Operand::Literal(literal))))
    }

    fn keyed(&self, at: At) -> Option<Matcher> {
        let fields = at.fields(keys::MATCHER);
        let tests =
            fields.all().iter().filter(|(key, _)| !["type", "optional"].contains(&key.name().as_str()));
        let mut parts: Vec<_> =
            tests.clone().filter_map(|(key, written)| self.part(&key.name(), *written)).collect();
        if tests.count() == 0 && at.entries().len() == fields.all().len() {
            return at.error_with_help(
                "the matcher is empty",
                "write `{any: true}`, or `{equals: {}}` for a mapping",
            );
        }
        let matcher = if parts.len() == 1 { parts.pop()? } else { Matcher::All(parts) };
        let matcher = match fields.get("type") {
            Some(ty) => Matcher::Typed(ty.parse("type", Type::WORDS)?, Box::new(matcher)),
            None => matcher,
        };
        Some(if fields.flag("optional") { Matcher::Optional(Box::new(matcher)) } else { matcher })
    }

    fn part(&self, key: &str, at: At) -> Option<Matcher> {
        let scope = || Box::new(Scope::new(self.matcher(at)));
        Some(match key {
            "equals" => Matcher::Equals(Operand::Literal(at.value())),
            "from" => self.source(at)?,
            "one_of" if at.items().is_empty() => return at.error("`one_of` needs a matcher"),
            "one_of" => Matcher::OneOf(at.items().into_iter().map(|option| self.matcher(option)).collect()),
            "each" => Matcher::Each(scope()),
            "links" => Matcher::Links(scope()),
            "fields" => {
                Matcher::Fields(at.entries().into_iter().map(|(k, v)| (k.name(), self.matcher(v))).collect())
            }
            "min" => Matcher::Min(self.bound(at)?),
            "max" => Matcher::Max(self.bound(at)?),
            "matches" => {
                let pattern = at.text()?;
                // By itself first: an unbalanced pattern could break out of the anchors.
                let whole = Regex::new(&pattern).and_then(|_| Regex::new(&format!(r"\A(?:{pattern})\z")));
                Matcher::Matches(whole.map_or_else(|error| bad_regex(at, &error), Some)?, pattern)
            }
            "glob" => {
                match GlobBuilder::new(&at.text()?).literal_separator(true).backslash_escape(true).build() {
                    Ok(glob) => Matcher::Glob(Box::new(glob.compile_matcher())),
                    Err(error) => return at.error(format!("invalid glob: {}", error.kind())),
                }
            }
            "template" => Matcher::Template(self.template(at)?),
            "where" => Matcher::Where(self.expression(at)?),
            _ if at.flag()? => Matcher::Any,
            _ => {
                return at.error_with_help("`any` can only be `true`", "leave the argument out to forbid it");
            }
        })
    }

    fn source(&self, at: At) -> Option<Matcher> {
        match at.text()?.as_str() {
            "request" => Some(Matcher::FromRequest),
            "trusted" => Some(Matcher::FromTrusted),
            other if reference_in(at).is_none() => {
                let names: Vec<_> = self.names.keys().map(|name| format!("${name}")).collect();
                at.unknown("source", other, names.iter().map(String::as_str).chain(["request", "trusted"]))
            }
            _ => self.operand(at).map(Matcher::From),
        }
    }

    fn bound(&self, at: At) -> Option<Operand> {
        match self.operand(at)? {
            Operand::Literal(value)
                if [Type::Number, Type::Datetime].iter().all(|ty| !Item::new(&value, *ty).key.valid) =>
            {
                at.error("expected a number, a date or a `$name`")
            }
            operand => Some(operand),
        }
    }

    fn template(&self, at: At) -> Option<Vec<Operand>> {
        let text = at.text()?;
        let (mut pieces, mut rest) = (Vec::new(), text.as_str());
        while let Some((before, opened)) = rest.split_once("${") {
            let (name, after) = opened.split_once('}').or_else(|| at.error("a `${` is not closed"))?;
            pieces.extend([Operand::Literal(before.into()), self.resolve(at, name)?]);
            rest = after;
        }
        if pieces.is_empty() {
            return at
                .error_with_help("the template has nothing to fill in", "write a name as `${name.field}`");
        }
        pieces.push(Operand::Literal(rest.into()));
        Some(pieces)
    }

    pub(super) fn operand(&self, at: At) -> Option<Operand> {
        match reference_in(at) {
            Some(dotted) => self.resolve(at, dotted),
            None => Some(Operand::Literal(at.value())),
        }
    }

    fn resolve(&self, at: At, dotted: &str) -> Option<Operand> {
        let mut path = path(at, dotted)?;
        let name = path.remove(0);
        match name.as_str() {
            "known" => known(at, &path, &self.owner.catalogue.known).map(Operand::Literal),
            "task" => {
                self.check_param(at, path.first().map_or("", Text::as_str))?;
                Some(Operand::Param(path))
            }
            _ => {
                let named = self.named(at, &name)?;
                self.check_own_argument(at, named, &path)?;
                Some(Operand::Field(Binding { name, step: named.step, path }))
            }
        }
    }

    pub(super) fn named(&self, at: At, name: &str) -> Option<&Named> {
        match self.names.get(name) {
            Some(Some(named)) => Some(named),
            Some(None) => at.error(format!("several included references have a step named {}", quoted(name))),
            None => at.unknown("name", name, self.names.keys().map(Text::as_str).chain(["task", "known"])),
        }
    }

    fn check_param(&self, at: At, name: &str) -> Option<()> {
        let params = || self.owner.params.iter().map(Text::as_str);
        if params().any(|param| param == name) { Some(()) } else { at.unknown("parameter", name, params()) }
    }

    /// `$name.args.ARG` of a write must be a key argument, since no other is checked.
    fn check_own_argument(&self, at: At, named: &Named, path: &Path) -> Option<()> {
        let tools: Vec<_> = named.tools.iter().map(|tool| self.owner.catalogue.tool(*tool)).collect();
        let lists_all = !tools.is_empty()
            && tools.iter().all(|tool| tool.effect == Effect::Write && !tool.args.is_empty());
        let args = tools.iter().flat_map(|tool| &tool.args);
        let keys: Vec<_> =
            args.filter(|(_, arg)| arg.role == Role::Key).map(|(name, _)| name.as_str()).collect();
        match path.as_slice() {
            [first, name, ..] if lists_all && first == "args" && !keys.contains(&name.as_str()) => {
                at.unknown("key argument", name, keys)
            }
            _ => Some(()),
        }
    }

    pub(super) fn expression(&self, at: At) -> Option<Expression> {
        let mut expression = Expression::parse(&at.text()?).map_or_else(|message| at.error(message), Some)?;
        for variable in &mut expression.variables {
            match variable.name.as_str() {
                "task" => variable.fields.iter().for_each(|field| _ = self.check_param(at, field)),
                "known" => variable.fields.iter().for_each(|field| {
                    known(at, std::slice::from_ref(field), &self.owner.catalogue.known);
                }),
                name if BUILT_IN.contains(&name) => {}
                name if self.names.contains_key(name) => {
                    variable.step = self.named(at, name).map(|named| named.step)
                }
                name => {
                    _ = at.unknown::<()>("name", name, self.names.keys().map(Text::as_str).chain(BUILT_IN))
                }
            }
        }
        Some(expression)
    }
}

/// A literal or a `$known.NAME`, where no run is at hand.
pub(super) fn constant(at: At, constants: &Value) -> Option<Value> {
    match reference_in(at).map(|dotted| dotted.strip_prefix("known.")) {
        Some(Some(dotted)) => known(at, &path(at, dotted)?, constants),
        Some(None) => at.error("a tool can refer only to `$known` constants"),
        None => Some(at.value()),
    }
}

fn known(at: At, path: &[Text], constants: &Value) -> Option<Value> {
    let find = |value: &'_ Value, key: &Text| {
        let valid = value.entries().iter().map(|(name, _)| name.as_str());
        value.get(key).cloned().or_else(|| at.unknown("constant", key, valid))
    };
    path.iter().try_fold(constants.clone(), |value, key| find(&value, key))
}

/// What follows the `$`, if the node starts like a `$name`. `$5` does not.
fn reference_in(at: At<'_>) -> Option<&str> {
    at.scalar()?.as_str()?.strip_prefix('$').filter(|rest| starts_name(rest))
}

pub(super) fn starts_name(text: &str) -> bool {
    text.starts_with(|first: char| first.is_alphabetic() || first == '_')
}

pub(super) fn path(at: At, dotted: &str) -> Option<Path> {
    let path: Path = dotted.split('.').map(Text::new).collect();
    if path.iter().any(|key| key.is_empty() || key.contains(['[', '$'])) {
        let help =
            "join field names with dots, which pass through lists; for text made of names, use `template`";
        return at.error_with_help(format!("{} is not a dotted name", quoted(dotted)), help);
    }
    Some(path)
}

pub(super) fn bad_regex<T>(at: At, error: &regex::Error) -> Option<T> {
    let cause = error.to_string();
    let cause = cause.lines().last().unwrap_or_default().trim_start_matches("error: ");
    at.error(format!("invalid regex: {cause}"))
}
