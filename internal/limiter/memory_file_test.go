package limiter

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
)

const goldenFile = "testdata/counters.v1"

var writeGolden = flag.Bool("write-golden", false, "write "+goldenFile+", for a new format version")

func memoryRig(t *testing.T) (*rig, *Memory) {
	r := newRig(t, func(now func() time.Time) Store { return NewMemory(MemoryConfig{Now: now}) })
	r.scope = NewScope("tenant", "owner")
	return r, r.store.(*Memory)
}

// fillWithEveryKind makes the same entries each time.
func fillWithEveryKind(r *rig) {
	rules := everyAlgorithm(5)
	for _, name := range []string{"bucket", "fixed window", "calendar", "sliding window", "sliding log", "concurrency"} {
		r.reserve(rules[name], 1)
		r.advance(1234567 * micro)
		r.reserve(rules[name], 2)
	}
	r.take(warmUpOf(7, time.Minute, 0), 1)
	check := r.check(r.claim(rules["bucket"], 1), r.claim(rules["calendar"], 9))
	check.Claims[1].Role, check.Once = Shadow, &Once{ID: r.scope.ID("once"), TTL: time.Hour, Memo: []byte("answer")}
	r.decide(check)
}

func requireSameEntries(t *testing.T, want, got *Memory) {
	t.Helper()
	for i := range want.shards {
		require.Equal(t, want.shards[i].entries, got.shards[i].entries)
		require.Equal(t, want.shards[i].quotas, got.shards[i].quotas)
	}
	require.Equal(t, want.Stats(), got.Stats())
}

func TestEveryKindOfEntrySurvivesAndOldFilesStillLoad(t *testing.T) {
	r, m := memoryRig(t)
	fillWithEveryKind(r)
	path := filepath.Join(t.TempDir(), "counters")
	if *writeGolden {
		path = goldenFile
	}
	require.NoError(t, m.Save(path))
	for _, file := range []string{path, goldenFile} {
		loaded := NewMemory(MemoryConfig{Now: r.Now})
		require.NoError(t, loaded.Load(file))
		requireSameEntries(t, m, loaded)
	}

	r.at(2 * day)
	late := NewMemory(MemoryConfig{Now: r.Now})
	require.NoError(t, late.Load(path))
	assert.Zero(t, late.held())
}

func TestFileIsWrittenOnlyAfterAChange(t *testing.T) {
	r, m := memoryRig(t)
	path, rule := filepath.Join(t.TempDir(), "counters"), slotsOf(1, time.Minute)
	saves := func() bool {
		require.NoError(t, m.Save(path))
		return os.Remove(path) == nil
	}
	require.NoError(t, m.Load(path))
	assert.False(t, saves())
	held := r.reserve(rule, 1)
	require.Error(t, m.Save(filepath.Join(path, "no such folder")))
	assert.True(t, saves(), "a failed save is tried again")
	r.take(rule, 1)
	r.peek(dailyQuota, 1)
	assert.False(t, saves(), "a rejection and a dry run")
	for _, change := range []func(){
		func() { r.renew(held) },
		func() { r.settle(held, 0) },
		func() { r.take(dailyQuota, 1) },
		func() { r.take(dailyQuota, 1) },
		func() { require.NoError(t, m.Reset(t.Context(), r.scope, []ID{r.claim(dailyQuota, 1).Counter})) },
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
	f.Add(append([]byte{0, kindSlots, 19: 0}, 0xfe, 0xff, 0xff, 0xff, 0x7f))
	f.Fuzz(func(t *testing.T, data []byte) {
		m := NewMemory(MemoryConfig{Now: (&testClock{}).Now})
		for c := (&codec{data: data, reading: true}); m.loadEntry(c, 0); {
			require.LessOrEqual(t, m.held(), len(data)/len(ID{}))
		}
		assert.EqualValues(t, m.held(), m.entries.Load())
	})
}

func TestSaveUnderLoadKeepsEveryEarlierCounter(t *testing.T) {
	r, m := memoryRig(t)
	path := filepath.Join(t.TempDir(), "counters")
	floodQuotas(m, r.scope, 0, 20_000)
	var load sync.WaitGroup
	load.Go(func() { floodQuotas(m, r.scope, 10_000, 40_000) })
	require.NoError(t, m.Save(path))
	during := NewMemory(MemoryConfig{Now: r.Now})
	require.NoError(t, during.Load(path))
	assert.GreaterOrEqual(t, during.held(), 20_000)

	load.Wait()
	require.NoError(t, m.Save(path))
	after := NewMemory(MemoryConfig{Now: r.Now})
	require.NoError(t, after.Load(path))
	requireSameEntries(t, m, after)
}

// BenchmarkSave has 300,000 counters of one owner, and so in one shard.
func BenchmarkSave(b *testing.B) {
	m, path := NewMemory(MemoryConfig{Now: (&testClock{}).Now}), filepath.Join(b.TempDir(), "counters")
	flood(m, Scope{}, 300_000)
	quickest := time.Hour
	for b.Loop() {
		m.shards[0].unsaved = true
		began := time.Now()
		require.NoError(b, m.Save(path))
		quickest = min(quickest, time.Since(began))
	}
	file, err := os.Stat(path)
	require.NoError(b, err)
	b.ReportMetric(float64(quickest.Milliseconds()), "quickest-ms")
	b.ReportMetric(float64(file.Size())/1e6, "MB")
}
