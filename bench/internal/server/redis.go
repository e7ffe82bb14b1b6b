package server

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/redis/go-redis/v9"
)

// StartRedis starts an empty Redis that keeps nothing on disk.
func StartRedis(ctx context.Context) (*Process, error) { return startRedis(ctx, "redis-server") }

// StartCountedRedis starts a Redis under callgrind, for CountInstructions. Only the function that
// reads and runs commands is counted, which leaves out Redis's timers.
func StartCountedRedis(ctx context.Context) (*Process, error) {
	return startRedis(ctx, "valgrind", "--tool=callgrind", "--instr-atstart=no", "--callgrind-out-file=counts",
		"--toggle-collect=readQueryFromClient", "redis-server")
}

func startRedis(ctx context.Context, program string, args ...string) (*Process, error) {
	return start(ctx, func(address string) *exec.Cmd {
		host, port, _ := strings.Cut(address, ":")
		return exec.Command(program, append(args, "--bind", host, "--port", port, "--save", "", "--appendonly", "no")...)
	})
}

// CountInstructions returns how many instructions a counted Redis runs during the work. It can be called once.
func (p *Process) CountInstructions(ctx context.Context, work func() error) (float64, error) {
	control := func(flag string) error {
		return exec.CommandContext(ctx, "callgrind_control", flag, fmt.Sprint(p.cmd.Process.Pid)).Run()
	}
	if err := errors.Join(control("--instr=on"), work(), control("--dump")); err != nil {
		return 0, err
	}
	counts, err := os.ReadFile(filepath.Join(p.dir, "counts.1"))
	if total := sum(string(counts), "totals:"); total > 0 {
		return total, nil
	}
	return 0, errors.Join(err, errors.New("callgrind counted nothing; has redis-server lost its symbols?"))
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
	return RedisUsage{
		CPUSeconds:  sum(info, "used_cpu_sys:", "used_cpu_user:"),
		ScriptCalls: sum(info, "cmdstat_eval:calls=", "cmdstat_evalsha:calls=", "cmdstat_fcall:calls="),
		Bytes:       sum(info, "used_memory:") - sum(info, "mem_clients_normal:"),
		Keys:        sum(info, "db0:keys="),
	}, nil
}

// sum adds the numbers that follow the prefixes at the start of a line. Redis leaves out the lines of what is still zero.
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
