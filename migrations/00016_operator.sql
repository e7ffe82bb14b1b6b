-- +goose Up
ALTER TABLE tenants ADD COLUMN suspended BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE tenants ADD COLUMN suspension_reason TEXT NOT NULL DEFAULT '';
-- JSON: the ceilings that this tenant has in place of the settings. Empty if there are none.
ALTER TABLE tenants ADD COLUMN ceilings TEXT NOT NULL DEFAULT '';
-- Its deletion has begun, so it can get no new plan or key.
ALTER TABLE tenants ADD COLUMN deleting BOOLEAN NOT NULL DEFAULT FALSE;

-- What each running node last said of itself, for the operator's status.
CREATE TABLE nodes (
    id          TEXT PRIMARY KEY,
    reported_at TIMESTAMP NOT NULL,
    -- JSON.
    report      TEXT NOT NULL
);
