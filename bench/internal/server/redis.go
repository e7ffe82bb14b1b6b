package server

import (
	"context"
	"fmt"
	"os/exec"
	"strings"

	"github.com/redis/go-redis/v9"
)

// StartRedis starts an empty Redis that keeps nothing on disk.
func StartRedis(ctx context.Context) (*Process, error) {
	return start(ctx, func(address string) *exec.Cmd {
		host, port, _ := strings.Cut(address, ":")
		return exec.Command("redis-server", "--bind", host, "--port", port, "--save", "", "--appendonly", "no")
	})
}

// RedisUsage is what a Redis has spent since it started, and what it holds now, apart from
// the buffers of its connections.
type RedisUsage struct {
	CPUSeconds, ScriptCalls float64
	Bytes, Keys             float64
}

// ReadRedisUsage asks the Redis at an address for its own figures.
func ReadRedisUsage(ctx context.Context, address string) (RedisUsage, error) {
	client := redis.NewClient(&redis.Options{Addr: address})
	defer client.Close()
	info, err := client.Info(ctx, "all").Result()
	if err != nil {
		return RedisUsage{}, fmt.Errorf("reading Redis's figures: %w", err)
	}
	return parseInfo(info), nil
}

func parseInfo(info string) RedisUsage {
	return RedisUsage{
		CPUSeconds:  sum(info, "used_cpu_sys:", "used_cpu_user:"),
		ScriptCalls: sum(info, "cmdstat_eval:calls=", "cmdstat_evalsha:calls=", "cmdstat_fcall:calls="),
		Bytes:       sum(info, "used_memory:") - sum(info, "mem_clients_normal:"),
		Keys:        sum(info, "db0:keys="),
	}
}

// sum adds the numbers that follow the prefixes. Redis leaves out the lines of what is still zero.
func sum(info string, prefixes ...string) (total float64) {
	for _, prefix := range prefixes {
		_, rest, _ := strings.Cut(info, "\n"+prefix)
		var number float64
		if _, err := fmt.Sscan(rest, &number); err == nil {
			total += number
		}
	}
	return total
}
