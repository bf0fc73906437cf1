-- The tables of stores/embedded/schema.sql, which says what each is for. Text sorts by its bytes, as it does there.
-- A B-tree takes no value over 2,700 bytes, so users' text is indexed by hash or SP-GiST.

CREATE TABLE openbook_format (version integer NOT NULL);
CREATE TABLE state (key text COLLATE "C" PRIMARY KEY, value text NOT NULL);
CREATE TABLE sources (name text COLLATE "C" PRIMARY KEY, body text NOT NULL);
CREATE TABLE generations (id bigserial PRIMARY KEY, recipe text NOT NULL, is_current integer NOT NULL);

CREATE TABLE audiences (id bigserial PRIMARY KEY, allow text COLLATE "C" NOT NULL, EXCLUDE USING hash (allow WITH =));
CREATE TABLE audience_groups (name text COLLATE "C" NOT NULL, audience bigint NOT NULL);
CREATE INDEX ON audience_groups USING spgist (name);
INSERT INTO audiences VALUES (0, '[]');

CREATE TABLE documents (
    key bigserial PRIMARY KEY,
    id text COLLATE "C" NOT NULL,
    source text COLLATE "C",
    audience bigint NOT NULL,
    staged_for bigint,
    digest text NOT NULL,
    fingerprint text NOT NULL,
    own_allow text NOT NULL,
    own_metadata text NOT NULL,
    metadata text NOT NULL,
    title text COLLATE "C" NOT NULL,
    pages text NOT NULL,
    EXCLUDE USING hash (id WITH =)
);
CREATE INDEX ON documents (source);

CREATE TABLE texts (document bigint NOT NULL, block integer NOT NULL, utf8 bytea NOT NULL, PRIMARY KEY (document, block));

CREATE TABLE facts (
    document bigint NOT NULL,
    key text COLLATE "C" NOT NULL,
    kind text NOT NULL,
    word text COLLATE "C" NOT NULL,
    number numeric NOT NULL
);
CREATE INDEX ON facts USING spgist (word) WHERE kind = 'string';
CREATE INDEX ON facts (kind, number);
CREATE INDEX ON facts (document);

CREATE TABLE chunks (
    id bigserial PRIMARY KEY,
    generation bigint NOT NULL,
    document bigint NOT NULL,
    place integer NOT NULL,
    is_pending integer NOT NULL,
    text_start bigint NOT NULL,
    text_end bigint NOT NULL,
    shown_start bigint NOT NULL,
    shown_end bigint NOT NULL,
    heading text NOT NULL,
    table_header text NOT NULL,
    context text NOT NULL,
    vector_key bytea NOT NULL
);
CREATE INDEX ON chunks (document, generation);
CREATE INDEX ON chunks (vector_key);
CREATE INDEX ON chunks (generation, id) WHERE is_pending = 1;

CREATE TABLE vectors (key bytea PRIMARY KEY, halves bytea NOT NULL);
CREATE TABLE released_vectors (key bytea PRIMARY KEY);

CREATE TABLE changes (
    seq bigserial PRIMARY KEY,
    stamp bigint NOT NULL,
    generation bigint NOT NULL,
    target text NOT NULL,
    chunk bigint NOT NULL,
    is_added integer NOT NULL
);
CREATE INDEX ON changes (generation, target, seq);

-- Derived, and written in the same transaction. Each generation has an HNSW index of its own dimension over its rows.
CREATE TABLE embeddings (
    chunk bigint PRIMARY KEY,
    document bigint NOT NULL,
    audience bigint NOT NULL,
    generation bigint NOT NULL,
    embedding halfvec NOT NULL
);
ALTER TABLE embeddings ALTER embedding SET STORAGE MAIN;
CREATE INDEX ON embeddings (audience, generation);
CREATE INDEX ON embeddings (document, generation);
