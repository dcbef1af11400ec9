-- Times are milliseconds since 1970, UTC.

CREATE TABLE meta (
    key TEXT PRIMARY KEY,
    value TEXT NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE projects (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL
) STRICT;

-- Forks share a root commit, so one alias may belong to several projects.
CREATE TABLE aliases (
    kind TEXT NOT NULL,
    value TEXT NOT NULL,
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    PRIMARY KEY (kind, value, project)
) STRICT, WITHOUT ROWID;
CREATE INDEX aliases_by_project ON aliases (project);

-- Rows are never deleted: a purged record stays as a tombstone without text.
CREATE TABLE records (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    project INTEGER REFERENCES projects,
    kind TEXT NOT NULL,
    shard INTEGER NOT NULL AS (coalesce(project, 0) * 2 + (kind IN ('turn', 'summary'))) STORED,
    state TEXT NOT NULL CHECK (state IN ('active', 'superseded', 'trashed', 'purged')),
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    pinned INTEGER NOT NULL,
    expires INTEGER,
    supersedes TEXT,
    summarizes TEXT,
    agent TEXT,
    branch TEXT,
    session TEXT,
    speaker TEXT,
    digest INTEGER,  -- Of an active memory's text, to find its twin.
    tags TEXT,       -- JSON: [tag, ...]
    text TEXT NOT NULL,
    history TEXT     -- JSON: [[text, replaced_at], ...]
) STRICT;
CREATE INDEX records_by_time ON records (shard, state, created_at);
CREATE INDEX records_by_session ON records (session, created_at) WHERE session IS NOT NULL;
CREATE INDEX records_by_digest ON records (digest) WHERE digest IS NOT NULL;
CREATE INDEX records_by_predecessor ON records (supersedes) WHERE supersedes IS NOT NULL;
CREATE INDEX records_in_trash ON records (updated_at) WHERE state = 'trashed';

-- Append-only. `vector` marks a change that stored an embedding and left the record as it was.
CREATE TABLE changes (
    number INTEGER PRIMARY KEY,
    mark INTEGER NOT NULL DEFAULT (random()),
    record INTEGER NOT NULL,
    vector INTEGER NOT NULL
) STRICT;
CREATE INDEX changes_to_records ON changes (number, record) WHERE NOT vector;

-- The passages of active records. A key is the record's number * 4096 + the passage's ordinal.
CREATE TABLE passages (
    key INTEGER PRIMARY KEY,
    shard INTEGER NOT NULL,
    start INTEGER NOT NULL,
    end INTEGER NOT NULL,
    terms TEXT NOT NULL
) STRICT;
-- Hash order: any prefix of a shard in this order is an even and stable sample of it.
CREATE INDEX passages_scattered ON passages (shard, key * 40503 % 65521);

CREATE TABLE shards (
    shard INTEGER PRIMARY KEY,
    passages INTEGER NOT NULL,
    terms INTEGER NOT NULL
) STRICT;

-- Holds each term as `term|shard`, so a look-up reads and counts one shard's postings only.
CREATE VIRTUAL TABLE postings USING fts5(
    terms,
    content = '',
    columnsize = 0,
    detail = none,
    tokenize = "ascii tokenchars '!#$%&''()*+,-./:;<=>?@[\]^_`{|}~'"
);
CREATE VIRTUAL TABLE vocabulary USING fts5vocab(postings, row);

CREATE TABLE embeddings (
    key INTEGER NOT NULL,
    model TEXT NOT NULL,
    vector BLOB NOT NULL,  -- Little-endian float16.
    UNIQUE (key, model)
) STRICT;

-- Active records that lack an embedding by the store's model.
CREATE TABLE backlog (
    record INTEGER PRIMARY KEY,
    captured INTEGER NOT NULL,
    created_at INTEGER NOT NULL
) STRICT;
CREATE INDEX backlog_by_urgency ON backlog (captured, created_at DESC);

-- A replaced or deleted secret stays, retired, so that its value is still masked in new text.
CREATE TABLE secrets (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    key TEXT NOT NULL,
    sealed BLOB NOT NULL,
    note TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    retired INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE UNIQUE INDEX secrets_by_key ON secrets (key) WHERE NOT retired;
