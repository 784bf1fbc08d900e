//! What a step asks of a value.

use std::fmt;

use globset::GlobMatcher;
use regex::Regex;

use super::{catalogue::Path, expression::Expression, options::Options};
use crate::{Text, Type, Value, wording::shown};

#[derive(Clone, Debug)]
pub(crate) enum Matcher {
    Any,
    Equals(Operand),
    /// A list that holds `$name`s.
    List(Vec<Operand>),
    /// Text made of literal pieces and `$name`s.
    Template(Vec<Operand>),
    FromRequest,
    FromTrusted,
    From(Operand),
    Min(Operand),
    Max(Operand),
    Matches(Regex, Text),
    Glob(Box<GlobMatcher>),
    Where(Expression),
    Links(Box<Scope>),
    /// Each element takes records of its own.
    Each(Box<Scope>),
    Fields(Vec<(Text, Matcher)>),
    OneOf(Options),
    All(Vec<Matcher>),
    Typed(Type, Box<Matcher>),
    /// The value may be left unset.
    Optional(Box<Matcher>),
}

#[derive(Clone, Debug)]
pub(crate) enum Operand {
    /// Constants become literals at load.
    Literal(Value),
    Param(Path),
    Field(Binding),
}

/// A field of a named step's records.
#[derive(Clone, Debug)]
pub(crate) struct Binding {
    pub(crate) name: Text,
    /// Counted from the first step of the reference that wrote the name.
    pub(crate) step: usize,
    pub(crate) path: Path,
}

/// A matcher, with the names of which it takes one record each.
#[derive(Clone, Debug)]
pub(crate) struct Scope {
    pub(crate) matcher: Matcher,
    pub(crate) picks: Vec<Pick>,
}

/// One record to choose of a named step.
#[derive(Clone, Debug)]
pub(crate) struct Pick {
    pub(crate) step: usize,
    /// Inner lists that several uses pass through, of which they must take the same element.
    pub(crate) shared: Vec<Path>,
}

impl Matcher {
    /// The matchers directly inside that take the same records as this one.
    pub(crate) fn parts(&self) -> Vec<&Matcher> {
        match self {
            Self::Fields(fields) => fields.iter().map(|(_, matcher)| matcher).collect(),
            Self::OneOf(options) => options.iter().collect(),
            Self::All(parts) => parts.iter().collect(),
            Self::Typed(_, inner) | Self::Optional(inner) => vec![inner],
            _ => Vec::new(),
        }
    }

    pub(crate) fn operands(&self) -> &[Operand] {
        match self {
            Self::Equals(one) | Self::From(one) | Self::Min(one) | Self::Max(one) => {
                std::slice::from_ref(one)
            }
            Self::List(several) | Self::Template(several) => several,
            _ => &[],
        }
    }

    /// This matcher and all inside it.
    pub(crate) fn walk(&self) -> Vec<&Matcher> {
        let inside = match self {
            Self::Each(scope) | Self::Links(scope) => vec![&scope.matcher],
            other => other.parts(),
        };
        std::iter::once(self).chain(inside.into_iter().flat_map(Self::walk)).collect()
    }

    /// The bindings of this scope: those outside `each` and `links`.
    pub(crate) fn own_bindings(&self) -> Vec<&Binding> {
        let inside = self.parts().into_iter().flat_map(Self::own_bindings);
        self.operands().iter().filter_map(Operand::binding).chain(inside).collect()
    }

    pub(crate) fn bindings(&self) -> impl Iterator<Item = &Binding> {
        self.walk().into_iter().flat_map(Self::operands).filter_map(Operand::binding)
    }

    /// Every named step that it reads, in bindings and in expressions.
    pub(crate) fn named_steps(&self) -> impl Iterator<Item = usize> {
        let expressions =
            self.walk().into_iter().filter_map(|m| if let Self::Where(e) = m { Some(e) } else { None });
        self.bindings().map(|binding| binding.step).chain(expressions.flat_map(Expression::named_steps))
    }

    /// Whether only a run can tell what fits.
    pub(crate) fn is_symbolic(&self) -> bool {
        self.walk().into_iter().any(|matcher| {
            matches!(matcher, Self::FromRequest | Self::FromTrusted | Self::Where(_))
                || matcher.operands().iter().any(|operand| !matches!(operand, Operand::Literal(_)))
        })
    }

    /// Whether values fit that no literal, request or record gives.
    pub(crate) fn is_open(&self) -> bool {
        match self {
            Self::Any | Self::Min(_) | Self::Max(_) | Self::Matches(..) | Self::Glob(_) | Self::Links(_) => {
                true
            }
            // An expression is opaque. Unless it compares `value` for equality or membership, take it for a range.
            Self::Where(expression) => !expression.ties_value,
            Self::Each(scope) => scope.matcher.is_open(),
            Self::All(parts) => parts.iter().all(Self::is_open),
            other => other.parts().into_iter().any(Self::is_open),
        }
    }

    /// The type that it compares as, if it sets one.
    pub(crate) fn own_type(&self) -> Option<Type> {
        match self {
            Self::Typed(ty, _) => Some(*ty),
            Self::Each(scope) => scope.matcher.own_type(),
            Self::Fields(_) => None,
            other => other.parts().into_iter().find_map(Self::own_type),
        }
    }

    pub(crate) fn allows_absent(&self) -> bool {
        match self {
            Self::Any | Self::Optional(_) | Self::Equals(Operand::Literal(Value::Null)) => true,
            Self::OneOf(options) => options.iter().any(Self::allows_absent),
            Self::All(parts) => parts.iter().all(Self::allows_absent),
            Self::Typed(_, inner) => inner.allows_absent(),
            _ => false,
        }
    }

    /// The one value that fits, if the rules and the parameters tell it.
    pub(crate) fn constant(&self, params: &Value) -> Option<Value> {
        match self {
            Self::Equals(operand) => operand.constant(params).cloned(),
            Self::List(operands) => {
                let parts: Option<Vec<_>> = operands.iter().map(|operand| operand.constant(params)).collect();
                Some(Value::list(
                    operands.iter().zip(parts?).flat_map(|(operand, part)| operand.spliced(part)),
                ))
            }
            Self::All(parts) => parts.iter().find_map(|part| part.constant(params)),
            Self::Typed(_, inner) => inner.constant(params),
            _ => None,
        }
    }
}

impl Operand {
    pub(crate) fn binding(&self) -> Option<&Binding> {
        if let Self::Field(binding) = self { Some(binding) } else { None }
    }

    pub(crate) fn constant<'a>(&'a self, params: &'a Value) -> Option<&'a Value> {
        match self {
            Self::Literal(value) => Some(value),
            Self::Param(path) => path.iter().try_fold(params, |value, key| value.get(key)),
            Self::Field(_) => None,
        }
    }

    /// In a list, a `$name` that is a list stands for its elements.
    pub(crate) fn spliced(&self, value: &Value) -> Vec<Value> {
        match (self, value) {
            (Self::Param(_) | Self::Field(_), Value::List(items)) => items.to_vec(),
            _ => vec![value.clone()],
        }
    }

    fn written(&self) -> String {
        let dotted =
            |name: &str, path: &Path| path.iter().fold(format!("${name}"), |all, key| format!("{all}.{key}"));
        match self {
            Self::Literal(value) => shown(value).trim_matches('`').to_owned(),
            Self::Param(path) => dotted("task", path),
            Self::Field(binding) => dotted(&binding.name, &binding.path),
        }
    }
}

impl Scope {
    pub(crate) fn new(matcher: Matcher) -> Self {
        Self { picks: Pick::for_bindings(&matcher.own_bindings()), matcher }
    }
}

impl Pick {
    pub(crate) fn for_bindings(bindings: &[&Binding]) -> Vec<Self> {
        let steps: std::collections::BTreeSet<_> = bindings.iter().map(|binding| binding.step).collect();
        let pick = |step| {
            let mut paths: Vec<_> = bindings.iter().filter(|b| b.step == step).map(|b| &b.path).collect();
            paths.sort();
            paths.dedup();
            let prefixes = paths.iter().flat_map(|path| (1..path.len()).map(|length| &path[..length]));
            let is_shared =
                |prefix: &&[Text]| paths.iter().filter(|path| path.starts_with(prefix)).count() > 1;
            let mut shared: Vec<_> = prefixes.filter(is_shared).map(<[Text]>::to_vec).collect();
            shared.sort();
            shared.dedup();
            Self { step, shared }
        };
        steps.into_iter().map(pick).collect()
    }
}

/// Close to how a rules file writes it.
impl fmt::Display for Matcher {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let joined = |parts: Vec<String>| parts.join(", ");
        let text = match self {
            Self::Any => "{any: true}".into(),
            Self::Equals(operand) => operand.written(),
            Self::List(operands) => format!("[{}]", joined(operands.iter().map(Operand::written).collect())),
            Self::Template(pieces) => {
                let piece = |piece: &Operand| match piece {
                    Operand::Literal(text) => text.spelling().unwrap_or_default().to_string(),
                    name => format!("${{{}}}", &name.written()[1..]),
                };
                format!("{{template: {}}}", pieces.iter().map(piece).collect::<String>())
            }
            Self::FromRequest => "{from: request}".into(),
            Self::FromTrusted => "{from: trusted}".into(),
            Self::From(operand) => format!("{{from: {}}}", operand.written()),
            Self::Min(operand) => format!("{{min: {}}}", operand.written()),
            Self::Max(operand) => format!("{{max: {}}}", operand.written()),
            Self::Matches(_, written) => format!("{{matches: {written}}}"),
            Self::Glob(glob) => format!("{{glob: {}}}", glob.glob()),
            Self::Where(expression) => format!("{{where: {}}}", expression.source()),
            Self::Links(scope) => format!("{{links: {}}}", scope.matcher),
            Self::Each(scope) => format!("{{each: {}}}", scope.matcher),
            Self::Fields(fields) => {
                format!(
                    "{{fields: {{{}}}}}",
                    joined(fields.iter().map(|(k, m)| format!("{k}: {m}")).collect())
                )
            }
            Self::OneOf(options) => {
                format!("{{one_of: [{}]}}", joined(options.iter().map(Self::to_string).collect()))
            }
            Self::All(parts) => format!("{{{}}}", joined(parts.iter().map(Self::as_key).collect())),
            Self::Typed(_, inner) => inner.to_string(),
            Self::Optional(inner) => format!("{{optional: true, {}}}", inner.as_key()),
        };
        out.write_str(&crate::printable(&text))
    }
}

impl Matcher {
    fn as_key(&self) -> String {
        match self {
            Self::Equals(_) | Self::List(_) => format!("equals: {self}"),
            other => {
                let braced = other.to_string();
                braced.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')).unwrap_or(&braced).to_owned()
            }
        }
    }
}
