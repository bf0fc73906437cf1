-- The tables that came with format 2, for both databases. `migrations.py` spells their types for PostgreSQL.
-- Its B-trees take no value over 2,700 bytes, so an index that is marked "by hash" is a hash index there.
-- Times are ISO 8601 in UTC. A column that is marked "JSON" holds that.

CREATE TABLE sources (
    name TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    address TEXT NOT NULL, -- JSON, as a path need not be valid UTF-8
    base_url TEXT NOT NULL,
    last_sync TEXT,
    error TEXT, -- what stopped the last sync
    checkpoint TEXT -- JSON: the connector's cursor
);

-- The last four are JSON, where null leaves the matter to the paths above.
CREATE TABLE rules (
    source TEXT NOT NULL,
    path TEXT NOT NULL,
    origin TEXT NOT NULL,
    allow TEXT NOT NULL,
    metadata TEXT NOT NULL,
    included TEXT NOT NULL,
    excluded TEXT NOT NULL
);
CREATE INDEX rules_by_path ON rules (path); -- by hash

-- What a sync left out. The item (JSON) is kept, since a cursor moves past it and it must be tried again.
CREATE TABLE failures (
    source TEXT NOT NULL,
    id TEXT NOT NULL,
    outcome TEXT NOT NULL,
    reason TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    item TEXT NOT NULL
);
CREATE INDEX failures_by_id ON failures (id); -- by hash

-- Where each folder was last seen, so that it is known under another name. One that has left keeps its rules (JSON).
CREATE TABLE folders (
    source TEXT NOT NULL,
    identity TEXT NOT NULL,
    path TEXT NOT NULL,
    left_with TEXT NOT NULL,
    PRIMARY KEY (identity, source)
);

-- The groups of hosted sources. Two sources of one site have the same groups, and so share their members.
CREATE TABLE source_groups (name TEXT NOT NULL, source TEXT NOT NULL);
CREATE INDEX source_groups_by_name ON source_groups (name); -- by hash
-- `needed` is how many of the group's members a caller must be, or be in: one, or all of them.
CREATE TABLE members (name TEXT NOT NULL, member TEXT NOT NULL, needed INTEGER NOT NULL);
CREATE INDEX members_by_name ON members (name); -- by hash
CREATE INDEX members_by_member ON members (member); -- by hash

-- Files as they were indexed, in blocks. One is kept for as long as a document has its digest.
CREATE TABLE originals (digest TEXT NOT NULL, block INTEGER NOT NULL, data BLOB NOT NULL, PRIMARY KEY (digest, block));
CREATE INDEX documents_by_original ON documents (original_digest);
