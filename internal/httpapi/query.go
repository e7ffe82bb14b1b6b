package httpapi

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/wire"
)

const (
	defaultPageSize = 100
	maxPageSize     = 1000
)

// query reads a request's query parameters, and keeps the first thing wrong with them for done.
type query struct {
	unread url.Values
	err    error
}

func readQuery(c *gin.Context) *query {
	values, err := url.ParseQuery(c.Request.URL.RawQuery)
	q := &query{unread: values}
	if err != nil {
		q.fail("the query is malformed: %v", err)
	}
	return q
}

func (q *query) fail(format string, args ...any) {
	if q.err == nil {
		q.err = fault.New(fault.Invalid, format, args...)
	}
}

// done refuses a parameter that nothing read: a misspelt filter must not widen an answer unnoticed.
func (q *query) done() error {
	for _, name := range slices.Sorted(maps.Keys(q.unread)) {
		q.fail("unknown query parameter %q", wire.Excerpt(name))
	}
	return q.err
}

func (q *query) list(name string) []string {
	values := q.unread[name]
	delete(q.unread, name)
	if slices.ContainsFunc(values, func(v string) bool { return !database.Storable(v) }) {
		q.fail("%s must be UTF-8 text without NUL", name)
	}
	return values
}

// ignore is for parameters that are read elsewhere.
func (q *query) ignore(names ...string) {
	for _, name := range names {
		delete(q.unread, name)
	}
}

// attrs reads every attr.NAME.
func (q *query) attrs() map[string]wire.Text {
	attrs := map[string]wire.Text{}
	for parameter := range q.unread {
		if name, ok := strings.CutPrefix(parameter, "attr."); ok && name != "" {
			attrs[name] = wire.Text(q.text(parameter))
		}
	}
	return attrs
}

func (q *query) text(name string) string {
	values := q.list(name)
	if len(values) > 1 {
		q.fail("%s is given twice", name)
	}
	return cmp.Or(values...)
}

func (q *query) flag(name string) bool {
	set, err := strconv.ParseBool(cmp.Or(q.text(name), "false"))
	if err != nil {
		q.fail("%s must be true or false", name)
	}
	return set
}

func (q *query) number(name string, fallback, most int) int {
	n, err := strconv.Atoi(cmp.Or(q.text(name), strconv.Itoa(fallback)))
	if err != nil || n < 1 || n > most {
		q.fail("%s must be a whole number from 1 to %d", name, most)
	}
	return n
}

func (q *query) page() wire.Page {
	return wire.Page{Cursor: q.text("cursor"), Limit: q.number("limit", defaultPageSize, maxPageSize)}
}

// readPage is for a list without filters.
func readPage(c *gin.Context) (wire.Page, error) {
	q := readQuery(c)
	page := q.page()
	return page, q.done()
}

func validatePath(c *gin.Context) error {
	for _, param := range c.Params {
		if !database.Storable(param.Value) {
			return fault.New(fault.Invalid, "%s in the path must be UTF-8 text without NUL", param.Key)
		}
	}
	return nil
}
