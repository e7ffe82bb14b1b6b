package httpapi

import (
	"bytes"
	"errors"
	"net/http"
	"strconv"
	"sync"

	"github.com/gin-gonic/gin"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/wire"
)

// bodyKind is how one kind of request body is read.
type bodyKind struct {
	limit int64
	// tooLarge states the limit.
	tooLarge string
	// optional lets an empty body stand for {}.
	optional bool
	decode   func([]byte, any) error
}

var (
	checkBody      = bodyKind{16 << 10, "a check's body must be at most 16 KiB", true, wire.Decode}
	batchBody      = bodyKind{1 << 20, "a batch's body must be at most 1 MiB", false, wire.DecodeOutline}
	planBody       = bodyKind{4 << 20, "a plan must be at most 4 MiB", false, plan.Decode}
	simulationBody = bodyKind{4 << 20, "a simulation must be at most 4 MiB", false, plan.Decode}
	ownerBody      = bodyKind{64 << 10, "the body must be at most 64 KiB", true, plan.DecodeTerms}
	smallBody      = bodyKind{64 << 10, "the body must be at most 64 KiB", true, wire.Decode}
)

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func borrowBuffer() *bytes.Buffer { return buffers.Get().(*bytes.Buffer) }

func returnBuffer(buffer *bytes.Buffer) {
	const largestKept = 256 << 10
	if buffer.Reset(); buffer.Cap() <= largestKept {
		buffers.Put(buffer)
	}
}

// read takes the body as JSON whatever its Content-Type says, so that `curl -d` works.
func (k *bodyKind) read(c *gin.Context, into any) error {
	return k.receive(c, func(body []byte) error { return k.decodeInto(body, into) })
}

func (k *bodyKind) decodeInto(body []byte, into any) error {
	if k.optional && len(body) == 0 {
		return nil
	}
	return k.decode(body, into)
}

// receive lends the body to use.
func (k *bodyKind) receive(c *gin.Context, use func(body []byte) error) error {
	if c.Request.ContentLength > k.limit {
		return fault.New(fault.TooLarge, "%s", k.tooLarge)
	}
	buffer := borrowBuffer()
	defer returnBuffer(buffer)
	_, err := buffer.ReadFrom(http.MaxBytesReader(c.Writer, c.Request.Body, k.limit))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return fault.New(fault.TooLarge, "%s", k.tooLarge)
	}
	if err != nil {
		return fault.New(fault.Invalid, "the body could not be read to its end")
	}
	return use(buffer.Bytes())
}

var (
	plainJSON   = []string{"application/json"}
	problemJSON = []string{"application/problem+json"}
)

func write(c *gin.Context, status int, contentType []string, body any) error {
	return writeWith(c, status, contentType, func(to *bytes.Buffer) error { return wire.EncodeTo(to, body) })
}

func writeWith(c *gin.Context, status int, contentType []string, encode func(to *bytes.Buffer) error) error {
	buffer := borrowBuffer()
	defer returnBuffer(buffer)
	if err := encode(buffer); err != nil {
		return err
	}
	buffer.WriteByte('\n')
	header := c.Writer.Header()
	header["Content-Type"], header["Content-Length"] = contentType, []string{strconv.Itoa(buffer.Len())}
	c.Writer.WriteHeader(status)
	_, _ = c.Writer.Write(buffer.Bytes()) // fails only if the caller has gone
	return nil
}

// answer writes body unless err is set, which it returns.
func answer(c *gin.Context, status int, body any, err error) error {
	if err != nil {
		return err
	}
	setETag(c, body)
	return write(c, status, plainJSON, body)
}

func noContent(c *gin.Context, err error) error {
	if err == nil {
		c.Status(http.StatusNoContent)
	}
	return err
}

func savedStatus(c *gin.Context, created bool) int {
	if created && !isDryRun(c) {
		return http.StatusCreated
	}
	return http.StatusOK
}
