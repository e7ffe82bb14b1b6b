-- +goose Up
CREATE TABLE settings (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
);

CREATE TABLE tenants (
    id         TEXT PRIMARY KEY,
    name       TEXT NOT NULL,
    created_at TIMESTAMP NOT NULL
);

CREATE TABLE members (
    id            TEXT PRIMARY KEY,
    tenant_id     TEXT NOT NULL REFERENCES tenants ON DELETE CASCADE,
    email         TEXT NOT NULL UNIQUE,
    password_hash TEXT NOT NULL,
    role          TEXT NOT NULL,
    created_at    TIMESTAMP NOT NULL
);
CREATE INDEX members_by_tenant ON members (tenant_id, id);

-- A JWT is good only while its row is here.
CREATE TABLE sign_ins (
    id         TEXT PRIMARY KEY,
    tenant_id  TEXT NOT NULL,
    member_id  TEXT NOT NULL REFERENCES members ON DELETE CASCADE,
    expires_at TIMESTAMP NOT NULL
);
CREATE INDEX sign_ins_by_member ON sign_ins (member_id);

CREATE TABLE tokens (
    id           TEXT PRIMARY KEY,
    tenant_id    TEXT NOT NULL REFERENCES tenants ON DELETE CASCADE,
    name         TEXT NOT NULL,
    access       TEXT NOT NULL,
    secret_hash  TEXT NOT NULL UNIQUE,
    hint         TEXT NOT NULL,
    created_by   TEXT NOT NULL,
    created_at   TIMESTAMP NOT NULL,
    last_used_at TIMESTAMP
);
CREATE INDEX tokens_by_tenant ON tokens (tenant_id, id);
