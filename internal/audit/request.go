package audit

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/wire"
)

// keptFields are all that is kept of a changed object, so that no secret can get into the log.
var keptFields = []string{
	"name", "email", "role", "access", "version", "plan", "owner", "anchor_day", "limits", "reports_load",
	"type", "threshold", "window", "channels", "muted_until", "reset", "expires_at",
	"enabled", "suspended", "allowed_ips", "rule", "amount", "statements",
}

// expected is what a request's context knows of its entry: the tenant, the actor, the action and perhaps the target.
type expected struct {
	log   *Log
	entry Entry
}

type expectedKey struct{}

// Expect returns the context for a request that is to change something. Only the transport knows who is calling,
// and only the service knows the transaction, so the entry travels from one to the other in the context.
func (l *Log) Expect(ctx context.Context, entry Entry) context.Context {
	return context.WithValue(ctx, expectedKey{}, expected{l, entry})
}

// Record writes the entry of the request that tx serves, and does nothing if there is none. changed is the object as
// the API shows it, or nil. For a deletion, call Record first, while the object still has a name.
func Record(tx *gorm.DB, changed any) error {
	request, found := tx.Statement.Context.Value(expectedKey{}).(expected)
	if !found {
		return nil
	}
	entry, fields := request.entry, fieldsOf(changed)
	entry.Target, entry.Details = cmp.Or(entry.Target, fields["id"]), map[string]string{}
	for _, name := range keptFields {
		if value := fields[name]; value != "" && value != "null" && value != entry.Target {
			entry.Details[name] = value
		}
	}
	return request.log.Write(tx, entry)
}

// RecordAround is Record for a change to the counter store, which has no transaction in common with the database.
// The change is made only once its entry is written, and the entry is committed only if the change was made.
func (l *Log) RecordAround(ctx context.Context, changed any, change func() error) error {
	return l.DB.Write(ctx, func(tx *gorm.DB) error {
		if err := Record(tx, changed); err != nil {
			return err
		}
		return change()
	})
}

// fieldsOf gives each field of an object as text.
func fieldsOf(object any) map[string]string {
	var raw map[string]json.RawMessage
	text, _ := wire.Encode(object) // every object of the API can be encoded
	_ = json.Unmarshal(text, &raw)
	fields := make(map[string]string, len(raw))
	for name, value := range raw {
		field := string(value)
		if strings.HasPrefix(field, `"`) {
			_ = json.Unmarshal(value, &field)
		}
		fields[name] = field
	}
	return fields
}
