package demo

import (
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"time"
)

const (
	// shopUser stands for whoever opens the shop.
	shopUser = "you"
	shopPage = `<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width,initial-scale=1">
<title>Winter sale</title><link rel="icon" href="data:,"><body style="font-family:system-ui,sans-serif;text-align:center;padding:20vh 1rem">
<h1>You are in</h1><form method="post" action="/leave"><button>Leave, and queue again</button></form>`
)

// Shop is a site of one page behind the sale's waiting room. It asks Headgate as a gateway would.
type Shop struct {
	URL    string
	sale   caller
	server *http.Server
}

// OpenShop serves the shop on a free port of the loopback address.
func (d *Demo) OpenShop() (*Shop, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("opening the demo's shop: %w", err)
	}
	routes := http.NewServeMux()
	s := &Shop{URL: "http://" + listener.Addr().String(), sale: d.sale, server: &http.Server{Handler: routes, ReadHeaderTimeout: 10 * time.Second}}
	routes.HandleFunc("GET /{$}", s.enter)
	routes.HandleFunc("POST /leave", s.leave)
	go func() { _ = s.server.Serve(listener) }() // ends with Close
	return s, nil
}

// Close stops the shop.
func (s *Shop) Close() { _ = s.server.Close() }

func (s *Shop) enter(w http.ResponseWriter, r *http.Request) {
	answer, err := s.ask(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer answer.Body.Close()
	if answer.StatusCode == http.StatusOK {
		w.Header().Set("Cache-Control", "no-store")
		_, _ = io.WriteString(w, shopPage)
		return
	}
	maps.Copy(w.Header(), answer.Header)
	w.WriteHeader(answer.StatusCode)
	_, _ = io.Copy(w, answer.Body)
}

func (s *Shop) ask(r *http.Request) (*http.Response, error) {
	check, err := http.NewRequestWithContext(r.Context(), http.MethodGet, s.sale.url+"/v1/forward-auth", nil)
	if err != nil {
		return nil, err
	}
	check.Header = http.Header{
		"X-Headgate-Key": {s.sale.token}, "X-Headgate-User": {shopUser}, "X-Forwarded-Uri": {r.RequestURI}, "Accept": r.Header["Accept"],
	}
	return client.Do(check)
}

func (s *Shop) leave(w http.ResponseWriter, r *http.Request) {
	if err := s.sale.call(r.Context(), http.MethodPost, "/v1/leave", object{"user": shopUser}, nil); err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	http.Redirect(w, r, "/", http.StatusSeeOther)
}
