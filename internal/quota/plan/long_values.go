package plan

import (
	"crypto/sha256"
	"fmt"
	"maps"

	"github.com/headgate-quota/headgate/internal/wire"
)

// keptOfLongValue is how many of its first bytes a short form keeps, and so the longest prefix that can be matched.
const keptOfLongValue = 200

// Abridge keeps the start of a text, and ends it with a digest of the whole. Different texts stay different.
func Abridge(text string) string {
	digest := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%s%x", wire.Shorten(text, keptOfLongValue), digest[:16])
}

// ShortForm is the name under which a user or an attr's value is matched, counted and logged: the value
// itself, unless it is long. A name copied from a log therefore works in a plan or a reset.
func ShortForm(value string) string {
	if len(value) <= MaxValueSize {
		return value
	}
	return Abridge(value)
}

// ShortenLongValues gives the user and the attrs their short forms, so that nothing after it holds a long one.
func (s *Subject) ShortenLongValues() {
	s.User = s.shorten(s.User)
	shared := true
	for name, value := range s.Attrs {
		if len(value) <= MaxValueSize {
			continue
		}
		if shared {
			s.Attrs, shared = maps.Clone(s.Attrs), false // the caller's check stays as it was
		}
		s.Attrs[name] = wire.Text(s.shorten(string(value)))
	}
}

// WasShortened reports whether the user or an attr has a short form in place of its value.
func (s *Subject) WasShortened() bool { return s.foldedLong != nil }

// shorten folds a long value while it is still whole, or padding it with spaces would escape a rule's fold.
func (s *Subject) shorten(value string) string {
	short := ShortForm(value)
	if len(short) < len(value) {
		if s.foldedLong == nil {
			s.foldedLong = map[string]string{}
		}
		s.foldedLong[short] = ShortForm(fold(value))
	}
	return short
}
