//! What holds on every database. Two stores on one location share nothing but the database, like two processes.

use std::time::Duration;

use futures_util::future::join_all;
use pathgate::{Code, Outcome, Start, Value, Verdict};
use pathgate_store::{EXPIRY, Error, Location, Log, Millis, Options, Pending, Ruling, Run, Store};

use crate::{RULES, compile, json, task, to};

async fn open(location: &Location) -> Store {
    open_with(location, Options { ask_expiry: Some(Duration::from_secs(600)), ..Options::default() }).await
}

async fn open_with(location: &Location, options: Options) -> Store {
    Store::open(location, options).await.unwrap()
}

async fn start(store: &Store, name: &str) -> Run {
    store.start(Some(name), &compile(RULES), task()).await.unwrap()
}

async fn code(checked: Pending<Ruling>) -> Code {
    checked.await.unwrap().decision.code
}

async fn read_log<T: Send + 'static>(location: &Location, read: impl FnOnce(Log) -> T + Send + 'static) -> T {
    let location = location.clone();
    tokio::task::spawn_blocking(move || read(Log::open(&location).unwrap())).await.unwrap()
}

fn bobs_account() -> Outcome {
    Outcome::Result(json(r#"{"account": "bob"}"#))
}

pub async fn a_named_run_resumes_with_its_steps_used(location: &Location) {
    let run = start(&open(location).await, "a").await;
    assert_eq!(code(run.check("pay", to("ann"), None)).await, Code::OnPath);
    let later = open(location).await;
    assert_eq!(code(start(&later, "a").await.check("pay", to("ann"), None)).await, Code::StepUsed);
    assert_eq!(code(start(&later, "b").await.check("pay", to("ann"), None)).await, Code::OnPath);
}

pub async fn a_name_cannot_be_given_to_another_task(location: &Location) {
    let store = open(location).await;
    start(&store, "a").await;
    let other = store.start(Some("a"), &compile(RULES), Start { request: "Pay Eve.".into(), ..task() }).await;
    assert!(matches!(other, Err(Error::OtherTask(_, "request"))));
}

pub async fn a_run_keeps_the_rules_that_it_began_with(location: &Location) {
    start(&open(location).await, "old").await;
    let (later, changed) = (open(location).await, compile(&RULES.replace("to: ann", "to: eve")));
    for (name, verdict) in [("old", Code::Argument), ("new", Code::OnPath)] {
        let run = later.start(Some(name), &changed, task()).await.unwrap();
        assert_eq!(code(run.check("pay", to("eve"), None)).await, verdict);
    }
}

pub async fn each_store_sees_what_the_other_logged(location: &Location) {
    let (one, two) = (start(&open(location).await, "a").await, start(&open(location).await, "a").await);
    let look = one.check("look", Value::empty_map(), None).await.unwrap().decision;
    two.record(look.call, bobs_account()).await.unwrap();
    assert_eq!(code(one.check("pay", to("bob"), None)).await, Code::OnPath);
    assert_eq!(code(two.check("pay", to("bob"), None)).await, Code::StepUsed);
}

pub async fn a_repeated_id_is_not_answered_from_a_stale_guard(location: &Location) {
    let (one, two) = (start(&open(location).await, "a").await, start(&open(location).await, "a").await);
    let first = one.check("pay", to("ann"), Some("c1")).await.unwrap().decision;
    let again = two.check("pay", to("ann"), Some("c1")).await.unwrap().decision;
    assert_eq!((again.call, again.code), (first.call, Code::OnPath));
    two.record(first.call, Outcome::Result(Value::Null)).await.unwrap();
    assert_eq!(code(one.check("pay", to("ann"), Some("c1"))).await, Code::StepUsed);
}

pub async fn racing_stores_allow_a_step_once(location: &Location) {
    let (stores, rules) = (join_all([(); 3].map(|()| open(location))).await, compile(RULES));
    let races = (0..40).map(async |number| {
        let name = number.to_string();
        let runs = join_all(stores.iter().map(|store| store.start(Some(&name), &rules, task()))).await;
        let checks =
            runs.iter().cycle().take(12).map(|run| code(run.as_ref().unwrap().check("pay", to("ann"), None)));
        join_all(checks).await.into_iter().filter(|code| *code == Code::OnPath).count()
    });
    assert_eq!(join_all(races).await, [1; 40]);
}

pub async fn operations_keep_their_order_without_being_awaited(location: &Location) {
    let run = start(&open(location).await, "a").await;
    drop((run.check("look", Value::empty_map(), None), run.record(0, bobs_account())));
    assert_eq!(code(run.check("pay", to("bob"), None)).await, Code::OnPath);
}

pub async fn free_reads_are_logged_before_the_write_that_relies_on_them(location: &Location) {
    let run = start(&open(location).await, "a").await;
    let free = run.free_reads().await.unwrap();
    assert!(free.check("pay", &to("ann")).is_none());
    assert!(free.check("look", &json(r#"{"a": 1, "a": 2}"#)).is_none());
    free.check("look", &Value::empty_map()).unwrap().record(bobs_account);
    assert_eq!(code(run.check("pay", to("bob"), None)).await, Code::OnPath);
    free.check("look", &Value::empty_map()).unwrap().record(bobs_account);
    // With nothing to hurry it, the lane still comes back for every read.
    for _ in 0..200 {
        free.check("look", &Value::empty_map()).unwrap().record(bobs_account);
        std::thread::yield_now();
    }
    let logged =
        async { while read_log(location, |mut log| log.entries("a").unwrap().len()).await != 405 {} };
    tokio::time::timeout(std::time::Duration::from_secs(30), logged).await.unwrap();
}

pub async fn an_answer_is_kept_with_its_name_and_works_once(location: &Location) {
    let (store, began) = (open(location).await, pathgate_store::now());
    let run = start(&store, "a").await;
    assert_eq!(code(run.check("wipe", Value::empty_map(), Some("w"))).await, Code::Confirm);
    let asks = || store.with_log(|log| log.asks(0..=Millis::MAX, 10));
    assert_eq!(asks().await.unwrap().iter().map(|ask| (&*ask.run, ask.call)).collect::<Vec<_>>(), [("a", 0)]);

    let elsewhere = open(location).await.run("a");
    assert_eq!(elsewhere.answer(0, true, "Ann").await.unwrap().decision.verdict, Verdict::Allow);
    assert!(matches!(run.answer(0, true, "Bob").await, Err(Error::Call(_))));
    let answer = run.with(|run| Ok(run.answer_to(0).cloned())).await.unwrap().unwrap();
    assert!(answer.approved && answer.by == "Ann" && answer.at >= began);
    assert_eq!(asks().await.unwrap(), []);
}

pub async fn an_unanswered_ask_expires_as_a_refusal(location: &Location) {
    let store = open_with(location, Options { ask_expiry: Some(Duration::ZERO), ..Options::default() }).await;
    let run = start(&store, "a").await;
    run.check("wipe", Value::empty_map(), Some("w")).await.unwrap();
    assert!(matches!(run.answer(0, true, "Ann").await, Err(Error::Call(_))));
    let entries = read_log(location, |mut log| log.entries("a").unwrap()).await;
    assert_eq!(
        entries.iter().map(|entry| entry.answered_by.as_deref()).collect::<Vec<_>>(),
        [None, Some(EXPIRY)]
    );
    assert_eq!(store.with_log(|log| log.count_asks()).await.unwrap(), 0);
}

pub async fn evicted_guards_come_back_from_the_log(location: &Location) {
    let (store, rules) =
        (open_with(location, Options { cache_bytes: 0, ..Options::default() }).await, compile(RULES));
    let runs = join_all((0..100).map(|_| store.start(None, &rules, task()))).await;
    for expected in [Code::OnPath, Code::StepUsed] {
        let checks = runs.iter().map(|run| code(run.as_ref().unwrap().check("pay", to("ann"), None)));
        assert_eq!(join_all(checks).await, [expected; 100]);
    }
}

pub async fn odd_values_come_back_exactly(location: &Location) {
    let run = start(&open(location).await, "it's 运行; --").await;
    let odd =
        r#"{"nul\u0000": "\u0000'\\", "big": 123456789012345678901234567890.5, "twice": 1, "twice": 2}"#;
    run.check("no\0such", json(odd), Some("\0")).await.unwrap();
    run.check("look", Value::empty_map(), None).await.unwrap();
    run.record(1, Outcome::Result(json(&format!("{}{}", "[".repeat(127), "]".repeat(127))))).await.unwrap();
    run.add_request("\0\r\n").await.unwrap();
    run.check("pay", Value::Null, None).await.unwrap();
    let trace = |run: Run| run.read(|guard| serde_json::to_string(&guard.trace()).unwrap());
    let reloaded = trace(open(location).await.run(run.id())).await.unwrap();
    assert_eq!(reloaded, trace(run).await.unwrap());
}

pub async fn unknown_runs_and_bad_names_are_errors(location: &Location) {
    let (store, rules) = (open(location).await, compile(RULES));
    for name in ["", "a\0b", "a\nb", &"x".repeat(257)] {
        assert!(matches!(store.start(Some(name), &rules, task()).await, Err(Error::BadName)));
        assert!(matches!(store.run(name).add_request("").await, Err(Error::UnknownRun(_))));
    }
    let unknown = store.start(Some("a"), &rules, Start { reference: Some("tusk".into()), ..task() }).await;
    assert!(matches!(unknown, Err(Error::Start(_))));
    assert!(matches!(store.run("a").check("pay", to("ann"), None).await, Err(Error::UnknownRun(_))));
}

pub async fn a_full_run_takes_no_more_calls(location: &Location) {
    let run = start(&open_with(location, Options { run_bytes: 1000, ..Options::default() }).await, "a").await;
    run.add_request(&"x".repeat(1000)).await.unwrap();
    assert!(matches!(run.check("pay", to("ann"), None).await, Err(Error::RunFull(1000))));
}

pub async fn a_full_run_logs_the_reads_under_way_and_frees_no_more(location: &Location) {
    let run = start(&open_with(location, Options { run_bytes: 1000, ..Options::default() }).await, "a").await;
    let (free, none) = (run.free_reads().await.unwrap(), Value::empty_map());
    run.add_request(&"x".repeat(1000)).await.unwrap();
    free.check("look", &none).unwrap().record(bobs_account);
    run.read(|_| ()).await.unwrap();
    assert_eq!(read_log(location, |mut log| log.entries("a").unwrap().len()).await, 3);
    assert!(free.check("look", &none).is_none());
    assert!(run.free_reads().await.unwrap().check("look", &none).is_none());
    assert!(matches!(run.check("look", none, None).await, Err(Error::RunFull(1000))));
}

pub async fn a_pruned_run_frees_no_more_reads(location: &Location) {
    let store = open(location).await;
    let (free, none) = (start(&store, "a").await.free_reads().await.unwrap(), Value::empty_map());
    store.with_log(|log| log.prune(Millis::MAX)).await.unwrap();
    free.check("look", &none).unwrap().record(bobs_account);
    assert!(matches!(store.run("a").read(|_| ()).await, Err(Error::UnknownRun(_))));
    assert!(free.check("look", &none).is_none());
}

pub async fn a_panic_loses_only_its_own_operation(location: &Location) {
    let run = start(&open(location).await, "a").await;
    let failed = run.with(|run| -> Result<(), Error> {
        run.check("pay", to("ann"), None)?;
        panic!("a fault in the guard");
    });
    assert!(matches!(failed.await, Err(Error::Internal)));
    assert_eq!(code(run.check("pay", to("ann"), None)).await, Code::OnPath);
}

pub async fn the_log_reads_as_traces(location: &Location) {
    let (store, rules) = (open(location).await, compile(RULES));
    let run = start(&store, "a").await;
    run.check("look", Value::empty_map(), Some("c1")).await.unwrap();
    run.record(0, bobs_account()).await.unwrap();
    run.check("pay", to("eve"), None).await.unwrap();
    join_all((0..450).map(|_| store.start(None, &rules, task()))).await;
    let traces = read_log(location, |log| log.traces().collect::<Result<Vec<_>, _>>().unwrap()).await;
    assert_eq!(traces.len(), 451);
    assert_eq!(traces[0], ("a".into(), run.read(|guard| guard.trace()).await.unwrap()));
    let listed = read_log(location, |log| log.runs().next().unwrap().unwrap()).await;
    assert_eq!((listed.events, listed.rules.as_str()), (3, rules.digest()));
}

pub async fn pruning_takes_only_idle_runs(location: &Location) {
    let (store, rules) = (open(location).await, compile(RULES));
    let (idle, busy) = (start(&store, "idle").await, start(&store, "busy").await);
    idle.check("pay", to("ann"), None).await.unwrap();
    idle.check("wipe", Value::empty_map(), None).await.unwrap();
    join_all((0..250).map(|_| store.start(None, &rules, task()))).await;
    let cutoff = pathgate_store::now() + 1;
    tokio::time::sleep(Duration::from_millis(2)).await;
    busy.check("pay", to("ann"), None).await.unwrap();

    assert_eq!(store.with_log(move |log| log.prune(cutoff)).await.unwrap(), 251);
    assert_eq!(store.with_log(|log| log.count_asks()).await.unwrap(), 0);
    assert_eq!(code(busy.check("pay", to("ann"), None)).await, Code::StepUsed);
    // The name is free, and the first store's cached guard is not taken for the new run.
    start(&open(location).await, "idle").await;
    assert_eq!(code(idle.check("pay", to("ann"), None)).await, Code::OnPath);
}
