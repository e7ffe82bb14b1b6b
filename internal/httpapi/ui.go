package httpapi

import (
	"bytes"
	"io/fs"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/klauspost/compress/gzhttp"

	"github.com/headgate-quota/headgate/web"
)

// uiSections start the paths that the UI's router knows. Any other path stays a 404, so that a
// mistyped health check does not pass.
var uiSections = []string{
	"", "login", "signup", "forgot", "reset", "join", "confirm", "start", "plans", "keys", "owners", "decisions", "bans", "billing", "alerts", "settings",
}

var uiHeaders = map[string]string{
	"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self'; " +
		"connect-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
	"Cross-Origin-Opener-Policy": "same-origin",
	"Referrer-Policy":            "same-origin",
	"X-Content-Type-Options":     "nosniff",
	"X-Frame-Options":            "DENY",
}

// serveUI answers the requests that no route has taken.
func (a *api) serveUI(c *gin.Context) error {
	name := a.uiFileName(c.Request.URL.Path)
	content, err := fs.ReadFile(web.Files, name)
	if err != nil || (c.Request.Method != http.MethodGet && c.Request.Method != http.MethodHead) {
		return noRoute(c)
	}
	for header, value := range uiHeaders {
		c.Header(header, value)
	}
	c.Header("Cache-Control", uiCaching(name))
	gzhttp.GzipHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
	}))(c.Writer, c.Request)
	return nil
}

func (a *api) uiFileName(path string) string {
	name := strings.TrimPrefix(path, "/")
	if section, _, _ := strings.Cut(name, "/"); slices.Contains(uiSections, section) || section == "operator" && a.OperatorToken != "" {
		return "index.html"
	}
	return name
}

func uiCaching(name string) string {
	if strings.HasPrefix(name, "assets/") {
		return "public, max-age=31536000, immutable"
	}
	return "no-cache"
}
