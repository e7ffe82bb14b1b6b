package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/alecthomas/kong"

	"github.com/headgate-quota/headgate/internal/background"
	"github.com/headgate-quota/headgate/internal/demo"
	"github.com/headgate-quota/headgate/internal/node"
)

// demoCommand reads no variable, so that it cannot touch a real installation's stores or address.
type demoCommand struct {
	Listen string        `env:"-" default:"127.0.0.1:8080" help:"Address of the demo."`
	For    time.Duration `env:"-" placeholder:"10m" help:"Stop after this time. Default: run until interrupted."`
}

func (d *demoCommand) Run(ctx context.Context) (err error) {
	if d.For < 0 {
		return fmt.Errorf("--for must not be negative, but is %v", d.For)
	}
	config := node.Config{Logger: slog.New(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))}
	if err := kong.ApplyDefaults(&config.Settings); err != nil {
		return err
	}
	config.Listen, config.Signup = d.Listen, "closed"
	if config.DataDir, err = os.MkdirTemp("", "headgate-demo-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(config.DataDir)) }()
	running, err := node.Start(ctx, config)
	if err != nil {
		return fmt.Errorf("the demo could not start with --listen %s: %w", d.Listen, err)
	}
	return errors.Join(d.show(ctx, running), running.Close())
}

func (d *demoCommand) show(ctx context.Context, running *node.Node) error {
	url := node.LocalURL(running.Address())
	samples, err := demo.Seed(ctx, url)
	if err != nil {
		return err
	}
	shop, err := samples.OpenShop()
	if err != nil {
		return err
	}
	defer shop.Close()
	traffic := background.NewGroup()
	defer traffic.Stop()
	traffic.Go(samples.Run)
	fmt.Printf(`The Headgate demo is running on %[1]s
  Email:    %[2]s
  Password: %[3]s

Generated traffic is flowing through the sample plans: watch it at %[1]s/?range=5m
To add a check of your own:
  curl %[1]s/v1/check -H 'Authorization: Bearer %[4]s' -d '{"user": "user-1042"}'

A sale is on, with a queue. To see its waiting page, open %[5]s in a browser.
The prepaid owner customer-104 is spending a grant of $50.

Ctrl-C stops the demo and deletes its data.
`, url, demo.Email, samples.Password, samples.SampleKey, shop.URL)

	var timeIsUp <-chan time.Time
	if d.For > 0 {
		timeIsUp = time.After(d.For)
	}
	select {
	case err = <-running.Failed():
	case <-timeIsUp:
	case <-ctx.Done():
	}
	return err
}
