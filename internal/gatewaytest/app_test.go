package gatewaytest_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"
	"time"
)

// appOrigin is the origin that the sample app's own CORS policy allows.
const appOrigin = "https://shop.example"

// received is what the sample app answers: the request as it arrived.
type received struct {
	Method, Host, URI, Body string
	Header                  http.Header
}

// startApp runs an app that does what real ones do: it sets headers of its own, streams, and takes upgrades.
func startApp(t *testing.T) string {
	app := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Upgrade") == "websocket":
			echoAfterUpgrade(w)
		case r.URL.Path == "/events":
			streamOneEvent(w, r)
		case r.URL.Path == "/silent":
			<-r.Context().Done()
		default:
			describeRequest(w, r)
		}
	}))
	t.Cleanup(app.Close)
	return app.Listener.Addr().String()
}

// describeRequest answers with the status and the units in the query, and after its delay.
func describeRequest(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	w.Header()["Set-Cookie"] = []string{"session=1", "theme=dark"}
	w.Header().Set("Access-Control-Allow-Origin", appOrigin)
	w.Header().Set("X-RateLimit-Limit", "5000")
	w.Header()["X-Headgate-Units"] = r.URL.Query()["units"]
	if delay, err := time.ParseDuration(r.URL.Query().Get("delay")); err == nil {
		time.Sleep(delay)
	}
	if status, err := strconv.Atoi(r.URL.Query().Get("status")); err == nil {
		w.Header().Set("Retry-After", "77")
		w.WriteHeader(status)
	}
	_ = json.NewEncoder(w).Encode(received{r.Method, r.Host, r.RequestURI, string(body), r.Header})
}

// streamOneEvent keeps the answer open until the client leaves, so a gateway that buffers it delivers nothing.
func streamOneEvent(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprint(w, "data: first\n\n")
	_ = http.NewResponseController(w).Flush()
	<-r.Context().Done()
}

func echoAfterUpgrade(w http.ResponseWriter) {
	conn, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer conn.Close()
	fmt.Fprint(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n")
	_, _ = io.Copy(conn, buffered)
}
