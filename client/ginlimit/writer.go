package ginlimit

import (
	"bufio"
	"net"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/headgate-quota/headgate/client"
)

// serve runs the later handlers, and tells the call when and how they answer.
func serve(c *gin.Context, call *client.Call) {
	if !call.Watched() {
		c.Next()
		return
	}
	watched := &watchedWriter{c.Writer, call}
	c.Writer = watched
	defer func() { c.Writer = watched.ResponseWriter }()
	c.Next()
	call.Answer(c.Writer.Status() >= http.StatusInternalServerError)
}

// watchedWriter leaves WriteHeader alone, since Gin sends the status only with the body.
type watchedWriter struct {
	gin.ResponseWriter
	call *client.Call
}

func (w *watchedWriter) begin() {
	if !w.Written() {
		w.call.Answer(w.Status() >= http.StatusInternalServerError)
	}
}

func (w *watchedWriter) WriteHeaderNow() {
	w.begin()
	w.ResponseWriter.WriteHeaderNow()
}

func (w *watchedWriter) Write(body []byte) (int, error) {
	w.begin()
	return w.ResponseWriter.Write(body)
}

func (w *watchedWriter) WriteString(body string) (int, error) {
	w.begin()
	return w.ResponseWriter.WriteString(body)
}

func (w *watchedWriter) Flush() {
	w.begin()
	w.ResponseWriter.Flush()
}

func (w *watchedWriter) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	w.begin()
	return w.ResponseWriter.Hijack()
}

func (w *watchedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
