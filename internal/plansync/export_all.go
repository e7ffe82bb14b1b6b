package plansync

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/headgate-quota/headgate/internal/planfile"
)

// ownersPerDocument keeps a large tenant's owners from being one YAML list, which has to be parsed whole.
const ownersPerDocument = 1000

// export is one run of ExportAll.
type export struct {
	*Client
	server inventory
	record planfile.Export
	files  []file
	// problems are names that do not say which object is meant.
	problems []error
	// variables are those that the files need.
	variables []string
}

// ExportAll writes all plans, owners, channels and alerts to dir, and prints the paths. It reads everything before it
// writes anything. Without force, it replaces only the files of an earlier export.
func (c *Client) ExportAll(ctx context.Context, dir string, force bool, out io.Writer) error {
	e := &export{Client: c, record: planfile.Export{Kinds: planfile.Kinds}}
	if err := e.server.read(ctx, c, []planfile.Kind{planfile.KindOwner, planfile.KindChannel, planfile.KindAlert}); err != nil {
		return err
	}
	for _, step := range []func(context.Context) error{e.addPlans, e.addOwners, e.addChannels, e.addAlerts} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	if err := planfile.Join(e.problems); err != nil {
		return fmt.Errorf("%w\nnothing was written", err)
	}
	if err := replaceFolder(dir, e.files, &e.record, force, out); err != nil {
		return err
	}
	if len(e.variables) > 0 {
		fmt.Fprintf(out, "The files hold no secret. To apply them, set:\n  %s\n", strings.Join(e.variables, "\n  "))
	}
	return nil
}

// addFile names the schema above each document, since editors look for it in each.
func (e *export) addFile(path string, documents ...any) error {
	schema := e.base.JoinPath("schema.json")
	schema.User, schema.RawQuery, schema.Fragment = nil, "", ""
	texts := make([][]byte, len(documents))
	for i, document := range documents {
		text, err := planfile.EncodeYAML(document)
		if err != nil {
			return err
		}
		texts[i] = fmt.Appendf(nil, "# yaml-language-server: $schema=%s\n%s", schema, text)
	}
	e.files = append(e.files, file{path, bytes.Join(texts, []byte("---\n"))})
	return nil
}

func (e *export) addPlans(ctx context.Context) error {
	plans, err := e.fetchPlans(ctx, nil, &e.record)
	for i := 0; i < len(plans) && err == nil; i++ {
		err = e.addFile(planfile.PlansFolder+"/"+plans[i].Name+".yaml", plans[i])
	}
	return err
}

// addOwners writes one file, because owners' names can be any text, and differ in ways that files' names cannot.
func (e *export) addOwners(context.Context) (err error) {
	owners := make([]planfile.Owner, len(e.server.owners))
	for i := range owners {
		stored := &e.server.owners[i]
		if owners[i], err = planfile.OwnerOf(stored); err != nil {
			return err
		}
		name, had := owners[i].Name, digestsOf(marksOfOwner(&stored.Terms))
		if len(had) > 0 || e.server.notes[planfile.KindOwner][name] != nil {
			e.record.Set(planfile.KindOwner, name, planfile.Exported{UpdatedAt: stored.UpdatedAt, Had: had.String()})
		}
	}
	// The server's order depends on its database's collation.
	slices.SortFunc(owners, func(a, b planfile.Owner) int { return strings.Compare(a.Name, b.Name) })
	var documents []any
	for len(owners) > 0 || documents == nil {
		size := min(len(owners), ownersPerDocument)
		documents, owners = append(documents, owners[:size]), owners[size:]
	}
	return e.addFile("owners.yaml", documents...)
}

func (e *export) distinctNames(kind planfile.Kind) []string {
	return slices.Compact(slices.Sorted(slices.Values(e.server.names(kind))))
}

func (e *export) addChannels(context.Context) error {
	var channels []planfile.Channel
	for _, name := range e.distinctNames(planfile.KindChannel) {
		stored, err := e.server.channelNamed(name)
		if err != nil {
			e.problems = append(e.problems, err)
			continue
		}
		channel := planfile.ChannelOf(stored)
		for _, secret := range channel.Secrets() {
			if *secret.Value != "" {
				e.variables = append(e.variables, strings.Trim(*secret.Value, "${}"))
			}
		}
		channels = append(channels, channel)
	}
	return e.addFile("channels.yaml", channels)
}

func (e *export) addAlerts(ctx context.Context) error {
	var alerts []planfile.Alert
	for _, name := range e.distinctNames(planfile.KindAlert) {
		listed, err := e.server.alertNamed(name)
		if err != nil {
			e.problems = append(e.problems, err)
			continue
		}
		stored, err := e.readAlert(ctx, listed.ID, e.server.channels)
		if err == nil && stored.form.Key != "" {
			err = e.nameKey(ctx, stored)
		}
		if err != nil {
			return err
		}
		alerts = append(alerts, stored.form)
	}
	return e.addFile("alerts.yaml", alerts)
}

// nameKey adds the key's owner if its name alone is not enough.
func (e *export) nameKey(ctx context.Context, alert *storedAlert) error {
	key := alert.key
	if key == nil {
		e.problems = append(e.problems, fmt.Errorf("alert %q watches a key that no longer exists; edit or delete it", alert.form.Name))
		return nil
	}
	namesakes, err := e.keysNamed(ctx, key.Name, "")
	for _, other := range namesakes {
		switch {
		case other.ID == key.ID || key.RevokedAt != nil:
		case other.Owner == key.Owner || key.Owner == key.ID: // a key without an owner of its own has its id there
			e.problems = append(e.problems, fmt.Errorf("alert %q watches the key %s, and %s is named %q too; files go by name, so rename one",
				alert.form.Name, key.ID, other.ID, key.Name))
			return nil
		default:
			alert.form.KeyOwner = key.Owner
		}
	}
	return err
}
