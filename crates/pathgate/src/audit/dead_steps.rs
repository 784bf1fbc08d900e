//! Steps that can never match, whatever a run does.

use std::cmp::Ordering;

use super::DeadStep;
use crate::{
    Reference, Role, Step, Type, Value,
    rules::{
        matcher::{Matcher, Operand},
        reference::Choice,
    },
    types,
    wording::{quoted, shown},
};

/// Among the steps from `first` on.
pub(super) fn find(reference: &Reference, first: usize) -> Vec<DeadStep> {
    let steps = &reference.steps;
    let flaws: Vec<_> = steps.iter().map(|step| flaw(reference, step)).collect();
    // A step can run once those that it needs can. Those that remain wait on a dead step, or on each other.
    let mut can_run = vec![false; steps.len()];
    let is_ready = |step: &Step, can_run: &[bool]| {
        let has = |needed: usize| can_run[step.base + needed];
        let fits = |choice: &Choice| choice.args.iter().all(|arg| is_supplied(&arg.matcher, &has));
        step.rule.after.iter().all(|earlier| has(*earlier)) && step.rule.choices.iter().any(fits)
    };
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (index, step) in steps.iter().enumerate() {
            if !can_run[index] && flaws[index].is_none() && is_ready(step, &can_run) {
                (can_run[index], changed) = (true, true);
            }
        }
    }
    let dead = |index: usize| {
        let step = &steps[index];
        let waits = || {
            let needed =
                step.dependencies(steps).into_iter().find(|needed| !can_run[*needed]).unwrap_or(index);
            format!(
                "it needs {}, which cannot run before it",
                quoted(steps[needed].name().unwrap_or_default())
            )
        };
        let reason = if can_run[index] {
            unfinishable(reference, step)?
        } else {
            flaws[index].clone().unwrap_or_else(waits)
        };
        Some(DeadStep {
            reference: reference.id.clone(),
            step: index,
            place: step.rule.place.clone(),
            reason,
        })
    };
    (first..steps.len()).filter_map(dead).collect()
}

/// Whether the matcher can hold once the steps that `has` accepts have results.
fn is_supplied(matcher: &Matcher, has: &dyn Fn(usize) -> bool) -> bool {
    match matcher {
        Matcher::Optional(_) | Matcher::Links(_) => true,
        Matcher::OneOf(options) => options.iter().any(|option| is_supplied(option, has)),
        Matcher::Each(scope) => is_supplied(&scope.matcher, has),
        Matcher::Where(expression) => expression.named_steps().all(has),
        other => {
            other.operands().iter().filter_map(Operand::binding).all(|binding| has(binding.step))
                && other.parts().into_iter().all(|part| is_supplied(part, has))
        }
    }
}

/// Why none of the step's choices can fit, if none can.
fn flaw(reference: &Reference, step: &Step) -> Option<String> {
    let flaw_of = |choice: &Choice| {
        choice.args.iter().find_map(|arg| {
            let argument = reference.catalogue.tool(choice.tool).argument(&arg.name);
            let why = impossibility(&arg.matcher, argument.ty, argument.list.is_some(), (reference, step))?;
            Some(format!("no value of {} fits: {why}", quoted(&arg.name)))
        })
    };
    step.rule.choices.iter().map(flaw_of).collect::<Option<Vec<_>>>()?.into_iter().next()
}

fn impossibility(matcher: &Matcher, ty: Type, is_list: bool, owner: (&Reference, &Step)) -> Option<String> {
    let inside = |part: &Matcher| impossibility(part, ty, is_list, owner);
    match matcher {
        Matcher::Typed(ty, inner) => impossibility(inner, *ty, is_list, owner),
        Matcher::Each(scope) => impossibility(&scope.matcher, ty, false, owner),
        Matcher::Fields(fields) => {
            fields.iter().find_map(|(_, inner)| impossibility(inner, Type::Json, false, owner))
        }
        Matcher::OneOf(options) => options.iter().map(inside).collect::<Option<Vec<_>>>()?.into_iter().next(),
        Matcher::All(parts) => parts.iter().find_map(inside).or_else(|| conflict(parts, ty, is_list)),
        Matcher::Equals(Operand::Literal(literal)) => {
            let elements = types::elements(literal);
            let odd = elements
                .iter()
                .find(|element| !element.is_null() && !types::Item::new(element, ty).key.valid)?;
            (ty == Type::Number).then(|| format!("{} is not a number", shown(odd)))
        }
        Matcher::Min(Operand::Literal(bound)) | Matcher::Max(Operand::Literal(bound)) => {
            types::order(bound, bound, if ty == Type::Json { Type::Number } else { ty })
                .is_none()
                .then(|| format!("{} cannot bound a value of type `{ty}`", shown(bound)))
        }
        Matcher::Where(expression) => {
            let (reference, step) = owner;
            let has_no_way_round = !expression.source().contains("||") && !expression.source().contains('?');
            expression.variables.iter().filter(|_| has_no_way_round).find_map(|variable| {
                let choices = &reference.steps[step.base + variable.step?].rule.choices;
                let tools = || choices.iter().map(|choice| reference.catalogue.tool(choice.tool));
                let hidden = variable.fields.iter().find(|field| {
                    !tools().any(|tool| {
                        tool.trusts(std::slice::from_ref(field))
                            || tool.trusted.iter().any(|path| path.first() == Some(field))
                    })
                })?;
                Some(format!(
                    "`where` sees trusted fields only, and {} of {} is not one",
                    quoted(hidden),
                    quoted(&variable.name)
                ))
            })
        }
        _ => None,
    }
}

/// Keys of one matcher that rule each other out.
fn conflict(parts: &[Matcher], ty: Type, is_list: bool) -> Option<String> {
    let ordered = if ty == Type::Json { Type::Number } else { ty };
    let rules_out = |part: &Matcher, value: &Value, is_exact: bool| match part {
        Matcher::Min(Operand::Literal(min)) if is_exact => {
            types::order(value, min, ordered).is_none_or(Ordering::is_lt)
        }
        Matcher::Max(Operand::Literal(max)) => types::order(value, max, ordered).is_none_or(Ordering::is_gt),
        Matcher::Matches(regex, written) if is_exact => !types::fits_regex(value, ty, regex, written),
        Matcher::Glob(glob) if is_exact => !types::fits_glob(value, ty, glob),
        _ => false,
    };
    parts.iter().find_map(|part| {
        let (value, is_exact) = match part {
            Matcher::Equals(Operand::Literal(value)) if !is_list => (value, true),
            Matcher::Min(Operand::Literal(value)) => (value, false),
            _ => return None,
        };
        let other = parts.iter().find(|other| rules_out(other, value, is_exact))?;
        Some(format!("{} rules out {}", quoted(&other.to_string()), quoted(&part.to_string())))
    })
}

/// A step that needs several writes, of which only one can ever fit.
fn unfinishable(reference: &Reference, step: &Step) -> Option<String> {
    let is_fixed = |choice: &Choice| {
        let tool = reference.catalogue.tool(choice.tool);
        let mut keys = choice.args.iter().filter(|arg| tool.argument(&arg.name).role == Role::Key);
        keys.all(|arg| matches!(arg.matcher, Matcher::Equals(Operand::Literal(_))))
    };
    let rule = &step.rule;
    (rule.min > rule.choices.len() && !rule.repeat && rule.choices.iter().all(is_fixed)).then(|| {
        format!("it needs {} writes, but the same key arguments fit only once: add `repeat: true`", rule.min)
    })
}
