//! Reads the `references` section, each reference after those that it includes.

use std::sync::Arc;

use super::{
    Names,
    file::{At, Fields},
    steps,
};
use crate::{
    Reference, Step, limits,
    rules::{catalogue::Catalogue, keys},
    wording::quoted,
};

pub(super) fn compile(
    written: &[(At, At)],
    names: &Names,
    catalogue: &Arc<Catalogue>,
    steps_left: &mut usize,
) -> Vec<Arc<Reference>> {
    let states = written.iter().map(|_| State::Waiting).collect();
    let mut compiler = Compiler { written, names, catalogue, states, steps_left };
    (0..written.len()).filter_map(|position| compiler.reference(position, 0)).collect()
}

enum State {
    Waiting,
    Started,
    Done(Arc<Reference>),
}

struct Compiler<'a> {
    written: &'a [(At<'a>, At<'a>)],
    names: &'a Names,
    catalogue: &'a Arc<Catalogue>,
    states: Vec<State>,
    steps_left: &'a mut usize,
}

impl Compiler<'_> {
    /// None if it is already being compiled.
    fn reference(&mut self, position: usize, depth: usize) -> Option<Arc<Reference>> {
        match &self.states[position] {
            State::Done(reference) => return Some(reference.clone()),
            State::Started => return None,
            State::Waiting => self.states[position] = State::Started,
        }
        let (name, written) = self.written[position];
        if name.name().contains('/') || name.name().is_empty() {
            name.error_with_help::<()>(
                "a reference's name is not empty and has no `/`",
                "use folders to group them",
            );
        }
        let fields = written.fields(keys::REFERENCE);
        let parts = self.included(&fields, depth);
        let mut reference = Reference::none(self.catalogue.clone());
        reference.id = self.names.id(&name.name());
        reference.place = name.place();
        reference.description = fields.text("description");
        reference.includes = parts.iter().map(|part| part.id.clone()).collect();
        reference.draft = fields.flag("draft") || parts.iter().any(|part| part.draft);
        reference.read_only =
            fields.flag("read_only") || (!parts.is_empty() && parts.iter().all(|part| part.read_only));
        let own_params = fields.names("params").into_iter().map(|(_, name)| name);
        for param in parts.iter().flat_map(|part| part.params.clone()).chain(own_params) {
            if !reference.params.contains(&param) {
                reference.params.push(param);
            }
        }
        if let Some(steps) = self.steps(name, &fields, &parts, &reference) {
            reference.set_steps(steps);
        }
        if let (Some(at), true) = (fields.key("read_only"), fields.flag("read_only"))
            && reference.steps.iter().any(Step::is_write)
        {
            at.error::<()>("a reference that says `read_only` has a write");
        }
        let reference = Arc::new(reference);
        self.states[position] = State::Done(reference.clone());
        Some(reference)
    }

    fn included(&mut self, fields: &Fields, depth: usize) -> Vec<Arc<Reference>> {
        let part = |(at, name): (At, crate::Text)| {
            if depth >= limits::INCLUDE_DEPTH {
                return at.error(format!("includes are nested deeper than {}", limits::INCLUDE_DEPTH));
            }
            let (position, _) = self.names.find(at, &name)?;
            self.reference(position, depth + 1)
                .or_else(|| at.error(format!("{} includes itself", quoted(&name))))
        };
        fields.names("include").into_iter().filter_map(part).collect()
    }

    fn steps(
        &mut self,
        name: At,
        fields: &Fields,
        parts: &[Arc<Reference>],
        owner: &Reference,
    ) -> Option<Vec<Step>> {
        let own = fields.items("steps");
        let count = own.len() + parts.iter().map(|part| part.steps.len()).sum::<usize>();
        if count > limits::STEPS {
            return name.error(format!("the reference has more than {} steps", limits::STEPS));
        }
        let too_many =
            || name.error(format!("the references have more than {} steps in all", limits::ALL_STEPS));
        *self.steps_left = self.steps_left.checked_sub(count).or_else(too_many)?;
        let mut steps = Vec::with_capacity(count);
        for part in parts {
            let offset = steps.len();
            steps.extend(
                part.steps.iter().map(|step| Step { rule: step.rule.clone(), base: step.base + offset }),
            );
        }
        let own = steps::compile(&own, &steps, owner);
        steps.extend(own.into_iter().map(|rule| Step { rule: Arc::new(rule), base: 0 }));
        Some(steps)
    }
}
