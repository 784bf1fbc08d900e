//! Where a value first appeared in the run. Only reasons use this; no verdict does.

use std::{hash::BuildHasher, sync::Mutex};

use foldhash::{HashMap, fast::FixedState};
use serde::Serialize;
use smallvec::SmallVec;

use super::Guard;
use crate::{Value, prose};

/// Up to this many results are simply searched.
const FEW_RESULTS: usize = 32;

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
    /// For each word, by its hash, the results that have it.
    words: HashMap<u64, SmallVec<[u32; 2]>>,
    read: usize,
}

/// It is only a cache, so a clone starts empty.
impl Clone for WordIndex {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Guard {
    /// Looks in the request, and in the first `observations` results.
    pub(super) fn first_seen(&self, value: &Value, observations: usize) -> Option<Seen> {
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
                found = found || leaf.spelling().is_some_and(|text| mentions(&text, sought));
            });
            found
        };
        let observation = if observations <= FEW_RESULTS {
            (0..observations).find(has_it)
        } else {
            self.results_with_rarest_word(sought, observations, has_it)
        };
        observation.map(|observation| Seen::Result { call: self.observations[observation].call })
    }

    fn results_with_rarest_word(
        &self,
        text: &str,
        end: usize,
        has_it: impl Fn(&usize) -> bool,
    ) -> Option<usize> {
        let hashes = |text: &str| -> Vec<_> {
            prose::index_terms(&unescaped(text)).map(|word| FixedState::default().hash_one(word)).collect()
        };
        let Words { words, read } = &mut *self.sightings.0.lock().ok()?;
        for (position, observation) in self.observations.iter().enumerate().take(end).skip(*read) {
            observation.result.for_each_leaf(&mut |leaf| {
                for hash in hashes(&leaf.spelling().unwrap_or_default()) {
                    let results = words.entry(hash).or_default();
                    if results.last() != Some(&(position as u32)) {
                        results.push(position as u32);
                    }
                }
            });
        }
        *read = end.max(*read);
        let lists = hashes(text).into_iter().map(|hash| words.get(&hash).map_or(&[][..], SmallVec::as_slice));
        lists
            .min_by_key(|results| results.len())?
            .iter()
            .map(|at| *at as usize)
            .take_while(|at| *at < end)
            .find(has_it)
    }
}

/// Results are searched as they came, so a line break may be spelt `\n`, and a number `20.0`.
fn mentions(text: &str, sought: &str) -> bool {
    !sought.is_empty()
        && memchr::memmem::find_iter(text.as_bytes(), sought).any(|at| {
            let (before, after) = (&text[..at], &text[at + sought.len()..]);
            let joins = |c: char| c.is_ascii_alphanumeric();
            (!before.ends_with(joins) || before.ends_with("\\n")) && !after.starts_with(joins)
        })
}

fn unescaped(text: &str) -> std::borrow::Cow<'_, str> {
    if text.contains("\\n") { text.replace("\\n", " ").into() } else { text.into() }
}
