// Package baseline holds the Gin servers that Headgate is compared with. They take its checks and
// answer in its format, but authenticate nobody and set no rate-limit headers.
package baseline

import (
	"context"
	"flag"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/headgate-quota/headgate/bench/internal/work"
)

// Subcommand is the argument on which the benchmark's binary must call Serve.
const Subcommand = "baseline"

type check struct {
	User     string `json:"user"`
	IP       string `json:"ip"`
	Method   string `json:"method"`
	Endpoint string `json:"endpoint"`
}

// judge gives the verdict of each rule on a check.
type judge func(ctx context.Context, c check) ([]work.Verdict, error)

// Serve runs a baseline until the process is ended.
func Serve(args []string) error {
	flags := flag.NewFlagSet(Subcommand, flag.ExitOnError)
	listen := flags.String("listen", "127.0.0.1:0", "address to serve on")
	redis := flags.String("redis", "", "address of Redis; without one, serve the floor")
	calls := flags.Int("calls", len(work.Subjects), "redis_rate calls a check")
	flood := flags.Bool("flood", false, "use the limits of a flood of rejections")
	if err := flags.Parse(args); err != nil {
		return err
	}
	traffic := work.Work{Flood: *flood}
	decide := floor(traffic)
	if *redis != "" {
		decide = redisRate(traffic, *redis, *calls)
	}
	gin.SetMode(gin.ReleaseMode)
	router := gin.New()
	router.POST("/v1/check", handler(decide))
	return router.Run(*listen)
}

func handler(decide judge) gin.HandlerFunc {
	owner := work.Owner(0)
	return func(c *gin.Context) {
		var asked check
		if err := c.ShouldBindJSON(&asked); err != nil {
			c.String(http.StatusBadRequest, "%v", err)
			return
		}
		verdicts, err := decide(c.Request.Context(), asked)
		if err != nil {
			c.String(http.StatusServiceUnavailable, "%v", err)
			return
		}
		c.JSON(answer(owner, verdicts))
	}
}

func answer(owner string, verdicts []work.Verdict) (status int, decision *work.Decision) {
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
