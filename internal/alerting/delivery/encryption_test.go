package delivery_test

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/alerting/delivery"
	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/node"
)

const (
	firstKey  = "the first key, which is any text: 一二三"
	secondKey = "the second key, which is long enough too"
)

func keys(wanted, previous string) apitest.Option {
	return apitest.Setting(func(s *node.Settings) { s.SecretKey, s.PreviousSecretKey = wanted, previous })
}

func (r *rig) restartWith(option apitest.Option) {
	option(r.T, &r.API.Config)
	r.API.Restart(r.T)
}

// stored is all that the database has of secrets.
func (r *rig) stored() string {
	var values []string
	r.sql(func(tx *gorm.DB) error {
		return tx.Raw("SELECT target || failing FROM channels UNION ALL SELECT last_error FROM deliveries UNION ALL " +
			"SELECT value FROM settings WHERE name LIKE 'signing%' ORDER BY 1").Scan(&values).Error
	})
	return strings.Join(values, "\n")
}

func (r *rig) filesOnDisk() string {
	names, err := filepath.Glob(database.SQLiteFile(r.API.Config.DataDir) + "*")
	require.NoError(r.T, err)
	var all strings.Builder
	for _, name := range names {
		content, err := os.ReadFile(name)
		require.NoError(r.T, err)
		all.Write(content)
	}
	return all.String()
}

func TestSecretsAreEncryptedRotatedAndDecrypted(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		hook := newReceiver(t)
		channel := r.create(`"type": "feishu", "url": %q, "secret": "SECkept"`, hook.URL+"?token=hunter2")
		r.Delete(r.create(`"type": "feishu", "url": %q, "secret": "SECdeleted"`, hook.URL+"/"+strings.Repeat("a", 2000))).Is(204)
		r.sql(func(tx *gorm.DB) error {
			return tx.Exec("UPDATE channels SET failing = 'no such token: hunter2'").Error
		})
		signingKey, err := r.db.Get(t.Context(), "signing_key")
		require.NoError(t, err)
		tag, earlier := r.Get(channel).Text("etag"), r.stored()

		for _, step := range [][2]string{{firstKey + "\n", ""}, {secondKey, firstKey}} {
			r.restartWith(keys(step[0], step[1]))
			for _, secret := range []string{"SECkept", "SECdeleted", "hunter2", signingKey, earlier[:40]} {
				assert.False(t, strings.Contains(r.stored()+r.filesOnDisk(), secret), secret)
			}
			earlier = r.stored()
			r.owner.Get(channel).Is(200).Has(`{"etag": "` + tag + `"}`)
		}
		r.Post(channel+"/test", "").Has(`{"delivered": true}`)
		_, err = r.db.Remember(t.Context(), "signing_key", "what an earlier release does at its start")
		require.Error(t, err)

		r.restartWith(keys("", secondKey))
		r.restartWith(keys("", ""))
		assert.Contains(t, r.stored(), signingKey)
		r.owner.Post(channel+"/compare", `{"secret": "SECkept"}`).Has(`{"differs": []}`)
	})
}

func TestAWrongKeyStopsTheStartAndChangesNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t, keys(firstKey, ""))
	r.channel("slack", newReceiver(t).URL)
	require.NoError(t, r.API.Node.Close())
	before := r.stored()
	for key, message := range map[string]string{secondKey: "encrypted with another key", "": "is not set", "hunter2": "at least 32 characters"} {
		config := r.API.Config
		config.SecretKey = key
		_, err := node.Start(t.Context(), config)
		require.ErrorContains(t, err, "HEADGATE_SECRET_KEY: ")
		require.ErrorContains(t, err, message)
		assert.NotContains(t, err.Error(), "hunter2")
		_, err = node.ResetLink(t.Context(), config.Settings, r.Email)
		require.NoError(t, err)
	}
	assert.Equal(t, before, r.stored())
}

func TestNodesCanBeRestartedOneByOne(t *testing.T) {
	t.Parallel()
	r, hook := newRig(t, apitest.Shared, keys(firstKey, "")), newReceiver(t)
	channel, body := r.create(`"type": "webhook", "url": %q`, hook.URL), fmt.Sprintf(`{"name": "c", "type": "slack", "url": %q}`, hook.URL)
	prepared := r.API.Another(t, keys(firstKey, secondKey))
	require.NoError(t, r.API.Another(t, keys(secondKey, firstKey)).Node.Close())
	made := r.Via(prepared).Post("/v1/channels", body).Is(201).Text("id")
	require.NoError(t, prepared.Node.Close())

	before := r.stored()
	r.enqueue(delivery.Notice{Title: "Firing"})
	for _, refused := range []*apitest.Response{r.Get("/v1/channels"), r.Post("/v1/channels", body), r.Patch(channel, `{"name": "d"}`), r.Delete(channel)} {
		refused.Fails(503, "a key that this node does not have")
	}
	apitest.Eventually(t, "the node says why it sends nothing", func() bool { return strings.Contains(r.API.Log.String(), "a key that this node does not have") })
	r.owner.Get("/v1/deliveries").Has(`{"items.#.attempts": [0, 0]}`)
	assert.Equal(t, before, strings.TrimSpace(r.stored()))

	r.restartWith(keys(secondKey, ""))
	r.await(2, "status=delivered")
	r.Get("/v1/channels/" + made).Has(`{"failing": null}`)
}

func TestATargetIsOfNoUseInAnotherRow(t *testing.T) {
	t.Parallel()
	r, hook := newRig(t, keys(firstKey, "")), newReceiver(t)
	original, damaged := r.create(`"type": "webhook", "url": %q`, hook.URL), r.create(`"type": "webhook", "url": %q`, hook.URL)
	r.sql(func(tx *gorm.DB) error {
		return tx.Exec("UPDATE channels SET target = (SELECT target FROM channels WHERE id = ?)", path.Base(original)).Error
	})
	r.restartWith(keys(secondKey, firstKey))
	assert.Contains(t, r.API.Log.String(), path.Base(damaged))
	assert.Contains(t, r.Get("/v1/channels").Has(`{"items.0.url": null, "items.1.failing": null}`).Text("items.0.failing"), "cannot be decrypted")
	r.Patch(damaged, `{"name": "d"}`).Fails(409, "cannot be decrypted")
	r.enqueue(delivery.Notice{Title: "Firing"})
	r.awaitPostponed(1)
	r.clock.Advance(100 * time.Hour)
	r.awaitPostponed(1)
	assert.Len(t, hook.got(), 1)
	r.Delete(damaged).Is(204)
}
