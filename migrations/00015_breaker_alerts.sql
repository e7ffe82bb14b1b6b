-- +goose Up
-- JSON, for a breaker's incident. It is not part of cause, where nodes of the first release refuse what they do not know.
ALTER TABLE incidents ADD COLUMN breaker TEXT;
CREATE INDEX incidents_of_open_breakers ON incidents (tenant_id, alert_id) WHERE breaker IS NOT NULL AND ended_at IS NULL;

-- The breakers that keep an incident firing, with what it takes to read each from the counter store.
CREATE TABLE open_breakers (
    alert_id    TEXT NOT NULL,
    counter     TEXT NOT NULL,
    tenant_id   TEXT NOT NULL REFERENCES tenants ON DELETE CASCADE,
    incident_id TEXT NOT NULL,
    plan        TEXT NOT NULL,
    rule        TEXT NOT NULL,
    owner       TEXT NOT NULL,
    claim       TEXT NOT NULL,
    PRIMARY KEY (tenant_id, alert_id, counter)
);

INSERT INTO alert_counters VALUES ('breaker_rounds', 0);
