package alerting

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestAReviewLeavesIncidentsPastItsShareAndTheirBreakersToTheNext(t *testing.T) {
	r := &review{alert: &alertRow{}}
	var counters []string
	for i := range incidentsPerReview + 5 {
		one, row := &suspect{}, &incidentRow{Incident: Incident{ID: fmt.Sprint(i)}}
		one.claim.Counter[0] = byte(i)
		r.suspects, r.incidents = append(r.suspects, one), append(r.incidents, row)
		r.breakers, counters = append(r.breakers, r.alert.rowOf(one, row.ID)), append(counters, one.counter())
	}
	r.judge(breakerStates{closed: r.suspects}, time.Now())
	assert.Equal(t, r.incidents[:incidentsPerReview], r.ending)
	assert.Equal(t, counters[:incidentsPerReview], r.closed)
	assert.Equal(t, 105+10*100, r.work())
	assert.Equal(t, "104", r.shownIncident())
}

func TestIncidentsThatAnEditHasLeftToEndDoNotKeepTheAlertFiring(t *testing.T) {
	r := &review{alert: &alertRow{}}
	for i := range incidentsPerReview + 5 {
		r.incidents = append(r.incidents, &incidentRow{Incident: Incident{ID: fmt.Sprint(i)}, EndedBy: AlertEdited})
	}
	r.judge(breakerStates{}, time.Now())
	assert.Len(t, r.ending, incidentsPerReview)
	assert.Empty(t, r.shownIncident())
}
