package planimport

import (
	"fmt"
	"strings"

	"github.com/headgate-quota/headgate/internal/planfile"
	"github.com/headgate-quota/headgate/internal/quota/plan"
)

// ruleStart begins the first line of each rule in a plan file, and no other line.
const ruleStart = "  - name: "

// write fills in the YAML. All text from the imported files has been through printable, so it cannot leave its comment.
func (r *Result) write(origins []place) error {
	body, err := planfile.YAML.Encode(planfile.Plan{Name: r.Name, Spec: r.Plan})
	if err != nil {
		return err
	}
	var file strings.Builder
	comment(&file, "", strings.SplitAfter(r.Advice, ". "))
	comment(&file, "Each check must send:", r.Needs)
	comment(&file, "What has no exact equal:", r.Notes)
	next := 0
	for line := range strings.Lines(string(body)) {
		if strings.HasPrefix(line, ruleStart) {
			fmt.Fprintf(&file, "  # From %s.%s\n", origins[next], remarksOn(&r.Plan.Rules[next]))
			next++
		}
		file.WriteString(line)
	}
	r.YAML = file.String()
	return nil
}

func comment[T any](file *strings.Builder, heading string, lines []T) {
	indent := ""
	if heading != "" && len(lines) > 0 {
		fmt.Fprintf(file, "#\n# %s\n", heading)
		indent = "  "
	}
	for _, line := range lines {
		fmt.Fprintf(file, "# %s%s\n", indent, strings.TrimSpace(fmt.Sprint(line)))
	}
}

// remarksOn says what a reader who knows only the other limiter would miss.
func remarksOn(spec *plan.RuleSpec) (text string) {
	if spec.Price != nil {
		text += " The first price that fits decides, and the rule ignores a check that costs 0."
	}
	if spec.MaxWait != nil && *spec.MaxWait > 0 {
		text += " The caller must sleep for wait_ms."
	}
	return text
}
