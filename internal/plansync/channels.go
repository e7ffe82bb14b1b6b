package plansync

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/headgate-quota/headgate/internal/alerting/delivery"
	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/planfile"
	"github.com/headgate-quota/headgate/internal/wire"
)

func (r *run) compareChannels(ctx context.Context) error {
	for i := range r.files.Channels {
		file := &r.files.Channels[i]
		if err := r.compareChannel(ctx, file); err != nil {
			r.refuse(file.Source, err)
		}
	}
	return nil
}

func (r *run) compareChannel(ctx context.Context, file *planfile.Sourced[planfile.Channel]) error {
	wanted, unset, err := file.Value.Expand(r.Getenv)
	if err != nil {
		return err
	}
	body := wanted.Body()
	for _, missing := range unset {
		r.reportUnset(file, missing)
		delete(body, missing.Field)
	}
	stored, err := r.server.channelNamed(wanted.Name)
	if err != nil {
		return err
	}
	c := &change{kind: planfile.KindChannel, name: wanted.Name, source: &file.Source, after: masked(wanted, nil)}
	if stored == nil {
		c.make = func(ctx context.Context) ([]wire.Warning, error) { return r.createChannel(ctx, &wanted) }
		r.add(c)
		return r.requireMail(ctx, &wanted)
	}
	if stored.Type != wanted.Type {
		return errTypeChanged(c, stored.Type)
	}
	differs, err := r.differingFields(ctx, stored, body, unset)
	before := planfile.ChannelOf(stored)
	if wanted.KeepsSecret() {
		before.Secret = ""
	}
	c.before, c.after, c.action = masked(before, nil), masked(wanted, differs), updated
	if len(differs) == 0 {
		c.action = unchanged
	}
	patch := request{method: http.MethodPatch, collection: "channels", name: stored.ID, header: ifTagged(stored.Tag), body: body}
	c.make = func(ctx context.Context) ([]wire.Warning, error) { return r.save(ctx, patch) }
	r.add(c)
	return err
}

func (r *run) reportUnset(file *planfile.Sourced[planfile.Channel], missing planfile.Unset) {
	if r.Check {
		r.remarks = append(r.remarks, fmt.Sprintf("the %s of channel %q was not compared, since %s is not set", missing.Field, file.Value.Name, missing.Variable))
		return
	}
	r.refuse(file.Source, fault.At("/"+missing.Field, "%s needs the environment variable %s, which is not set", missing.Field, missing.Variable))
}

// differingFields asks the server, since it shows no secret.
func (r *run) differingFields(ctx context.Context, stored *delivery.Channel, body any, unset []planfile.Unset) ([]string, error) {
	var compared delivery.Comparison
	compare := request{method: http.MethodPost, collection: "channels", name: stored.ID, action: "compare", body: body}
	if _, err := r.call(ctx, compare, part(&compared)); err != nil {
		return nil, fmt.Errorf("comparing channel %q: %w", stored.Name, err)
	}
	// Whatever an unset variable would hold, it differs from nothing.
	held := planfile.ChannelOf(stored)
	for _, secret := range held.Secrets() {
		if *secret.Value == "" && slices.ContainsFunc(unset, func(u planfile.Unset) bool { return u.Field == secret.Field }) {
			compared.Differs = append(compared.Differs, secret.Field)
		}
	}
	return compared.Differs, nil
}

// masked is the channel for a diff.
func masked(channel planfile.Channel, differs []string) planfile.Channel {
	for _, secret := range channel.Secrets() {
		switch {
		case *secret.Value == "":
		case slices.Contains(differs, secret.Field):
			*secret.Value = "(a new secret)"
		default:
			*secret.Value = "(secret)"
		}
	}
	return channel
}

// createChannel adds the channel to the inventory, where alerts find its id.
func (r *run) createChannel(ctx context.Context, wanted *planfile.Channel) ([]wire.Warning, error) {
	var made delivery.Channel
	if _, err := r.call(ctx, request{method: http.MethodPost, collection: "channels", body: wanted.Body()}, part(&made)); err != nil {
		return nil, err
	}
	r.server.channels = append(r.server.channels, made)
	if wanted.KeepsSecret() {
		const advice = "the server made a signing secret, which is not printed; to verify signatures, give one as secret: ${NAME}"
		made.Warnings = append(made.Warnings, wire.Warning{Detail: advice})
	}
	return made.Warnings, nil
}

func (r *run) requireMail(ctx context.Context, wanted *planfile.Channel) error {
	if len(wanted.To) == 0 {
		return nil
	}
	var server struct {
		Mail bool `json:"mail"`
	}
	if _, err := r.call(ctx, request{collection: "server"}, part(&server)); err != nil || server.Mail {
		return err
	}
	return fault.At("/type", "this server sends no mail; its operator must set HEADGATE_SMTP_URL")
}
