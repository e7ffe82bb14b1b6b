package wire_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/wire"
)

type sample struct {
	User  wire.Identifier              `json:"user,omitzero"`
	Attrs map[string]wire.Text         `json:"attrs,omitzero"`
	Cost  wire.Optional[wire.Count]    `json:"cost,omitzero"`
	Wait  wire.Optional[wire.Duration] `json:"wait,omitzero"`
	Dry   wire.Optional[bool]          `json:"dry,omitzero"`
	Items []struct {
		At time.Time `json:"at"`
	} `json:"items,omitzero"`
}

func TestSpellingsOfOneValue(t *testing.T) {
	for input, want := range map[string]string{
		`{"user": 42}`:                              `{"user":"42"}`,
		`{"user": 42.0}`:                            `{"user":"42"}`,
		`{"user": 12345678901234567890123}`:         `{"user":"12345678901234567890123"}`,
		`{"attrs": {"b": true, "a": 1.50}}`:         `{"attrs":{"a":"1.5","b":"true"}}`,
		`{"cost": 1e6}`:                             `{"cost":1000000}`,
		`{"cost": 0}`:                               `{"cost":0}`,
		`{"cost": "", "wait": null, "dry": ""}`:     `{}`,
		`{"wait": "720h"}`:                          `{"wait":"30d"}`,
		`{"wait": " 1d90s"}`:                        `{"wait":"1d1m30s"}`,
		`{"wait": "0s"}`:                            `{"wait":"0s"}`,
		"\xef\xbb\xbf{\r\n\"user\": \"a\"\r\n}\r\n": `{"user":"a"}`,
		"\xff\xfe{\x00}\x00":                        `{}`,
	} {
		var value sample
		require.NoError(t, wire.Decode([]byte(input), &value), input)
		got, err := wire.Encode(value)
		require.NoError(t, err)
		assert.Equal(t, want, string(got), input)
	}
}

func TestErrorsNameTheField(t *testing.T) {
	for input, want := range map[string]string{
		``:                          "the body is empty",
		`[]`:                        "the body must be an object",
		`{"user": "a"} x`:           "not valid JSON",
		`{"user": `:                 "not valid JSON",
		`{"userId": "a"}`:           `unknown field "userId"`,
		`{"User": "a"}`:             `unknown field "User"`,
		`{"user": 1, "user": 2}`:    "user is given twice",
		`{"user": 1.5}`:             "user must be a string or an integer",
		`{"user": true}`:            "user must be a string or an integer",
		`{"user": {"a": 1}}`:        "user must be a string or an integer",
		`{"attrs": {"a": []}}`:      "attrs.a must be a string, a number or a boolean",
		`{"cost": "5"}`:             "cost must be a whole number",
		`{"cost": 0.5}`:             "cost must be a whole number",
		`{"cost": [1]}`:             "cost must be a whole number",
		`{"wait": 5}`:               "wait must be a duration",
		`{"wait": "soon"}`:          "wait must be a duration",
		`{"dry": "yes"}`:            "dry must be true or false",
		`{"items": [{"at": "no"}]}`: "items[0].at must be an RFC 3339 time",
	} {
		err := wire.Decode([]byte(input), &sample{})
		require.ErrorContains(t, err, want, input)
		assert.Equal(t, fault.Invalid, fault.KindOf(err), input)
	}
}

func TestPartsKeepsOnlyTheFirstItems(t *testing.T) {
	parts := wire.Parts{Most: 2}
	require.NoError(t, wire.DecodeOutline([]byte(`[{"a": 1}, 2, [3], 4]`), &parts))
	assert.Equal(t, wire.Parts{Most: 2, Kept: []wire.Raw{wire.Raw(`{"a": 1}`), wire.Raw(`2`)}, Count: 4}, parts)
	require.NoError(t, wire.DecodeOutline([]byte(`null`), &parts))
	assert.Nil(t, parts.Kept)
	require.ErrorContains(t, wire.DecodeOutline([]byte(`{}`), &parts), "must be a list")
	require.ErrorContains(t, wire.DecodeOutline([]byte(`[1, `), &parts), "not valid JSON")
}
