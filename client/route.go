package client

import (
	"net/http"
	"strings"
)

// RoutesOf is an [Options.Route] for a middleware that wraps mux. The route "GET /items/{id}" gives /items/{id}.
func RoutesOf(mux *http.ServeMux) func(*http.Request) string {
	return func(r *http.Request) string {
		_, pattern := mux.Handler(r)
		_, path, found := strings.Cut(pattern, "/")
		if !found {
			return ""
		}
		return "/" + strings.ReplaceAll(strings.TrimSuffix(path, "{$}"), "...}", "}")
	}
}

// IsPreflight reports whether r has the form of a browser's CORS preflight. Anyone can send one.
func IsPreflight(r *http.Request) bool {
	return r.Method == http.MethodOptions && r.Header.Get("Origin") != "" && r.Header.Get("Access-Control-Request-Method") != ""
}
