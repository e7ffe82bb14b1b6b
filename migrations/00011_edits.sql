-- +goose Up
ALTER TABLE members ADD COLUMN resets BIGINT NOT NULL DEFAULT 0;

-- Why the channel's notices do not arrive, or empty if they do.
ALTER TABLE channels ADD COLUMN failing TEXT NOT NULL DEFAULT '';
-- The recipients that have had a pending delivery already, one on each line.
ALTER TABLE deliveries ADD COLUMN reached TEXT NOT NULL DEFAULT '';

-- The counter's id, by which a reset finds its marks.
ALTER TABLE quota_marks ADD COLUMN counter TEXT NOT NULL DEFAULT '';
CREATE INDEX quota_marks_by_counter ON quota_marks (tenant_id, counter);
