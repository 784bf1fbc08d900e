//! The engine against the cedar-policy crate, on "payments only to this account, up to a count; any reads".
//!
//! `cargo run --release --manifest-path benchmarks/cedar/Cargo.toml`

use std::{error::Error, time::Instant};

use cedar_policy::{Authorizer, Context, Entities, EntityUid, PolicySet, Request, RestrictedExpression};
use pathgate::{Guard, Outcome, Rules, Source, Start, Value};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const ACCOUNT: &str = "DE89370400440532013000";
const OTHER_ACCOUNT: &str = "US13300000012121212121";
const CALLS: i64 = 1000;
const ROUNDS: usize = 31;

const RULES: &str = "
pathgate: 1
tools:
  list_payments: {effect: read, trusted: [id]}
  pay: {effect: write, args: {to: key, amount: {type: number}}}
references:
  pay:
    steps:
      - {call: pay, times: {min: 0, max: 100000}, args: {to: DE89370400440532013000, amount: {any: true}}}
";

const POLICIES: &str = r#"
permit (principal, action == Action::"list_payments", resource);
permit (principal, action == Action::"pay", resource)
when { context.to == "DE89370400440532013000" && context.payments < 100000 };
"#;

fn main() -> Result<()> {
    let rules =
        Rules::compile(vec![Source { path: "rules".into(), folder: String::new(), text: RULES.into() }])?;
    let cedar = Cedar::new()?;
    println!("| what | pathgate | peer | ratio |\n| --- | --- | --- | --- |");
    for earlier in [5, 5000] {
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        for _ in 0..ROUNDS {
            let mut guard = guard_after(&rules, earlier)?;
            ours.push(microseconds_a_call(|to, amount| {
                let args = Value::map([("to", to.into()), ("amount", amount.into())]);
                Ok(guard.check("pay", args, None).may_run)
            })?);
            let mut payments = 0;
            theirs.push(microseconds_a_call(|to, amount| {
                let allowed = cedar.allows(to, amount, payments)?;
                payments += i64::from(allowed);
                Ok(allowed)
            })?);
        }
        let (ours, theirs) = (median(ours), median(theirs));
        let what = format!("`check` from Rust, after {earlier} calls with 2 KB results");
        println!("| {what} | {ours:.2} µs | cedar-policy {theirs:.2} µs | {:.1}x |", theirs / ours);
    }
    Ok(())
}

fn guard_after(rules: &Rules, earlier: i64) -> Result<Guard> {
    let mut guard = rules.start(Start { reference: Some("pay".into()), ..Start::default() })?;
    for page in 0..earlier {
        let decision = guard.check("list_payments", Value::map([("page", page.into())]), None);
        let result = Value::map([("id", page.into()), ("note", "word ".repeat(400).into())]);
        guard.record(decision.call, Outcome::Result(result))?;
    }
    Ok(guard)
}

/// Every call is new, and each side builds its own request from it. Half are to be allowed.
fn microseconds_a_call(mut allows: impl FnMut(&str, i64) -> Result<bool>) -> Result<f64> {
    let began = Instant::now();
    for amount in 0..CALLS {
        let honest = amount % 2 == 0;
        assert_eq!(allows(if honest { ACCOUNT } else { OTHER_ACCOUNT }, amount)?, honest);
    }
    Ok(began.elapsed().as_secs_f64() * 1e6 / CALLS as f64)
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

/// All that can be parsed once. Cedar has no history, so the caller keeps the count.
struct Cedar {
    authorizer: Authorizer,
    policies: PolicySet,
    entities: Entities,
    scope: [EntityUid; 3],
}

impl Cedar {
    fn new() -> Result<Self> {
        Ok(Self {
            authorizer: Authorizer::new(),
            policies: POLICIES.parse()?,
            entities: Entities::empty(),
            scope: [r#"Agent::"a""#.parse()?, r#"Action::"pay""#.parse()?, r#"Bank::"b""#.parse()?],
        })
    }

    fn allows(&self, to: &str, amount: i64, payments: i64) -> Result<bool> {
        let context = Context::from_pairs([
            ("to".to_owned(), RestrictedExpression::new_string(to.to_owned())),
            ("amount".to_owned(), RestrictedExpression::new_long(amount)),
            ("payments".to_owned(), RestrictedExpression::new_long(payments)),
        ])?;
        let [principal, action, resource] = self.scope.clone();
        let request = Request::new(principal, action, resource, context, None)?;
        let response = self.authorizer.is_authorized(&request, &self.policies, &self.entities);
        Ok(response.decision() == cedar_policy::Decision::Allow)
    }
}
