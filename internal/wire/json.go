// Package wire holds the JSON conventions that every Headgate body follows.
package wire

import (
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Raw is a JSON value whose decoding is put off.
type Raw = jsontext.Value

// A misspelt field must never switch a limit off, so unknown, repeated and wrongly cased names fail.
var strict = json.RejectUnknownMembers(true)

var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

var encoding = json.JoinOptions(json.Deterministic(true), jsontext.AllowInvalidUTF8(true))

// Decode reads one JSON document. A failure is a fault that names the field.
func Decode(data []byte, into any) error { return decode(data, into, strict) }

// DecodeOutline is Decode for a document whose Raw parts are decoded one by one, so that a repeated
// name or a broken character inside one of them fails that part alone.
func DecodeOutline(data []byte, into any) error {
	return decode(data, into, json.JoinOptions(strict, lenient))
}

// DecodePart reads one Raw part of an outline.
func DecodePart(part Raw, into any) error { return unmarshal(part, into, strict) }

// Skim fills the fields that into has, as far as the document can be read, and passes over all others.
func Skim(data []byte, into any) { _ = decode(data, into, lenient) }

func asUTF8(data []byte) ([]byte, error) {
	if len(data) > 0 && data[0] == '{' {
		return data, nil // no byte order mark, and so no need for a copy
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return text, err
}

func decode(data []byte, into any, options json.Options) error {
	text, err := asUTF8(data)
	if err != nil {
		return explain(err)
	}
	return unmarshal(text, into, options)
}

func unmarshal(text []byte, into any, options json.Options) error {
	if err := json.Unmarshal(text, into, options); err != nil {
		return explain(err)
	}
	return nil
}

// Encode writes v with map keys in order, so that equal values give equal bytes.
func Encode(v any) ([]byte, error) { return json.Marshal(v, encoding) }

// EncodeTo is Encode into a writer.
func EncodeTo(w io.Writer, v any) error { return json.MarshalWrite(w, v, encoding) }

// AppendText appends text as a JSON string, as Encode would write it.
func AppendText(to []byte, text string) []byte {
	to, _ = jsontext.AppendQuote(to, text) // the error only says that it replaced invalid UTF-8
	return to
}
