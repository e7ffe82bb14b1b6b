-- +goose Up
CREATE TABLE alerts (
    id         TEXT PRIMARY KEY,
    tenant_id  TEXT NOT NULL REFERENCES tenants ON DELETE CASCADE,
    -- Every write raises it, so of the nodes that read one state only one can change it.
    revision   BIGINT NOT NULL,
    -- JSON: what the tenant chose, and where evaluation stands.
    settings   TEXT NOT NULL,
    status     TEXT NOT NULL,
    -- Copies from the JSON, for finding the alerts that need evaluating.
    type       TEXT NOT NULL,
    window_ms  BIGINT NOT NULL,
    open       BOOLEAN NOT NULL,
    created_at TIMESTAMP NOT NULL
);
CREATE INDEX alerts_by_tenant ON alerts (tenant_id, id);
CREATE INDEX alerts_by_window ON alerts (window_ms);
CREATE INDEX alerts_open ON alerts (id) WHERE open;

-- Counters that nodes watch: rounds of evaluation, and edits of quota alerts.
CREATE TABLE alert_counters (
    name  TEXT PRIMARY KEY,
    value BIGINT NOT NULL
);
INSERT INTO alert_counters VALUES ('rounds', 0), ('quota_edits', 0);

-- An incident outlives its alert.
CREATE TABLE incidents (
    id           TEXT PRIMARY KEY,
    tenant_id    TEXT NOT NULL REFERENCES tenants ON DELETE CASCADE,
    alert_id     TEXT NOT NULL,
    alert        TEXT NOT NULL,
    type         TEXT NOT NULL,
    state        TEXT NOT NULL,
    threshold    DOUBLE PRECISION NOT NULL,
    started_at   TIMESTAMP NOT NULL,
    ended_at     TIMESTAMP,
    -- JSON. End users' ids and addresses are kept apart, so that they can be erased early.
    cause        TEXT NOT NULL,
    subjects     TEXT,
    overflow     BIGINT NOT NULL
);
CREATE INDEX incidents_by_tenant ON incidents (tenant_id, id);
CREATE INDEX incidents_by_alert ON incidents (tenant_id, alert_id, id);
CREATE INDEX incidents_by_end ON incidents (ended_at);
CREATE INDEX incidents_with_subjects ON incidents (started_at) WHERE subjects IS NOT NULL;

CREATE TABLE incident_events (
    incident_id TEXT NOT NULL REFERENCES incidents ON DELETE CASCADE,
    -- The alert's revision, which orders events whatever the nodes' clocks say.
    revision    BIGINT NOT NULL,
    tenant_id   TEXT NOT NULL,
    type        TEXT NOT NULL,
    at          TIMESTAMP NOT NULL,
    notified    BIGINT NOT NULL,
    reading     TEXT,
    PRIMARY KEY (incident_id, revision)
);

-- One row for each counter that has set off a quota alert in its present period.
CREATE TABLE quota_marks (
    id         TEXT PRIMARY KEY,
    tenant_id  TEXT NOT NULL REFERENCES tenants ON DELETE CASCADE,
    period_end TIMESTAMP NOT NULL
);
CREATE INDEX quota_marks_by_tenant ON quota_marks (tenant_id);
CREATE INDEX quota_marks_by_end ON quota_marks (period_end);
