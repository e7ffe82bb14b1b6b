package main

import (
	"context"
	"fmt"

	"github.com/headgate-quota/headgate/internal/node"
)

// resetPasswordCommand takes the server's settings, so that it finds the same database.
type resetPasswordCommand struct {
	Email string `arg:"" help:"The member's address."`
	node.Settings
}

func (r *resetPasswordCommand) Run(ctx context.Context) error {
	link, err := node.ResetLink(ctx, r.Settings, r.Email)
	if err == nil {
		fmt.Printf("Give this link to %s. It sets their password, once, within an hour:\n%s\n", r.Email, link)
	}
	return err
}
