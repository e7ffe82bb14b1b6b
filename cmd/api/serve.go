package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"runtime"
	"time"

	"github.com/headgate-quota/headgate/internal/node"
)

// heapHeadroom is allocated and never touched. It takes no memory itself, but counts as heap, so a node
// with few keys collects garbage several times less often and a large one grows by no more than this.
const heapHeadroom = 64 << 20

// testClock is nil, for the real time, in every build but the one for the browser tests: see testclock.go.
var testClock func() time.Time

type serveCommand struct {
	node.Settings
}

func (s *serveCommand) Run(ctx context.Context) error {
	defer runtime.KeepAlive(make([]byte, heapHeadroom))
	logger := slog.New(slog.NewJSONHandler(os.Stderr, nil))
	running, err := node.Start(ctx, node.Config{Settings: s.Settings, Version: builtVersion(), Logger: logger, Now: testClock})
	if err != nil {
		return err
	}
	s.greet(s.URLOf(running.Address()), running.GRPCAddress())
	select {
	case err = <-running.Failed():
	case <-ctx.Done():
		logger.Info("stopping once the requests under way have finished")
	}
	return errors.Join(err, running.Close())
}

func (s *serveCommand) greet(url, grpcAddress string) {
	database, counters := "SQLite in "+s.DataDir, "in this process"
	if s.DatabaseURL != "" {
		database = "PostgreSQL"
	}
	if s.RedisURL != "" {
		counters = "Redis"
	}
	envoy := ""
	if grpcAddress != "" {
		envoy = "\n  Envoy:     gRPC on " + grpcAddress
		if s.TLSCertFile != "" {
			envoy += ", over TLS"
		}
	}
	fmt.Printf(`Headgate is listening on %[1]s
  Database:  %[2]s
  Counters:  %[3]s
  Reference: %[1]s/docs%[4]s

Next, open %[1]s in a browser and sign up. Or, from a shell:
  curl %[1]s/v1/signup -d '{"email": "you@example.com", "password": "choose a password", "tenant": "My team"}'
`, url, database, counters, envoy)
}
