package wire

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/headgate-quota/headgate/internal/fault"
)

// Edit says which object a call changes, and on what condition.
type Edit struct {
	TenantID, ID string
	Precondition
	// DryRun asks for the answer without the change.
	DryRun bool
}

// Precondition is a request's If-Match and If-None-Match lines. The zero value always holds.
type Precondition struct{ IfMatch, IfNoneMatch []string }

// Holds takes the object's present tag, which is empty if there is no such object.
func (p Precondition) Holds(tag string) bool {
	return (len(p.IfMatch) == 0 || listsTag(p.IfMatch, tag)) && !listsTag(p.IfNoneMatch, tag)
}

// Admit is a Stale fault unless the precondition holds.
func (e *Edit) Admit(kind, tag string) error {
	switch {
	case e.Holds(tag):
		return nil
	case tag == "":
		return fault.New(fault.Stale, "%s %q does not exist, so If-Match cannot hold", kind, Excerpt(e.ID))
	}
	return fault.New(fault.Stale, "%s %q is not as it was when you read it; read it again", kind, Excerpt(e.ID))
}

// listsTag forgives the quotes that a shell strips and the W/ that a compressing proxy adds.
func listsTag(lines []string, tag string) bool {
	for listed := range strings.SplitSeq(strings.Join(lines, ","), ",") {
		listed = strings.Trim(strings.TrimPrefix(strings.TrimSpace(listed), "W/"), `"`)
		if tag != "" && (listed == "*" || listed == tag) {
			return true
		}
	}
	return false
}

// Tag is the ETag, without its quotes, of an object with these editable parts. It is a digest and not a stored
// version, so it also notices an edit by a node of an earlier release.
func Tag(parts ...any) string {
	text, _ := Encode(parts) // the parts have been stored as JSON or in columns
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:8])
}
