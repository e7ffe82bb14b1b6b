-- +goose Up
CREATE TABLE decisions (
    tenant_id  TEXT NOT NULL REFERENCES tenants ON DELETE CASCADE,
    -- Starts with the time of the check, so the primary key serves ranges of time and expiry too.
    id         TEXT NOT NULL,
    result     TEXT NOT NULL,
    reason     TEXT NOT NULL,
    key_id     TEXT NOT NULL,
    owner      TEXT NOT NULL,
    plan       TEXT NOT NULL,
    rule       TEXT NOT NULL,
    end_user   TEXT NOT NULL,
    ip         TEXT NOT NULL,
    endpoint   TEXT NOT NULL,
    stands_for BIGINT NOT NULL,
    -- JSON: what no filter looks at.
    details    TEXT NOT NULL,
    PRIMARY KEY (tenant_id, id)
);
CREATE INDEX decisions_by_result ON decisions (tenant_id, result, id, stands_for);

-- One rule's most rejected subjects: over a minute on one node, or over an hour on all.
CREATE TABLE subject_tallies (
    tenant_id TEXT NOT NULL REFERENCES tenants ON DELETE CASCADE,
    -- Starts with the time at which the stretch begins.
    id        TEXT NOT NULL,
    seconds   BIGINT NOT NULL,
    plan      TEXT NOT NULL,
    -- Empty for the deny list.
    rule      TEXT NOT NULL,
    -- JSON.
    tally     TEXT NOT NULL,
    PRIMARY KEY (tenant_id, id)
);
CREATE INDEX subject_tallies_by_length ON subject_tallies (tenant_id, seconds, id);
