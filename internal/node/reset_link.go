package node

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/httpapi"
)

// lastURL is the setting in which a server leaves its address for `headgate reset-password`.
const lastURL = "last_url"

func (n *Node) publishURL(ctx context.Context) error {
	url := n.PublicURL()
	if strings.TrimSpace(n.config.PublicURL) == "" {
		url = n.config.URLOf(n.address)
	}
	if err := n.services.DB.Set(ctx, database.Setting{Name: lastURL, Value: url}); err != nil {
		n.config.Logger.Warn("reset-password may print links to an earlier address", "error", err)
	}
	return nil
}

// ResetLink makes a link that resets a member's password. It opens only the database, so it works
// beside a running server.
func ResetLink(ctx context.Context, settings Settings, email string) (link string, err error) {
	logger := slog.New(slog.DiscardHandler)
	n := &Node{config: Config{Settings: settings, Logger: logger}, services: httpapi.Services{Logger: logger, Now: time.Now}}
	defer func() { err = errors.Join(err, n.Close()) }()
	for _, step := range []func(context.Context) error{n.requireDatabase, n.openDatabase, n.adoptURL, n.openTenants} {
		if err := step(ctx); err != nil {
			return "", err
		}
	}
	return n.services.Tenants.ResetLink(ctx, email)
}

// requireDatabase keeps a wrong folder from getting a new, empty database.
func (n *Node) requireDatabase(context.Context) error {
	if _, err := os.Stat(database.SQLiteFile(n.config.DataDir)); err == nil || n.config.DatabaseURL != "" {
		return nil
	}
	return wrong("DATA_DIR", fmt.Errorf("there is no Headgate database in %s; give the server's data folder, or its HEADGATE_DATABASE_URL", n.config.DataDir))
}

func (n *Node) adoptURL(ctx context.Context) (err error) {
	if strings.TrimSpace(n.config.PublicURL) == "" {
		n.config.PublicURL, err = n.services.DB.Get(ctx, lastURL)
	}
	return err
}
