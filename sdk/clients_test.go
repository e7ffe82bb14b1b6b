//go:build clients

// Package sdk_test runs cases.json against every client. See README.md.
package sdk_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/testserver"
)

type object = map[string]any

var clients = []struct {
	name              string
	command, features []string
}{
	{"go", []string{"../bin/go-driver"}, []string{"speed", "leases"}},
	{"typescript", []string{"typescript/test/driver"}, []string{"speed", "leases"}},
	{"python", []string{"python/test/driver"}, nil},
	{"python-async", []string{"python/test/driver", "async"}, []string{"speed"}},
	{"java", []string{"java/test/driver"}, []string{"speed"}},
}

type testCase struct {
	Name, Needs string
	Rules       []object
	// Open changes the command that makes the client.
	Open object
	// Serve, if it is there, runs the case on an app of each framework, and changes the command that starts it.
	Serve object
	Steps []json.RawMessage
}

func TestClients(t *testing.T) {
	require.NotEmpty(t, os.Getenv("HEADGATE_BINARY"), "HEADGATE_BINARY must be the path of a built server: run `make test-clients`")
	binary, err := filepath.Abs(os.Getenv("HEADGATE_BINARY"))
	require.NoError(t, err)
	text, err := os.ReadFile("cases.json")
	require.NoError(t, err)
	var cases []testCase
	decodeStrictly(t, text, &cases)
	server := testserver.StartHeadgate(t, binary)
	for _, client := range clients {
		t.Run(client.name, func(t *testing.T) {
			t.Parallel()
			driver, team := startDriver(t, client.command), signUp(t, server)
			for _, c := range cases {
				if c.Needs == "" || slices.Contains(client.features, c.Needs) {
					t.Run(c.Name, func(t *testing.T) { c.run(t, driver, team) })
				}
			}
		})
	}
}

func (c testCase) run(t *testing.T, driver *driver, team team) {
	if c.Serve == nil {
		play(t, c.Steps, func() *scene { return newScene(t, c, driver, team) })
		return
	}
	frameworks := driver.must(t, object{"op": "frameworks"})
	require.NotEmpty(t, frameworks)
	for _, framework := range frameworks.([]any) {
		t.Run(framework.(string), func(t *testing.T) {
			play(t, c.Steps, func() *scene {
				s := newScene(t, c, driver, team)
				s.app = driver.must(t, s.amend(object{"op": "serve", "framework": framework}, c.Serve)).(string)
				return s
			})
		})
	}
}

// decodeStrictly keeps a misspelt field from switching an expectation off.
func decodeStrictly(t *testing.T, text []byte, into any) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	require.NoError(t, decoder.Decode(into))
}

func encode(value any) string {
	text, _ := json.Marshal(value) // all values here came from JSON
	return string(text)
}

// parse returns text that is no JSON as it is.
func parse(text []byte) (value any) {
	if json.Unmarshal(text, &value) != nil {
		return string(text)
	}
	return value
}
