package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/headgate-quota/headgate/bench/internal/load"
	"github.com/headgate-quota/headgate/bench/internal/server"
	"github.com/headgate-quota/headgate/bench/internal/work"
)

// kind is a server that the benchmark can drive.
type kind int

const (
	headgateOnRedis kind = iota
	headgateEmbedded
	otherBuild
	ginFloor
	ginRedisRate
	ginRedisRateOnce
	envoyRatelimit
)

// entrant is a contender with its servers running. Each has a Redis of its own, or none, so that
// Redis's figures are its alone.
type entrant struct {
	contender
	node, redis *server.Process
	emptyRedis  server.RedisUsage
	started     time.Time
	generator   *load.Generator
	allowed     load.Verify
	rounds      []figures
}

// start must be followed by stop, also when it fails.
func (e *entrant) start(ctx context.Context, opts options) error {
	e.started = time.Now()
	if e.kind == headgateOnRedis || e.kind == otherBuild || e.kind == ginRedisRate || e.kind == ginRedisRateOnce {
		if err := e.startRedis(ctx); err != nil {
			return err
		}
	}
	switch e.kind {
	case headgateOnRedis:
		return e.startHeadgate(ctx, opts.headgate, e.redis.Address)
	case headgateEmbedded:
		return e.startHeadgate(ctx, opts.headgate, "")
	case otherBuild:
		return e.startHeadgate(ctx, opts.other, e.redis.Address)
	case ginFloor:
		return e.startBaseline(ctx, len(work.Subjects), "")
	case ginRedisRate:
		return e.startBaseline(ctx, len(work.Subjects), e.redis.Address)
	case ginRedisRateOnce:
		return e.startBaseline(ctx, 1, e.redis.Address)
	default:
		e.generator = &load.Generator{Address: opts.envoy, Requests: e.work.EnvoyRequests(unusedSecret())}
		e.allowed = work.EnvoyAllowed
		return nil
	}
}

func (e *entrant) startRedis(ctx context.Context) (err error) {
	if e.redis, err = server.StartRedis(ctx); err != nil {
		return err
	}
	e.emptyRedis, err = e.redisUsage(ctx)
	return err
}

func (e *entrant) startHeadgate(ctx context.Context, binary, redisAddress string) (err error) {
	if e.node, err = server.StartHeadgate(ctx, binary, redisAddress); err != nil {
		return err
	}
	secrets, err := server.Provision(ctx, e.node.Address, e.work)
	if err != nil {
		return err
	}
	e.aim(len(work.Subjects), secrets...)
	return nil
}

func (e *entrant) startBaseline(ctx context.Context, rules int, redisAddress string) (err error) {
	e.node, err = server.StartBaseline(ctx,
		"-redis="+redisAddress, fmt.Sprint("-calls=", rules), fmt.Sprint("-flood=", e.work.Flood))
	if err != nil {
		return err
	}
	e.aim(rules, unusedSecret())
	return nil
}

func (e *entrant) aim(rules int, secrets ...string) {
	e.generator = &load.Generator{Address: e.node.Address, Requests: e.work.Requests(secrets)}
	e.allowed = e.work.Allowed(rules)
}

// unusedSecret gives a server that ignores API keys about as much header to read as Headgate has.
func unusedSecret() string { return rand.Text() + rand.Text() }

func (e *entrant) redisUsage(ctx context.Context) (server.RedisUsage, error) {
	if e.redis == nil {
		return server.RedisUsage{}, nil
	}
	return server.ReadRedisUsage(ctx, e.redis.Address)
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
}
