package mailtest

import "strings"

// LinkSecret is what follows the # of the message's link, or empty if it has none.
func (m Message) LinkSecret() string {
	_, rest, _ := strings.Cut(m.Text, "#")
	secret, _, _ := strings.Cut(rest, "\n")
	return strings.TrimSpace(secret)
}
