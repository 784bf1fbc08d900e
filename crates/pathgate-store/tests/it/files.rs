//! What only a SQLite file has.

use std::path::Path;

use pathgate_store::{Error, Location, Log, Options, Store};

use crate::{RULES, compile, task, to};

async fn open(path: &Path) -> Result<Store, Error> {
    Store::open(&Location::File(path.into()), Options::default()).await
}

fn execute(path: &Path, sql: &str) {
    rusqlite::Connection::open(path).unwrap().execute_batch(sql).unwrap();
}

#[cfg(unix)]
#[tokio::test]
async fn only_the_owner_can_read_the_files() {
    use std::os::unix::fs::PermissionsExt;

    let folder = tempfile::tempdir().unwrap();
    let (fresh, touched) = (folder.path().join("new/log.db"), folder.path().join("touched.db"));
    std::fs::write(&touched, "").unwrap();
    std::fs::set_permissions(&touched, std::fs::Permissions::from_mode(0o644)).unwrap();
    for path in [fresh, touched] {
        let store = open(&path).await.unwrap();
        store.start(None, &compile(RULES), task()).await.unwrap();
        for suffix in ["", "-wal", "-shm"] {
            let mode = std::fs::metadata(format!("{}{suffix}", path.display())).unwrap().permissions().mode();
            assert_eq!(mode & 0o777, 0o600, "{}{suffix}", path.display());
        }
    }
}

#[tokio::test]
async fn other_files_are_refused_and_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let (text, database) = (folder.path().join("notes.txt"), folder.path().join("other.db"));
    std::fs::write(&text, "Not a database.\n".repeat(40)).unwrap();
    execute(&database, "CREATE TABLE accounts (id)");
    for path in [text, database] {
        let before = std::fs::read(&path).unwrap();
        assert!(open(&path).await.err().unwrap().to_string().ends_with("it is not a pathgate event log"));
        assert_eq!(std::fs::read(&path).unwrap(), before);
    }
    let missing = folder.path().join("missing.db");
    assert!(Log::open(&Location::File(missing.clone())).is_err() && !missing.exists());
}

#[tokio::test]
async fn another_schema_version_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("log.db");
    open(&path).await.unwrap();
    execute(&path, "UPDATE pathgate_schema SET version = 2");
    assert!(open(&path).await.err().unwrap().to_string().contains("schema version 2"));
}

#[tokio::test]
async fn a_reservation_that_cannot_be_logged_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("log.db");
    let run = open(&path).await.unwrap().start(None, &compile(RULES), task()).await.unwrap();
    execute(
        &path,
        "CREATE TRIGGER fail BEFORE INSERT ON pathgate_events BEGIN SELECT raise(FAIL, 'disk full'); END",
    );
    assert!(matches!(run.check("pay", to("ann"), None).await, Err(Error::Unavailable(_))));
    execute(&path, "DROP TRIGGER fail");
    assert!(run.check("pay", to("ann"), None).await.unwrap().decision.may_run);
}

#[tokio::test]
async fn a_run_with_a_missing_event_is_not_guessed_at() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("log.db");
    let run = open(&path).await.unwrap().start(Some("a"), &compile(RULES), task()).await.unwrap();
    run.check("pay", to("ann"), None).await.unwrap();
    run.add_request("Thanks.").await.unwrap();
    execute(&path, "DELETE FROM pathgate_events WHERE seq = 0");
    let resumed = open(&path).await.unwrap().run("a").check("pay", to("ann"), None).await;
    assert!(matches!(resumed, Err(Error::Unreadable(_))));
}
