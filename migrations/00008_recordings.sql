-- +goose Up
-- A block of one node's checks on one plan or, without data, a gap: a time that must not be replayed.
-- Times are Unix microseconds, and both ends are included.
CREATE TABLE recordings (
    tenant_id TEXT NOT NULL REFERENCES tenants ON DELETE CASCADE,
    -- Made by the node, so that a block sent twice is stored once.
    id        TEXT NOT NULL,
    -- Empty for a gap in all the tenant's plans.
    plan      TEXT NOT NULL,
    starts_at BIGINT NOT NULL,
    ends_at   BIGINT NOT NULL,
    -- What the block counts for against the bounds. 0 for a gap.
    weight    BIGINT NOT NULL,
    data      BYTEA,
    PRIMARY KEY (tenant_id, id)
);
CREATE INDEX recordings_by_plan ON recordings (tenant_id, plan, ends_at, weight);
CREATE INDEX recordings_by_age ON recordings (ends_at);

-- Each run of a node, and the time for which it has saved every check or a gap.
CREATE TABLE recorders (
    id          TEXT PRIMARY KEY,
    since       BIGINT NOT NULL,
    saved_until BIGINT NOT NULL,
    stopped     BOOLEAN NOT NULL
);
