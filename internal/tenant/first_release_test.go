package tenant_test

import (
	"database/sql"
	"os"
	"testing"

	"github.com/glebarez/sqlite"
	"github.com/pressly/goose/v3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/node"
	"github.com/headgate-quota/headgate/migrations"
)

const lastReleasedMigration = 9

func testdata(t testing.TB, name string) string {
	text, err := os.ReadFile("testdata/" + name)
	require.NoError(t, err)
	return string(text)
}

// connect opens the database as another node would, but without migrating it.
func connect(t testing.TB, config *node.Config) (*sql.DB, goose.Dialect) {
	driver, place, dialect := sqlite.DriverName, database.SQLiteFile(config.DataDir)+"?_pragma=foreign_keys(1)&_pragma=busy_timeout(5000)", goose.DialectSQLite3
	if config.DatabaseURL != "" {
		driver, place, dialect = "pgx", config.DatabaseURL, goose.DialectPostgres
	}
	db, err := sql.Open(driver, place)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	return db, dialect
}

// firstReleaseData fills the database before the node starts.
func firstReleaseData(t testing.TB, config *node.Config) {
	db, dialect := connect(t, config)
	schema, err := goose.NewProvider(dialect, db, migrations.Files)
	require.NoError(t, err)
	_, err = schema.UpTo(t.Context(), lastReleasedMigration)
	require.NoError(t, err)
	_, err = db.ExecContext(t.Context(), testdata(t, "first_release.sql"))
	require.NoError(t, err)
}

func TestWhatTheFirstReleaseStoredStillWorks(t *testing.T) {
	issued := gjson.Parse(testdata(t, "first_release.json"))
	apitest.OnBothWithClock(t, func(t *testing.T, api *apitest.API, clock *apitest.Clock) {
		clock.Set(issued.Get("written_at").Time())
		anyone, ana, bo := api.As(t, ""), api.As(t, issued.Get("ana").Str), api.As(t, issued.Get("bo").Str)
		ana.Get("/v1/members").Has(`{"items.#.email": ["bo@example.com", "ana@example.com"], "items.#.role": ["viewer", "owner"]}`)
		anyone.Do("GET", "/v1/me", "", "Cookie", "headgate="+bo.Token).Has(`{"name": "bo@example.com", "tenant.name": "Acme"}`)
		api.As(t, issued.Get("token").Str).Get("/v1/me").Has(`{"name": "token:ci"}`)
		signIn(anyone, "/v1/join", object("secret", issued.Get("invitation").Str, "email", "cy@example.com", "password", password)).
			Get("/v1/me/tenants").Has(`{"items.#.name": ["Globex", "Acme"]}`)
		signIn(ana, "/v1/me/tenants", `{"name": "Second"}`).Post("/v1/logout", "").Is(204)
		ana.Get("/v1/me").Fails(401)
		anyone.Post("/v1/password/reset", object("secret", issued.Get("reset").Str, "password", "a second password")).Is(200)
		bo.Get("/v1/me").Fails(401)
	}, firstReleaseData)
}

// oldNode runs the statements of the first release.
type oldNode struct {
	t  *testing.T
	db *sql.DB
}

func (n oldNode) exec(statement string, values ...any) error {
	_, err := n.db.ExecContext(n.t.Context(), statement, values...)
	return err
}

// login is the team that an address opens there, and the hash that it is checked against.
func (n oldNode) login(email string) (tenantID, hash string) {
	require.NoError(n.t, n.db.QueryRowContext(n.t.Context(), "SELECT tenant_id, password_hash FROM members WHERE email = $1", email).Scan(&tenantID, &hash))
	return tenantID, hash
}

func (n oldNode) admit(id, tenantID, email, hash string) {
	require.NoError(n.t, n.exec(`INSERT INTO members (id, tenant_id, email, password_hash, role, created_at)
		VALUES ($1, $2, $3, $4, 'viewer', '2026-01-01 00:00:00+00:00')`, id, tenantID, email, hash))
}

func (n oldNode) setPassword(email, hash string) error {
	return n.exec("UPDATE members SET password_hash = $1 WHERE email = $2", hash, email)
}

func (n oldNode) remove(email string) {
	require.NoError(n.t, n.exec("DELETE FROM members WHERE email = $1", email))
}

func TestNodesOfTheFirstReleaseShareTheDatabase(t *testing.T) {
	apitest.OnBoth(t, func(t *testing.T, api *apitest.API) {
		db, _ := connect(t, &api.Config)
		old, anyone, host := oldNode{t, db}, api.As(t, ""), api.SignUp(t)
		logIn := func(password string) *apitest.Response {
			return anyone.Post("/v1/login", object("email", "ana@example.com", "password", password))
		}
		hostID, first := old.login(host.Email)
		host.Caller = signIn(host.Caller, "/v1/password", newPassword)
		_, second := old.login(host.Email)
		require.NotEqual(t, first, second, "an old node must not accept the old password")

		old.admit("mem_1", hostID, "ana@example.com", first)
		host.Get("/v1/members").Has(`{"items.#(role=viewer).email": "ana@example.com"}`)
		anyone.Post("/v1/signup", object("email", "ana@example.com", "password", "a third password", "tenant", "T")).Fails(409)
		require.NoError(t, old.setPassword("ana@example.com", second))
		logIn(password).Fails(401)

		own := signIn(api.As(t, logIn("a second password").Is(200).Text("token")), "/v1/me/tenants", `{"name": "Own"}`)
		assert.Error(t, old.setPassword("ana@example.com", first), "that would leave her other team's sign-ins")
		old.remove("ana@example.com")
		old.admit("mem_2", hostID, "ana@example.com", first)
		logIn(password).Fails(401)
		old.remove("ana@example.com")
		logIn("a second password").Is(200)
		opened, hash := old.login("ana@example.com")
		assert.Equal(t, []string{tenantOf(own), second}, []string{opened, hash})

		old.remove("ana@example.com")
		logIn("a second password").Fails(401)
		anyone.Post("/v1/signup", object("email", "ana@example.com", "password", password, "tenant", "T")).Is(201)
	})
}

func TestATeamWithoutMembersCanBeJoined(t *testing.T) {
	t.Parallel()
	api := apitest.Start(t)
	db, _ := connect(t, &api.Config)
	founder := api.SignUp(t)
	secret := invite(founder.Caller, "owner", "")
	oldNode{t, db}.remove(founder.Email)
	signIn(api.SignUp(t).Caller, "/v1/me/join", object("secret", secret)).Get("/v1/members").Has(`{"items.#.role": ["owner"]}`)
}
