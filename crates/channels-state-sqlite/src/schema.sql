-- The format of a Channels store. Times are milliseconds since the Unix epoch.
-- Large values come last in their rows, so that the other columns are read without them.

PRAGMA application_id = 0x43686e6c; -- "Chnl"
PRAGMA user_version = 1;

-- One row: one more than how many times the store has been opened. Generation 1 stands for the store that an import
-- came from.
CREATE TABLE opened (generation INTEGER NOT NULL) STRICT;
INSERT INTO opened VALUES (1);

CREATE TABLE conversations (
    id           INTEGER PRIMARY KEY,
    channel      TEXT NOT NULL,
    install      TEXT NOT NULL,
    thread       TEXT NOT NULL,
    lock         TEXT,
    followed     INTEGER NOT NULL,
    -- The number of the newest event that the inbox has ever held.
    last_event   INTEGER NOT NULL,
    -- How many entries the inbox holds.
    pending      INTEGER NOT NULL,
    -- When it is next due. From a lease until its release, minus the generation that gave the lease: to any later
    -- generation that is a time long past.
    due          INTEGER,
    -- Set only while it holds nothing.
    vacant_since INTEGER,
    -- The highest rank that one of its indexed traces has had.
    active       INTEGER,
    state        BLOB
) STRICT;
CREATE UNIQUE INDEX conversations_by_key ON conversations (channel, install, thread);
CREATE INDEX conversations_due ON conversations (channel, due) WHERE due IS NOT NULL;
CREATE INDEX conversations_vacant ON conversations (vacant_since) WHERE vacant_since IS NOT NULL;
CREATE INDEX conversations_active ON conversations (channel, active) WHERE active IS NOT NULL;

-- The logs and the traces share one table, so that a commit writes its last page and one page of the index.
CREATE TABLE entries (
    id           INTEGER PRIMARY KEY,
    conversation INTEGER NOT NULL,
    -- 0 memory, 1 transcript, 2 inbox, 3 outbox, 4 traces.
    log          INTEGER NOT NULL,
    -- A trace's is negated, which keeps the newest on the outbox's page of the index.
    number       INTEGER NOT NULL,
    person       TEXT,
    -- These four are for traces.
    rank         INTEGER,
    stored       INTEGER,
    flagged      INTEGER,
    message      TEXT,
    payload      BLOB NOT NULL
) STRICT;
CREATE UNIQUE INDEX entries_by_number ON entries (conversation, log, number);

-- Traces reach `listed`, `people` and `active` in batches, and before any of these is read. Those that have not yet
-- come after this row, which moves to the end with each batch.
INSERT INTO entries (conversation, log, number, payload) VALUES (0, 0, 0, x'');

CREATE TABLE listed (
    channel TEXT NOT NULL,
    -- '' for every trace, '!' for a flagged one, and '#' with the id of its message.
    term    TEXT NOT NULL,
    rank    INTEGER NOT NULL,
    entry   INTEGER NOT NULL,
    PRIMARY KEY (channel, term, rank, entry)
) STRICT, WITHOUT ROWID;

CREATE TABLE people (
    conversation INTEGER NOT NULL,
    person       TEXT NOT NULL,
    PRIMARY KEY (conversation, person)
) STRICT, WITHOUT ROWID;
CREATE INDEX people_by_person ON people (person);

CREATE TABLE dedupe (
    channel TEXT NOT NULL,
    install TEXT NOT NULL,
    key     TEXT NOT NULL,
    expires INTEGER NOT NULL,
    PRIMARY KEY (channel, install, key)
) STRICT, WITHOUT ROWID;
CREATE INDEX dedupe_expiry ON dedupe (expires);

CREATE TABLE records (
    id      INTEGER PRIMARY KEY,
    space   TEXT NOT NULL,
    name    TEXT NOT NULL,
    expires INTEGER,
    owner   TEXT,
    person  TEXT,
    value   BLOB NOT NULL
) STRICT;
CREATE UNIQUE INDEX records_by_key ON records (space, name);
CREATE INDEX records_expiry ON records (expires) WHERE expires IS NOT NULL;
CREATE INDEX records_by_person ON records (person) WHERE person IS NOT NULL;
