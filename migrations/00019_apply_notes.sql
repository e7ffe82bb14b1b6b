-- +goose Up
-- What `headgate apply` remembers of a plan or an owner, as JSON. Only that command reads it.
CREATE TABLE plan_apply_notes (
    tenant_id TEXT NOT NULL,
    name      TEXT NOT NULL,
    note      TEXT NOT NULL,
    PRIMARY KEY (tenant_id, name),
    FOREIGN KEY (tenant_id, name) REFERENCES plans (tenant_id, name) ON DELETE CASCADE
);

CREATE TABLE owner_apply_notes (
    tenant_id TEXT NOT NULL,
    name      TEXT NOT NULL,
    note      TEXT NOT NULL,
    PRIMARY KEY (tenant_id, name),
    FOREIGN KEY (tenant_id, name) REFERENCES owners (tenant_id, name) ON DELETE CASCADE
);
