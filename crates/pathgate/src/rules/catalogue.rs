//! The tools of one folder, and its constants.

use std::borrow::Cow;

use foldhash::HashMap;
use regex::Regex;

use crate::{
    Effect, ListKind, Place, Role, Text, Type, Value,
    types::{self, Item},
};

/// Field names from a record inwards. It passes through lists.
pub(crate) type Path = Vec<Text>;

#[derive(Debug, Default)]
pub(crate) struct Catalogue {
    tools: Vec<Tool>,
    by_name: HashMap<Text, ToolId>,
    pub(crate) known: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ToolId(u32);

#[derive(Debug)]
pub(crate) struct Tool {
    pub(crate) name: Text,
    pub(crate) effect: Effect,
    /// `all` is the one empty path.
    pub(crate) trusted: Vec<Path>,
    pub(crate) result: ResultFormat,
    pub(crate) private: bool,
    pub(crate) atomic: bool,
    pub(crate) args: Vec<(Text, Argument)>,
    /// Tells `args: {}`, a tool with no arguments, from one whose arguments nobody listed.
    pub(crate) lists_args: bool,
    /// Whether any of them has the role `text`.
    pub(crate) takes_text: bool,
    pub(crate) place: Place,
}

#[derive(Debug)]
pub(crate) enum ResultFormat {
    Json,
    Yaml,
    /// Each match is a record of the named groups.
    Regex(Regex),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Argument {
    pub(crate) role: Role,
    pub(crate) ty: Type,
    pub(crate) list: Option<ListKind>,
    pub(crate) default: Option<Value>,
    pub(crate) also: Vec<Value>,
}

static UNLISTED_ARGUMENT: Argument =
    Argument { role: Role::Key, ty: Type::Json, list: None, default: None, also: Vec::new() };

static UNLISTED_TOOL: Tool = Tool {
    name: Text::new_static(""),
    effect: Effect::Write,
    trusted: Vec::new(),
    result: ResultFormat::Json,
    private: false,
    atomic: false,
    args: Vec::new(),
    lists_args: false,
    takes_text: false,
    place: Place { path: Text::new_static(""), line: 0, column: 0 },
};

impl Catalogue {
    pub(crate) fn new(tools: Vec<Tool>, known: Value) -> Self {
        let by_name = tools.iter().zip(0..).map(|(tool, index)| (tool.name.clone(), ToolId(index))).collect();
        Self { tools, by_name, known }
    }

    pub(crate) fn find(&self, name: &str) -> Option<ToolId> {
        self.by_name.get(name).copied()
    }

    /// A tool that is not listed is a write.
    pub(crate) fn tool(&self, id: impl Into<Option<ToolId>>) -> &Tool {
        id.into().map_or(&UNLISTED_TOOL, |id| &self.tools[id.0 as usize])
    }

    pub(crate) fn tools(&self) -> &[Tool] {
        &self.tools
    }
}

impl Tool {
    pub(crate) fn argument(&self, name: &str) -> &Argument {
        self.args
            .iter()
            .find(|(listed, _)| listed == name)
            .map_or(&UNLISTED_ARGUMENT, |(_, argument)| argument)
    }

    /// Whether it lists the argument, or lists none. A step's `example` may be for another of its tools.
    pub(crate) fn may_take(&self, name: &str) -> bool {
        self.args.is_empty() || self.args.iter().any(|(listed, _)| listed == name)
    }

    /// Whether the field is trusted. A write's `args` always is: the guard puts the checked arguments there.
    pub(crate) fn trusts(&self, path: &[Text]) -> bool {
        self.trusted.iter().any(|trusted| path.starts_with(trusted)) || self.is_own_argument(path)
    }

    pub(crate) fn is_own_argument(&self, path: &[Text]) -> bool {
        self.effect == Effect::Write && path.first().is_some_and(|field| field == "args")
    }

    /// The records of a result: the elements of a list, or else the result itself.
    pub(crate) fn records(&self, result: &Value) -> Vec<Value> {
        fn flatten(value: Value, records: &mut Vec<Value>) {
            match value {
                Value::List(items) => items.iter().for_each(|item| flatten(item.clone(), records)),
                record => records.push(record),
            }
        }
        let parsed = match (result, &self.result) {
            (Value::Text(text), ResultFormat::Json) => Value::from_json(text.as_bytes()).ok(),
            // Prose is a YAML scalar too, but would lose its line breaks and all that follows a `#`.
            (Value::Text(text), ResultFormat::Yaml) => {
                Value::from_yaml(text).ok().filter(|parsed| parsed.as_str().is_none())
            }
            (Value::Text(text), ResultFormat::Regex(pattern)) => Some(matches_as_records(pattern, text)),
            (structured, _) => Some(structured.clone()),
        };
        // With a repeated key, nobody knows which value the agent read.
        let fields = parsed.filter(|parsed| !parsed.has_repeated_key());
        let mut records = Vec::new();
        flatten(fields.or_else(|| result.spelling().map(Value::from)).unwrap_or_default(), &mut records);
        records
    }
}

fn matches_as_records(pattern: &Regex, text: &str) -> Value {
    Value::list(pattern.captures_iter(text).map(|groups| {
        let names = pattern.capture_names().flatten();
        Value::map(names.filter_map(|name| Some((name, groups.name(name)?.as_str().into()))))
    }))
}

impl Argument {
    /// Whether giving this value is the same as giving none.
    pub(crate) fn is_unset(&self, value: &Value) -> bool {
        let is_default = |default: &Value| match self.list {
            Some(kind) => types::same_lists(&self.items(value), &self.items(default), kind),
            None => types::same(value, default, self.ty),
        };
        value.is_null()
            || value.as_list().is_some_and(<[Value]>::is_empty)
            || (self.list.is_some() && self.elements(value).is_empty())
            || self.default.as_ref().is_some_and(is_default)
    }

    /// The elements of a list argument, without those that are always acceptable.
    pub(crate) fn elements(&self, value: &Value) -> Vec<Value> {
        let is_also = |element: &Value| self.also.iter().any(|also| types::same(element, also, self.ty));
        types::elements(value).iter().filter(|element| !is_also(element)).cloned().collect()
    }

    pub(crate) fn items(&self, value: &Value) -> Vec<Item> {
        self.elements(value).iter().map(|element| Item::new(element, self.ty)).collect()
    }

    pub(crate) fn same(&self, left: &Value, right: &Value) -> bool {
        match self.list {
            Some(kind) => types::same_lists(&self.items(left), &self.items(right), kind),
            None => types::same(left, right, self.ty),
        }
    }

    /// The value as the tool will read it: a list as a list, `"4.00"` as a number, a path resolved.
    pub(crate) fn as_read(&self, value: &Value) -> Value {
        match self.list {
            Some(_) => {
                Value::list(self.elements(value).iter().map(|element| types::as_read(element, self.ty)))
            }
            None => types::as_read(value, self.ty),
        }
    }

    /// One spelling for all the values that may be the same to the tool.
    #[inline]
    pub(crate) fn canonical<'a>(&self, value: &'a Value, ty: Type) -> Cow<'a, Value> {
        self.list.map_or_else(
            || types::canonical(value, ty),
            |kind| Cow::Owned(self.canonical_list(value, ty, kind)),
        )
    }

    fn canonical_list(&self, value: &Value, ty: Type, kind: ListKind) -> Value {
        let mut keys: Vec<_> =
            self.elements(value).iter().map(|element| types::canonical(element, ty).into_owned()).collect();
        if kind == ListKind::Set {
            let order = foldhash::fast::FixedState::default();
            keys.sort_by_cached_key(|key| std::hash::BuildHasher::hash_one(&order, key));
            keys.dedup();
        }
        Value::list(keys)
    }
}
