package delivery

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"slices"
	"strings"
)

const (
	masked = "xxxxx"
	// Shorter parts of a URL are ordinary words, such as "webhooks" in a path and "true" in a query.
	shortestPathToken  = 16
	shortestQueryToken = 6
)

// secrets are what must be taken out of an error, since error pages often repeat the request.
type secrets []string

// secretsOf takes the address as it was requested, with any signature.
func secretsOf(to target, address *url.URL) secrets {
	found := secrets{to.Secret, to.RoutingKey, address.RequestURI(), address.Path}
	if strings.Contains(address.Hostname(), ".") {
		found = append(found, address.Hostname())
	}
	if login := address.User; login != nil {
		password, _ := login.Password()
		found = append(found, base64.StdEncoding.EncodeToString([]byte(login.Username()+":"+password)), cmp.Or(password, login.Username()))
	}
	// A page may escape the slashes, but a token is still a long segment.
	for segment := range strings.SplitSeq(address.Path, "/") {
		if len(segment) >= shortestPathToken {
			found = append(found, segment)
		}
	}
	for _, values := range address.Query() {
		if value := values[0]; len(value) >= shortestQueryToken {
			found = append(found, value, url.QueryEscape(value))
		}
	}
	return slices.DeleteFunc(found, func(secret string) bool { return secret == "" || secret == "/" })
}

func (s secrets) mask(text string) string {
	for _, secret := range s {
		text = strings.ReplaceAll(text, secret, masked)
	}
	return text
}
