-- Times are milliseconds since 1970, UTC.
CREATE TABLE pathgate_schema (version BIGINT NOT NULL);

CREATE TABLE pathgate_rules (digest TEXT PRIMARY KEY, sources TEXT NOT NULL);

CREATE TABLE pathgate_runs (
    key $KEY,
    id TEXT NOT NULL UNIQUE,
    started BIGINT NOT NULL,
    rules TEXT NOT NULL,
    start TEXT NOT NULL
);

CREATE TABLE pathgate_events (
    run BIGINT NOT NULL,
    seq BIGINT NOT NULL,
    at BIGINT NOT NULL,
    answered_by TEXT,
    expires BIGINT,
    body TEXT NOT NULL,
    PRIMARY KEY (run, seq)
);

-- The asks that still wait. It follows from the events, and is kept so that they can be listed.
CREATE TABLE pathgate_asks (
    run BIGINT NOT NULL,
    call BIGINT NOT NULL,
    expires BIGINT NOT NULL,
    PRIMARY KEY (run, call)
);
CREATE INDEX pathgate_asks_by_expiry ON pathgate_asks (expires);
