-- +goose Up
-- The counts of one tenant, shard and stretch of time. Several blocks may share all three; they add up.
CREATE TABLE usage_blocks (
    tenant_id TEXT NOT NULL REFERENCES tenants ON DELETE CASCADE,
    -- How many seconds the block covers.
    width     INTEGER NOT NULL,
    -- 1 once a block of the next width includes these counts.
    rolled    INTEGER NOT NULL,
    -- -1 for the summary by plan and rule, else a hash of the keys within.
    shard     INTEGER NOT NULL,
    -- Unix seconds.
    starts_at BIGINT NOT NULL,
    data      BYTEA NOT NULL
);
CREATE INDEX usage_blocks_by_tenant ON usage_blocks (tenant_id, width, rolled, shard, starts_at);
CREATE INDEX usage_blocks_by_age ON usage_blocks (width, rolled, shard, starts_at);

-- The last batch that each run of a node has stored, so that a batch sent twice is stored once.
CREATE TABLE usage_writers (
    id         TEXT PRIMARY KEY,
    last_batch BIGINT NOT NULL,
    written_at BIGINT NOT NULL
);

CREATE TABLE usage_last_use (
    tenant_id TEXT NOT NULL REFERENCES tenants ON DELETE CASCADE,
    key_id    TEXT NOT NULL,
    used_at   BIGINT NOT NULL,
    PRIMARY KEY (tenant_id, key_id)
);
