package plansync

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/headgate-quota/headgate/internal/alerting"
	"github.com/headgate-quota/headgate/internal/alerting/delivery"
	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/planfile"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
	"github.com/headgate-quota/headgate/internal/wire"
)

// storedAlert is an alert on the server.
type storedAlert struct {
	id, tag string
	// form is the alert as a file has it.
	form planfile.Alert
	// key is nil if it watches none, or one that was revoked so long ago that the server has forgotten it.
	key *catalog.Key
}

// readAlert reads an alert again, since a list has no ETags.
func (c *Client) readAlert(ctx context.Context, id string, channels []delivery.Channel) (*storedAlert, error) {
	var alert alerting.Alert
	header, err := c.call(ctx, request{collection: "alerts", name: id}, part(&alert))
	if err != nil {
		return nil, fmt.Errorf("reading alert %s: %w", id, err)
	}
	stored := &storedAlert{id: id, tag: strings.Trim(strings.TrimPrefix(header.Get("ETag"), "W/"), `"`)}
	if stored.key, err = c.readKey(ctx, alert.Key); err != nil {
		return nil, err
	}
	if stored.key != nil {
		alert.Key = stored.key.Name
	}
	for i := 0; alert.Channels != nil && i < len(*alert.Channels); i++ {
		at := slices.IndexFunc(channels, func(c delivery.Channel) bool { return c.ID == (*alert.Channels)[i] })
		if at < 0 {
			return nil, fmt.Errorf("alert %q got a new channel just now; try again", alert.Name)
		}
		(*alert.Channels)[i] = channels[at].Name
	}
	stored.form = planfile.AlertOf(alert.Settings)
	return stored, nil
}

func (r *run) compareAlerts(ctx context.Context) error {
	for i := range r.files.Alerts {
		file := &r.files.Alerts[i]
		if err := r.compareAlert(ctx, file); err != nil {
			r.refuse(file.Source, err)
		}
	}
	return nil
}

func (r *run) compareAlert(ctx context.Context, file *planfile.Sourced[planfile.Alert]) error {
	wanted := &file.Value
	c, stored := &change{kind: planfile.KindAlert, name: wanted.Name, source: &file.Source, after: wanted}, &storedAlert{}
	listed, err := r.server.alertNamed(wanted.Name)
	if err == nil && listed != nil {
		stored, err = r.readAlert(ctx, listed.ID, r.server.channels)
	}
	if err != nil {
		return err
	}
	if stored.key != nil && wanted.KeyOwner != "" {
		stored.form.KeyOwner = stored.key.Owner
	}
	if listed != nil {
		if c.before = stored.form; stored.form.Type != wanted.Type {
			return errTypeChanged(c, string(stored.form.Type))
		}
	}
	key, err := r.resolveScope(ctx, wanted, stored)
	if err != nil {
		return err
	}
	c.make = func(ctx context.Context) ([]wire.Warning, error) { return r.saveAlert(ctx, wanted, key, stored) }
	r.add(c)
	return r.requireChannels(wanted)
}

// requireChannels is an error unless each name will stand for one channel after the run.
func (r *run) requireChannels(wanted *planfile.Alert) error {
	for i := 0; wanted.Channels != nil && i < len(*wanted.Channels); i++ {
		name := (*wanted.Channels)[i]
		if r.files.Has(planfile.KindChannel, name) {
			continue
		}
		switch found, err := r.server.channelNamed(name); {
		case err != nil:
			return fault.At("/channels", "%v", err)
		case found == nil:
			return fault.At("/channels", "there is no channel %q in the files or on the server", wire.Excerpt(name))
		}
		if err := r.refuseIfPruned(planfile.KindChannel, name, "/channels"); err != nil {
			return err
		}
	}
	return nil
}

// saveAlert looks its channels up only now, when the new ones have ids.
func (r *run) saveAlert(ctx context.Context, wanted *planfile.Alert, key *catalog.Key, stored *storedAlert) ([]wire.Warning, error) {
	withIDs := *wanted
	if key != nil {
		withIDs.Key = key.ID
	}
	if wanted.Channels != nil {
		ids := []string{}
		for _, channel := range r.server.channels {
			if slices.Contains(*wanted.Channels, channel.Name) {
				ids = append(ids, channel.ID)
			}
		}
		withIDs.Channels = &ids
	}
	write := request{method: http.MethodPost, collection: "alerts", body: withIDs.Body()}
	if stored.id != "" {
		write.method, write.name, write.header = http.MethodPatch, stored.id, ifTagged(stored.tag)
	}
	return r.save(ctx, write)
}
