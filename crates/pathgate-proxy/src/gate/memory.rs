//! What must be found again when a later request names it. Bounded, and each entry is taken once.

use std::collections::{BTreeMap, BTreeSet};

use parking_lot::Mutex;
use pathgate::Text;

use crate::limits;

pub struct Memory<T>(Mutex<Entries<T>>);

struct Entries<T> {
    /// Several entries may share a key, so each also has its number.
    by_key: BTreeMap<(Text, u64), T>,
    by_age: BTreeSet<(u64, Text)>,
    count: u64,
}

impl<T> Default for Memory<T> {
    fn default() -> Self {
        Self(Mutex::new(Entries { by_key: BTreeMap::new(), by_age: BTreeSet::new(), count: 0 }))
    }
}

impl<T> Memory<T> {
    pub fn keep(&self, key: &str, entry: T) {
        let entries = &mut *self.0.lock();
        entries.count += 1;
        entries.by_key.insert((key.into(), entries.count), entry);
        entries.by_age.insert((entries.count, key.into()));
        if entries.by_age.len() > limits::REMEMBERED
            && let Some((number, key)) = entries.by_age.pop_first()
        {
            entries.by_key.remove(&(key, number));
        }
    }

    /// Removes the oldest entry that has the key and fits.
    pub fn take(&self, key: &str, fits: impl Fn(&T) -> bool) -> Option<T> {
        let entries = &mut *self.0.lock();
        let mut found = entries.by_key.range((key.into(), 0)..=(key.into(), u64::MAX));
        let (key, number) = found.find(|(_, entry)| fits(entry))?.0.clone();
        entries.by_age.remove(&(number, key.clone()));
        entries.by_key.remove(&(key, number))
    }

    /// Looks at the newest entry that has the key.
    pub fn peek<R>(&self, key: &str, look: impl FnOnce(&T) -> R) -> Option<R> {
        let entries = self.0.lock();
        entries
            .by_key
            .range((key.into(), 0)..=(key.into(), u64::MAX))
            .next_back()
            .map(|(_, entry)| look(entry))
    }
}
