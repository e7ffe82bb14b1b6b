package plansync

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/wire"
)

func (r *run) printLine(c *change, outcome string, withVersion bool) {
	label := c.String()
	if r.plansOnly {
		label = c.name
	}
	if withVersion && c.version > 0 {
		outcome += fmt.Sprintf(" (version %d)", c.version)
	}
	fmt.Fprintf(r.out, "%s: %s\n", label, outcome)
}

func (r *run) printDone(c *change, warnings []wire.Warning) {
	if c.action != unchanged || r.plansOnly {
		r.printLine(c, string(c.action), c.action != deleted)
	}
	for _, lost := range c.losses {
		fmt.Fprintf(r.out, "  warning: erased %v\n", lost)
	}
	for _, warning := range warnings {
		fmt.Fprintf(r.out, "  warning: %v\n", c.source.Locate(fault.At(warning.Pointer, "%s", warning.Detail)))
	}
}

func (r *run) printDifferences() (result error) {
	for _, c := range r.changes {
		if c.action == unchanged {
			r.printDone(c, nil)
			continue
		}
		difference, err := c.difference()
		if err != nil {
			return err
		}
		r.printLine(c, "would be "+string(c.action), false)
		fmt.Fprint(r.out, difference)
		for _, lost := range c.losses {
			fmt.Fprintf(r.out, "  warning: this erases what the files never had: %v\n", lost)
		}
		result = ErrDrift
	}
	r.printSummary(r.changes, "would be ")
	return result
}

func (r *run) printDeletions() {
	for _, c := range r.changes {
		if c.action == deleted {
			r.printLine(c, "will be deleted", false)
		}
	}
}

// printHalfway follows the lines of what was done with those of what was not.
func (r *run) printHalfway(failed int, cause error) {
	outcome := "failed"
	if _, refused := errors.AsType[*fault.Error](cause); !refused {
		outcome = "may or may not have been " + string(r.changes[failed].action)
	}
	r.printLine(r.changes[failed], outcome, false)
	for _, c := range r.changes[failed+1:] {
		if c.action != unchanged {
			r.printLine(c, "not "+string(c.action), false)
		}
	}
	r.remarks = append(r.remarks, "stopped at "+r.changes[failed].String()+"; what was done stays, and applying again does the rest")
	r.printSummary(r.changes[:failed], "")
}

func (r *run) printSummary(changes []*change, tense string) {
	for _, remark := range r.remarks {
		fmt.Fprintln(r.out, "note:", remark)
	}
	if r.plansOnly {
		return
	}
	counts := map[action]int{}
	for _, c := range changes {
		counts[c.action]++
	}
	var parts []string
	for _, done := range []action{created, updated, deleted} {
		if counts[done] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s%s", counts[done], tense, done))
		}
	}
	fmt.Fprintln(r.out, strings.Join(append(parts, fmt.Sprintf("%d unchanged", counts[unchanged])), ", "))
}

// some quotes the first few of what may be very many names.
func some(names []string) string {
	const mostShown = 10
	shown := slices.Clone(names[:min(len(names), mostShown)])
	for i, name := range shown {
		shown[i] = fmt.Sprintf("%q", name)
	}
	text := strings.Join(shown, ", ")
	if len(names) > mostShown {
		text += fmt.Sprintf(" and %d more", len(names)-mostShown)
	}
	return text
}
