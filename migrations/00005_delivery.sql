-- +goose Up
CREATE TABLE channels (
    id         TEXT PRIMARY KEY,
    tenant_id  TEXT NOT NULL REFERENCES tenants ON DELETE CASCADE,
    name       TEXT NOT NULL,
    type       TEXT NOT NULL,
    -- JSON: what the type needs in order to send, secrets included.
    target     TEXT NOT NULL,
    created_at TIMESTAMP NOT NULL
);
CREATE INDEX channels_by_tenant ON channels (tenant_id, id);

-- Pending rows are the outbox; the others are the delivery log.
CREATE TABLE deliveries (
    id           TEXT PRIMARY KEY,
    tenant_id    TEXT NOT NULL,
    channel_id   TEXT NOT NULL REFERENCES channels ON DELETE CASCADE,
    thread       TEXT NOT NULL,
    -- Orders the pending rows of a channel and thread. Ids cannot, since nodes' clocks differ.
    turn         BIGINT NOT NULL,
    type         TEXT NOT NULL,
    payload      TEXT NOT NULL,
    status       TEXT NOT NULL,
    attempts     INTEGER NOT NULL,
    last_error   TEXT NOT NULL,
    created_at   TIMESTAMP NOT NULL,
    next_try_at  TIMESTAMP,
    leased_until TIMESTAMP,
    finished_at  TIMESTAMP
);
CREATE INDEX deliveries_by_tenant ON deliveries (tenant_id, id);
CREATE INDEX deliveries_by_channel ON deliveries (channel_id, id);
CREATE INDEX deliveries_by_thread ON deliveries (tenant_id, thread, id);
CREATE INDEX deliveries_due ON deliveries (next_try_at) WHERE status = 'pending';
CREATE INDEX deliveries_in_turn ON deliveries (channel_id, thread, turn) WHERE status = 'pending';
CREATE INDEX deliveries_by_age ON deliveries (finished_at) WHERE finished_at IS NOT NULL;
