//! What someone who fully controls the agent can still do under a reference, with no person asked.

use serde::Serialize;

use crate::{
    Effect, Place, Reference, Role, Step, Text,
    rules::{
        catalogue::Tool,
        matcher::{Matcher, Operand},
        reference::{Choice, Confirm, Expected},
    },
    wording::quoted,
};

words! {
    pub ExposureKind "kind of exposure" {
        /// A key argument that the agent may choose, freely or within a test.
        OpenArgument = "open_argument",
        /// A key argument that may come from data that an outsider can write.
        UntrustedBinding = "untrusted_binding",
        /// A key argument from a read whose arguments, and so whose records, the agent chooses.
        SteerableRead = "steerable_read",
        /// Words of the agent's choosing that leave with a write or a fetch.
        FreeText = "free_text",
        /// A step that takes more than one write.
        ManyWrites = "many_writes",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Exposure {
    pub kind: ExposureKind,
    /// From 0, and from 1 in JSON. None for a tool that needs no step.
    #[serde(serialize_with = "super::from_one")]
    pub step: Option<usize>,
    pub tool: Text,
    pub argument: Option<Text>,
    pub place: Place,
    pub message: String,
    /// A way to tighten it.
    pub help: String,
    /// Whether a person is asked before the call runs, and so is the only check.
    pub asks: bool,
}

pub(super) fn max_writes(reference: &Reference) -> Option<usize> {
    let unasked = reference
        .steps
        .iter()
        .filter(|step| step.is_write() && !matches!(step.rule.confirm, Confirm::Always));
    unasked.map(|step| step.rule.max).try_fold(0, usize::checked_add).filter(|most| *most < usize::MAX)
}

pub(super) fn find(reference: &Reference) -> Vec<Exposure> {
    let mut found = Vec::new();
    for (index, step) in reference.steps.iter().enumerate() {
        for (position, choice) in step.rule.choices.iter().enumerate() {
            let tool = reference.catalogue.tool(choice.tool);
            let mut review = Review { reference, index, step, tool, found: &mut found };
            if tool.effect != Effect::Read || tool.private {
                review.arguments(choice);
            }
            if position == 0 && step.is_write() && step.rule.max > 1 {
                review.count();
            }
        }
    }
    // A fetch needs no step, so its free arguments are a way out under every reference.
    for tool in
        reference.catalogue.tools().iter().filter(|tool| tool.effect == Effect::Fetch && !tool.private)
    {
        found.extend(tool.args.iter().filter(|(_, argument)| argument.role == Role::Free).map(
            |(name, _)| Exposure {
                kind: ExposureKind::FreeText,
                step: None,
                tool: tool.name.clone(),
                argument: Some(name.clone()),
                place: tool.place.clone(),
                message: format!(
                    "{} of the fetch {} can carry anything to a trusted address",
                    quoted(name),
                    quoted(&tool.name)
                ),
                help: "give the argument the role `key`, so that its value needs a trusted origin".into(),
                asks: false,
            },
        ));
    }
    found
}

struct Review<'a> {
    reference: &'a Reference,
    index: usize,
    step: &'a Step,
    tool: &'a Tool,
    found: &'a mut Vec<Exposure>,
}

impl Review<'_> {
    fn arguments(&mut self, choice: &Choice) {
        for expected in
            choice.args.iter().filter(|expected| self.tool.argument(&expected.name).role == Role::Key)
        {
            self.key_argument(expected);
        }
        let is_sent = |role| role == Role::Text || (role == Role::Free && self.tool.effect == Effect::Write);
        for (name, argument) in self.tool.args.iter().filter(|(_, argument)| is_sent(argument.role)) {
            let expected = choice.expected(name);
            if self.tool.effect == Effect::Read
                || expected.is_some_and(|expected| !expected.matcher.is_open())
            {
                continue;
            }
            let links = if argument.role == Role::Free { ", links too," } else { "" };
            self.note(
                ExposureKind::FreeText,
                (Some(name), expected.map(|expected| &expected.place)),
                format!("{} can carry anything that the agent has read{links} to whoever receives it", quoted(name)),
                "if that may be an outsider, fix the text with a literal, a `$name` or a `template`, or add `confirm: true`",
            );
        }
    }

    fn key_argument(&mut self, expected: &Expected) {
        let Expected { name, matcher, place, .. } = expected;
        let (at, argument) = ((Some(name), Some(place)), quoted(name));
        if matcher.is_open() {
            let help = "tie it to `{from: request}`, a parameter or a trusted field, or add `confirm: true`";
            let limit = if matches!(matcher, Matcher::Any) {
                String::new()
            } else {
                format!(" that fits {}", quoted(&matcher.to_string()))
            };
            self.note(ExposureKind::OpenArgument, at, format!("{argument} can be any value{limit}"), help);
        }
        let is_exposed = can_be_untrusted(matcher, &|binding| self.is_trusted(binding));
        for binding in matcher.bindings() {
            if is_exposed && !self.is_trusted(binding) {
                let help = match self.step.rule.allows_untrusted {
                    true => {
                        "remove `untrusted: allow`, or take the value from the request or a trusted field"
                    }
                    false => {
                        "take the value from the request or a trusted field, so that nobody has to judge it"
                    }
                };
                let message = format!("{argument} can come from untrusted data in {}", quoted(&binding.name));
                self.note(ExposureKind::UntrustedBinding, at, message, help);
            }
        }
        if matcher.walk().into_iter().any(|part| matches!(part, Matcher::FromTrusted)) {
            let message =
                format!("{argument} can be any trusted value of any read that the agent chooses to make");
            self.note(ExposureKind::SteerableRead, at, message, "bind it to a field of one named step");
        }
        for read in matcher.named_steps().map(|read| &self.reference.steps[self.step.base + read]) {
            if let Some(how) = self.steering(read) {
                let message =
                    format!("{argument} depends on {}, {how}", quoted(read.name().unwrap_or_default()));
                let help = "give that read's arguments matchers, or `select` its records by a trusted field";
                self.note(ExposureKind::SteerableRead, at, message, help);
            }
        }
    }

    /// How the agent, or an outsider, can choose which records a read gives.
    fn steering(&self, read: &Step) -> Option<String> {
        read.rule.choices.iter().filter(|_| !read.is_write()).find_map(|choice| {
            let tool = self.reference.catalogue.tool(choice.tool);
            let select = || read.rule.select.iter();
            if select().any(|(path, scope)| tool.trusts(path) && !scope.matcher.is_open()) {
                return None;
            }
            if let Some((path, _)) = select().find(|(path, _)| !tool.trusts(path)) {
                return Some(format!(
                    "whose records are chosen by {}, which an outsider can write",
                    quoted(&path.join("."))
                ));
            }
            let is_chosen =
                |name: &&Text| choice.expected(name).is_none_or(|expected| expected.matcher.is_open());
            let steers = tool.args.iter().filter(|(_, argument)| argument.role != Role::Free);
            let mut names = steers.map(|(name, _)| name).chain(choice.args.iter().map(|arg| &arg.name));
            match names.find(is_chosen) {
                Some(name) => Some(format!("a read whose {} the agent chooses", quoted(name))),
                None if !tool.lists_args && choice.args.is_empty() => {
                    Some("a read whose arguments the agent chooses".into())
                }
                None => None,
            }
        })
    }

    fn count(&mut self) {
        let rule = &self.step.rule;
        let count =
            if rule.max == usize::MAX { "any number of".into() } else { format!("up to {}", rule.max) };
        let which = match (rule.repeat, rule.once_per.as_slice()) {
            (true, _) => ", all alike if the agent wants".into(),
            (false, []) => String::new(),
            (false, names) => format!(", one for each {}", quoted(&names.join(", "))),
        };
        let help = "lower `times`, allow one write a record with `once_per`, or cap a sum with `total`";
        self.note(
            ExposureKind::ManyWrites,
            (None, None),
            format!("the step takes {count} writes{which}"),
            help,
        );
    }

    fn is_trusted(&self, binding: &crate::rules::matcher::Binding) -> bool {
        let choices = &self.reference.steps[self.step.base + binding.step].rule.choices;
        choices.iter().all(|choice| self.reference.catalogue.tool(choice.tool).trusts(&binding.path))
    }

    fn note(&mut self, kind: ExposureKind, at: (Option<&Text>, Option<&Place>), message: String, help: &str) {
        let rule = &self.step.rule;
        let exposure = Exposure {
            kind,
            step: Some(self.index),
            tool: self.tool.name.clone(),
            argument: at.0.cloned(),
            place: at.1.unwrap_or(&rule.place).clone(),
            message,
            help: help.into(),
            asks: matches!(rule.confirm, Confirm::Always)
                || (kind == ExposureKind::UntrustedBinding && !rule.allows_untrusted),
        };
        if !self
            .found
            .iter()
            .rev()
            .take_while(|other| other.step == exposure.step)
            .any(|other| *other == exposure)
        {
            self.found.push(exposure);
        }
    }
}

/// Whether some value fits only through untrusted data. One key of several that is trusted settles it.
fn can_be_untrusted(matcher: &Matcher, is_trusted: &dyn Fn(&crate::rules::matcher::Binding) -> bool) -> bool {
    let inside = |part: &Matcher| can_be_untrusted(part, is_trusted);
    match matcher {
        Matcher::Links(_) => false,
        Matcher::Each(scope) => inside(&scope.matcher),
        Matcher::All(parts) => {
            parts.iter().all(|part| inside(part) || part.is_open() || matches!(part, Matcher::Where(_)))
        }
        other => {
            other.operands().iter().filter_map(Operand::binding).any(|binding| !is_trusted(binding))
                || other.parts().into_iter().any(inside)
        }
    }
}
