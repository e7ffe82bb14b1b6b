-- +goose Up
-- Times that are BIGINT are in Unix microseconds, by the counter store's clock.

-- The database's copy of each counter that an owner is billed by.
CREATE TABLE books (
    tenant_id TEXT NOT NULL REFERENCES tenants ON DELETE CASCADE,
    counter   BYTEA NOT NULL,
    owner     TEXT NOT NULL,
    rule      TEXT NOT NULL,
    -- JSON: the plan, the calendar and the cycles that are not final.
    state     TEXT NOT NULL,
    -- The end of the last final cycle.
    closed_at BIGINT NOT NULL,
    -- When the next cycle becomes final, or 0 if none is open.
    due_at    BIGINT NOT NULL,
    -- A row is replaced only by a higher version.
    version   BIGINT NOT NULL,
    PRIMARY KEY (tenant_id, counter)
);
CREATE INDEX books_by_due ON books (due_at, tenant_id, counter) WHERE due_at > 0;

CREATE TABLE statements (
    tenant_id TEXT NOT NULL REFERENCES tenants ON DELETE CASCADE,
    id        TEXT NOT NULL,
    owner     TEXT NOT NULL,
    plan      TEXT NOT NULL,
    rule      TEXT NOT NULL,
    starts_at BIGINT NOT NULL,
    ends_at   BIGINT NOT NULL,
    used      BIGINT NOT NULL,
    credits   BIGINT NOT NULL,
    overage   BIGINT NOT NULL,
    final     BOOLEAN NOT NULL,
    version   BIGINT NOT NULL,
    PRIMARY KEY (tenant_id, id)
);
CREATE INDEX statements_by_owner ON statements (tenant_id, owner, id);

ALTER TABLE channels ADD COLUMN statements BOOLEAN NOT NULL DEFAULT FALSE;

-- Final statements that wait for room in a channel's outbox.
CREATE TABLE statement_notices (
    channel_id   TEXT NOT NULL REFERENCES channels ON DELETE CASCADE,
    statement_id TEXT NOT NULL,
    tenant_id    TEXT NOT NULL,
    PRIMARY KEY (channel_id, statement_id)
);

CREATE TABLE grants (
    tenant_id       TEXT NOT NULL REFERENCES tenants ON DELETE CASCADE,
    -- Counts the tenant's grants, and names this one in the counter store.
    serial          BIGINT NOT NULL,
    id              TEXT NOT NULL,
    owner           TEXT NOT NULL,
    rule            TEXT NOT NULL,
    amount          BIGINT NOT NULL,
    -- Filled in when the grant leaves its wallet. Until then the wallet has the figure.
    used            BIGINT NOT NULL,
    note            TEXT NOT NULL,
    idempotency_key TEXT NOT NULL,
    created_at      TIMESTAMP NOT NULL,
    expires_at      TIMESTAMP,
    voided_at       TIMESTAMP,
    PRIMARY KEY (tenant_id, serial)
);
CREATE UNIQUE INDEX grants_by_owner ON grants (tenant_id, owner, id);
CREATE UNIQUE INDEX grants_by_key ON grants (tenant_id, owner, idempotency_key) WHERE idempotency_key <> '';

-- The database's copy of each owner's wallet for one rule.
CREATE TABLE wallets (
    tenant_id   TEXT NOT NULL REFERENCES tenants ON DELETE CASCADE,
    owner       TEXT NOT NULL,
    rule        TEXT NOT NULL,
    -- JSON: the grants that still matter. Only granting and voiding write this and last_serial.
    grants      TEXT NOT NULL,
    last_serial BIGINT NOT NULL,
    -- JSON: what the counter store last said of each. It is replaced only by a higher version.
    spent       TEXT NOT NULL,
    version     BIGINT NOT NULL,
    PRIMARY KEY (tenant_id, owner, rule)
);

-- Each running node adds to its beats. One that stops without removing its row may have left changes uncopied.
CREATE TABLE billing_nodes (
    id    TEXT NOT NULL PRIMARY KEY,
    beats BIGINT NOT NULL
);
