-- +goose Up
-- alert_edited or alert_deleted, for a breaker's incident that such a change has ended or is about to end. Otherwise empty.
ALTER TABLE incidents ADD COLUMN ended_by TEXT NOT NULL DEFAULT '';
