//! A task's legitimate path.

use std::{fmt, sync::Arc};

use foldhash::HashMap;
use smallvec::SmallVec;

use super::{
    callers::{Caller, Callers},
    catalogue::{Argument, Catalogue, Path, ToolId},
    expression::Expression,
    matcher::{Matcher, Operand, Pick, Scope},
};
use crate::{Place, Text, Type, Value, printable, prose, types::ItemSet};

#[derive(Debug, Default)]
pub struct Reference {
    pub(crate) id: String,
    pub(crate) description: Option<Text>,
    pub(crate) params: Vec<Text>,
    pub(crate) includes: Vec<String>,
    pub(crate) read_only: bool,
    pub(crate) draft: bool,
    /// Those of included references first.
    pub(crate) steps: Vec<Step>,
    pub(crate) catalogue: Arc<Catalogue>,
    pub(crate) place: Place,
    callers: HashMap<ToolId, Callers>,
    literal_links: std::sync::OnceLock<ItemSet>,
}

/// One step of a reference. Displays as one line, such as `refund(order: $task.order)`.
#[derive(Clone, Debug)]
pub struct Step {
    pub(crate) rule: Arc<StepRule>,
    /// Where the reference that wrote this step begins among the steps of the one that includes it.
    pub(crate) base: usize,
}

#[derive(Debug, Default)]
pub(crate) struct StepRule {
    pub(crate) choices: Vec<Choice>,
    pub(crate) name: Option<Text>,
    pub(crate) is_write: bool,
    pub(crate) min: usize,
    pub(crate) max: usize,
    pub(crate) repeat: bool,
    /// The arguments that tell one write from another; all key arguments if empty.
    pub(crate) once_per: Vec<Text>,
    pub(crate) totals: Vec<(Text, Operand)>,
    pub(crate) confirm: Confirm,
    pub(crate) after: Vec<usize>,
    pub(crate) select: Vec<(Path, Scope)>,
    pub(crate) example: Value,
    pub(crate) asks_on_near_miss: bool,
    pub(crate) allows_untrusted: bool,
    /// Every named step that the matchers and conditions read.
    pub(crate) reads_steps: Vec<usize>,
    pub(crate) place: Place,
}

#[derive(Debug, Default)]
pub(crate) enum Confirm {
    #[default]
    Never,
    Always,
    When(Expression),
}

/// One tool that serves a step, and what its arguments must be.
#[derive(Debug)]
pub(crate) struct Choice {
    pub(crate) tool: ToolId,
    pub(crate) tool_name: Text,
    pub(crate) args: Vec<Expected>,
    pub(crate) groups: Vec<Group>,
}

#[derive(Clone, Debug)]
pub(crate) struct Expected {
    pub(crate) name: Text,
    pub(crate) matcher: Matcher,
    /// What the tool says of the argument, and the matcher of itself: kept because every call asks.
    pub(crate) argument: Argument,
    pub(crate) allows_absent: bool,
    pub(crate) is_open: bool,
    pub(crate) own_type: Option<Type>,
    pub(crate) place: Place,
}

/// Arguments that share a `$name`, and so must fit with the same records. Groups fit independently.
#[derive(Debug)]
pub(crate) struct Group {
    pub(crate) args: Vec<usize>,
    pub(crate) picks: Vec<Pick>,
}

impl Reference {
    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn description(&self) -> Option<&str> {
        self.description.as_deref()
    }

    /// What the host must give at the start, for included references too.
    pub fn params(&self) -> &[Text] {
        &self.params
    }

    pub fn includes(&self) -> &[String] {
        &self.includes
    }

    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// A blank reference is no measure of a run.
    pub fn is_blank(&self) -> bool {
        self.steps.is_empty() && !self.read_only
    }

    pub fn is_draft(&self) -> bool {
        self.draft
    }

    pub(crate) fn none(catalogue: Arc<Catalogue>) -> Self {
        Self { catalogue, ..Self::default() }
    }

    pub(crate) fn set_steps(&mut self, steps: Vec<Step>) {
        let mut by_tool: HashMap<ToolId, Vec<Caller>> = HashMap::default();
        for (index, step) in steps.iter().enumerate() {
            for (position, choice) in step.rule.choices.iter().enumerate() {
                by_tool.entry(choice.tool).or_default().push((index, position));
            }
        }
        self.callers = by_tool.into_iter().map(|(tool, all)| (tool, Callers::new(all, &steps))).collect();
        self.steps = steps;
    }

    pub(crate) fn callers(&self, tool: Option<ToolId>) -> &Callers {
        tool.and_then(|tool| self.callers.get(&tool)).unwrap_or(Callers::NONE)
    }

    /// The links that the reference's own literals hold.
    pub(crate) fn literal_links(&self) -> &ItemSet {
        self.literal_links.get_or_init(|| {
            let mut links = Vec::new();
            let expected =
                self.steps.iter().flat_map(|step| &step.rule.choices).flat_map(|choice| &choice.args);
            for operand in expected.flat_map(|expected| expected.matcher.walk()).flat_map(Matcher::operands) {
                if let Operand::Literal(literal) = operand {
                    literal.for_each_leaf(&mut |leaf| {
                        prose::items(leaf.as_str().unwrap_or_default(), Type::Url, |link| links.push(link));
                    });
                }
            }
            links.into_iter().collect()
        })
    }
}

impl Step {
    pub fn tools(&self) -> impl Iterator<Item = &str> {
        self.rule.choices.iter().map(|choice| choice.tool_name.as_str())
    }

    /// Its `as`.
    pub fn name(&self) -> Option<&str> {
        self.rule.name.as_deref()
    }

    pub fn is_write(&self) -> bool {
        self.rule.is_write
    }

    /// Whether it is a write that a run may leave out.
    pub fn is_optional(&self) -> bool {
        self.rule.is_write && self.rule.min == 0
    }

    pub fn place(&self) -> &Place {
        &self.rule.place
    }

    pub(crate) fn calls(&self, tool: Option<ToolId>) -> bool {
        self.rule.choices.iter().any(|choice| Some(choice.tool) == tool)
    }

    /// The named steps that this one comes after or reads, and those that their `select`s read.
    pub(crate) fn dependencies(&self, steps: &[Step]) -> SmallVec<[usize; 4]> {
        let own = self.rule.reads_steps.iter().chain(&self.rule.after);
        let mut found: SmallVec<[usize; 4]> = own.map(|step| self.base + step).collect();
        let mut followed = 0;
        while let Some(Step { rule, base }) = found.get(followed).map(|step| &steps[*step]) {
            for read in rule.select.iter().flat_map(|(_, scope)| scope.matcher.named_steps()) {
                if !found.contains(&(base + read)) {
                    found.push(base + read);
                }
            }
            followed += 1;
        }
        found
    }
}

impl fmt::Display for Step {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, choice) in self.rule.choices.iter().enumerate() {
            let args: Vec<_> =
                choice.args.iter().map(|arg| format!("{}: {}", arg.name, arg.matcher)).collect();
            let call = format!("{}({})", choice.tool_name, args.join(", "));
            write!(out, "{}{}", if position == 0 { "" } else { " or " }, printable(&call))?;
        }
        Ok(())
    }
}

impl Choice {
    pub(crate) fn new(tool: ToolId, tool_name: Text, args: Vec<Expected>) -> Self {
        let bindings = |arg: &usize| args[*arg].matcher.own_bindings();
        let mut linked: Vec<Vec<usize>> = Vec::new();
        for arg in 0..args.len() {
            let own = bindings(&arg);
            let shares = |group: &mut Vec<usize>| {
                !own.is_empty()
                    && group.iter().flat_map(bindings).any(|b| own.iter().any(|own| own.step == b.step))
            };
            let mut group: Vec<_> = linked.extract_if(.., shares).flatten().chain([arg]).collect();
            group.sort_unstable();
            linked.push(group);
        }
        linked.sort_unstable();
        let group = |args: Vec<usize>| Group {
            picks: Pick::for_bindings(&args.iter().flat_map(bindings).collect::<Vec<_>>()),
            args,
        };
        let groups = linked.into_iter().map(group).collect();
        Self { tool, tool_name, args, groups }
    }

    pub(crate) fn expected(&self, name: &Text) -> Option<&Expected> {
        self.args.iter().find(|expected| expected.name == *name)
    }
}
