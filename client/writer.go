package client

import (
	"bufio"
	"io"
	"net"
	"net/http"
)

// watchedWriter tells a Call when the response begins, and with what status. It passes on all that net/http's own
// writers can do, and holds nothing back.
type watchedWriter struct {
	http.ResponseWriter
	call  *Call
	begun bool
}

// hijackableWriter is a type of its own, because handlers ask for a Hijacker to find out whether they may upgrade.
type hijackableWriter struct{ *watchedWriter }

func watch(w http.ResponseWriter, call *Call) http.ResponseWriter {
	if !call.Watched() {
		return w
	}
	watched := &watchedWriter{ResponseWriter: w, call: call}
	if _, ok := w.(http.Hijacker); ok {
		return hijackableWriter{watched}
	}
	return watched
}

// begin heeds only the first status, as net/http does.
func (w *watchedWriter) begin(status int) {
	if !w.begun {
		w.begun = true
		w.call.Answer(status >= http.StatusInternalServerError)
	}
}

func (w *watchedWriter) WriteHeader(status int) {
	if status >= http.StatusOK || status == http.StatusSwitchingProtocols {
		w.begin(status)
	}
	w.ResponseWriter.WriteHeader(status)
}

func (w *watchedWriter) Write(body []byte) (int, error) {
	w.begin(http.StatusOK)
	return w.ResponseWriter.Write(body)
}

// ReadFrom keeps sendfile in use.
func (w *watchedWriter) ReadFrom(body io.Reader) (int64, error) {
	if w.begun {
		return io.Copy(w.ResponseWriter, body)
	}
	// If the source fails before its first byte, the handler can still answer 500.
	first, err := io.Copy(struct{ io.Writer }{w}, io.LimitReader(body, sniffedBytes))
	if err != nil || first < sniffedBytes {
		return first, err
	}
	rest, err := io.Copy(w.ResponseWriter, body)
	return first + rest, err
}

// sniffedBytes is how much of a body net/http looks at to guess its type.
const sniffedBytes = 512

func (w *watchedWriter) FlushError() error {
	w.begin(http.StatusOK)
	return http.NewResponseController(w.ResponseWriter).Flush()
}

func (w *watchedWriter) Flush() { _ = w.FlushError() } // a Flusher cannot report it

func (w *watchedWriter) Push(target string, options *http.PushOptions) error {
	if pusher, ok := w.ResponseWriter.(http.Pusher); ok {
		return pusher.Push(target, options)
	}
	return http.ErrNotSupported
}

// CloseNotify is deprecated, but Gin's Stream panics on a writer without it.
func (w *watchedWriter) CloseNotify() <-chan bool {
	if notifier, ok := w.ResponseWriter.(interface{ CloseNotify() <-chan bool }); ok {
		return notifier.CloseNotify()
	}
	return nil
}

func (w *watchedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w hijackableWriter) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffered, err := http.NewResponseController(w.ResponseWriter).Hijack()
	if err == nil {
		w.begin(http.StatusSwitchingProtocols)
	}
	return conn, buffered, err
}
