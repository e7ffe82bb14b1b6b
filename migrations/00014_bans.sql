-- +goose Up
-- The counter store has the bans. These rows say whose each is, which its digests do not tell.
CREATE TABLE bans (
    tenant_id TEXT NOT NULL REFERENCES tenants ON DELETE CASCADE,
    id        TEXT NOT NULL,
    owner     TEXT NOT NULL,
    plan      TEXT NOT NULL,
    rule      TEXT NOT NULL,
    -- Emptied once it is older than the retention of decisions.
    subject   TEXT NOT NULL,
    -- JSON: the ban's claim, and what else lifting it resets.
    claims    TEXT NOT NULL,
    seen_at   TIMESTAMP NOT NULL,
    ends_at   TIMESTAMP NOT NULL,
    PRIMARY KEY (tenant_id, id)
);
CREATE INDEX bans_by_end ON bans (ends_at);
