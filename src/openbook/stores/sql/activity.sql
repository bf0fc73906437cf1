-- What the server's users do, written as schema_2.sql is. A folder keeps these tables in a file of their own, since
-- SQLite takes one writer at a time and a saved turn must not wait for indexing.
-- Ids are random text, so that a copy needs no sequence set.

-- Only a digest of the cookie is stored. The claims (JSON) are the user's name, address and groups.
CREATE TABLE sign_ins (digest TEXT PRIMARY KEY, owner TEXT NOT NULL, claims TEXT NOT NULL, expires TEXT NOT NULL);

-- The client chooses a conversation's id, so it is unique only for its owner.
CREATE TABLE turns (
    id TEXT PRIMARY KEY,
    owner TEXT NOT NULL,
    conversation TEXT NOT NULL,
    asked TEXT NOT NULL,
    question TEXT NOT NULL,
    answer TEXT -- JSON, or NULL once it is erased
);
CREATE INDEX turns_by_conversation ON turns (owner, conversation, asked);

-- For gaps and usage, and so with no asker. Only an unanswered question has its text, and later its vector.
CREATE TABLE questions (
    id TEXT PRIMARY KEY,
    asked TEXT NOT NULL,
    question TEXT,
    halves BLOB,
    outcome TEXT NOT NULL,
    milliseconds INTEGER NOT NULL,
    input_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    cost REAL
);
CREATE INDEX questions_by_time ON questions (asked);

-- The body (JSON) has the question, the answer that was given, and the correction.
CREATE TABLE feedback (id TEXT PRIMARY KEY, given TEXT NOT NULL, owner TEXT, state TEXT NOT NULL, body TEXT NOT NULL);

CREATE TABLE audit (
    id TEXT PRIMARY KEY,
    happened TEXT NOT NULL,
    actor TEXT,
    action TEXT NOT NULL,
    subject TEXT NOT NULL,
    details TEXT NOT NULL -- JSON
);
CREATE INDEX audit_by_time ON audit (happened);
