package node

import (
	"fmt"
	"time"

	"github.com/headgate-quota/headgate/internal/limiter"
)

// RedisSettings are embedded in Settings.
type RedisSettings struct {
	RedisURL     string        `placeholder:"redis://…" help:"Keep counters in Redis, shared by all nodes. Default: in this process."`
	RedisMode    string        `default:"single" help:"How Redis is deployed: single."`
	RedisTimeout time.Duration `default:"100ms" help:"How long a check waits for Redis, or for the database about a key that it has not seen."`
}

func (s *RedisSettings) validateRedis() error {
	if s.RedisTimeout < time.Millisecond {
		return wrong("REDIS_TIMEOUT", fmt.Errorf("must be at least 1ms, not %v", s.RedisTimeout))
	}
	return oneOf("REDIS_MODE", s.RedisMode, "single")
}

func (n *Node) openRedis() (*limiter.Redis, error) {
	shared, err := limiter.OpenRedis(limiter.RedisConfig{
		URL: n.config.RedisURL, Mode: n.config.RedisMode, Timeout: n.config.RedisTimeout, Now: n.config.Now,
		Logger: n.config.Logger.With("setting", "HEADGATE_REDIS_URL"),
	})
	if err != nil {
		return nil, wrong("REDIS_URL", err)
	}
	return shared, nil
}
