package node

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/limiter/local"
)

// lockDataDir refuses a second process, which would count on its own and so double every limit.
func (n *Node) lockDataDir(context.Context) error {
	if n.config.DatabaseURL != "" && n.config.RedisURL != "" {
		return nil
	}
	if err := os.MkdirAll(n.config.DataDir, 0o700); err != nil {
		return wrong("DATA_DIR", err)
	}
	lock := flock.New(filepath.Join(n.config.DataDir, "lock"))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		err = fmt.Errorf("another Headgate is using %s; several nodes need HEADGATE_DATABASE_URL and HEADGATE_REDIS_URL", n.config.DataDir)
	}
	if err != nil {
		return wrong("DATA_DIR", err)
	}
	n.onClose(lock.Close)
	return nil
}

func (n *Node) openDatabase(ctx context.Context) (err error) {
	setting, open, place := "DATA_DIR", database.OpenSQLite, n.config.DataDir
	if n.config.DatabaseURL != "" {
		setting, open, place = "DATABASE_URL", database.OpenPostgres, n.config.DatabaseURL
	}
	if n.services.DB, err = open(ctx, place, n.config.Logger); err != nil {
		return wrong(setting, err)
	}
	n.onClose(n.services.DB.Close)
	return nil
}

func (n *Node) openCounters(ctx context.Context) (err error) {
	if n.config.RedisURL == "" {
		n.memory, err = n.openMemory()
		n.services.Counters = n.memory
	} else {
		n.services.Counters, err = n.openShared(ctx)
	}
	if err == nil {
		n.onClose(n.services.Counters.Close)
	}
	return err
}

func (n *Node) openShared(ctx context.Context) (*local.Fallback, error) {
	// Nodes that share a database are one deployment, whoever else uses their Redis.
	deployment, err := n.services.DB.Remember(ctx, "deployment", rand.Text())
	if err != nil {
		return nil, err
	}
	if n.redis, err = n.openRedis(); err != nil {
		return nil, err
	}
	n.redis.Start()
	n.fallback = local.Wrap(ctx, n.redis, deployment, n.config.Now)
	return n.fallback, nil
}
