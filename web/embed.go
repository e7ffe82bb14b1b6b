// Package web holds the admin UI's build, which is committed so that a Go build needs no Node.
package web

import (
	"embed"
	"io/fs"
)

//go:embed dist
var dist embed.FS

// Files has index.html at its root. Those in assets/ have a hash of their content in their names.
var Files, _ = fs.Sub(dist, "dist") // fails only for a malformed name
