// Package starter holds ready-made plans for a tenant to copy and adjust.
package starter

import (
	"embed"
	"fmt"
	"io/fs"

	"github.com/headgate-quota/headgate/internal/quota/plan"
)

// The number in a file's name is its place in the list.
//
//go:embed plans/*.json
var files embed.FS

// Plan is a ready-made plan and what it is for.
type Plan struct {
	// A suggested name to save it under.
	Name        string    `json:"name" validate:"required" example:"standard"`
	Title       string    `json:"title" validate:"required"`
	Description string    `json:"description" validate:"required"`
	Plan        plan.Spec `json:"plan" validate:"required"`
} // @name StarterPlan

// All returns the starter plans, the most general first. The caller may change them.
func All() []Plan {
	paths, _ := fs.Glob(files, "plans/*.json") // only a malformed pattern fails
	plans := make([]Plan, len(paths))
	for i, path := range paths {
		data, err := files.ReadFile(path)
		if err == nil {
			err = plan.Decode(data, &plans[i])
		}
		if err != nil {
			panic(fmt.Sprintf("the embedded starter plan %s is broken: %v", path, err))
		}
	}
	return plans
}
