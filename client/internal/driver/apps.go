package main

import (
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/headgate-quota/headgate/client"
	"github.com/headgate-quota/headgate/client/ginlimit"
)

var frameworks = map[string]func(c *client.Client, ownKeys bool) http.Handler{"nethttp": plainApp, "gin": ginApp}

var routes = map[string]http.HandlerFunc{
	"/items/{id}": func(http.ResponseWriter, *http.Request) {},
	"/fail":       func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) },
	"/throw":      func(http.ResponseWriter, *http.Request) { panic(errThrown) },
	"/hang":       hang,
}

func hang(w http.ResponseWriter, r *http.Request) {
	for i := 0; i < 100 && r.Context().Err() == nil; i++ {
		_, _ = io.WriteString(w, ".") // the context tells of a hang-up
		_ = http.NewResponseController(w).Flush()
		time.Sleep(50 * time.Millisecond)
	}
}

func noContent(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) }
func user(r *http.Request) string                      { return r.Header.Get("X-User") }
func bearer(r *http.Request) string {
	return strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
}

func plainApp(c *client.Client, ownKeys bool) http.Handler {
	mux := http.NewServeMux()
	for path, handler := range routes {
		mux.Handle("GET "+path, handler)
	}
	mux.HandleFunc("OPTIONS /", noContent)
	options := client.Options{User: user, Route: client.RoutesOf(mux), SkipPreflights: true}
	if ownKeys {
		options.Key = bearer
	}
	return client.Middleware(c, options)(mux)
}

func ginApp(c *client.Client, ownKeys bool) http.Handler {
	gin.SetMode(gin.ReleaseMode)
	options := ginlimit.Options{User: func(c *gin.Context) string { return user(c.Request) }, ByRoute: true, SkipPreflights: true}
	if ownKeys {
		options.Key = func(c *gin.Context) string { return bearer(c.Request) }
	}
	router := gin.New()
	router.Use(ginlimit.Middleware(c, options))
	for path, handler := range routes {
		router.GET(strings.Replace(path, "{id}", ":id", 1), gin.WrapF(handler))
	}
	router.OPTIONS("/*any", gin.WrapF(noContent))
	return router
}

// serve answers a panic with a 500, as other languages' servers do. The app ends with the driver.
func serve(app http.Handler) (url string, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	recovering := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer func() {
			if recover() != nil {
				w.WriteHeader(http.StatusInternalServerError)
			}
		}()
		app.ServeHTTP(w, r)
	})
	go func() { _ = http.Serve(listener, recovering) }()
	return "http://" + listener.Addr().String(), nil
}
