-- What automatic recall has told which session. Rows are dropped after a month.

CREATE TABLE recalled (
    session TEXT,                -- NULL if the caller named none.
    record INTEGER NOT NULL,
    version INTEGER NOT NULL,    -- The record's updated_at: an edited memory is news again.
    told_at INTEGER NOT NULL,
    kept INTEGER NOT NULL,       -- Whether it is still in the session's context.
    shown INTEGER NOT NULL       -- Otherwise the session knows it because it saved it.
) STRICT;
CREATE INDEX recalled_by_session ON recalled (session) WHERE kept;
CREATE INDEX recalled_by_time ON recalled (told_at);

CREATE TABLE briefings (
    session TEXT PRIMARY KEY,
    state TEXT NOT NULL CHECK (state IN ('given', 'owed')),
    changed_at INTEGER NOT NULL,
    compacted_at INTEGER NOT NULL DEFAULT 0
) STRICT, WITHOUT ROWID;
