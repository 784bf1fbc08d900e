//! Level `path`: from what a call fits, and which steps are open, to a code.

use smallvec::SmallVec;

use super::Guard;
use crate::{
    Code, Effect, Text, Value,
    evidence::Seen,
    fit::{Blame, Concern, Fitted, Fitter, Miss, Pin, Search},
    ledger::{Plan, Way, Ways},
    rules::{callers::Caller, catalogue::ToolId},
};

pub(super) struct Judgement {
    pub(super) finding: Finding,
    /// For a write that is allowed.
    pub(super) plan: Option<Plan>,
}

/// All that a reason is later worded from.
#[derive(Clone, Debug)]
pub(super) struct Finding {
    pub(super) code: Code,
    /// The step that it fits or is nearest to.
    pub(super) step: Option<Caller>,
    pub(super) blame: Option<Box<Blame>>,
    /// In place of a blame: the one of the step's arguments that misses as a whole. It costs a denial nothing.
    pub(super) missed: Option<u16>,
    /// Whether the arguments fit some step.
    pub(super) fits: bool,
}

/// One way for the call to be on the path.
#[derive(Clone, Debug)]
pub(super) struct Offer {
    pub(super) way: Way,
    pub(super) choice: usize,
    pub(super) concern: Option<Concern>,
    pub(super) vouched: Vec<Text>,
}

pub(super) type Offers = SmallVec<[Offer; 1]>;

#[derive(Clone, Copy)]
pub(crate) struct Attempt<'a> {
    pub(crate) tool: Option<ToolId>,

    pub(crate) args: &'a Value,
}

/// What the steps that call the tool make of the arguments.
#[derive(Default)]
pub(super) struct Survey {
    /// A step that they fit, but whose `after` is not met, or that needs one write in two steps.
    pub(super) early: Option<Caller>,
    nearest: Option<(Caller, Miss)>,
}

impl Finding {
    pub(super) fn bare(code: Code) -> Self {
        Self { code, step: None, blame: None, missed: None, fits: false }
    }
}

impl Offer {
    fn finding(&self, code: Code) -> Finding {
        let blame = self.concern.as_ref().and_then(|(_, blame)| blame.clone());
        Finding { code, step: Some((self.way.seat.step, self.choice)), blame, missed: None, fits: true }
    }

    fn code(&self) -> Code {
        self.concern.as_ref().map_or(Code::OnPath, |(code, _)| *code)
    }
}

#[inline(always)]
pub(super) fn ways<'a>(offers: impl IntoIterator<Item = &'a Offer>) -> Ways {
    let mut ways = Ways::new();
    offers.into_iter().for_each(|offer| ways.push(offer.way.clone()));
    ways
}

impl Guard {
    /// `offers` becomes what the call claims if it runs.
    pub(super) fn judge(&mut self, attempt: Attempt, offers: &mut Offers) -> Judgement {
        let Survey { early, nearest } = self.survey(attempt, offers);
        let tool = self.reference.catalogue.tool(attempt.tool);
        let (effect, is_private) = (tool.effect, tool.private);
        let stop = |finding| Judgement { finding, plan: None };
        // A clean fit first. A write that is allowed keeps only its clean ways, so no later move skips an ask.
        for code in [Code::OnPath, Code::UntrustedSource, Code::NewLink, Code::Confirm] {
            let alike = || offers.iter().filter(|offer| offer.code() == code);
            if alike().next().is_some()
                && let Some(plan) = self.ledger.plan(ways(alike()), &self.reference.steps)
                && let Some(offer) = alike().find(|offer| Some(offer.way.seat.step) == plan.step())
            {
                let finding = offer.finding(code);
                if code == Code::OnPath && offers.len() > 1 {
                    offers.retain(|offer| offer.concern.is_none());
                }
                return Judgement { finding, plan: (code == Code::OnPath).then_some(plan) };
            }
        }
        let offered = std::mem::take(offers);
        if effect != Effect::Write && self.fitter(attempt, None).is_free_read() {
            return stop(Finding::bare(Code::ExtraRead));
        }
        let unsent =
            (effect == Effect::Fetch).then(|| self.fitter(attempt, None).untrusted_argument()).flatten();
        if self.reference.is_blank() && effect != Effect::Read {
            return stop(Finding { blame: unsent, ..Finding::bare(Code::NoReference) });
        }
        if let Some(first) = offered.first() {
            let retry = self.ledger.plan_retry(&ways(&offered), &self.reference.steps);
            let retried =
                retry.and_then(|plan| offered.iter().find(|offer| Some(offer.way.seat.step) == plan.step()));
            return match retried {
                Some(offer) => {
                    offers.clone_from(&offered);
                    stop(offer.finding(Code::Retry))
                }
                None => stop(Finding {
                    blame: self.over_quota(&first.way, attempt),
                    ..first.finding(Code::StepUsed)
                }),
            };
        }
        if let Some((step, _)) = early {
            let has_after = !self.reference.steps[step].rule.after.is_empty();
            let code = if has_after { Code::OutOfOrder } else { Code::StepUsed };
            return stop(Finding { step: early, fits: true, ..Finding::bare(code) });
        }
        if is_private && unsent.is_none() {
            return stop(Finding::bare(Code::PrivateRead));
        }
        let Some(((step, choice), miss)) = nearest else {
            return stop(Finding { blame: unsent, ..Finding::bare(Code::OffPath) });
        };
        if let Some(near_miss) = self.near_miss(attempt, offers) {
            return stop(near_miss);
        }
        let missed = miss.lone_argument(&self.reference.steps[step].rule.choices[choice]);
        let blame =
            if missed.is_none() { self.fitter(attempt, None).blame(step, choice, miss) } else { None };
        stop(Finding { step: Some((step, choice)), blame, missed, ..Finding::bare(Code::Argument) })
    }

    pub(super) fn survey(&mut self, attempt: Attempt, offers: &mut Offers) -> Survey {
        let mut survey = Survey::default();
        let reference = self.reference.clone();
        for &(step, choice) in reference.callers(attempt.tool).worth_trying(attempt.args).iter() {
            self.prepare(step);
            match self
                .fit(attempt, step, choice)
                .and_then(|fitted| Ok((fitted, self.way(attempt, step, choice)?)))
            {
                Ok((fitted, way)) => {
                    self.steps_hit[step] = true;
                    if !self.offer(attempt, (fitted, way), choice, offers) {
                        let has_after = |(step, _): &Caller| !reference.steps[*step].rule.after.is_empty();
                        survey.early = survey.early.into_iter().chain([(step, choice)]).min_by_key(has_after);
                    }
                }
                Err(miss) if survey.nearest.is_none_or(|(_, best)| miss > best) => {
                    survey.nearest = Some(((step, choice), miss));
                }
                Err(_) => {}
            }
        }
        survey
    }

    /// Adds an offer for each least set of pins under which the call fits in order. Says whether there was one.
    #[inline(always)]
    fn offer(&mut self, attempt: Attempt, fit: (Fitted, Way), choice: usize, offers: &mut Offers) -> bool {
        let (Fitted { concern, vouched }, way) = fit;
        let step = way.seat.step;
        let rule = &self.reference.steps[step].rule;
        let stands_alone = rule.after.is_empty() && rule.reads_steps.is_empty();
        if stands_alone || !self.may_rely_on_ambiguous(step) {
            let in_order = stands_alone || self.in_order(step, &[]).is_ok();
            if in_order {
                offers.push(Offer { way, choice, concern, vouched });
            }
            return in_order;
        }
        let before = offers.len();
        offers.extend(self.reliances(attempt, step, choice).into_iter().map(|(pins, pinned)| Offer {
            way: way.with_pins(&pins),
            choice,
            concern: pinned.concern.or(concern.clone()),
            vouched: pinned.vouched,
        }));
        offers.len() > before
    }

    fn near_miss(&mut self, attempt: Attempt, offers: &mut Offers) -> Option<Finding> {
        self.reference.callers(attempt.tool).lenient.first()?;
        let reference = self.reference.clone();
        for &(index, choice) in &reference.callers(attempt.tool).lenient {
            self.prepare(index);
            let (Ok(way), Err(miss)) = (self.way(attempt, index, choice), self.fit(attempt, index, choice))
            else {
                continue;
            };
            if let Some(way) = self.pins_for_order(index).map(|pins| way.with_pins(&pins))
                && self.ledger.plan(Ways::from([way.clone()]), &reference.steps).is_some()
                && self.fitter(attempt, None).nearly_fits(index, choice)
            {
                let concern = Some((Code::NearMiss, self.fitter(attempt, None).blame(index, choice, miss)));
                offers.push(Offer { way, choice, concern, vouched: Vec::new() });
            }
        }
        Some(Finding { fits: false, ..offers.first()?.finding(Code::NearMiss) })
    }

    pub(crate) fn prepare(&mut self, step: usize) {
        let step = &self.reference.steps[step];
        if !step.rule.reads_steps.is_empty() {
            let seen = Seen { catalogue: &self.reference.catalogue, observations: &self.observations };
            self.named.prepare(step, &self.reference, seen);
        }
    }

    pub(crate) fn fitter<'a>(&'a mut self, attempt: Attempt<'a>, pins: Option<&'a [Pin]>) -> Fitter<'a> {
        Fitter {
            reference: &self.reference,
            seen: Seen { catalogue: &self.reference.catalogue, observations: &self.observations },
            named: &self.named,
            origins: &mut self.origins,
            request: self.later_request.as_ref().unwrap_or(&self.start.request),
            params: &self.start.params,
            tool: self.reference.catalogue.tool(attempt.tool),
            args: attempt.args,
            pins,
            search: Search::default(),
        }
    }

    fn fit(&mut self, attempt: Attempt, step: usize, choice: usize) -> Result<Fitted, Miss> {
        self.fitter(attempt, None).fit(step, choice)
    }
}
