package planimport_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/planfile"
	"github.com/headgate-quota/headgate/internal/planimport"
	"github.com/headgate-quota/headgate/internal/quota"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/testserver"
	"github.com/headgate-quota/headgate/internal/wire"
)

func TestMain(m *testing.M) { testserver.Main(m) }

// many is more checks than any limit in these tests lets through at once.
const many = 20

// trial is an imported plan, read back from its printed file, and the checks that it has had.
type trial struct {
	*testing.T
	*planimport.Result
	spec   plan.Spec
	now    time.Time
	checks []quota.TimedCheck
}

func imported(t *testing.T, from, text string) *trial {
	t.Helper()
	result, err := planimport.Text(planimport.Request{From: from, Text: text, FileName: "in"})
	require.NoError(t, err)
	return trialOf(t, result)
}

func trialOf(t *testing.T, result *planimport.Result) *trial {
	t.Helper()
	documents, err := planfile.Read(filepath.Join(folderOf(t, map[string]string{"plan.yaml": result.YAML}), "plan.yaml"))
	require.NoError(t, err, result.YAML)
	require.Len(t, documents, 1)
	require.Equal(t, result.Plan, documents[0].Spec)
	return &trial{T: t, Result: result, spec: documents[0].Spec, now: time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)}
}

func folderOf(t *testing.T, files map[string]string) string {
	folder := t.TempDir()
	for name, text := range files {
		path := filepath.Join(folder, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	}
	return folder
}

// checkOf reads "GET /a ip=192.0.2.1 tier=gold". Any name but user, ip, endpoint, failed and latency_ms is an attr's.
func checkOf(t *testing.T, words string, at time.Time) (check quota.TimedCheck) {
	attrs := map[string]string{}
	fields := map[string]any{"at": at, "attrs": attrs}
	for _, word := range strings.Fields(words) {
		switch name, value, named := strings.Cut(word, "="); {
		case word[0] == '/':
			fields["endpoint"] = word
		case !named:
			fields["method"] = word
		case name == "user" || name == "ip" || name == "endpoint":
			fields[name] = value
		case name == "failed" || name == "latency_ms":
			fields[name] = wire.Raw(value)
		default:
			attrs[name] = value
		}
	}
	body, err := wire.Encode(fields)
	require.NoError(t, err)
	require.NoError(t, wire.Decode(body, &check))
	return check
}

// send makes a check some times at once, after all the earlier ones.
func (tr *trial) send(times int, words string) (decisions []*quota.Decision) {
	tr.Helper()
	check := checkOf(tr.T, words, tr.now)
	for range times {
		tr.checks = append(tr.checks, check)
	}
	simulation := quota.Simulation{Plan: &catalog.Plan{Spec: tr.spec}, Checks: append([]quota.TimedCheck(nil), tr.checks...)}
	timeline, err := quota.NewService(nil, nil, time.Now).NewTimeline(&simulation)
	require.NoError(tr, err)
	for decision, err := range timeline.Decisions(tr.Context()) {
		require.NoError(tr, err)
		decisions = append(decisions, decision)
	}
	return decisions[len(decisions)-times:]
}

func (tr *trial) wait(d time.Duration) *trial {
	tr.now = tr.now.Add(d)
	return tr
}

// fresh has no usage.
func (tr *trial) fresh() *trial {
	tr.checks = nil
	return tr
}

// waits gives the wait of each check that passes, in milliseconds.
func (tr *trial) waits(words string) (waits []int64) {
	tr.Helper()
	for _, decision := range tr.send(many, words) {
		if decision.Allowed {
			waits = append(waits, decision.WaitMs)
		}
	}
	return waits
}

func (tr *trial) passes(want int, words string) *trial {
	tr.Helper()
	assert.Equal(tr, want, len(tr.waits(words)), "%s\n%s", words, tr.YAML)
	return tr
}

// each tries every check on fresh counters.
func (tr *trial) each(passes map[string]int) *trial {
	tr.Helper()
	for words, want := range passes {
		tr.fresh().passes(want, words)
	}
	return tr.fresh()
}

// notes takes all the notes in order, each as "line: a part of its text". Each must be in the file too.
func (tr *trial) notes(want ...string) *trial {
	tr.Helper()
	require.Len(tr, tr.Notes, len(want), tr.YAML)
	for i, note := range tr.Notes {
		line, part, _ := strings.Cut(want[i], ": ")
		assert.Equal(tr, line, fmt.Sprint(note.Line), note.Text)
		assert.Contains(tr, note.Text, part)
		assert.Contains(tr, tr.YAML, "#   "+note.String()+"\n")
	}
	return tr
}

func (tr *trial) needs(want ...string) *trial {
	tr.Helper()
	var fields []string
	for _, need := range tr.Needs {
		assert.NotEmpty(tr, need.Text, need.Field)
		fields = append(fields, need.Field)
	}
	assert.Equal(tr, want, fields)
	return tr
}

// repeated fills in %[1]d with 1 to times.
func repeated(times int, format string) string {
	var text strings.Builder
	for i := range times {
		fmt.Fprintf(&text, format, i+1)
	}
	return text.String()
}
