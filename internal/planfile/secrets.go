package planfile

import (
	"regexp"
	"strings"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/wire"
)

var (
	placeholder = regexp.MustCompile(`\$\{[A-Za-z_][A-Za-z0-9_]*\}`)
	// plainName fits the names that stay apart when they are written as variables.
	plainName     = regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`)
	notInVariable = regexp.MustCompile(`[^A-Z0-9]+`)
)

// Secret is a field that may hold placeholders, and whose value is never printed.
type Secret struct {
	Field string
	Value *string
	// standIn is a valid value, with which the rest of a channel is validated while the real one is unknown. It is never sent.
	standIn string
}

// Secrets are the only fields in any file that are expanded.
func (c *Channel) Secrets() []Secret {
	return []Secret{
		{"url", &c.URL, "https://unknown.invalid/"},
		{"secret", &c.Secret, "whsec_" + strings.Repeat("0", 32)},
		{"routing_key", &c.RoutingKey, strings.Repeat("0", 32)},
	}
}

// Unset is a variable that a field needs, and that is empty or missing.
type Unset struct{ Field, Variable string }

// Expand fills in the placeholders and validates the result. A field in unset has no usable value.
func (c *Channel) Expand(getenv func(string) string) (expanded Channel, unset []Unset, err error) {
	expanded = *c
	for _, secret := range expanded.Secrets() {
		if rest := placeholder.ReplaceAllString(*secret.Value, ""); strings.Contains(rest, "${") || strings.HasPrefix(rest, "$") {
			return expanded, nil, fault.At("/"+secret.Field, "%s: write a variable as ${NAME}, with only letters, digits and _ in its name", secret.Field)
		}
		*secret.Value = placeholder.ReplaceAllStringFunc(*secret.Value, func(found string) string {
			variable := strings.Trim(found, "${}")
			value := strings.TrimSpace(getenv(variable))
			if value == "" {
				unset = append(unset, Unset{secret.Field, variable})
				return found
			}
			return value
		})
	}
	err = expanded.normalise(unset)
	return expanded, unset, err
}

// variableFor gives the channel on-call HEADGATE_CHANNEL_ON_CALL_URL. Any name that is less plain, such as "On call"
// or one in Chinese, also gets a digest, so that no two channels share a variable.
func variableFor(channel, field string) string {
	name := strings.Trim(notInVariable.ReplaceAllString(strings.ToUpper(channel), "_"), "_")
	if !plainName.MatchString(channel) {
		name += "__" + strings.ToUpper(wire.Tag(channel)[:8])
	}
	return "HEADGATE_CHANNEL_" + name + "_" + strings.ToUpper(field)
}
