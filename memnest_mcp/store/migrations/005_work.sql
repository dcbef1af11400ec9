PRAGMA secure_delete = on;  -- Or the old table's text would linger in free pages.

-- SQLite cannot change a generated column, so the table is made anew, with its indexes and triggers.
CREATE TABLE new_records (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    project INTEGER REFERENCES projects,
    kind TEXT NOT NULL,
    worktree INTEGER,  -- Of a team memory; see `team_files`.
    shard INTEGER NOT NULL AS (
        coalesce(-worktree, project, 0) * 2 + (kind IN ('turn', 'summary', 'work', 'failure'))) STORED,
    state TEXT NOT NULL CHECK (state IN ('active', 'superseded', 'trashed', 'purged')),
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    pinned INTEGER NOT NULL,
    expires INTEGER,
    supersedes TEXT,
    merged_into TEXT,
    summarizes TEXT,
    agent TEXT,
    branch TEXT,
    session TEXT,
    speaker TEXT,
    digest INTEGER,  -- Of an active memory's text, to find its twin.
    tags TEXT,       -- JSON: [tag, ...]
    role TEXT,       -- 'outcome' or 'narration', derived from the turns around it.
    paths TEXT,      -- JSON: [path, ...]
    commits TEXT,    -- JSON: [hash, ...]
    done INTEGER NOT NULL DEFAULT 0,
    changed TEXT,    -- JSON: [[field, edited_at], ...]
    extra TEXT,      -- JSON: [[name, its value as JSON], ...], from a later release.
    text TEXT NOT NULL,
    history TEXT     -- JSON: [[text, replaced_at], ...]
) STRICT;

INSERT INTO new_records (
    number, id, project, kind, state, created_at, updated_at, pinned, expires, supersedes,
    summarizes, agent, branch, session, speaker, digest, tags, text, history)
SELECT
    number, id, project, kind, state, created_at, updated_at, pinned, expires, supersedes,
    summarizes, agent, branch, session, speaker, digest, tags, text, history
FROM records;
DROP TABLE records;
ALTER TABLE new_records RENAME TO records;

CREATE INDEX records_by_time ON records (shard, state, created_at);
CREATE INDEX records_by_session ON records (session, created_at) WHERE session IS NOT NULL;
CREATE INDEX records_by_digest ON records (digest) WHERE digest IS NOT NULL;
CREATE INDEX records_by_predecessor ON records (supersedes) WHERE supersedes IS NOT NULL;
CREATE INDEX records_merged ON records (merged_into) WHERE merged_into IS NOT NULL;
CREATE INDEX records_in_trash ON records (updated_at) WHERE state = 'trashed';
CREATE INDEX records_standing ON records (shard, pinned, created_at)
WHERE state = 'active' AND (pinned OR kind IN ('preference', 'correction'));
CREATE INDEX records_summarizing ON records (summarizes) WHERE summarizes IS NOT NULL;
CREATE INDEX records_captured ON records (shard, created_at, session, kind)
WHERE state = 'active' AND shard % 2 = 1 AND summarizes IS NULL;
CREATE INDEX records_todos ON records (shard, created_at)
WHERE state = 'active' AND (kind = 'todo' OR tags = '["todos"]');

CREATE TRIGGER memory_added AFTER INSERT ON records WHEN new.shard % 2 = 0
BEGIN
    UPDATE memories_version SET version = random();
END;

CREATE TRIGGER memory_changed AFTER UPDATE ON records WHEN old.shard % 2 = 0 OR new.shard % 2 = 0
BEGIN
    UPDATE memories_version SET version = random();
END;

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

-- What active records can be looked up by: a `path`, a `mention` of a file in a memory's text, a
-- file's `name`, the start of a `commit`'s hash, or the signature of an `error`.
CREATE TABLE lookups (
    kind TEXT NOT NULL,
    value TEXT NOT NULL,
    record INTEGER NOT NULL,
    PRIMARY KEY (kind, value, record)
) STRICT, WITHOUT ROWID;
CREATE INDEX lookups_by_record ON lookups (record);

-- store/schema.py provides `mentions`. The inner `rtrim` leaves a path's folders.
INSERT OR IGNORE INTO lookups
SELECT 'mention', value, number FROM records, json_each(mentions(text))
WHERE shard % 2 = 0 AND state = 'active';
INSERT OR IGNORE INTO lookups
SELECT 'name', substr(value, length(rtrim(value, replace(value, '/', ''))) + 1), record FROM lookups;

-- The files of team memory, as they were last read. A record with the same id comes and goes with
-- each that has no problem.
CREATE TABLE team_files (
    id TEXT PRIMARY KEY,
    top TEXT NOT NULL,
    name TEXT NOT NULL,
    project INTEGER NOT NULL,
    stamp TEXT NOT NULL,
    problem TEXT
) STRICT;
CREATE INDEX team_files_by_worktree ON team_files (top, name);

-- What git said of a record or of a path. The stamp names the state of the checkout at the time.
CREATE TABLE git_answers (
    subject TEXT NOT NULL,
    stamp TEXT NOT NULL,
    answer TEXT,  -- NULL if git took more than the `seconds` that it had.
    seconds REAL NOT NULL,
    UNIQUE (subject, stamp)
) STRICT;

CREATE TRIGGER git_answers_follow_records AFTER UPDATE OF text ON records
BEGIN
    DELETE FROM git_answers WHERE subject = old.id;
END;

CREATE TRIGGER git_answers_follow_purges AFTER UPDATE OF state ON records WHEN new.state = 'purged'
BEGIN
    DELETE FROM git_answers;
END;

-- Finds the corrected memories that a turn may contradict; see memories/retractions.py.
CREATE TABLE cues (
    shard INTEGER NOT NULL,
    key TEXT NOT NULL,
    memory INTEGER NOT NULL,
    cue TEXT NOT NULL,  -- JSON: [[key, ...], needed, [key, ...], saved_at]
    PRIMARY KEY (shard, key, memory, cue)
) STRICT, WITHOUT ROWID;
CREATE INDEX cues_by_memory ON cues (memory);

-- The memories that changed since their cues, and those of what they replaced, were stored.
CREATE TABLE cues_backlog (memory INTEGER PRIMARY KEY) STRICT;
INSERT INTO cues_backlog SELECT number FROM records
WHERE shard % 2 = 0 AND (state IN ('superseded', 'trashed') OR history IS NOT NULL);

CREATE TRIGGER cues_follow_additions AFTER INSERT ON records WHEN new.shard % 2 = 0
BEGIN
    INSERT OR IGNORE INTO cues_backlog VALUES (new.number);
END;

CREATE TRIGGER cues_follow_changes AFTER UPDATE ON records WHEN old.shard % 2 = 0 OR new.shard % 2 = 0
BEGIN
    DELETE FROM cues WHERE memory = old.number;  -- At once, since they hold words of its text.
    INSERT OR IGNORE INTO cues_backlog
    SELECT number FROM records WHERE id IN (old.id, old.supersedes);
END;

-- As store/roles.py does for new turns.
UPDATE records SET role = found.role FROM (
    SELECT number, CASE
        WHEN speaker = 'user' THEN NULL
        WHEN length(text) < 200 AND (lead(speaker) OVER turns = 'assistant' OR text LIKE '%:')
            THEN 'narration'
        WHEN lead(speaker) OVER turns IS NOT 'assistant' THEN 'outcome' END AS role
    FROM records WHERE kind = 'turn' AND session IS NOT NULL AND speaker IN ('user', 'assistant')
    WINDOW turns AS (PARTITION BY session, shard ORDER BY created_at, number)
) AS found WHERE found.number = records.number AND found.role IS NOT NULL;
DELETE FROM backlog WHERE record IN (SELECT number FROM records WHERE role = 'narration');

-- Have every transcript read again, for its work.
UPDATE cursors SET stamp = NULL, cursor = '{}';
CREATE INDEX cursors_unfinished ON cursors (path) WHERE stamp IS NULL;

-- What the notes at one prompt or tool call cost, on the last of their rows. A session has a budget.
ALTER TABLE recalled ADD COLUMN tokens INTEGER NOT NULL DEFAULT 0;

-- Have the tree built again, from the work. Until then the old one is read.
ALTER TABLE tree_topics DROP COLUMN days;
ALTER TABLE tree_topics DROP COLUMN first;
ALTER TABLE tree_topics DROP COLUMN typical;
UPDATE tree_episodes SET fingerprint = 0;
DELETE FROM tree_spaces;
DELETE FROM meta WHERE key = 'tree';

-- A user's turns can be looked up by the terms of each `correction` in them. store/schema.py
-- provides `corrections`.
INSERT OR IGNORE INTO lookups
SELECT 'correction', value, number FROM records, json_each(corrections(text))
WHERE kind = 'turn' AND speaker = 'user' AND tags IS NULL AND state = 'active';

-- The turns whose correction a briefing has offered for saving.
CREATE TABLE offered (record INTEGER PRIMARY KEY) STRICT;

-- The sessions that have had a prompt. Rows are dropped after a month.
CREATE TABLE prompted (session TEXT PRIMARY KEY, first_at INTEGER NOT NULL) STRICT, WITHOUT ROWID;
