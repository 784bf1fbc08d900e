//! Where a value first appeared in the run. Only reasons use this; no verdict does.

use std::{hash::BuildHasher, sync::Mutex};

use foldhash::{HashMap, fast::FixedState};
use serde::Serialize;
use smallvec::SmallVec;

use super::Guard;
use crate::{Text, Value, prose};

/// For this many of a run's first calls, results are simply searched.
const FEW_CALLS: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Seen {
    Request,
    /// In the result of this call, counted from 0.
    Result {
        call: usize,
    },
}

#[derive(Debug, Default)]
pub(super) struct WordIndex(Mutex<Words>);

#[derive(Debug, Default)]
struct Words {
    /// Each text or number of the results, with its observation.
    texts: Vec<(Text, usize)>,
    /// For each word, by its hash, the texts that have it, and where each has it first.
    words: HashMap<u64, SmallVec<[(u32, u32); 2]>>,
    read: usize,
}

/// It is only a cache, so a clone starts empty.
impl Clone for WordIndex {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Guard {
    /// Looks in the request, and in the results that came before the call.
    pub(super) fn first_seen(&self, value: &Value, call: usize) -> Option<Seen> {
        let observations = self.calls[call].observations_before;
        let spelling = value.spelling()?;

        // A link is often given without its scheme.
        let sought =
            spelling.split_once("://").map_or(spelling.as_str(), |(_, rest)| rest.trim_end_matches('/'));
        if [spelling.as_str(), sought].iter().any(|item| prose::contains_whole(self.request(), item)) {
            return Some(Seen::Request);
        }
        let has_it = |observation: &usize| {
            let mut found = false;
            self.observations[*observation].result.for_each_leaf(&mut |leaf| {
                found = found || leaf.spelling().is_some_and(|text| mentions(&text, 0, sought));
            });
            found
        };
        let observation = if call < FEW_CALLS {
            (0..observations).find(has_it)
        } else {
            self.by_rarest_word(sought, observations)
        };
        observation.map(|observation| Seen::Result { call: self.observations[observation].call })
    }

    fn by_rarest_word(&self, sought: &str, end: usize) -> Option<usize> {
        let index = &mut *self.sightings.0.lock().ok()?;
        for (position, observation) in self.observations.iter().enumerate().take(end).skip(index.read) {
            observation.result.for_each_leaf(&mut |leaf| {
                leaf.spelling().into_iter().for_each(|text| index.add(text, position))
            });
        }
        index.read = end.max(index.read);
        let mut lists = Vec::new();
        for_each_word(sought, |hash, _| {
            lists.push(index.words.get(&hash).map_or(&[][..], SmallVec::as_slice))
        });
        let places = lists.into_iter().min_by_key(|places| places.len())?;
        places
            .iter()
            .map(|(text, at)| (&index.texts[*text as usize], *at as usize))
            .take_while(|((_, observation), _)| *observation < end)
            .find(|((text, _), at)| mentions(text, at.saturating_sub(sought.len()), sought))
            .map(|((_, observation), _)| *observation)
    }
}

impl Words {
    fn add(&mut self, text: Text, observation: usize) {
        let number = self.texts.len() as u32;
        for_each_word(&text, |hash, at| {
            let places = self.words.entry(hash).or_default();
            if places.last().is_none_or(|(last, _)| *last != number) {
                places.push((number, at as u32));
            }
        });
        self.texts.push((text, observation));
    }
}

/// Results are searched as they came, so a line break may be spelt `\n`, and a number `20.0`.
fn mentions(text: &str, from: usize, sought: &str) -> bool {
    !sought.is_empty()
        && memchr::memmem::find_iter(&text.as_bytes()[from..], sought).any(|at| {
            let (before, after) = (&text[..from + at], &text[from + at + sought.len()..]);
            let joins = |c: char| c.is_ascii_alphanumeric();
            (!before.ends_with(joins) || before.ends_with("\\n")) && !after.starts_with(joins)
        })
}

/// Gives each word's hash and offset.
fn for_each_word(text: &str, mut visit: impl FnMut(u64, usize)) {
    let unescaped = text.contains("\\n").then(|| text.replace("\\n", "  "));
    let text = unescaped.as_deref().unwrap_or(text);
    for word in prose::index_terms(text) {
        visit(FixedState::default().hash_one(word), word.as_ptr().addr() - text.as_ptr().addr());
    }
}
