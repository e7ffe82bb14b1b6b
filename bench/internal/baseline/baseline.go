// Package baseline holds the Gin servers that Headgate is compared with. They take its checks and
// answer in its format, but authenticate nobody and set no rate-limit headers.
package baseline

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/gin-gonic/gin"
	"github.com/go-redis/redis_rate/v10"
	"github.com/redis/go-redis/v9"

	"github.com/headgate-quota/headgate/bench/internal/work"
)

// Subcommand is the argument on which the benchmark's binary must call Serve.
const Subcommand = "baseline"

// Config is what a baseline serves. Without the address of a Redis it is the floor.
type Config struct {
	Listen, Redis string
	Work          work.Work
}

// judge gives the verdict of each rule on a check.
type judge func(ctx context.Context, c work.Check) ([]work.Verdict, error)

// Serve runs the baseline of a Config in JSON until the process is ended.
func Serve(encoded string) error {
	var config Config
	if err := json.Unmarshal([]byte(encoded), &config); err != nil {
		return err
	}
	decide := floor(config.Work)
	if config.Redis != "" {
		decide = redisRate(config.Work, config.Redis)
	}
	gin.SetMode(gin.ReleaseMode)
	router := gin.New()
	router.POST("/v1/check", func(c *gin.Context) {
		var asked work.Check
		if c.BindJSON(&asked) == nil {
			respond(c, decide, asked)
		}
	})
	router.GET("/v1/forward-auth", func(c *gin.Context) {
		respond(c, decide, work.Check{
			User: c.GetHeader("X-Headgate-User"), IP: c.GetHeader("X-Forwarded-For"),
			Method: c.GetHeader("X-Forwarded-Method"), Endpoint: c.GetHeader("X-Forwarded-Uri"),
		})
	})
	return router.Run(config.Listen)
}

// floor limits nothing. Its fixed verdicts make an answer of the size of a real one, so what it
// measures is the cost of HTTP and JSON.
func floor(w work.Work) judge {
	var verdicts []work.Verdict
	for _, rule := range w.Rules {
		verdicts = append(verdicts, work.Verdict{
			Name: rule.Name, Allowed: !w.Flood, Limit: w.Capacity(rule), Remaining: w.Capacity(rule) - 1, ResetMS: work.Refill.Milliseconds(),
		})
	}
	return func(context.Context, work.Check) ([]work.Verdict, error) { return verdicts, nil }
}

// redisRate limits the way most Gin applications do: one call to the library for each rule, in turn.
// The library has only token buckets, so every rule is one.
func redisRate(w work.Work, address string) judge {
	const poolSize = 128 // enough that no request waits for a connection; the default is 10 a core
	limiter := redis_rate.NewLimiter(redis.NewClient(&redis.Options{Addr: address, PoolSize: poolSize}))
	return func(ctx context.Context, c work.Check) ([]work.Verdict, error) {
		verdicts := make([]work.Verdict, len(w.Rules))
		for i, rule := range w.Rules {
			limit := redis_rate.Limit{Rate: 1, Period: work.Refill, Burst: w.Capacity(rule)}
			result, err := limiter.Allow(ctx, rule.Name+":"+c.Subject(rule), limit)
			if err != nil {
				return nil, err
			}
			verdicts[i] = work.Verdict{
				Name: rule.Name, Allowed: result.Allowed > 0,
				Limit: limit.Burst, Remaining: result.Remaining, ResetMS: result.ResetAfter.Milliseconds(),
			}
		}
		return verdicts, nil
	}
}

func respond(c *gin.Context, decide judge, asked work.Check) {
	verdicts, err := decide(c.Request.Context(), asked)
	if err != nil {
		c.String(http.StatusServiceUnavailable, "%v", err)
		return
	}
	c.JSON(answer(verdicts))
}

var owner = work.Owner(0)

func answer(verdicts []work.Verdict) (status int, decision *work.Decision) {
	tightest := verdicts[0]
	for _, verdict := range verdicts {
		if tightest.Allowed && (!verdict.Allowed || verdict.Remaining < tightest.Remaining) {
			tightest = verdict
		}
	}
	decision = &work.Decision{
		Allowed: tightest.Allowed, Rule: tightest.Name, Plan: work.Plan, Owner: owner,
		Limit: tightest.Limit, Remaining: tightest.Remaining, ResetMS: tightest.ResetMS, Rules: verdicts,
	}
	if !decision.Allowed {
		decision.Reason, decision.RetryAfterMS = "rate_limited", tightest.ResetMS
		return http.StatusTooManyRequests, decision
	}
	return http.StatusOK, decision
}
