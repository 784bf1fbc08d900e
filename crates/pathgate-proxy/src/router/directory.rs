//! Who offers which tool, prompt and resource, among several servers.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use pathgate::Text;

use crate::json::Object;
use crate::protocol::List;

/// Servers are known by their place in the configuration.
#[derive(Default)]
pub struct Directory {
    names: HashMap<&'static str, Names>,
    /// URIs, and URI templates.
    resources: BTreeMap<Text, usize>,
}

/// A name never changes hands: what the rules say of one server's tool must not pass to another's.
#[derive(Default)]
struct Names {
    owners: HashMap<Text, (usize, Text)>,
    shown: HashMap<(usize, Text), Text>,
}

impl Directory {
    /// Notes a list's items, and renames to `SERVER__NAME` those whose name is not theirs alone.
    pub fn enter<'a>(
        &mut self,
        list: List,
        items: &mut [(usize, Object)],
        server: impl Fn(usize) -> &'a str,
    ) {
        let names = self.names.entry(list.key).or_default();
        if list == List::TOOLS || list == List::PROMPTS {
            return names.enter(items, server);
        }
        for (at, item) in items {
            if let Some(uri) = item.text("uri").or_else(|| item.text("uriTemplate")) {
                self.resources.entry(uri).or_insert(*at);
            }
        }
    }

    pub fn has_listed(&self, list: List) -> bool {
        self.names.contains_key(list.key)
    }

    /// The server, and its own name for the item.
    pub fn owner(&self, list: List, name: &str) -> Option<(usize, Text)> {
        self.names.get(list.key)?.owners.get(name).cloned()
    }

    pub fn knows_resource(&self, uri: &str) -> bool {
        self.resources.contains_key(uri)
    }

    /// Not every resource is listed, so this is the server with the most similar URI of the same scheme.
    pub fn resource_owner(&self, uri: &str) -> Option<usize> {
        let shared = |known: &str| known.bytes().zip(uri.bytes()).take_while(|(a, b)| a == b).count();
        let nearest = || {
            let (known, at) = self.resources.iter().max_by_key(|(known, _)| shared(known))?;
            (shared(known) > uri.find(':')?).then_some(at)
        };
        self.resources.get(uri).or_else(nearest).copied()
    }
}

impl Names {
    fn enter<'a>(&mut self, items: &mut [(usize, Object)], server: impl Fn(usize) -> &'a str) {
        let mut offered: HashMap<Text, HashSet<usize>> = HashMap::default();
        for (at, item) in items.iter() {
            offered.entry(item.text("name").unwrap_or_default()).or_default().insert(*at);
        }
        for (at, item) in items {
            let own = item.text("name").unwrap_or_default();
            let shown = self.shown.entry((*at, own.clone())).or_insert_with(|| {
                let mut name = own.clone();
                let is_contested =
                    |name: &Text| offered.get(name).is_some_and(|by| by.iter().any(|by| by != at));
                while is_contested(&name) || self.owners.contains_key(&name) {
                    name = format!("{}__{name}", server(*at)).into();
                }
                self.owners.insert(name.clone(), (*at, own));
                name
            });
            item.set("name", shown.as_str());
        }
    }
}
