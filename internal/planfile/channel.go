package planfile

import (
	"slices"

	"github.com/headgate-quota/headgate/internal/alerting/delivery"
	"github.com/headgate-quota/headgate/internal/wire"
)

// Channel is a way to reach the team.
type Channel struct {
	Kind Kind `json:"kind" validate:"required"`
	// What alerts and apply know the channel by.
	Name string `json:"name" validate:"required"`
	// It cannot be changed later.
	Type string `json:"type" validate:"required"`
	// Where the channel posts. ${NAME} stands for an environment variable.
	URL string `json:"url,omitzero"`
	// What messages are signed with. A webhook without it keeps the one that the server made. ${NAME} stands for an
	// environment variable.
	Secret string `json:"secret,omitzero"`
	// The integration key of a pagerduty channel. ${NAME} stands for an environment variable.
	RoutingKey string `json:"routing_key,omitzero"`
	// The recipients of an email channel, at most 10.
	To []string `json:"to,omitzero"`
	// Also send it each statement that becomes final.
	Statements bool `json:"statements,omitzero"`
}

// ChannelOf gives a server's channel as a file has it, with a variable in place of each secret.
func ChannelOf(stored *delivery.Channel) Channel {
	c := Channel{Kind: KindChannel, Name: stored.Name, Type: stored.Type, URL: stored.URL, To: stored.To, Statements: stored.Statements}
	// A server of the first release does not say what it hides.
	hidden := stored.Hidden
	if stored.URL == "" && stored.To == nil && hidden == nil {
		hidden = []string{"url"}
	}
	for _, secret := range c.Secrets() {
		if *secret.Value != "" || slices.Contains(hidden, secret.Field) {
			*secret.Value = "${" + variableFor(c.Name, secret.Field) + "}"
		}
	}
	return c
}

// KeepsSecret reports whether the channel leaves its signing secret to the server, which a webhook cannot be without.
func (c *Channel) KeepsSecret() bool { return c.Type == "webhook" && c.Secret == "" }

// Body is the channel as the API takes it. What the file leaves out is null, which clears it.
func (c *Channel) Body() map[string]any {
	body := map[string]any{"name": c.Name, "type": c.Type, "to": nil, "statements": c.Statements}
	if c.To != nil {
		body["to"] = c.To
	}
	for _, secret := range c.Secrets() {
		body[secret.Field] = orNull(*secret.Value)
	}
	if c.KeepsSecret() {
		delete(body, "secret")
	}
	return body
}

func (c *Channel) decode(source Source) error {
	if err := source.decode(c, wire.Decode); err != nil {
		return err
	}
	expanded, _, err := c.Expand(func(string) string { return "" })
	c.Kind, c.Name, c.Type, c.To = KindChannel, expanded.Name, expanded.Type, expanded.To
	return err
}

// normalise spells the name, the type and the recipients as a server would. It takes the secrets in unset for valid.
func (c *Channel) normalise(unset []Unset) error {
	tried := *c
	for _, secret := range tried.Secrets() {
		if slices.ContainsFunc(unset, func(u Unset) bool { return u.Field == secret.Field }) {
			*secret.Value = secret.standIn
		}
	}
	var fields delivery.ChannelFields
	if err := recode(tried.Body(), &fields); err != nil {
		return err
	}
	made, err := fields.Channel()
	c.Name, c.Type, c.To = made.Name, made.Type, made.To
	return err
}
