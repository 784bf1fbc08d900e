//! What happened while the log failed is logged before anything more is judged.

use std::sync::atomic::{AtomicUsize, Ordering};

use pathgate::{Code, Outcome, Value};
use pathgate_store::{Error, Location, Options, Store};

use crate::{RULES, compile, task, to};

static REPORTS: AtomicUsize = AtomicUsize::new(0);

#[tokio::test]
async fn reads_and_outcomes_outlast_a_failing_log() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("log.db");
    let options = Options { report: |_| _ = REPORTS.fetch_add(1, Ordering::Relaxed), ..Options::default() };
    let store = Store::open(&Location::File(file.clone()), options).await.unwrap();
    let (rules, none) = (compile(RULES), Value::empty_map());
    let account = |name: &str| Outcome::Result(Value::map([("account", name.into())]));
    let run = store.start(None, &rules, task()).await.unwrap();
    let other = store.start(None, &rules, task()).await.unwrap();
    let free = run.free_reads().await.unwrap();
    free.check("look", &none).unwrap().record(move || account("old"));
    let checked = other.check("look", none.clone(), None).await.unwrap().decision.call;

    let database = rusqlite::Connection::open(file).unwrap();
    let fault =
        "CREATE TRIGGER fault BEFORE INSERT ON pathgate_events BEGIN SELECT RAISE(ABORT, 'no space'); END";
    database.execute_batch(fault).unwrap();
    free.check("look", &none).unwrap().record(move || account("new"));
    assert!(other.record(checked, account("new")).await.is_err());
    assert!(free.check("look", &none).is_none());
    assert!(matches!(run.check("pay", to("old"), None).await, Err(Error::Unavailable(_))));
    assert!(store.finish().await.unwrap_err().to_string().contains("lacks the last 3 of"));
    assert_eq!(REPORTS.load(Ordering::Relaxed), 1);

    database.execute_batch("DROP TRIGGER fault").unwrap();
    // A batch that began before the repair may still fail.
    store.flush().await.or(store.flush().await).unwrap();
    let count = database.query_row("SELECT count(*) FROM pathgate_events", [], |row| row.get::<_, i64>(0));
    assert_eq!(count.unwrap(), 6);
    assert!(!run.check("pay", to("old"), None).await.unwrap().decision.may_run);
    for run in [run, other] {
        assert_eq!(run.check("pay", to("new"), None).await.unwrap().decision.code, Code::OnPath);
    }
}
