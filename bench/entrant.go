package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"time"

	"github.com/headgate-quota/headgate/bench/internal/load"
	"github.com/headgate-quota/headgate/bench/internal/server"
)

// kind is a server that the benchmark can drive.
type kind int

const (
	headgateOnRedis kind = iota
	headgateOnCallgrind
	headgateEmbedded
	// goClient and plainGoClient are Headgate on Redis, called by the Go client with and without its shortcuts.
	goClient
	plainGoClient
	otherBuild
	ginFloor
	ginRedisRate
	envoyRatelimit
)

// entrant is a contender with its servers running. Each has a Redis of its own, or none, so that
// Redis's figures are its alone.
type entrant struct {
	contender
	node, redis *server.Process
	emptyRedis  usage
	started     time.Time
	secrets     []string
	dir         string
	generator   load.Generator
	allowed     load.Verify
	rounds      []figures
}

// start must be followed by stop, also when it fails.
func (e *entrant) start(ctx context.Context, opts options) (err error) {
	e.started = time.Now()
	if e.dir, err = os.MkdirTemp("", "headgate-bench-"); err != nil {
		return err
	}
	redisAddress, err := e.startRedis(ctx)
	if err != nil {
		return err
	}
	secrets, err := e.startNode(ctx, opts, redisAddress)
	if err != nil {
		return err
	}
	address, request, allowed := opts.envoy, e.work.EnvoyRequest, e.work.EnvoyAllowed
	if e.kind != envoyRatelimit {
		address, request, allowed = e.node.Address, e.work.Request, e.work.Allowed
	}
	e.allowed, e.secrets = allowed, secrets
	e.generator = load.Generator{
		Address: address, Count: e.work.Users / e.work.Batch,
		Request: func(i int) string { return request(i, secrets[i%len(secrets)]) },
	}
	return e.generator.WriteFiles(e.dir)
}

func (e *entrant) startRedis(ctx context.Context) (address string, err error) {
	switch e.kind {
	case headgateOnRedis, goClient, plainGoClient, otherBuild, ginRedisRate:
		e.redis, err = server.StartRedis(ctx)
	case headgateOnCallgrind:
		e.redis, err = server.StartCountedRedis(ctx)
	}
	if e.redis == nil {
		return "", err
	}
	e.emptyRedis, err = e.usage(ctx)
	return e.redis.Address, err
}

// startNode returns the API keys to send. A server that ignores them gets one as long as Headgate's.
func (e *entrant) startNode(ctx context.Context, opts options, redisAddress string) (secrets []string, err error) {
	binary, unused := opts.headgate, []string{rand.Text() + rand.Text()}
	switch e.kind {
	case envoyRatelimit:
		return unused, nil
	case ginFloor, ginRedisRate:
		e.node, err = server.StartBaseline(ctx, e.work, redisAddress)
		return unused, err
	case otherBuild:
		binary = opts.other
	}
	if e.node, err = server.StartHeadgate(ctx, binary, redisAddress); err != nil {
		return nil, err
	}
	return server.Provision(ctx, e.node.Address, e.work)
}

// usage is what an entrant's servers have spent so far.
type usage struct {
	redis          server.RedisUsage
	nodeCPUSeconds float64
}

func (e *entrant) usage(ctx context.Context) (u usage, err error) {
	if e.node != nil {
		u.nodeCPUSeconds = e.node.CPUSeconds()
	}
	if e.redis != nil {
		u.redis, err = server.ReadRedisUsage(ctx, e.redis.Address)
	}
	return u, err
}

// explain adds the contender's name and its server's last words to an error.
func (e *entrant) explain(err error) error {
	if e.node == nil {
		return fmt.Errorf("%s: %w", e.name, err)
	}
	return fmt.Errorf("%s: %w\n%s", e.name, err, e.node.Log())
}

func (e *entrant) stop() {
	for _, process := range []*server.Process{e.node, e.redis} {
		if process != nil {
			process.Stop()
		}
	}
	os.RemoveAll(e.dir)
}
