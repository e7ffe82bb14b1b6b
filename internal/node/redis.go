package node

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/headgate-quota/headgate/internal/limiter/redisconn"
	"github.com/headgate-quota/headgate/internal/limiter/redisstore"
	"github.com/headgate-quota/headgate/internal/quota/checkpoint"
)

// RedisSettings are embedded in Settings.
type RedisSettings struct {
	RedisURL     string        `placeholder:"redis://…" help:"Keep counters in Redis, shared by all nodes. Default: in this process."`
	RedisMode    string        `default:"single" help:"How Redis is deployed: single, sentinel or cluster."`
	RedisCAFile  string        `placeholder:"FILE" help:"For a rediss:// URL, trust the authorities in this PEM file in place of the system's."`
	RedisTimeout time.Duration `default:"100ms" help:"How long a check waits for Redis, or for the database about a key that it has not seen."`
}

func (s *RedisSettings) validateRedis() error {
	if s.RedisTimeout < time.Millisecond {
		return wrong("REDIS_TIMEOUT", fmt.Errorf("must be at least 1ms, not %v", s.RedisTimeout))
	}
	if s.RedisCAFile != "" && s.RedisURL == "" {
		return wrong("REDIS_CA_FILE", errors.New("needs HEADGATE_REDIS_URL"))
	}
	return oneOf("REDIS_MODE", s.RedisMode, "single", "sentinel", "cluster")
}

func (n *Node) openRedis() (_ *redisstore.Store, err error) {
	config := redisconn.Config{
		URL: n.config.RedisURL, Mode: n.config.RedisMode, Timeout: n.config.RedisTimeout, Logger: n.config.Logger.With("setting", "HEADGATE_REDIS_URL"),
	}
	if n.config.RedisCAFile != "" {
		if config.Authorities, err = readAuthorities("REDIS_CA_FILE", n.config.RedisCAFile); err != nil {
			return nil, err
		}
	}
	shared, err := redisstore.New(redisstore.Config{Config: config, Now: n.config.Now})
	if err != nil {
		return nil, wrong("REDIS_URL", err)
	}
	return shared, nil
}

func (n *Node) openCheckpoints(context.Context) error {
	if n.redis == nil {
		return nil
	}
	env := n.loopEnv()
	env.Speedup = 0 // checkpoints keep their pace in tests too
	keeper := checkpoint.Open(env, n.redis, n.fallback, n.services.Billing.Sweep)
	n.listeners = append(n.listeners, keeper)
	n.onClose(keeper.Close)
	return nil
}
