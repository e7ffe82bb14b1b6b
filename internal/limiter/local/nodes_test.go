package local

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	lt "github.com/headgate-quota/headgate/internal/limiter/limitertest"
	"github.com/headgate-quota/headgate/internal/testserver"
)

func TestNodesCountOneDeployment(t *testing.T) {
	url := testserver.StartRedis(t).URL()
	join := func(deployment string) *Nodes {
		return Join(t.Context(), openRedis(t, url, new(lt.Clock).Now), deployment)
	}
	first, second, stranger := join("ours"), join("ours"), join("theirs")
	defer first.Close()
	defer stranger.Close()
	require.Eventually(t, func() bool { return first.Count() == 2 }, lt.Patience, lt.Poll)
	assert.EqualValues(t, 1, stranger.Count())
	require.NoError(t, second.Close())
	require.Eventually(t, func() bool { return first.Count() == 1 }, lt.Patience, lt.Poll)
}
