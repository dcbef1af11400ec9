-- How far each transcript has been read. A cursor commits with the turns that it has passed.
CREATE TABLE cursors (
    path TEXT PRIMARY KEY,
    stamp TEXT,                 -- The file's time and size when it was last read to its end.
    read_at INTEGER NOT NULL,
    trouble TEXT,               -- Why the file could not be understood.
    left_out INTEGER NOT NULL,  -- Messages that the settings kept out.
    cursor TEXT NOT NULL        -- JSON: offsets and counts, never what was said.
) STRICT, WITHOUT ROWID;
CREATE INDEX cursors_in_trouble ON cursors (read_at) WHERE trouble IS NOT NULL;

-- The memories whose old text earlier turns may state.
CREATE INDEX records_corrected ON records (shard)
WHERE shard % 2 = 0 AND (state IN ('superseded', 'trashed') OR history IS NOT NULL);

-- Random rather than counted, so that a restored backup cannot repeat a number.
CREATE TABLE memories_version (version INTEGER NOT NULL) STRICT;
INSERT INTO memories_version VALUES (random());

CREATE TRIGGER memory_added AFTER INSERT ON records WHEN new.shard % 2 = 0
BEGIN
    UPDATE memories_version SET version = random();
END;

CREATE TRIGGER memory_changed AFTER UPDATE ON records WHEN old.shard % 2 = 0 OR new.shard % 2 = 0
BEGIN
    UPDATE memories_version SET version = random();
END;
