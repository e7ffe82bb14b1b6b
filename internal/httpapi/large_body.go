package httpapi

import (
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/headgate-quota/headgate/internal/heavywork"
	"github.com/headgate-quota/headgate/internal/tenant"
)

// largeBodies bounds the memory of one kind of request that carries a whole plan. Decoded, such a body takes
// many times its size.
type largeBodies struct {
	kind    *bodyKind
	tenants heavywork.Turns
	decoded *heavywork.Queue
}

func newLargeBodies(kind *bodyKind, atOnce int, what string) *largeBodies {
	return &largeBodies{kind: kind, decoded: heavywork.NewQueueOf(atOnce, what)}
}

// handle decodes the body and runs work. A tenant's requests go one at a time, and one that is slow to
// send its body holds up no other tenant.
func (l *largeBodies) handle(c *gin.Context, who *tenant.Principal, into any, work func() error) error {
	ctx := c.Request.Context()
	return l.tenants.Run(ctx, who.TenantID, func() error {
		// The wait for a turn must not count as the caller's slowness. These fail only on a closed connection.
		connection := http.NewResponseController(c.Writer)
		_ = connection.SetReadDeadline(time.Now().Add(time.Minute))
		_ = connection.SetWriteDeadline(time.Now().Add(time.Minute))
		return l.kind.receive(c, func(body []byte) error {
			return l.decoded.Run(ctx, func() error {
				if err := l.kind.decodeInto(body, into); err != nil {
					return err
				}
				return work()
			})
		})
	})
}
