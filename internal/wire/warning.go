package wire

import "fmt"

// Warning points at input that is valid, but probably not what was meant.
type Warning struct {
	// The field, as a JSON Pointer into the request's body.
	Pointer string `json:"pointer" validate:"required" example:"/rules/0/match/endpoint/0"`
	Detail  string `json:"detail" validate:"required"`
} // @name Warning

// Warned is part of the answer to a save.
type Warned struct {
	// Read-only, and only in the answer to a save: what is valid but probably not what was meant.
	Warnings []Warning `json:"warnings,omitempty" gorm:"-"`
} // @name Warned

// maxWarnings keeps a plan that makes one mistake in 10,000 places from getting as many warnings.
const maxWarnings = 50

// Warn adds a warning.
func (w *Warned) Warn(pointer, format string, args ...any) {
	if len(w.Warnings) < maxWarnings {
		w.Warnings = append(w.Warnings, Warning{pointer, fmt.Sprintf(format, args...)})
	}
}
