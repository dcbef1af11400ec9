-- store/store.py then numbers the sessions, and derives the look-ups of memories again.

-- Memories

ALTER TABLE records ADD COLUMN saves TEXT;          -- JSON: [[current id, ...], [earlier id, ...]]
ALTER TABLE records ADD COLUMN imported_from TEXT;  -- JSON: [file, ...]
ALTER TABLE records ADD COLUMN guard TEXT;
CREATE INDEX records_guarding ON records (id, guard) WHERE guard IS NOT NULL AND state = 'active';

-- One-way fingerprints of purged records and of their sessions; see store/purged.py.
CREATE TABLE purged (
    fingerprint INTEGER PRIMARY KEY,
    elsewhere INTEGER NOT NULL  -- Sync brought it from a machine that had the record.
) STRICT;

-- JSON: the ids of the records that were stored with the value in clear. NULL until looked for.
ALTER TABLE secrets ADD COLUMN exposed_in TEXT;

-- What was taken back is now looked up like anything else; see memories/outdated.py.
DROP TRIGGER cues_follow_additions;
DROP TRIGGER cues_follow_changes;
DROP TABLE cues;
DROP TABLE cues_backlog;

-- Sessions

-- Transcripts are read once more, for the words and steps that earlier readers missed. One with
-- messages left out waits for the `capture` command, since their exclusion may have been lifted.
UPDATE cursors SET stamp = NULL, cursor = '{"rereading": true}' WHERE left_out = 0;

-- store/numbering.py fills `exchange`, `sessions`, and `session` where the record has none.
ALTER TABLE records ADD COLUMN exchange INTEGER;  -- The number of the exchange's first record.
ALTER TABLE records ADD COLUMN unnamed INTEGER NOT NULL DEFAULT 0;  -- It came without a session id.
UPDATE records SET unnamed = 1 WHERE session IS NULL AND shard % 2 = 1;
CREATE INDEX records_by_exchange ON records (exchange) WHERE exchange IS NOT NULL;
CREATE INDEX records_unnamed ON records (shard, agent, created_at) WHERE unnamed;

-- The sessions that have an active record.
CREATE TABLE sessions (
    shard INTEGER NOT NULL,
    id TEXT NOT NULL,
    started INTEGER NOT NULL,
    ended INTEGER NOT NULL,
    automated INTEGER NOT NULL,  -- A program ran it, rather than a person.
    PRIMARY KEY (shard, id)
) STRICT, WITHOUT ROWID;
CREATE INDEX sessions_by_end ON sessions (shard, ended, started, automated);

-- Commits

-- Commit messages join their project's conversations. No stored row changes its shard, so the
-- table need not be made anew: https://sqlite.org/lang_altertable.html#otheralter
PRAGMA writable_schema = on;
UPDATE sqlite_schema SET sql = replace(sql, '''failure'')', '''failure'', ''commit'')')
WHERE name = 'records';
PRAGMA writable_schema = reset;
CREATE INDEX records_of_commits ON records (shard) WHERE kind = 'commit' AND state = 'active';

-- The last commit that took each name out of some file; see history/names.py.
CREATE TABLE removed_names (
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    name TEXT NOT NULL,  -- A one-way hash, so that a purge has nothing to erase here.
    hash TEXT NOT NULL,
    committed_at INTEGER NOT NULL,
    PRIMARY KEY (project, name)
) STRICT, WITHOUT ROWID;

-- Learning

ALTER TABLE records ADD COLUMN sources TEXT;  -- JSON: [id, ...]
ALTER TABLE records ADD COLUMN reviewed INTEGER NOT NULL DEFAULT 0;
CREATE INDEX records_with_sources ON records (shard) WHERE sources IS NOT NULL;
CREATE INDEX records_unreviewed ON records (shard)
WHERE speaker = 'user' AND state = 'active' AND NOT reviewed;
CREATE INDEX records_failures ON records (shard, created_at)
WHERE kind = 'failure' AND state = 'active';

-- The turns of each batch that was handed out for review, until an agent answers it.
CREATE TABLE batches (
    record INTEGER NOT NULL,
    token TEXT NOT NULL,
    given_at INTEGER NOT NULL,
    PRIMARY KEY (record, token)
) STRICT, WITHOUT ROWID;

DROP TABLE offered;
DELETE FROM lookups WHERE kind = 'correction';

-- Injections

-- A receipt for each injection. `recalled` has the records that it showed.
CREATE TABLE injections (
    number INTEGER PRIMARY KEY,
    session TEXT,
    project INTEGER REFERENCES projects ON DELETE SET NULL,
    moment TEXT NOT NULL,
    at INTEGER NOT NULL,
    tokens INTEGER NOT NULL
) STRICT;
CREATE INDEX injections_by_time ON injections (at);
ALTER TABLE recalled DROP COLUMN tokens;
ALTER TABLE recalled ADD COLUMN injection INTEGER;

-- The tree

-- Have the tree's episodes cut again. Until then the old ones are read.
ALTER TABLE tree_episodes DROP COLUMN unnamed;
UPDATE tree_episodes SET fingerprint = 0;
DELETE FROM meta WHERE key = 'tree';

-- The tree no longer keeps chosen sentences.
DROP TRIGGER tree_follows_records;
DROP TABLE tree_quotes;
DROP INDEX tree_conversations;
DROP INDEX tree_episodes_by_time;
ALTER TABLE tree_episodes DROP COLUMN weight;
CREATE INDEX tree_episodes_by_time ON tree_episodes (scope, started, topic, session);

CREATE TRIGGER tree_follows_records AFTER UPDATE ON records
WHEN old.state != new.state OR old.shard != new.shard OR old.text != new.text
    OR old.tags IS NOT new.tags
BEGIN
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

-- What is prepared for a briefing outlasts new captured records, and work that only grows.
CREATE TRIGGER prepared_follows_records AFTER UPDATE ON records
WHEN old.state != new.state OR old.shard != new.shard OR old.tags IS NOT new.tags
    OR iif(old.kind = 'work', instr(coalesce(new.paths, ''), rtrim(old.paths, ']')) != 1,
        old.shard % 2 = 0 OR old.text != new.text)
BEGIN DELETE FROM meta WHERE key GLOB 'prepared:*'; END;
-- Of new memories only these bear on it: advice on a pitfall, and what arrives already removed.
CREATE TRIGGER prepared_follows_memories AFTER INSERT ON records
WHEN new.shard % 2 = 0 AND (new.sources IS NOT NULL OR new.state != 'active')
BEGIN DELETE FROM meta WHERE key GLOB 'prepared:*'; END;
CREATE TRIGGER prepared_follows_secrets AFTER INSERT ON secrets
BEGIN DELETE FROM meta WHERE key GLOB 'prepared:*'; END;
