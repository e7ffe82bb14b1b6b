// Package migrations embeds the schema. One set of files serves PostgreSQL and SQLite, so they keep to
// the SQL that both accept. Times are UTC. A released file is never edited: add a new one.
package migrations

import "embed"

// Files holds the goose migrations.
//
//go:embed *.sql
var Files embed.FS
