-- +goose Up
-- Recent sends to one bot or mailbox. All tenants share a row, as they share the bot's rate.
CREATE TABLE allowances (
    -- A digest, since a bot's URL is a secret.
    id           TEXT PRIMARY KEY,
    -- JSON: the times of the sends, in microseconds.
    uses         TEXT NOT NULL,
    paused_until TIMESTAMP NOT NULL,
    expires_at   TIMESTAMP NOT NULL
);
CREATE INDEX allowances_by_age ON allowances (expires_at);

-- An address that an earlier release put on a channel has no row here, and needs no confirmation.
CREATE TABLE recipients (
    channel_id  TEXT NOT NULL REFERENCES channels ON DELETE CASCADE,
    -- In lower case.
    address     TEXT NOT NULL,
    tenant_id   TEXT NOT NULL,
    confirmed   BOOLEAN NOT NULL,
    -- Of the latest link that was mailed, at asked_at.
    secret_hash TEXT UNIQUE,
    asked_at    TIMESTAMP,
    last_error  TEXT NOT NULL,
    PRIMARY KEY (channel_id, address)
);
CREATE INDEX recipients_by_tenant ON recipients (tenant_id, address);

-- What a channel may have triggered in PagerDuty and has not resolved.
CREATE TABLE open_pages (
    channel_id TEXT NOT NULL REFERENCES channels ON DELETE CASCADE,
    dedup_key  TEXT NOT NULL,
    tenant_id  TEXT NOT NULL,
    PRIMARY KEY (channel_id, dedup_key)
);

-- The JWT key has the second name while it is encrypted. A node of an earlier release then can neither find the first
-- nor add it, so it does not start. Otherwise it would sign with a value that anyone can read in the database.
CREATE UNIQUE INDEX settings_one_signing_key ON settings ((substr(name, 1, 11))) WHERE name IN ('signing_key', 'signing_key_encrypted');
