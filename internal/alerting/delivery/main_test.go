package delivery_test

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/alerting/delivery"
	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/dbloop"
	"github.com/headgate-quota/headgate/internal/node"
	"github.com/headgate-quota/headgate/internal/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

var (
	allowLoopback = apitest.Setting(func(s *node.Settings) { s.WebhookAllow = []string{"127.0.0.1"} })
	quiet         = slog.New(slog.DiscardHandler)
)

// fastLoops spares the tests most of their wait for the next look at the outbox.
// Any faster, and on a busy machine the loops alone use up the processor.
func fastLoops(_ testing.TB, config *node.Config) { config.Speedup = 4 }

// rig is a node on a test's clock, a tenant, and a way into the outbox.
type rig struct {
	*apitest.Team
	// owner is signed in, until the clock moves on.
	owner    *apitest.Caller
	clock    *apitest.Clock
	db       *database.DB
	outbox   *delivery.Service
	tenantID string
}

func onBoth(t *testing.T, test func(t *testing.T, r *rig)) {
	t.Parallel()
	for name, backend := range map[string]apitest.Option{"embedded": apitest.Embedded, "shared": apitest.Shared} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newRig(t, backend))
		})
	}
}

func newRig(t *testing.T, options ...apitest.Option) *rig {
	r := &rig{clock: apitest.NewClock()}
	r.Team = apitest.Start(t, append(options, allowLoopback, r.clock.Drive, fastLoops)...).SignUp(t)
	r.owner = r.API.As(t, r.Token)
	// A sign-in would run out when the clock moves on.
	r.Token = r.Post("/v1/tokens", `{"name": "t", "access": "write"}`).Is(201).Text("secret")
	r.db = r.API.Database(t)
	r.outbox = delivery.Open(delivery.Config{Env: dbloop.Env{DB: r.db, Logger: quiet, Now: r.clock.Now}})
	// Closed, it still enqueues, and leaves the sending to the node.
	require.NoError(t, r.outbox.Close())
	r.sql(func(tx *gorm.DB) error { return tx.Table("tenants").Select("id").Scan(&r.tenantID).Error })
	return r
}

// write starts with a write: beside the node's writer, SQLite makes only such a transaction wait its turn.
func (r *rig) write(work func(tx *gorm.DB) error) error {
	return r.db.Write(r.T.Context(), func(tx *gorm.DB) error {
		if err := tx.Exec("DELETE FROM deliveries WHERE id = ''").Error; err != nil {
			return err
		}
		return work(tx)
	})
}

func (r *rig) sql(work func(tx *gorm.DB) error) {
	r.T.Helper()
	require.NoError(r.T, r.write(work))
}

func (r *rig) channel(kind, address string) *apitest.Response {
	r.T.Helper()
	return r.Post("/v1/channels", fmt.Sprintf(`{"name": "c", "type": %q, "url": %q}`, kind, address)).Is(201)
}

func (r *rig) enqueue(notice delivery.Notice, channels ...string) {
	r.T.Helper()
	notice.TenantID, notice.At = r.tenantID, r.clock.Now()
	r.sql(func(tx *gorm.DB) error {
		return r.outbox.Enqueue(tx, delivery.Addressed{Notice: notice, ChannelIDs: channels})
	})
}

// await returns the delivery log once it has so many entries that fit a query.
func (r *rig) await(count int, query string) (log *apitest.Response) {
	r.T.Helper()
	apitest.Eventually(r.T, fmt.Sprint(count, " deliveries have ", query), func() bool {
		log = r.Get("/v1/deliveries?" + query).Is(200)
		return log.At("items.#").Int() == int64(count)
	})
	return log
}

// awaitWhileTimePasses is await on a clock that keeps moving.
func (r *rig) awaitWhileTimePasses(count int, query string) (log *apitest.Response) {
	r.T.Helper()
	apitest.Eventually(r.T, fmt.Sprint(count, " deliveries have ", query), func() bool {
		r.clock.Advance(time.Second)
		log = r.Get("/v1/deliveries?" + query).Is(200)
		return log.At("items.#").Int() == int64(count)
	})
	return log
}

// awaitPostponed waits until so many deliveries are pending, and none of them is due.
func (r *rig) awaitPostponed(count int) {
	r.T.Helper()
	apitest.Eventually(r.T, fmt.Sprint(count, " deliveries are postponed"), func() bool {
		times := r.Get("/v1/deliveries?status=pending").At("items.#.next_try_at").Array()
		return len(times) == count && !slices.ContainsFunc(times, func(at gjson.Result) bool { return !at.Time().After(r.clock.Now()) })
	})
}

// enqueueMany gives each notice a thread of its own.
func (r *rig) enqueueMany(count int, noticeType, channelPath string) {
	r.T.Helper()
	notices := make([]delivery.Addressed, count)
	for i := range notices {
		notices[i].ChannelIDs = []string{path.Base(channelPath)}
		notices[i].Notice = delivery.Notice{TenantID: r.tenantID, Thread: fmt.Sprint(noticeType, i), Type: noticeType, Title: fmt.Sprint(noticeType, " ", i)}
	}
	r.sql(func(tx *gorm.DB) error { return r.outbox.Enqueue(tx, notices...) })
}

// awaitRetry returns how long the oldest delivery waits, once a try of it has failed.
func (r *rig) awaitRetry() (wait time.Duration) {
	r.T.Helper()
	apitest.Eventually(r.T, "a retry is scheduled", func() bool {
		wait = r.Get("/v1/deliveries").At("items|@reverse|0.next_try_at").Time().Sub(r.clock.Now())
		return wait > 0
	})
	return wait
}

type request struct {
	header http.Header
	body   string
	query  url.Values
}

// receiver is a loopback server that keeps what it is sent.
type receiver struct {
	*httptest.Server
	mu       sync.Mutex
	requests []request
}

// newReceiver answers its first requests with the handlers, and the rest as every service does for a success.
func newReceiver(t *testing.T, first ...http.HandlerFunc) *receiver {
	r := &receiver{}
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, incoming *http.Request) {
		body, _ := io.ReadAll(incoming.Body)
		r.mu.Lock()
		number := len(r.requests)
		r.requests = append(r.requests, request{incoming.Header, string(body), incoming.URL.Query()})
		r.mu.Unlock()
		if number < len(first) {
			first[number](w, incoming)
		} else {
			_, _ = io.WriteString(w, `{"errcode": 0, "code": 0}`)
		}
	}))
	t.Cleanup(r.Close)
	return r
}

func (r *receiver) got() []request {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.requests)
}

func (r *receiver) types() []string { return r.values("type") }

// values has one field of each request's body.
func (r *receiver) values(path string) (values []string) {
	for _, request := range r.got() {
		values = append(values, gjson.Get(request.body, path).String())
	}
	return values
}

func (r *receiver) awaitFirst(t *testing.T) {
	t.Helper()
	apitest.Eventually(t, "a request arrives", func() bool { return len(r.got()) > 0 })
}

// answer takes headers as names and values in turn.
func answer(status int, text string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for pair := range slices.Chunk(headers, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, text)
	}
}

// hang answers 200 once it is released or the test ends.
func hang(t *testing.T) (handler http.HandlerFunc, release func()) {
	held, release := context.WithCancel(t.Context())
	return func(http.ResponseWriter, *http.Request) { <-held.Done() }, release
}
