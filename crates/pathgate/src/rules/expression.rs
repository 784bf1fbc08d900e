//! CEL expressions, with JSON's numbers: `7` and `7.0` are one number, and arithmetic is decimal.

use std::{
    collections::{BTreeSet, HashMap},
    sync::{Arc, LazyLock},
};

use bigdecimal::{BigDecimal, Zero};
use cel::{
    Context, Env, ExecutionError, IdedExpr, ResolveResult, RuntimeOptions,
    common::{
        ast::{EntryExpr, Expr, LiteralValue, operators},
        value::{CowVal, Val},
    },
    context::VariableResolver,
    extractors::This,
};

use crate::{Number, Text, Value, limits, types::fold_address};

/// What an expression sees besides named steps.
pub(crate) const BUILT_IN: [&str; 5] = ["value", "args", "request", "task", "known"];
const TYPE_NAMES: [&str; 10] =
    ["int", "uint", "double", "bool", "string", "bytes", "list", "map", "null_type", "type"];

const PARSER_STACK: usize = 64 << 20;

type Decimal = fn(BigDecimal, BigDecimal) -> Option<BigDecimal>;
type Native = fn(cel::Value, cel::Value) -> ResolveResult;

/// CEL's operator, the function that replaces it, and what that does to numbers and to anything else.
const ARITHMETIC: [(&str, &str, Decimal, Native); 4] = [
    (operators::ADD, "@add", |a, b| Some(a + b), |a, b| a + b),
    (operators::SUBSTRACT, "@subtract", |a, b| Some(a - b), |a, b| a - b),
    (operators::MULTIPLY, "@multiply", |a, b| Some(a * b), |a, b| a * b),
    (operators::DIVIDE, "@divide", |a, b| (!b.is_zero()).then(|| a / b), |a, b| a / b),
];

static ENVIRONMENT: LazyLock<Arc<Env>> = LazyLock::new(|| {
    let mut environment = Env::stdlib();
    environment
        .add_extension(cel::extensions::strings)
        .expect("the library's own extension declares cleanly");
    environment.set_options(RuntimeOptions::default().with_max_iterations(limits::EXPRESSION_ITERATIONS));
    Arc::new(environment)
});

static FUNCTIONS: LazyLock<Context<'static, 'static>> = LazyLock::new(|| {
    let mut context = Context::with_env(ENVIRONMENT.clone());
    for (_, name, decimal, native) in ARITHMETIC {
        let function = move |left: cel::Value, right: cel::Value| calculate(left, right, decimal, native);
        context.add_function(name, function).expect("no CEL name starts with `@`");
    }
    let sum = |This(items): This<cel::Value>| match items {
        cel::Value::List(items) => {
            let (_, _, decimal, native) = ARITHMETIC[0];
            items
                .iter()
                .try_fold(cel::Value::Int(0), |sum, item| calculate(sum, item.clone(), decimal, native))
        }
        _ => Err(ExecutionError::function_error("sum", "not a list")),
    };
    context.add_function("sum", sum).expect("the standard library has no `sum`");
    context
});

#[derive(Clone, Debug)]
pub(crate) struct Expression {
    source: Text,
    tree: Arc<IdedExpr>,
    pub(crate) variables: Vec<Variable>,
    /// Whether it tests `value` with `==` or `in`, and so picks among given values rather than bounding a range.
    pub(crate) ties_value: bool,
    /// Fields whose presence it tests with `has`.
    pub(crate) tested_fields: BTreeSet<Text>,
}

#[derive(Clone, Debug)]
pub(crate) struct Variable {
    pub(crate) name: Text,
    /// The named step that it is, if it is not built in.
    pub(crate) step: Option<usize>,
    /// Fields taken directly from it, or from one of its records.
    pub(crate) fields: BTreeSet<Text>,
}

/// A value converted for CEL, to be used by many evaluations.
pub(crate) type Converted = Arc<dyn Val>;

impl Expression {
    /// The caller resolves the variables that are not built in.
    pub(crate) fn parse(source: &Text) -> Result<Self, String> {
        if source.len() > limits::EXPRESSION_BYTES {
            return Err(format!("the expression is longer than {} bytes", limits::EXPRESSION_BYTES));
        }
        // The parser recurses before it counts, and a host's thread may have a small stack.
        let parse = || ENVIRONMENT.parser().max_recursion_depth(limits::EXPRESSION_DEPTH).parse(source);
        let mut tree = stacker::grow(PARSER_STACK, parse).map_err(|failure| {
            let first = failure.errors.first().map(|e| format!("{} (at character {})", e.msg, e.pos.1));
            format!("the expression does not parse: {}", crate::printable(&first.unwrap_or_default()))
        })?;

        let mut survey = Survey::default();
        survey.visit(&mut tree, 0)?;
        Ok(Self {
            source: source.clone(),
            tree: Arc::new(tree),
            variables: survey.variables,
            ties_value: survey.ties_value,
            tested_fields: survey.tested_fields,
        })
    }

    pub(crate) fn source(&self) -> &str {
        &self.source
    }

    pub(crate) fn named_steps(&self) -> impl Iterator<Item = usize> {
        self.variables.iter().filter_map(|variable| variable.step)
    }

    /// None for an error, or a result that is no boolean. `values` go with the variables, in order.
    pub(crate) fn evaluate(&self, values: &[Converted]) -> Option<bool> {
        let resolver = Resolver { variables: &self.variables, values };
        let root: &Context<'_, '_> = &FUNCTIONS;
        let mut context = root.new_inner_scope();
        context.set_variable_resolver(&resolver);
        match context.resolve(&self.tree) {
            Ok(cel::Value::Bool(truth)) => Some(truth),
            _ => None,
        }
    }
}

/// None if a number in it has more digits than CEL can hold: rounding could turn a miss into a fit.
pub(crate) fn convert(value: &Value) -> Option<Converted> {
    Box::<dyn Val>::try_from(to_cel(value)?).ok().map(Arc::from)
}

fn to_cel(value: &Value) -> Option<cel::Value> {
    Some(match value {
        Value::Null => cel::Value::Null,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => exact(number)?,
        // Else `Ana@example.com` would pass a test against `ana@example.com`, and reach her all the same.
        Value::Text(text) => fold_address(text).as_str().into(),
        Value::List(items) => items.iter().map(to_cel).collect::<Option<Vec<_>>>()?.into(),
        Value::Map(entries) => {
            let entry = |(key, value): &(Text, Value)| Some((fold_address(key).to_string(), to_cel(value)?));
            entries.iter().map(entry).collect::<Option<HashMap<_, _>>>()?.into()
        }
    })
}

pub(crate) fn holds_exactly(number: &Number) -> bool {
    exact(number).is_some()
}

fn exact(number: &Number) -> Option<cel::Value> {
    if let Some(integer) = number.as_i64() {
        return Some(integer.into());
    }
    let float = number.to_f64();
    let unsigned = || number.is_integer().then(|| number.to_string().parse().ok().map(cel::Value::UInt))?;
    unsigned().or_else(|| (Number::from_f64(float).as_ref() == Some(number)).then(|| float.into()))
}

fn calculate(left: cel::Value, right: cel::Value, decimal: Decimal, native: Native) -> ResolveResult {
    let number = |value: &cel::Value| match value {
        cel::Value::Int(integer) => Some(BigDecimal::from(*integer)),
        cel::Value::UInt(integer) => Some(BigDecimal::from(*integer)),
        cel::Value::Float(float) => Number::from_f64(*float).map(|number| number.to_big()),
        _ => None,
    };
    let Some((a, b)) = number(&left).zip(number(&right)) else { return native(left, right) };
    let result = decimal(a, b).map(|big| Number::from_big(&big));
    // A third has no exact form, so a fraction is rounded; an integer never is.
    let held = result
        .and_then(|number| exact(&number).or_else(|| (!number.is_integer()).then(|| number.to_f64().into())));
    held.ok_or_else(|| ExecutionError::function_error("arithmetic", "division by zero, or overflow"))
}

struct Resolver<'a> {
    variables: &'a [Variable],
    values: &'a [Converted],
}

impl VariableResolver for Resolver<'_> {
    fn resolve<'b>(&'b self, name: &str) -> Option<CowVal<'b, 'b>> {
        let position = self.variables.iter().position(|variable| variable.name == name)?;
        Some(CowVal::Borrowed(self.values.get(position)?.as_ref()))
    }
}

/// One pass over the tree: replaces the arithmetic, checks the functions, and lists the free variables.
#[derive(Default)]
struct Survey {
    variables: Vec<Variable>,
    ties_value: bool,
    tested_fields: BTreeSet<Text>,
    /// Loop variables in scope, each with the free variable that it runs over.
    bound: Vec<(String, Option<Text>)>,
}

impl Survey {
    fn visit(&mut self, node: &mut IdedExpr, depth: usize) -> Result<(), String> {
        if depth > limits::ARGUMENT_DEPTH {
            return Err(format!("the expression is nested deeper than {}", limits::ARGUMENT_DEPTH));
        }
        let children: Vec<&mut IdedExpr> = match &mut node.expr {
            Expr::Ident(name) => {
                self.variable(name, false);
                Vec::new()
            }
            Expr::Select(select) => {
                if let (Expr::Ident(name), false) = (&select.operand.expr, select.test)
                    && let Some(variable) = self.variable(name, true)
                {
                    variable.fields.insert(select.field.as_str().into());
                }
                self.tested_fields.extend(select.test.then(|| select.field.as_str().into()));
                vec![&mut select.operand]
            }
            Expr::Call(call) => {
                let name = &mut call.func_name;
                self.ties_value |= [operators::EQUALS, operators::IN].contains(&name.as_str())
                    && call.args.iter().any(is_value);
                if let Some((_, replacement, ..)) = ARITHMETIC.iter().find(|(operator, ..)| operator == name)
                {
                    *name = (*replacement).into();
                } else if name.starts_with(char::is_alphabetic)
                    && name != "sum"
                    && ENVIRONMENT.function(name).is_none()
                {
                    return Err(format!("the expression calls an unknown function `{name}`"));
                }
                call.target.as_deref_mut().into_iter().chain(&mut call.args).collect()
            }
            Expr::Comprehension(each) => {
                self.visit(&mut each.iter_range, depth + 1)?;
                let range = match &each.iter_range.expr {
                    Expr::Ident(name) => self.variable(name, false).map(|variable| variable.name.clone()),
                    _ => None,
                };
                self.bound.extend([(each.iter_var.clone(), range), (each.accu_var.clone(), None)]);
                for part in [&mut each.accu_init, &mut each.loop_cond, &mut each.loop_step, &mut each.result]
                {
                    self.visit(part, depth + 1)?;
                }
                self.bound.truncate(self.bound.len() - 2);
                Vec::new()
            }
            Expr::List(list) => list.elements.iter_mut().collect(),
            Expr::Map(map) => {
                let entries = map.entries.iter_mut().filter_map(|entry| match &mut entry.expr {
                    EntryExpr::MapEntry(entry) => Some([&mut entry.key, &mut entry.value]),
                    EntryExpr::StructField(_) => None,
                });
                entries.flatten().collect()
            }
            Expr::Struct(_) => {
                return Err("the expression builds a message, and there are no message types".into());
            }
            Expr::Literal(LiteralValue::String(text)) => {
                *text = fold_address(&text.inner().into()).to_string().into();
                Vec::new()
            }
            Expr::Literal(_) | Expr::Unspecified => Vec::new(),
        };
        children.into_iter().try_for_each(|child| self.visit(child, depth + 1))
    }

    /// The free variable of this name, or the one that a loop variable runs over.
    fn variable(&mut self, name: &str, through_loops: bool) -> Option<&mut Variable> {
        let name = match self.bound.iter().rev().find(|(bound, _)| bound == name) {
            Some((_, range)) => range.clone().filter(|_| through_loops)?,
            None if TYPE_NAMES.contains(&name) => return None,
            None => name.into(),
        };
        if !self.variables.iter().any(|variable| variable.name == name) {
            self.variables.push(Variable { name: name.clone(), step: None, fields: BTreeSet::new() });
        }
        self.variables.iter_mut().find(|variable| variable.name == name)
    }
}

/// `value`, perhaps in another letter case.
fn is_value(node: &IdedExpr) -> bool {
    match &node.expr {
        Expr::Ident(name) => name == "value",
        Expr::Call(call) => call.func_name.ends_with("Ascii") && call.target.as_deref().is_some_and(is_value),
        _ => false,
    }
}
