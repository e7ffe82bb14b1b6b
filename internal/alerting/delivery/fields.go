package delivery

import (
	"slices"
	"strings"
	"unicode"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/wire"
)

const longestSecret = 256

// The fields that say where a channel sends.
const (
	urlField        = "url"
	secretField     = "secret"
	routingKeyField = "routing_key"
	toField         = "to"
)

// ChannelFields make or edit a channel.
type ChannelFields struct {
	// Required for a new channel.
	Name wire.Change[string] `json:"name" swaggertype:"string" example:"on-call"`
	// Required for a new channel, and fixed from then on.
	Type wire.Change[string] `json:"type" swaggertype:"string" enums:"webhook,slack,discord,dingtalk,feishu,wecom,pagerduty,email"`
	// Where the channel posts. An email channel has none, and for pagerduty the default is PagerDuty's own.
	URL wire.Change[string] `json:"url" swaggertype:"string" example:"https://example.com/hooks/headgate"`
	// What messages are signed with. For dingtalk and feishu it is the bot's secret, if it has one. For a webhook it is
	// whsec_ and 24 to 64 bytes in base64, and by default a new one is made.
	Secret wire.Change[string] `json:"secret" swaggertype:"string" format:"password"`
	// The integration key of a pagerduty channel.
	RoutingKey wire.Change[string] `json:"routing_key" swaggertype:"string" format:"password"`
	// The recipients of an email channel, at most 10.
	To wire.Change[[]string] `json:"to" swaggertype:"array,string"`
	// Also send it each statement that becomes final.
	Statements wire.Change[bool] `json:"statements" swaggertype:"boolean"`
} // @name ChannelFields

func isFilled(field wire.Change[string]) bool { return strings.TrimSpace(field.To.Value) != "" }

// allowOnly refuses a value for a field that the channel's type would ignore.
func (f *ChannelFields) allowOnly(taken ...string) error {
	takes := strings.Join(taken, " and ")
	if f.To.To.Set && !slices.Contains(taken, toField) {
		return fault.At("/to", "to is for an email channel; this one takes %s", takes)
	}
	for _, field := range []struct {
		name  string
		value wire.Change[string]
	}{{urlField, f.URL}, {secretField, f.Secret}, {routingKeyField, f.RoutingKey}} {
		if isFilled(field.value) && !slices.Contains(taken, field.name) {
			return fault.At("/"+field.name, "this type of channel takes %s, not %s", takes, field.name)
		}
	}
	return nil
}

// credential applies a field that holds a secret. Its errors never quote the value.
func credential(name string, field wire.Change[string], present string) (string, error) {
	text := strings.TrimSpace(field.Onto(present))
	switch {
	case len(text) > longestSecret:
		return "", fault.At("/"+name, "%s must be at most %d bytes", name, longestSecret)
	case strings.ContainsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }):
		return "", fault.At("/"+name, "%s has a space or an invisible character inside; copy it again", name)
	}
	return text, nil
}
