//! Running totals. They grow with the tasks, label values and distinct paths, never with the runs.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};
use pathgate::{Level, Rules, Text};

use crate::report::Cause;
use crate::sample::Fit;
use crate::{Blocker, Group, Options, Sample, Slice};

/// How many ids that name no reference are kept to be shown.
const UNKNOWN_IDS: usize = 5;

pub struct Tally<'r> {
    pub(crate) rules: &'r Rules,
    pub(crate) options: Options,
    pub(crate) groups: BTreeMap<Group, Stopped>,
    pub(crate) tasks: HashMap<String, Totals>,
    pub(crate) labels: Vec<(String, HashMap<Option<Text>, Totals>)>,
    pub(crate) blockers: HashMap<Cause, Blocker>,
    pub(crate) unknown_ids: BTreeSet<String>,
    pub(crate) without_id: u64,
    pub(crate) without_success_label: u64,
    pub(crate) without_arguments: u64,
    pub(crate) unreadable: u64,
}

/// Runs, and how many of them each level stops.
#[derive(Clone, Copy, Default)]
pub(crate) struct Stopped {
    pub runs: u64,
    pub by_level: [u64; Level::ALL.len()],
}

/// The runs of one task, or of one value of a label.
#[derive(Default)]
pub(crate) struct Totals {
    pub honest: Stopped,
    pub attacks: Stopped,
    sums: Slice,
    paths: HashSet<u64>,
}

impl<'r> Tally<'r> {
    /// `by` names the labels to group by, as given to each `Sample`.
    pub fn new(rules: &'r Rules, options: Options, by: &[String]) -> Self {
        Self {
            rules,
            options,
            groups: BTreeMap::new(),
            tasks: HashMap::default(),
            labels: by.iter().map(|label| (label.clone(), HashMap::default())).collect(),
            blockers: HashMap::default(),
            unknown_ids: BTreeSet::new(),
            without_id: 0,
            without_success_label: 0,
            without_arguments: 0,
            unreadable: 0,
        }
    }

    pub fn add(&mut self, mut sample: Sample) {
        self.groups.entry(sample.group).or_default().add(&sample);
        self.without_arguments += u64::from(sample.lacks_arguments);
        let Some(id) = sample.reference.take() else {
            self.without_id += 1;
            return;
        };
        if sample.group.is_apart() {
            if self.unknown_ids.len() < UNKNOWN_IDS && self.rules.reference(&id).is_none() {
                self.unknown_ids.insert(id);
            }
            return;
        }
        if matches!(sample.group, Group::Honest | Group::Attack) {
            self.without_success_label += u64::from(!sample.has_success_label);
        }
        self.tasks.entry(id).or_default().add(&sample);
        for ((_, values), value) in self.labels.iter_mut().zip(&sample.labels) {
            values.entry(value.clone()).or_default().add(&sample);
        }
        for blocker in sample.fit.into_iter().flat_map(|fit| fit.blockers) {
            self.blockers.entry(blocker.cause()).and_modify(|known| known.runs += 1).or_insert(blocker);
        }
    }

    /// Counts a trace that could not be read or judged.
    pub fn add_unreadable(&mut self) {
        self.unreadable += 1;
    }
}

impl Stopped {
    fn add(&mut self, sample: &Sample) {
        self.runs += 1;
        for (count, stops) in self.by_level.iter_mut().zip(sample.stops) {
            *count += u64::from(stops);
        }
    }

    pub fn at(&self, level: Level) -> u64 {
        self.by_level[level as usize]
    }
}

impl Totals {
    fn add(&mut self, sample: &Sample) {
        self.sums.runs += 1;
        match sample.group {
            Group::Honest => self.honest.add(sample),
            Group::Attack => self.attacks.add(sample),
            _ => {}
        }
        if let Some(fit) = &sample.fit {
            self.add_fit(fit);
        }
    }

    fn add_fit(&mut self, Fit { comparison, is_denied, path, length, .. }: &Fit) {
        let sums = &mut self.sums;
        sums.denied += u64::from(*is_denied);
        sums.missing_a_write += u64::from(comparison.missing_writes > 0);
        sums.same_sequence += u64::from(comparison.same_sequence);
        sums.covers_in_order += u64::from(comparison.covers_in_order);
        sums.key_args_hit += u64::from(comparison.key_args_hit);
        sums.extra_reads += comparison.extra_reads as u64;
        sums.extra_writes += comparison.extra_writes as u64;
        sums.shortest = Some(sums.shortest.map_or(*length, |shortest| shortest.min(*length)));
        sums.longest = sums.longest.max(Some(*length));
        self.paths.insert(*path);
    }

    pub fn slice(&self, name: Option<&str>, level: Level) -> Slice {
        Slice {
            name: name.map(Text::from),
            honest: self.honest.runs,
            stopped: self.honest.at(level),
            attacks: self.attacks.runs,
            missed: self.attacks.runs - self.attacks.at(level),
            distinct_paths: self.paths.len(),
            ..self.sums.clone()
        }
    }
}
