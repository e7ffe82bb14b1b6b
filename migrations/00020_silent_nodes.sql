-- +goose Up
-- How many sweeps there have been for this node since its last beat.
ALTER TABLE billing_nodes ADD COLUMN sweeps BIGINT NOT NULL DEFAULT 0;
