//! One scratch server for all tests, a database for each, and what only PostgreSQL has.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use pathgate_store::{Error, Log, Options, Store};

use crate::{RULES, compile, task, to};

struct Server {
    port: u16,
    certificate: String,
    /// The script stops the server when this process ends.
    _script: Child,
}

static SERVER: LazyLock<Option<Server>> = LazyLock::new(|| {
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let mut script = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/scratch-postgres"));
    let script =
        script.arg(port.to_string()).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut script = script.spawn().unwrap();
    match BufReader::new(script.stdout.take().unwrap()).lines().next() {
        Some(certificate) => Some(Server { port, certificate: certificate.unwrap(), _script: script }),
        None => {
            assert_eq!(script.wait().unwrap().code(), Some(3), "`scripts/scratch-postgres` failed");
            None
        }
    }
});

/// Its URL, or `None` if the test is skipped.
pub async fn new_database(test: &str) -> Option<String> {
    let Some(Server { port, .. }) = &*SERVER else {
        assert!(
            std::env::var("CI").as_deref() != Ok("true"),
            "CI runs every test, but PostgreSQL is missing"
        );
        // Not `eprintln!`, which the test harness would hide.
        std::io::stderr()
            .write_all(format!("SKIPPED {test}: PostgreSQL is not installed\n").as_bytes())
            .unwrap();
        return None;
    };
    execute(&format!("postgres://postgres@127.0.0.1:{port}/postgres"), &format!("CREATE DATABASE {test}"))
        .await;
    Some(format!("postgres://postgres@127.0.0.1:{port}/{test}"))
}

async fn execute(url: &str, sql: &str) {
    let (client, connection) = tokio_postgres::connect(url, tokio_postgres::NoTls).await.unwrap();
    tokio::spawn(connection);
    client.batch_execute(sql).await.unwrap();
}

async fn open(url: &str) -> Result<Store, Error> {
    Store::open(&url.parse()?, Options::default()).await
}

#[tokio::test]
async fn certificates_are_checked_as_the_mode_says() {
    let Some(by_address) = new_database("certificates_are_checked_as_the_mode_says").await else { return };
    let by_name = by_address.replace("127.0.0.1", "localhost");
    let root = format!("sslrootcert={}", SERVER.as_ref().unwrap().certificate);
    for url in [
        format!("{by_name}?sslmode=verify-full&{root}"),
        format!("{by_address}?sslmode=verify-ca&{root}"),
        format!("{by_address}?sslmode=require"),
        format!("{by_address}?sslmode=disable"),
    ] {
        assert!(open(&url).await.is_ok(), "{url}");
    }
    for url in [format!("{by_address}?sslmode=verify-full&{root}"), format!("{by_name}?sslmode=verify-full")]
    {
        let error = open(&url).await.err().unwrap().to_string();
        assert!(error.contains("invalid peer certificate"), "{error}");
    }
}

#[tokio::test]
async fn a_connection_that_died_while_idle_is_replaced() {
    let Some(url) = new_database("a_connection_that_died_while_idle_is_replaced").await else { return };
    let run = open(&url).await.unwrap().start(None, &compile(RULES), task()).await.unwrap();
    assert!(run.check("pay", to("ann"), None).await.unwrap().decision.may_run);
    let others = "datname = current_database() AND pid <> pg_backend_pid()";
    execute(&url, &format!("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE {others}"))
        .await;
    assert!(!run.check("pay", to("ann"), None).await.unwrap().decision.may_run);
}

#[tokio::test]
async fn a_reservation_that_cannot_be_logged_is_an_error() {
    let Some(url) = new_database("a_reservation_that_cannot_be_logged_is_an_error").await else { return };
    let run = open(&url).await.unwrap().start(None, &compile(RULES), task()).await.unwrap();
    execute(&url, "ALTER TABLE pathgate_events ADD CONSTRAINT disk_full CHECK (false)").await;
    assert!(matches!(run.check("pay", to("ann"), None).await, Err(Error::Unavailable(_))));
    execute(&url, "ALTER TABLE pathgate_events DROP CONSTRAINT disk_full").await;
    assert!(run.check("pay", to("ann"), None).await.unwrap().decision.may_run);
}

#[tokio::test]
async fn reading_creates_no_tables() {
    let Some(url) = new_database("reading_creates_no_tables").await else { return };
    let opened = tokio::task::spawn_blocking(move || Log::open(&url.parse()?).map(drop)).await.unwrap();
    assert!(opened.unwrap_err().to_string().ends_with("it is not a pathgate event log"));
}
