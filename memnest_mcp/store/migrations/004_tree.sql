-- The tree is derived from `records` and holds no text. A quote or a topic's name is a pair of
-- offsets into a record, and the trigger below drops it in the transaction that changes the record.
-- A scope is a project's number, or 0 for the user.

CREATE INDEX records_standing ON records (shard, pinned, created_at)
WHERE state = 'active' AND (pinned OR kind IN ('preference', 'correction'));
CREATE INDEX records_summarizing ON records (summarizes) WHERE summarizes IS NOT NULL;

-- One memory, or an unbroken stretch of one session.
CREATE TABLE tree_episodes (
    number INTEGER PRIMARY KEY,
    scope INTEGER NOT NULL,
    session TEXT,                -- NULL for a memory.
    unnamed INTEGER NOT NULL,    -- Its turns have no session id; `session` is the id of the first.
    started INTEGER NOT NULL,
    ended INTEGER NOT NULL,
    fingerprint INTEGER NOT NULL,
    weight REAL NOT NULL,        -- That of its best quote.
    topic INTEGER,               -- NULL until it is filed, and 0 if no topic fits.
    fit REAL NOT NULL DEFAULT 0,
    embedded INTEGER NOT NULL DEFAULT 0  -- Whether its vectors were there when it was filed.
) STRICT;
CREATE INDEX tree_episodes_by_time ON tree_episodes (scope, started, weight, topic, session);
CREATE INDEX tree_episodes_by_topic ON tree_episodes (scope, topic, started);
CREATE INDEX tree_episodes_by_session ON tree_episodes (scope, session) WHERE session IS NOT NULL;
CREATE INDEX tree_conversations ON tree_episodes (scope, ended, started, weight, session)
WHERE session IS NOT NULL;

CREATE TABLE tree_members (
    record INTEGER PRIMARY KEY,
    episode INTEGER NOT NULL REFERENCES tree_episodes ON DELETE CASCADE
) STRICT;
CREATE INDEX tree_members_by_episode ON tree_members (episode);

CREATE TABLE tree_quotes (
    record INTEGER NOT NULL REFERENCES tree_members ON DELETE CASCADE,
    start INTEGER NOT NULL,
    end INTEGER NOT NULL,
    weight REAL NOT NULL,
    PRIMARY KEY (record, start)
) STRICT, WITHOUT ROWID;

-- What a scope looked like when its topics were last drawn.
CREATE TABLE tree_spaces (
    scope INTEGER PRIMARY KEY,
    model TEXT,
    episodes INTEGER NOT NULL,
    searched INTEGER NOT NULL, -- How many there were when new topics were last looked for.
    trend BLOB NOT NULL,       -- The mean embedding.
    rarity BLOB NOT NULL       -- By the hash of a word.
) STRICT;

CREATE TABLE tree_topics (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    scope INTEGER NOT NULL,
    stale INTEGER NOT NULL DEFAULT 1,  -- Its members changed after the figures below were taken.
    named INTEGER NOT NULL DEFAULT 0,  -- Its size when it was named; 0 asks for a new name.
    sessions INTEGER NOT NULL DEFAULT 0,
    memories INTEGER NOT NULL DEFAULT 0,
    days INTEGER NOT NULL DEFAULT 0,
    first INTEGER NOT NULL DEFAULT 0,
    last INTEGER NOT NULL DEFAULT 0,
    typical INTEGER,                   -- The episode that stands for it.
    centre BLOB
) STRICT;

-- A topic's name, then its other keywords. The offsets count the record's tags after its text.
CREATE TABLE tree_keywords (
    topic INTEGER NOT NULL REFERENCES tree_topics ON DELETE CASCADE,
    rank INTEGER NOT NULL,
    record INTEGER NOT NULL,
    start INTEGER NOT NULL,
    end INTEGER NOT NULL,
    PRIMARY KEY (topic, rank)
) STRICT, WITHOUT ROWID;
CREATE INDEX tree_keywords_by_record ON tree_keywords (record);

-- Summaries that an agent wrote, and the records that each stands for.
CREATE TABLE tree_summaries (
    record INTEGER PRIMARY KEY,
    node TEXT NOT NULL,
    sources INTEGER NOT NULL,
    standing TEXT NOT NULL DEFAULT 'current' CHECK (standing IN ('current', 'withdrawn', 'doomed'))
) STRICT;
CREATE INDEX tree_summaries_by_node ON tree_summaries (node);

CREATE TABLE tree_sources (
    record INTEGER NOT NULL,
    summary INTEGER NOT NULL,
    PRIMARY KEY (record, summary)
) STRICT, WITHOUT ROWID;

CREATE TRIGGER tree_follows_records AFTER UPDATE ON records
WHEN old.state != new.state OR old.shard != new.shard OR old.text != new.text
    OR old.tags IS NOT new.tags
BEGIN
    DELETE FROM tree_quotes WHERE record = old.number;
    UPDATE tree_episodes SET fingerprint = 0
    WHERE number = (SELECT episode FROM tree_members WHERE record = old.number);
    UPDATE tree_topics SET stale = 1, named = 0
    WHERE number IN (SELECT topic FROM tree_keywords WHERE record = old.number);
    DELETE FROM tree_keywords WHERE record = old.number;
    -- A topic's centre is a mean of its members' vectors, so it goes with a deleted one's.
    UPDATE tree_topics SET stale = 1, centre = NULL
    WHERE new.state IN ('trashed', 'purged') AND number = (
        SELECT topic FROM tree_members JOIN tree_episodes ON number = episode
        WHERE record = old.number);
    -- A doomed summary may repeat deleted words, so the next refresh puts it in the trash.
    UPDATE tree_summaries
    SET standing = iif(new.state IN ('trashed', 'purged'), 'doomed', 'withdrawn')
    WHERE standing != 'doomed'
        AND (old.state != new.state OR old.shard != new.shard OR old.text != new.text)
        AND record IN (SELECT summary FROM tree_sources WHERE record = old.number);
END;
