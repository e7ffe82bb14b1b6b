-- +goose Up
-- The defaults are for nodes of earlier releases, which make keys without these columns.
ALTER TABLE api_keys ADD COLUMN enabled BOOLEAN NOT NULL DEFAULT TRUE;
-- Each is JSON, or empty for none.
ALTER TABLE api_keys ADD COLUMN attrs TEXT NOT NULL DEFAULT '';
ALTER TABLE api_keys ADD COLUMN meta TEXT NOT NULL DEFAULT '';
ALTER TABLE api_keys ADD COLUMN allowed_ips TEXT NOT NULL DEFAULT '';
