#![allow(clippy::unwrap_used, reason = "a failed test should panic")]

mod files;
mod outage;
mod postgres;
mod suite;

use pathgate::{Rules, Source, Start, Value};

const RULES: &str = "
pathgate: 1
tools:
  look: {effect: read, trusted: [account]}
  pay: {effect: write, args: {to: key}}
  wipe: {effect: write}
references:
  task:
    steps:
      - {call: look, as: seen}
      - {call: pay, args: {to: $seen.account}}
      - {call: pay, args: {to: ann}}
      - {call: wipe, confirm: true}
";

fn compile(text: &str) -> Rules {
    Rules::compile(vec![Source { path: "rules.yaml".into(), folder: String::new(), text: text.into() }])
        .unwrap()
}

fn task() -> Start {
    Start { reference: Some("task".into()), request: "Pay Ann.".into(), ..Start::default() }
}

fn json(text: &str) -> Value {
    Value::from_json(text.as_bytes()).unwrap()
}

fn to(account: &str) -> Value {
    Value::map([("to", account.into())])
}

/// Each test of the suite, once on each database.
macro_rules! on_both {
    ($($test:ident,)*) => {
        mod on_sqlite {$(
            #[tokio::test]
            async fn $test() {
                let folder = tempfile::tempdir().unwrap();
                crate::suite::$test(&pathgate_store::Location::File(folder.path().join("event log.db"))).await;
            }
        )*}
        mod on_postgres {$(
            #[tokio::test]
            async fn $test() {
                if let Some(url) = crate::postgres::new_database(stringify!($test)).await {
                    crate::suite::$test(&url.parse().unwrap()).await;
                }
            }
        )*}
    };
}

on_both! {
    a_named_run_resumes_with_its_steps_used,
    a_name_cannot_be_given_to_another_task,
    a_run_keeps_the_rules_that_it_began_with,
    each_store_sees_what_the_other_logged,
    a_repeated_id_is_not_answered_from_a_stale_guard,
    racing_stores_allow_a_step_once,
    operations_keep_their_order_without_being_awaited,
    free_reads_are_logged_before_the_write_that_relies_on_them,
    an_answer_is_kept_with_its_name_and_works_once,
    an_unanswered_ask_expires_as_a_refusal,
    evicted_guards_come_back_from_the_log,
    odd_values_come_back_exactly,
    unknown_runs_and_bad_names_are_errors,
    a_full_run_takes_no_more_calls,
    a_full_run_logs_the_reads_under_way_and_frees_no_more,
    a_pruned_run_frees_no_more_reads,
    a_panic_loses_only_its_own_operation,
    the_log_reads_as_traces,
    pruning_takes_only_idle_runs,
}
