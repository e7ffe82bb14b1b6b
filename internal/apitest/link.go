package apitest

import (
	"testing"
	"time"

	"github.com/headgate-quota/headgate/internal/node"
	"github.com/headgate-quota/headgate/internal/testserver"
)

// FarAway is a round trip at which 170 statements take longer than one call to the database may.
const FarAway = 30 * time.Millisecond

// DatabaseLink is the way from a node to PostgreSQL, which a test can cut or delay.
type DatabaseLink struct {
	*testserver.Proxy
	directURL string
}

// Shared is the option Shared, through this link.
func (l *DatabaseLink) Shared(t testing.TB, config *node.Config) {
	Shared(t, config)
	l.Insert(t, config)
}

// Insert is an option that puts the link in front of the database which the node has already.
func (l *DatabaseLink) Insert(t testing.TB, config *node.Config) {
	l.directURL = config.DatabaseURL
	l.Proxy, config.DatabaseURL = testserver.StartProxyFor(t, l.directURL)
}

// Bypass is an option for another node, which reaches the same database without the link.
func (l *DatabaseLink) Bypass(_ testing.TB, config *node.Config) { config.DatabaseURL = l.directURL }
