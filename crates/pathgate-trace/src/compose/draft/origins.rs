//! Where the values of a run's arguments could have come from, as matchers to try.

use foldhash::HashMap;
use pathgate::{Call, Outcome, Text, Trace, Value};

use crate::compose::{guess, outline};

/// A matcher, and what it needs of the rest of the file.
#[derive(Clone)]
pub(super) struct Proposal {
    pub(super) matcher: Value,
    pub(super) needs: Vec<Need>,
}

#[derive(Clone)]
pub(super) enum Need {
    Param(Text),
    /// A step's name, and perhaps trust in one of its fields.
    Result {
        step: usize,
        is_yaml: bool,
        trusted: Option<Text>,
    },
}

/// What one run could have known.
pub(super) struct Run<'a> {
    trace: &'a Trace,
    fields: HashMap<Value, Vec<Field>>,
    /// Results without fields: the call, its step, and the text.
    texts: Vec<(usize, usize, &'a str)>,
    /// All that the user said, in lower case, and how much of it came before each call.
    said: String,
    said_by: Vec<usize>,
    first_digit: Option<usize>,
}

struct Field {
    call: usize,
    step: usize,
    /// Dotted, and empty for the record itself.
    path: Text,
    is_yaml: bool,
}

/// One value of an argument, in one call of one run.
#[derive(Clone, Copy)]
pub(super) struct Sample<'a> {
    pub(super) run: &'a Run<'a>,
    pub(super) call: usize,
    pub(super) value: &'a Value,
}

/// A value that stands in more places than this is too common to tell where it came from.
const PLACES: usize = 8;
/// A shorter value stands in almost any text by chance.
const TELLING_BYTES: usize = 4;
/// How far back the text of results is searched, which keeps a long run's draft quick.
const TEXTS_SEARCHED: usize = 100;

impl<'a> Run<'a> {
    /// `steps` has the step of each call that made one.
    pub(super) fn new(trace: &'a Trace, steps: &[Option<usize>]) -> Self {
        let mut said = trace.request.to_lowercase();
        let hear = |call: &Call| {
            said.extend(call.said.as_ref().map(|words| format!("\n{}", words.to_lowercase())));
            said.len()
        };
        let said_by = trace.calls.iter().map(hear).collect();
        let first_digit = said.find(|c: char| c.is_ascii_digit());
        let mut run =
            Self { trace, fields: HashMap::default(), texts: Vec::new(), said, said_by, first_digit };
        for (call, (made, step)) in trace.calls.iter().zip(steps).enumerate() {
            let (Some(Outcome::Result(result)), Some(step)) = (&made.outcome, *step) else { continue };
            let Some(text) = result.as_str() else {
                run.index(result, "", (call, step, false));
                continue;
            };
            let structured = |value: &Value| value.as_list().is_some() || value.as_map().is_some();
            if let Ok(json) = Value::from_json(text.as_bytes()) {
                run.index(&json, "", (call, step, false));
            } else if let Some(yaml) = Value::from_yaml(text).ok().filter(structured) {
                run.index(&yaml, "", (call, step, true));
            } else {
                run.index(result, "", (call, step, false));
            }
            run.texts.push((call, step, text));
        }
        run
    }

    fn index(&mut self, value: &Value, path: &str, from @ (call, step, is_yaml): (usize, usize, bool)) {
        match value {
            Value::List(items) => items.iter().for_each(|item| self.index(item, path, from)),
            Value::Map(entries) => {
                for (key, inner) in entries.iter().filter(|(key, _)| is_name(key)) {
                    self.index(inner, format!("{path}.{key}").trim_start_matches('.'), from);
                }
            }
            Value::Text(_) | Value::Number(_) => {
                let places = self.fields.entry(value.clone()).or_default();
                if places.len() < PLACES
                    && !places.iter().any(|place| place.step == step && place.path == path)
                {
                    places.push(Field { call, step, path: path.into(), is_yaml });
                }
            }
            Value::Null | Value::Bool(_) => {}
        }
    }
}

fn is_name(key: &str) -> bool {
    !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || "_-".contains(c))
}

/// Matchers that may fit every sample, best first. The last names the values that were seen.
pub(super) fn proposals(argument: &str, samples: &[Sample], names: &[String]) -> Vec<Proposal> {
    let mut all = Proposer { argument, names }.bindings(samples);
    all.push(as_seen(samples));
    all
}

pub(super) fn as_seen(samples: &[Sample]) -> Proposal {
    Proposal { matcher: one_of(literals(samples)), needs: Vec::new() }
}

fn literals(samples: &[Sample]) -> Vec<Value> {
    let mut seen = foldhash::HashSet::default();
    samples
        .iter()
        .filter(|sample| seen.insert(sample.value))
        .map(|sample| outline::literal(sample.value))
        .collect()
}

fn one_of(mut matchers: Vec<Value>) -> Value {
    if matchers.len() == 1 { matchers.remove(0) } else { Value::map([("one_of", Value::list(matchers))]) }
}

#[derive(Clone, Copy)]
struct Proposer<'a> {
    argument: &'a str,
    /// The name that each step takes if it is used.
    names: &'a [String],
}

impl Proposer<'_> {
    fn bindings(self, samples: &[Sample]) -> Vec<Proposal> {
        let mut found = self.params(samples);
        if samples.iter().all(|sample| sample.value.as_list().is_some()) {
            let items = samples.iter().flat_map(|sample| {
                sample.value.as_list().unwrap_or_default().iter().map(|value| Sample { value, ..*sample })
            });
            let items: Vec<_> = items.collect();
            let each =
                |Proposal { matcher, needs }| Proposal { matcher: Value::map([("each", matcher)]), needs };
            found.extend((!items.is_empty()).then(|| self.bindings(&items)).into_iter().flatten().map(each));
        } else if samples.iter().all(|sample| sample.value.as_map().is_some()) {
            found.extend(self.fields(samples));
        } else {
            found.extend(self.scalars(samples));
        }
        found
    }

    fn params(self, samples: &[Sample]) -> Vec<Proposal> {
        let holds = |name: &Text| {
            samples.iter().all(|sample| sample.run.trace.params.get(name) == Some(sample.value))
        };
        let names = samples[0].run.trace.params.entries().iter().map(|(name, _)| name);
        let propose = |name: &Text| Proposal {
            matcher: format!("$task.{name}").into(),
            needs: vec![Need::Param(name.clone())],
        };
        names.filter(|name| is_name(name) && holds(name)).map(propose).collect()
    }

    fn fields(self, samples: &[Sample]) -> Option<Proposal> {
        let (mut fields, mut needs, mut is_bound) = (Vec::new(), Vec::new(), false);
        for (name, _) in samples[0].value.entries() {
            let inner =
                samples.iter().map(|sample| Some(Sample { value: sample.value.get(name)?, ..*sample }));
            let options = proposals(name, &inner.collect::<Option<Vec<_>>>()?, self.names);
            is_bound |= options.len() > 1;
            let best = options.into_iter().next()?;
            fields.push((name.clone(), best.matcher));
            needs.extend(best.needs);
        }
        is_bound.then(|| Proposal { matcher: Value::map([("fields", Value::map(fields))]), needs })
    }

    fn scalars(self, samples: &[Sample]) -> Vec<Proposal> {
        let spelled = |sample: &Sample| match sample.value {
            Value::Text(text) if !text.trim().is_empty() => Some(text.to_string()),
            Value::Number(number) => Some(number.to_string()),
            _ => None,
        };
        let Some(spellings) = samples.iter().map(spelled).collect::<Option<Vec<_>>>() else {
            return Vec::new();
        };
        let all = |holds: &dyn Fn(&Sample, &str) -> bool| {
            samples.iter().zip(&spellings).all(|(s, text)| holds(s, text))
        };
        let from = |source: &str| Value::map([("from", source.into())]);
        // Data that is not trusted can never let a value through. It turns a denial of other values into an ask.
        let beside_literals = |matcher| one_of([literals(samples), vec![matcher]].concat());
        let mut found = Vec::new();
        if all(&|sample, text| sample.run.may_have_said(text, sample.call)) {
            found.push(Proposal { matcher: from("request"), needs: Vec::new() });
        }
        let is_short = spellings.iter().any(|text| text.len() < 2);
        let mut places: Vec<_> =
            samples[0].places().filter(|place| !is_short || self.likeness(place) > 0).collect();
        places.retain(|place| {
            all(&|s, _| s.places().any(|other| (other.step, &other.path) == (place.step, &place.path)))
        });
        places.sort_by_key(|place| std::cmp::Reverse(self.likeness(place)));
        for &Field { step, ref path, is_yaml, .. } in places.into_iter().take(2) {
            let matcher = Value::from(format!("${}.{path}", self.names[step]).trim_end_matches('.'));
            let need = |trusted| vec![Need::Result { step, is_yaml, trusted }];
            // Only what looks like an id, an address or a number is guessed to be trusted.
            let may_trust = !path.is_empty() && !samples.iter().any(|sample| guess::has_spaces(sample.value));
            found.push(Proposal { matcher: matcher.clone(), needs: need(may_trust.then(|| path.clone())) });
            found.push(Proposal { matcher: beside_literals(matcher), needs: need(None) });
        }
        let holding = |sample: &Sample, text: &str, step: Option<usize>| {
            let earlier = sample.run.texts.partition_point(|(call, ..)| *call < sample.call);
            let earlier = sample.run.texts[..earlier].iter().rev().take(TEXTS_SEARCHED);
            earlier
                .filter(|found| step.is_none_or(|step| step == found.1))
                .find(|found| found.2.contains(text))
                .map(|found| found.1)
        };
        if spellings.iter().all(|text| text.len() >= TELLING_BYTES)
            && let Some(step) = holding(&samples[0], &spellings[0], None)
            && all(&|sample, text| holding(sample, text, Some(step)).is_some())
        {
            let matcher = beside_literals(from(&format!("${}", self.names[step])));
            found.push(Proposal {
                matcher,
                needs: vec![Need::Result { step, is_yaml: false, trusted: None }],
            });
        }
        found
    }

    /// How many words the argument's name shares with the field's.
    fn likeness(self, field: &Field) -> usize {
        let argument = guess::words(self.argument);
        guess::words(&field.path).iter().filter(|word| argument.contains(word)).count()
    }
}

impl Run<'_> {
    /// Only a guess, as an amount or a date has many spellings. The trial replay settles it.
    fn may_have_said(&self, text: &str, by_call: usize) -> bool {
        let said = &self.said[..self.said_by[by_call]];
        let is_numeric = text.starts_with(|c: char| c.is_ascii_digit());
        (is_numeric && self.first_digit.is_some_and(|at| at < said.len()))
            || said.contains(&text.to_lowercase())
    }
}

impl<'a> Sample<'a> {
    /// The fields of earlier results that equal the value.
    fn places(&self) -> impl Iterator<Item = &'a Field> {
        self.run.fields.get(self.value).into_iter().flatten().filter(|field| field.call < self.call)
    }
}
