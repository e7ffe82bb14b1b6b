-- +goose Up
CREATE TABLE plans (
    tenant_id TEXT NOT NULL REFERENCES tenants ON DELETE CASCADE,
    name      TEXT NOT NULL,
    version   BIGINT NOT NULL,
    -- JSON: how far each adaptive rule has fallen.
    falls     TEXT NOT NULL,
    PRIMARY KEY (tenant_id, name)
);

-- Versions outlive their plan, so a number is never used twice for one name.
CREATE TABLE plan_versions (
    tenant_id     TEXT NOT NULL REFERENCES tenants ON DELETE CASCADE,
    name          TEXT NOT NULL,
    version       BIGINT NOT NULL,
    rule_count    BIGINT NOT NULL,
    restored_from BIGINT NOT NULL,
    author        TEXT NOT NULL,
    created_at    TIMESTAMP NOT NULL,
    spec          TEXT NOT NULL,
    PRIMARY KEY (tenant_id, name, version)
);

CREATE TABLE api_keys (
    id           TEXT PRIMARY KEY,
    tenant_id    TEXT NOT NULL REFERENCES tenants ON DELETE CASCADE,
    name         TEXT NOT NULL,
    plan         TEXT NOT NULL,
    owner        TEXT NOT NULL,
    hint         TEXT NOT NULL,
    reports_load BOOLEAN NOT NULL,
    created_at   TIMESTAMP NOT NULL,
    expires_at   TIMESTAMP,
    revoked_at   TIMESTAMP
);
CREATE INDEX api_keys_by_tenant ON api_keys (tenant_id, id);
CREATE INDEX api_keys_by_plan ON api_keys (tenant_id, plan);
CREATE INDEX api_keys_by_owner ON api_keys (tenant_id, owner);

CREATE TABLE key_secrets (
    hash      TEXT PRIMARY KEY,
    tenant_id TEXT NOT NULL,
    key_id    TEXT NOT NULL REFERENCES api_keys ON DELETE CASCADE,
    -- The end of the grace period, once the key has been rotated.
    ends_at   TIMESTAMP
);
CREATE INDEX key_secrets_by_key ON key_secrets (key_id);

CREATE TABLE owners (
    tenant_id  TEXT NOT NULL REFERENCES tenants ON DELETE CASCADE,
    name       TEXT NOT NULL,
    plan       TEXT NOT NULL,
    terms      TEXT NOT NULL,
    updated_at TIMESTAMP NOT NULL,
    PRIMARY KEY (tenant_id, name)
);

-- Every edit holds this one row's lock until it commits, so revisions commit in order and a node
-- that polls for later ones misses none.
CREATE TABLE catalog_revision (revision BIGINT NOT NULL);
INSERT INTO catalog_revision VALUES (0);

CREATE TABLE catalog_changes (
    revision  BIGINT NOT NULL,
    tenant_id TEXT NOT NULL,
    kind      TEXT NOT NULL,
    name      TEXT NOT NULL
);
CREATE INDEX catalog_changes_by_revision ON catalog_changes (revision);
