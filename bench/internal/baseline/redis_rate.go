package baseline

import (
	"context"

	"github.com/go-redis/redis_rate/v10"
	"github.com/redis/go-redis/v9"

	"github.com/headgate-quota/headgate/bench/internal/work"
)

// poolSize is enough that no request waits for a connection; the default is 10 a core.
const poolSize = 128

// redisRate limits the way most Gin applications do: one call to the library for each rule, in turn.
func redisRate(traffic work.Work, address string, calls int) judge {
	limiter := redis_rate.NewLimiter(redis.NewClient(&redis.Options{Addr: address, PoolSize: poolSize}))
	limit := redis_rate.Limit{Rate: 1, Period: work.Refill, Burst: traffic.Burst()}
	var names []string
	for _, subject := range work.Subjects[:calls] {
		names = append(names, work.RuleName(subject))
	}
	return func(ctx context.Context, c check) ([]work.Verdict, error) {
		subjects := [...]string{c.User, c.IP, c.Endpoint}
		verdicts := make([]work.Verdict, len(names))
		for i, name := range names {
			result, err := limiter.Allow(ctx, name+":"+subjects[i], limit)
			if err != nil {
				return nil, err
			}
			verdicts[i] = work.Verdict{
				Name: name, Allowed: result.Allowed > 0,
				Limit: limit.Burst, Remaining: result.Remaining, ResetMS: result.ResetAfter.Milliseconds(),
			}
		}
		return verdicts, nil
	}
}
