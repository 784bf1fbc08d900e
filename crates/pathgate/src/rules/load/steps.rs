//! Reads the steps of one reference.

use foldhash::HashMap;

use super::{
    file::{At, Fields},
    matchers::{self, Named, Vocabulary},
};
use crate::{
    Effect, Reference, Role, Step, Text, Value,
    rules::{
        catalogue::{Tool, ToolId},
        expression::BUILT_IN,
        keys,
        matcher::{Operand, Scope},
        reference::{Choice, Confirm, Expected, StepRule},
    },
    wording::quoted,
};

/// A step's tools come first, because any other step may refer to it.
struct Outline<'a> {
    at: At<'a>,
    fields: Fields<'a>,
    /// Each tool, with the `args` that go with it.
    calls: Vec<(ToolId, Option<At<'a>>)>,
}

pub(super) fn compile(written: &[At], included: &[Step], owner: &Reference) -> Vec<StepRule> {
    let outlines: Vec<_> = written.iter().map(|at| outline(*at, owner)).collect();
    let vocabulary = Vocabulary { owner, names: names(&outlines, included) };
    outlines.iter().map(|outline| step(outline, &vocabulary)).collect()
}

fn outline<'a>(at: At<'a>, owner: &Reference) -> Outline<'a> {
    let fields = at.fields(keys::STEP);
    let catalogue = &owner.catalogue;
    let calls_of = |at: At<'a>, pair: &Fields<'a>| {
        let names = pair.names("call");
        // A misspelt `call` has been reported already.
        if names.is_empty() && at.entries().len() == pair.all().len() {
            at.error::<()>("the step calls no tool");
        }
        let valid = || catalogue.tools().iter().map(|tool| tool.name.as_str());
        let find = |(at, name): (At, Text)| {
            catalogue.find(&name).or_else(|| match catalogue.tools() {
                [] => at.error_with_help(
                    format!("unknown tool {}", quoted(&name)),
                    "list it under `tools` in this folder, with its `effect`",
                ),
                _ => at.unknown("tool", &name, valid()),
            })
        };
        names.into_iter().filter_map(find).map(|tool| (tool, pair.get("args"))).collect::<Vec<_>>()
    };
    let pairs = fields.items("either");
    let calls: Vec<_> = if pairs.is_empty() {
        calls_of(at, &fields)
    } else {
        if let Some(key) = fields.key("call").or(fields.key("args")) {
            key.error::<()>("`either` takes the place of `call` and `args`");
        }
        pairs.into_iter().flat_map(|pair| calls_of(pair, &pair.fields(keys::CHOICE))).collect()
    };
    let writes = calls.iter().filter(|(tool, _)| catalogue.tool(*tool).effect == Effect::Write).count();
    if writes != 0 && writes != calls.len() {
        at.error::<()>("a step's tools are all writes, or none is");
    }
    Outline { at, fields, calls }
}

/// The reference's own names hide those of the references that it includes.
fn names(outlines: &[Outline], included: &[Step]) -> HashMap<Text, Option<Named>> {
    let mut names = HashMap::default();
    for (step, included) in included.iter().enumerate() {
        if let Some(name) = &included.rule.name {
            let named =
                Named { step, tools: included.rule.choices.iter().map(|choice| choice.tool).collect() };
            names.entry(name.clone()).and_modify(|ambiguous| *ambiguous = None).or_insert(Some(named));
        }
    }
    for (position, outline) in outlines.iter().enumerate() {
        let Some((at, name)) = outline.fields.get("as").zip(outline.fields.text("as")) else { continue };
        let is_name =
            matchers::starts_name(&name) && name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
        if !is_name || BUILT_IN.contains(&name.as_str()) {
            let help = format!("use letters, digits and `_`, and none of {}", BUILT_IN.join(", "));
            at.error_with_help::<()>(format!("{} cannot name a step", quoted(&name)), help);
        }
        let tools = outline.calls.iter().map(|(tool, _)| *tool).collect();
        let hidden =
            names.insert(name.clone(), Some(Named { step: included.len() + position, tools })).flatten();
        if hidden.is_some_and(|hidden| hidden.step >= included.len()) {
            at.error::<()>(format!("two steps are named {}", quoted(&name)));
        }
    }
    names
}

fn step(outline: &Outline, vocabulary: &Vocabulary) -> StepRule {
    let Outline { at, fields, calls } = outline;
    let tools: Vec<&Tool> = calls.iter().map(|(tool, _)| vocabulary.owner.catalogue.tool(*tool)).collect();
    let says =
        |key, words: &[&'static str]| fields.get(key).and_then(|at| at.word(key, words)) == Some(words[0]);
    if let (Some(key), None) = (fields.key("select"), fields.key("as")) {
        key.error_with_help::<()>("`select` chooses the records of a name", "add `as`");
    }
    let select = fields.entries("select").into_iter().filter_map(|(field, written)| {
        Some((matchers::path(field, &field.name())?, Scope::new(vocabulary.matcher(written))))
    });
    let after = fields.names("after").into_iter().filter_map(|(at, name)| vocabulary.named(at, &name));
    let mut rule = StepRule {
        choices: calls.iter().map(|(tool, args)| choice(*tool, *args, vocabulary)).collect(),
        name: fields.text("as"),
        is_write: tools.iter().any(|tool| tool.effect == Effect::Write),
        confirm: fields.get("confirm").and_then(|at| confirm(at, vocabulary)).unwrap_or_default(),
        after: after.map(|named| named.step).collect(),
        select: select.collect(),
        example: Value::map(fields.entries("example").into_iter().map(|(name, value)| {
            check_listed(name, &tools);
            (name.name(), value.value())
        })),
        asks_on_near_miss: says("near_miss", keys::NEAR_MISS),
        allows_untrusted: says("untrusted", keys::UNTRUSTED),
        max: usize::MAX,
        place: fields.all().first().map_or(*at, |(key, _)| *key).place(),
        ..StepRule::default()
    };
    if rule.is_write {
        counting(&mut rule, fields, &tools, vocabulary);
    } else if !tools.is_empty() {
        fields.flag("optional");
        for key in ["times", "repeat", "once_per", "total"].into_iter().filter_map(|key| fields.key(key)) {
            key.error_with_help::<()>(
                format!("`{}` is for writes only", key.name()),
                "reads fit any number of times",
            );
        }
    }
    if calls.is_empty() {
        // The tool is unknown, but the matchers may have problems of their own.
        fields.entries("args").into_iter().for_each(|(_, written)| drop(vocabulary.matcher(written)));
    }
    rule.reads_steps = steps_read(&rule);
    rule
}

fn choice(id: ToolId, args: Option<At>, vocabulary: &Vocabulary) -> Choice {
    let tool = vocabulary.owner.catalogue.tool(id);
    let expected = |(name, written): (At, At)| {
        check_listed(name, &[tool]);
        let matcher = vocabulary.matcher(written);
        Expected {
            name: name.name(),
            argument: tool.argument(&name.name()).clone(),
            allows_absent: matcher.allows_absent(),
            is_open: matcher.is_open(),
            own_type: matcher.own_type(),
            matcher,
            place: name.place(),
        }
    };
    Choice::new(
        id,
        tool.name.clone(),
        args.map(At::entries).unwrap_or_default().into_iter().map(expected).collect(),
    )
}

/// An argument must be one that a tool lists, where the tools list any.
fn check_listed(at: At, tools: &[&Tool]) {
    let listed = || tools.iter().flat_map(|tool| &tool.args).map(|(name, _)| name.as_str());
    if !tools.is_empty()
        && tools.iter().all(|tool| !tool.args.is_empty())
        && !listed().any(|name| name == at.name())
    {
        at.unknown::<()>("argument", &at.name(), listed());
    }
}

fn confirm(at: At, vocabulary: &Vocabulary) -> Option<Confirm> {
    match at.scalar() {
        Some(Value::Bool(always)) => always.then_some(Confirm::Always),
        _ => {
            let condition = vocabulary.expression(at)?;
            if condition.variables.iter().any(|variable| variable.name == "value") {
                return at.error_with_help("a condition on the whole call has no `value`", "use `args.NAME`");
            }
            Some(Confirm::When(condition))
        }
    }
}

/// How many writes the step takes, and which.
fn counting(rule: &mut StepRule, fields: &Fields, tools: &[&Tool], vocabulary: &Vocabulary) {
    let key_argument = |at: At| {
        tools.iter().for_each(|tool| check_listed(at, &[tool]));
        if tools.iter().any(|tool| tool.argument(&at.name()).role != Role::Key) {
            at.error::<()>(format!("{} is not a key argument", quoted(&at.name())));
        }
        at.name()
    };
    rule.repeat = fields.flag("repeat");
    rule.once_per = fields.names("once_per").into_iter().map(|(at, _)| key_argument(at)).collect();
    if let (Some(key), true) = (fields.key("once_per"), rule.repeat) {
        key.error::<()>("`once_per` and `repeat` contradict each other");
    }
    let total = |(name, cap): (At, At)| match vocabulary.operand(cap)? {
        operand @ (Operand::Literal(Value::Number(_)) | Operand::Param(_)) => {
            Some((key_argument(name), operand))
        }
        _ => cap.error("a total is a number, a constant or a parameter"),
    };
    rule.totals = fields.entries("total").into_iter().filter_map(total).collect();
    let (min, max) = match fields.get("times") {
        Some(at) if at.is_map() => {
            let range = at.fields(keys::TIMES);
            let max = range
                .get("max")
                .and_then(|at| if at.name() == "any" { Some(usize::MAX) } else { at.count() });
            (range.get("min").and_then(At::count), max)
        }
        Some(at) => (at.count(), at.count()),
        None => (None, None),
    };
    rule.min = if fields.flag("optional") { 0 } else { min.unwrap_or(1) };
    rule.max = max.unwrap_or(if rule.once_per.is_empty() { min.unwrap_or(1).max(1) } else { usize::MAX });
    if let Some(at) = fields.get("times").filter(|_| rule.max == 0 || rule.min > rule.max) {
        at.error::<()>("`times` needs a `max` of at least 1, and no less than `min`");
    }
}

fn steps_read(rule: &StepRule) -> Vec<usize> {
    let matchers = rule.choices.iter().flat_map(|choice| &choice.args).map(|expected| &expected.matcher);
    let matchers = matchers.chain(rule.select.iter().map(|(_, scope)| &scope.matcher));
    let mut steps: Vec<_> = matchers.flat_map(|matcher| matcher.named_steps()).collect();
    if let Confirm::When(condition) = &rule.confirm {
        steps.extend(condition.named_steps());
    }
    steps.sort_unstable();
    steps.dedup();
    steps
}
