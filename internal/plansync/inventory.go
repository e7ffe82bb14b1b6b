package plansync

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/headgate-quota/headgate/internal/alerting"
	"github.com/headgate-quota/headgate/internal/alerting/delivery"
	"github.com/headgate-quota/headgate/internal/applynote"
	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/planfile"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
	"github.com/headgate-quota/headgate/internal/wire"
)

// inventory is what a server has, as its lists show it.
type inventory struct {
	plans    []catalog.PlanSummary
	owners   []catalog.Owner
	channels []delivery.Channel
	alerts   []alerting.Alert
	notes    map[planfile.Kind]map[string]*applynote.Note
}

// takeInventory lists owners, of which there can be very many, only if the run has a use for them.
func (r *run) takeInventory(ctx context.Context) (err error) {
	kinds := planfile.Kinds
	if r.plansOnly {
		return r.server.readNotes(ctx, r.Client, planfile.KindPlan)
	}
	if !r.Check && !r.Prune && len(r.files.Owners) == 0 {
		kinds = []planfile.Kind{planfile.KindPlan, planfile.KindChannel, planfile.KindAlert}
	}
	return r.server.read(ctx, r.Client, kinds)
}

func (v *inventory) read(ctx context.Context, c *Client, kinds []planfile.Kind) (err error) {
	for _, kind := range kinds {
		switch kind {
		case planfile.KindPlan:
			v.plans, err = list[catalog.PlanSummary](ctx, c, "plans", nil, part)
		case planfile.KindOwner:
			v.owners, err = list[catalog.Owner](ctx, c, "owners", nil, whole)
		case planfile.KindChannel:
			v.channels, err = list[delivery.Channel](ctx, c, "channels", nil, part)
		case planfile.KindAlert:
			v.alerts, err = list[alerting.Alert](ctx, c, "alerts", nil, part)
		}
		if err == nil && (kind == planfile.KindPlan || kind == planfile.KindOwner) {
			err = v.readNotes(ctx, c, kind)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// readNotes leaves the kind's notes nil if the server is too old to keep any.
func (v *inventory) readNotes(ctx context.Context, c *Client, kind planfile.Kind) error {
	notes, err := list[applynote.Note](ctx, c, "apply-notes", url.Values{"kind": {string(kind)}}, part)
	if fault.KindOf(err) == fault.NotFound {
		return nil
	}
	if v.notes == nil {
		v.notes = map[planfile.Kind]map[string]*applynote.Note{}
	}
	v.notes[kind] = make(map[string]*applynote.Note, len(notes))
	for i := range notes {
		v.notes[kind][notes[i].Name] = &notes[i]
	}
	return err
}

func (v *inventory) channelNamed(name string) (*delivery.Channel, error) {
	return onlyNamed(planfile.KindChannel, name, v.channels, func(c *delivery.Channel) (string, string) { return c.Name, c.ID })
}

func (v *inventory) alertNamed(name string) (*alerting.Alert, error) {
	return onlyNamed(planfile.KindAlert, name, v.alerts, func(a *alerting.Alert) (string, string) { return a.Name, a.ID })
}

// onlyNamed is nil if nothing has the name, and an error if several have.
func onlyNamed[T any](kind planfile.Kind, name string, all []T, nameAndID func(*T) (string, string)) (found *T, err error) {
	var ids []string
	for i := range all {
		if its, id := nameAndID(&all[i]); its == name {
			found, ids = &all[i], append(ids, id)
		}
	}
	if slices.Sort(ids); len(ids) > 1 {
		return nil, fmt.Errorf("the server has %d %ss named %q (%s); files go by name, so rename all but one", len(ids), kind, name, strings.Join(ids, ", "))
	}
	return found, nil
}

// names are in the order of the kind's list.
func (v *inventory) names(kind planfile.Kind) []string {
	switch kind {
	case planfile.KindPlan:
		return namesOf(v.plans, func(p *catalog.PlanSummary) string { return p.Name })
	case planfile.KindOwner:
		return namesOf(v.owners, func(o *catalog.Owner) string { return string(o.Owner) })
	case planfile.KindChannel:
		return namesOf(v.channels, func(c *delivery.Channel) string { return c.Name })
	}
	return namesOf(v.alerts, func(a *alerting.Alert) string { return a.Name })
}

func namesOf[T any](all []T, name func(*T) string) []string {
	return wire.MapList(wire.List[T]{Items: all}, name).Items
}
