package memstore

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
	lt "github.com/headgate-quota/headgate/internal/limiter/limitertest"
)

const goldenFile = "testdata/counters.v1"

var writeGolden = flag.Bool("write-golden", false, "write "+goldenFile+", for a new format version")

func memoryRig(t *testing.T) (*lt.Rig, *Store) {
	r := lt.NewRig(t, func(now func() time.Time) limiter.Store { return New(Config{Now: now}) })
	r.Owner = limiter.NewOwner("tenant", "owner")
	return r, r.Store.(*Store)
}

func requireSameEntries(t *testing.T, want, got *Store) {
	t.Helper()
	for i := range want.shards {
		require.Equal(t, want.shards[i].ordinary, got.shards[i].ordinary)
		require.Equal(t, want.shards[i].durable, got.shards[i].durable)
	}
	require.Equal(t, want.Stats(), got.Stats())
}

func TestEveryKindOfEntrySurvivesAndOldFilesStillLoad(t *testing.T) {
	r, m := memoryRig(t)
	r.FillWithEveryKind()
	path := filepath.Join(t.TempDir(), "counters")
	if *writeGolden {
		path = goldenFile
	}
	require.NoError(t, m.Save(path))
	for _, file := range []string{path, goldenFile} {
		loaded := New(Config{Now: r.Now})
		require.NoError(t, loaded.Load(file))
		requireSameEntries(t, m, loaded)
	}

	r.At(2 * lt.Day)
	late := New(Config{Now: r.Now})
	require.NoError(t, late.Load(path))
	assert.Zero(t, late.held())
}

func TestFileIsWrittenOnlyAfterAChange(t *testing.T) {
	r, m := memoryRig(t)
	path, rule := filepath.Join(t.TempDir(), "counters"), lt.SlotsOf(1, time.Minute)
	saves := func() bool {
		require.NoError(t, m.Save(path))
		return os.Remove(path) == nil
	}
	require.NoError(t, m.Load(path))
	assert.False(t, saves())
	held := r.Reserve(rule, 1)
	require.Error(t, m.Save(filepath.Join(path, "no such folder")))
	assert.True(t, saves(), "a failed save is tried again")
	r.Take(rule, 1)
	r.Peek(lt.DailyQuota, 1)
	assert.False(t, saves(), "a rejection and a dry run")
	for _, change := range []func(){
		func() { r.Renew(held) },
		func() { r.Settle(held, 0) },
		func() { r.Take(lt.DailyQuota, 1) },
		func() { r.Take(lt.DailyQuota, 1) },
		func() { require.NoError(t, m.Reset(t.Context(), r.Owner, []limiter.Claim{r.Claim(lt.DailyQuota, 1)})) },
	} {
		change()
		assert.True(t, saves())
	}
	require.NoError(t, m.Load(goldenFile))
	assert.False(t, saves(), "loading is no change")
}

func TestAnyDamageToTheFileIsRefused(t *testing.T) {
	sound, err := os.ReadFile(goldenFile)
	require.NoError(t, err)
	for i := range sound {
		flipped, want := slices.Clone(sound), ErrDamagedFile
		if flipped[i] ^= 0x10; i == len(fileMagic) {
			want = ErrLaterFile
		}
		_, err := unwrapFile(flipped)
		require.ErrorIs(t, err, want, "byte %d", i)
		_, err = unwrapFile(sound[:i])
		require.ErrorIs(t, err, ErrDamagedFile, "cut at %d", i)
	}
}

func FuzzFileEntries(f *testing.F) {
	sound, err := os.ReadFile(goldenFile)
	require.NoError(f, err)
	entries, err := unwrapFile(sound)
	require.NoError(f, err)
	f.Add(entries)
	f.Add(entries[:len(entries)/2])
	f.Add(append([]byte{0, byte(algorithm.Concurrency), 19: 0}, 0xfe, 0xff, 0xff, 0xff, 0x7f))
	f.Fuzz(func(t *testing.T, data []byte) {
		m := New(Config{Now: (&lt.Clock{}).Now})
		for c := (&algorithm.Codec{Data: data, Reading: true}); !c.Broken; m.loadEntry(c, 0) {
			require.LessOrEqual(t, m.held(), len(data)/len(limiter.ID{}))
		}
		assert.EqualValues(t, m.held(), m.entries.Load())
	})
}

func TestSaveUnderLoadKeepsEveryEarlierCounter(t *testing.T) {
	r, m := memoryRig(t)
	path := filepath.Join(t.TempDir(), "counters")
	floodQuotas(m, r.Owner, 0, 20_000)
	var load sync.WaitGroup
	load.Go(func() { floodQuotas(m, r.Owner, 10_000, 40_000) })
	require.NoError(t, m.Save(path))
	during := New(Config{Now: r.Now})
	require.NoError(t, during.Load(path))
	assert.GreaterOrEqual(t, during.held(), 20_000)

	load.Wait()
	require.NoError(t, m.Save(path))
	after := New(Config{Now: r.Now})
	require.NoError(t, after.Load(path))
	requireSameEntries(t, m, after)
}

// BenchmarkSave has 300,000 counters of one owner.
func BenchmarkSave(b *testing.B) {
	m, path := New(Config{Now: (&lt.Clock{}).Now}), filepath.Join(b.TempDir(), "counters")
	flood(m, limiter.Owner{}, 300_000)
	quickest := time.Hour
	for b.Loop() {
		m.unsaved.Store(true)
		began := time.Now()
		require.NoError(b, m.Save(path))
		quickest = min(quickest, time.Since(began))
	}
	file, err := os.Stat(path)
	require.NoError(b, err)
	b.ReportMetric(float64(quickest.Milliseconds()), "quickest-ms")
	b.ReportMetric(float64(file.Size())/1e6, "MB")
}
