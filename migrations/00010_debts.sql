-- +goose Up
-- Calendar usage that a node admitted while Redis was down, and had not charged there when it stopped.
CREATE TABLE debts (
    tenant_id  TEXT NOT NULL REFERENCES tenants ON DELETE CASCADE,
    -- Redis remembers this for a while after the charge, so two nodes cannot both make it.
    id         BYTEA NOT NULL,
    owner      TEXT NOT NULL,
    -- The counter, its rule and the amount, as JSON.
    claim      TEXT NOT NULL,
    -- After this, in Unix microseconds, the debt is no longer charged.
    expires_at BIGINT NOT NULL,
    PRIMARY KEY (tenant_id, id)
);
