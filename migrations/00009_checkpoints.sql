-- +goose Up
-- The last reading of each calendar counter in Redis, from which a loss of Redis's data is made good.
CREATE TABLE checkpoints (
    tenant_id TEXT NOT NULL REFERENCES tenants ON DELETE CASCADE,
    counter   BYTEA NOT NULL,
    owner     TEXT NOT NULL,
    used      BIGINT NOT NULL,
    -- The end of the cycle, in Unix microseconds.
    ends_at   BIGINT NOT NULL,
    -- A row is replaced only by a higher version.
    version   BIGINT NOT NULL,
    PRIMARY KEY (tenant_id, counter)
);
CREATE INDEX checkpoints_by_end ON checkpoints (ends_at);
