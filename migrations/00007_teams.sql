-- +goose Up
CREATE TABLE invitations (
    id          TEXT PRIMARY KEY,
    tenant_id   TEXT NOT NULL REFERENCES tenants ON DELETE CASCADE,
    -- Empty if the link works for any address.
    email       TEXT NOT NULL,
    role        TEXT NOT NULL,
    secret_hash TEXT NOT NULL UNIQUE,
    created_by  TEXT NOT NULL,
    created_at  TIMESTAMP NOT NULL,
    expires_at  TIMESTAMP NOT NULL
);
CREATE INDEX invitations_by_tenant ON invitations (tenant_id, id);

CREATE TABLE password_resets (
    secret_hash TEXT PRIMARY KEY,
    tenant_id   TEXT NOT NULL,
    member_id   TEXT NOT NULL REFERENCES members ON DELETE CASCADE,
    expires_at  TIMESTAMP NOT NULL
);
CREATE INDEX password_resets_by_member ON password_resets (member_id);

CREATE TABLE audit_entries (
    id        TEXT PRIMARY KEY,
    tenant_id TEXT NOT NULL REFERENCES tenants ON DELETE CASCADE,
    at        TIMESTAMP NOT NULL,
    actor     TEXT NOT NULL,
    action    TEXT NOT NULL,
    target    TEXT NOT NULL,
    -- JSON.
    details   TEXT NOT NULL
);
CREATE INDEX audit_entries_by_tenant ON audit_entries (tenant_id, id);
CREATE INDEX audit_entries_by_age ON audit_entries (tenant_id, at);
