package main

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"time"
)

type options struct {
	scenarios       []scenario
	rounds, shrink  int
	duration        time.Duration
	headgate, other string
	envoy           string
}

func parseOptions(args []string) (opts options, err error) {
	flags := flag.NewFlagSet("bench", flag.ExitOnError)
	names := flags.String("scenarios", "default", "comma-separated `names` from the list below, or default, or all")
	flags.IntVar(&opts.rounds, "rounds", 5, "rounds for each server")
	flags.DurationVar(&opts.duration, "duration", 3*time.Second, "length of a round, in whole seconds")
	flags.IntVar(&opts.shrink, "shrink", 1, "divide users and keys by this `factor`, for a smoke run")
	flags.StringVar(&opts.headgate, "headgate", "bin/headgate", "`path` of the binary; empty measures only the baselines")
	flags.StringVar(&opts.other, "other", "", "`path` of another build of Headgate, for the compare scenario")
	flags.StringVar(&opts.envoy, "envoy", "", "`host:port` of the HTTP API of a running Envoy ratelimit with bench/envoy-ratelimit.yaml")
	flags.Usage = func() { printUsage(flags) }
	if err := flags.Parse(args); err != nil {
		return opts, err
	}
	if flags.NArg() > 0 {
		return opts, fmt.Errorf("unexpected argument %q; see -help", flags.Arg(0))
	}
	if opts.rounds < 1 || opts.shrink < 1 || opts.duration <= 0 || opts.duration%time.Second != 0 {
		return opts, errors.New("-rounds, -duration and -shrink must be positive, and -duration whole seconds")
	}
	opts.scenarios, err = selectScenarios(*names)
	return opts, err
}

func selectScenarios(names string) ([]scenario, error) {
	var chosen []scenario
	for name := range strings.SplitSeq(names, ",") {
		matching := slices.DeleteFunc(slices.Clone(scenarios), func(s scenario) bool {
			return name != s.name && name != "all" && (name != "default" || s.optional)
		})
		if len(matching) == 0 {
			return nil, fmt.Errorf("-scenarios: there is no %q; -help lists them", name)
		}
		chosen = append(chosen, matching...)
	}
	return chosen, nil
}

// includes says whether the options supply what a contender needs.
func (o options) includes(c contender) bool {
	switch c.kind {
	case headgateOnRedis, headgateEmbedded, headgateOnCallgrind, goClient, plainGoClient:
		return o.headgate != ""
	case otherBuild:
		return o.other != ""
	case envoyRatelimit:
		return o.envoy != ""
	default:
		return true
	}
}

func printUsage(flags *flag.FlagSet) {
	out := flags.Output()
	fmt.Fprintln(out, "Flags:")
	flags.PrintDefaults()
	fmt.Fprintln(out, "\nScenarios:")
	for _, s := range scenarios {
		note := ""
		if s.optional {
			note = " (not run by default)"
		}
		fmt.Fprintf(out, "  %-14s %s%s\n", s.name, s.about, note)
	}
}
