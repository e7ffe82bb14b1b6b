package plansync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/headgate-quota/headgate/internal/applynote"
	"github.com/headgate-quota/headgate/internal/planfile"
)

// guard fills in a change's losses and its note. held are the marks on the server, as of updatedAt, and wanted those
// in the files.
//
// An apply may erase only the marks that its files once had. Two records say which those are: that of the export,
// which lies beside the files, and the note that the last apply left on the server.
func (r *run) guard(c *change, updatedAt time.Time, held, wanted []mark) {
	exported, note := r.files.Export.Objects[c.kind][c.name], r.server.notes[c.kind][c.name]
	if c.action == deleted && note == nil && !exported.UpdatedAt.Equal(updatedAt) {
		// It may have been pruned once, and then made again with the same marks.
		exported = planfile.Exported{}
	}
	last := cmp.Or(note, &applynote.Note{Name: c.name})
	filesHad, stays := hadByFiles(exported, last), digestsOf(wanted)
	for _, m := range held {
		if ended := m.ends != nil && !m.ends.After(r.Now); !ended && !stays[m.digest] && !filesHad[m.digest] {
			c.losses = append(c.losses, m)
		}
	}
	c.losses = withoutRegrouped(c.losses, wanted)
	// A plan always gets a note, which shows that it has been applied.
	next := nextNote(last, exported, digestsOf(held), stays)
	if c.action != deleted && (next != *last || note == nil && c.kind == planfile.KindPlan) {
		c.note = &next
	}
}

func hadByFiles(exported planfile.Exported, last *applynote.Note) digests {
	had, kept := parseDigests(exported.Had), parseDigests(last.Kept)
	switch exported.UpdatedAt.Compare(last.Exported) {
	case 0:
		// This export has been applied, so the note is the later word. A block that the files lifted, and that
		// support has set again, is in the export but not in the note.
		had = kept
	case -1:
		// An old checkout does not know what newer files have taken over from support.
		maps.DeleteFunc(had, func(digest string, _ bool) bool { return !kept[digest] })
	}
	maps.Copy(had, parseDigests(last.Added))
	return had
}

func nextNote(last *applynote.Note, exported planfile.Exported, held, wanted digests) applynote.Note {
	addedEarlier, added, kept := parseDigests(last.Added), digests{}, digests{}
	for digest := range wanted {
		if held[digest] && !addedEarlier[digest] {
			kept[digest] = true
		} else {
			added[digest] = true
		}
	}
	next := applynote.Note{Name: last.Name, Exported: last.Exported, Added: added.String(), Kept: kept.String()}
	if exported.UpdatedAt.After(last.Exported) {
		next.Exported = exported.UpdatedAt
	}
	return next
}

func (r *run) stopAtLosses() error {
	stopped := false
	for _, c := range r.changes {
		if len(c.losses) == 0 || c.lossesAllowed || r.Force {
			continue
		}
		stopped = true
		r.printLine(c, "has what was added on the server, and the files never had", false)
		for _, lost := range c.losses {
			fmt.Fprintf(r.out, "  %v\n", lost)
		}
	}
	if stopped {
		return errors.New("nothing was changed, because applying would erase the blocks or overrides above; " +
			"copy them into the files or export again to keep them, or add --force to erase them")
	}
	return nil
}

// saveNotes fails no apply: a missing note makes a later one stop needlessly, which is the safe side.
func (r *run) saveNotes(ctx context.Context, made []*change) {
	for kind := range r.server.notes {
		var notes []applynote.Note
		for _, c := range made {
			if c.kind == kind && c.note != nil {
				notes = append(notes, *c.note)
			}
		}
		if err := r.postNotes(ctx, kind, notes); err != nil {
			r.remarks = append(r.remarks, fmt.Sprintf("the server has not noted this apply, so removing a block or an override later may need --force: %v", err))
			return
		}
	}
}

func (c *Client) postNotes(ctx context.Context, kind planfile.Kind, notes []applynote.Note) error {
	size := applynote.MaxBatch
	if kind == planfile.KindPlan {
		size = 1 // one can fill a request
	}
	for batch := range slices.Chunk(notes, size) {
		post := request{method: http.MethodPost, collection: "apply-notes", query: url.Values{"kind": {string(kind)}}, body: applynote.Batch{Notes: batch}}
		if _, err := c.call(ctx, post, nil); err != nil {
			return err
		}
	}
	return nil
}
