// Bench measures Headgate against baselines in one run. See README.md.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/headgate-quota/headgate/bench/internal/baseline"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) == 2 && args[0] == baseline.Subcommand {
		return baseline.Serve(args[1])
	}
	opts, err := parseOptions(args)
	if err != nil {
		return err
	}
	// SIGPIPE too, or `bench | head` would leave the servers running.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	defer stop()

	printMethod(os.Stdout, opts)
	var failures []error
	for _, s := range opts.scenarios {
		fmt.Printf("\n%s: %s\n\n", s.name, s.about)
		results, err := measure(ctx, s, opts)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err != nil {
			fmt.Println("  failed")
			failures = append(failures, fmt.Errorf("%s: %w", s.name, err))
			continue
		}
		printResults(os.Stdout, s, results)
	}
	return errors.Join(failures...)
}
