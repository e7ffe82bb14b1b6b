package httpapi

import (
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/headgate-quota/headgate/internal/heavywork"
	"github.com/headgate-quota/headgate/internal/tenant"
)

// wholePlans bounds the memory of the requests that hold a whole plan, which takes many times its size once
// it is decoded. A tenant's requests go one at a time, and only a few tenants' are being worked on.
type wholePlans struct {
	tenants *heavywork.Turns
	working *heavywork.Queue
}

func newWholePlans(atOnce int, what string) *wholePlans {
	return &wholePlans{heavywork.NewTurns(1, heavywork.ShortQueue, what), heavywork.NewQueueOf(atOnce, heavywork.ShortQueue, what+" are under way")}
}

// inTurn runs a handler when its tenant's earlier requests are over. A turn is no place in a queue that all
// share, so a caller that is slow to send or to read holds up no other tenant.
func inTurn(tenants *heavywork.Turns, handle managedHandler) managedHandler {
	return func(c *gin.Context, who *tenant.Principal) error {
		return tenants.Run(c.Request.Context(), who.TenantID, func() error {
			renewDeadlines(c)
			return handle(c, who)
		})
	}
}

// renewDeadlines keeps the node's own waiting and work from counting as the caller's slowness.
func renewDeadlines(c *gin.Context) {
	// These fail only on a closed connection.
	connection := http.NewResponseController(c.Writer)
	_ = connection.SetReadDeadline(time.Now().Add(time.Minute))
	_ = connection.SetWriteDeadline(time.Now().Add(time.Minute))
}

// decodeAndRun receives the body, and then takes a place in which to decode it and run work.
func (w *wholePlans) decodeAndRun(c *gin.Context, kind *bodyKind, into any, work func() error) error {
	return kind.receive(c, func(body []byte) error {
		return w.working.Run(c.Request.Context(), func() error {
			if err := kind.decodeInto(body, into); err != nil {
				return err
			}
			return work()
		})
	})
}
