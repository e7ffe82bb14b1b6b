-- +goose Up
-- A person signs in, and has a row in members for each of their teams.
CREATE TABLE people (
    id             TEXT PRIMARY KEY,
    email          TEXT NOT NULL,
    -- Whether the provider vouched for the address. Nobody does for an account with a password.
    email_verified BOOLEAN NOT NULL DEFAULT FALSE,
    -- Empty for someone who signs in only through the provider.
    password_hash  TEXT NOT NULL,
    resets         BIGINT NOT NULL DEFAULT 0,
    -- Who they are at the provider, or empty.
    issuer         TEXT NOT NULL DEFAULT '',
    subject        TEXT NOT NULL DEFAULT '',
    provider_email TEXT NOT NULL DEFAULT ''
);
-- An address finds only an account with a password, so registering one keeps nobody from the provider's sign-in.
CREATE UNIQUE INDEX people_with_passwords ON people (email) WHERE password_hash <> '';
CREATE UNIQUE INDEX people_at_providers ON people (issuer, subject) WHERE subject <> '';
CREATE INDEX people_by_email ON people (email);

INSERT INTO people (id, email, password_hash, resets) SELECT id, email, password_hash, resets FROM members;
ALTER TABLE members DROP COLUMN resets;

-- members.email and members.password_hash are now only for nodes of the first release: see tenant/first_release.go.
-- Those nodes make members without a person.
ALTER TABLE members ADD COLUMN person_id TEXT REFERENCES people;
ALTER TABLE members ADD COLUMN pinned_hash TEXT NOT NULL DEFAULT ''
    CONSTRAINT change_this_password_on_a_new_node CHECK (pinned_hash IN ('', password_hash));
UPDATE members SET person_id = id;
CREATE UNIQUE INDEX members_by_person ON members (person_id, tenant_id);

-- Read members through this view, which has each one's real address.
CREATE VIEW memberships AS
SELECT members.id, members.tenant_id, members.person_id, COALESCE(people.email, members.email) AS email, members.role, members.created_at
FROM members LEFT JOIN people ON people.id = members.person_id;

-- The id of the sign-in that this one was switched from, or empty for the one that began with a login.
ALTER TABLE sign_ins ADD COLUMN origin_id TEXT NOT NULL DEFAULT '';

ALTER TABLE tokens ADD COLUMN expires_at TIMESTAMP;
