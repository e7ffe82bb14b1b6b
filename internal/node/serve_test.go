package node_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/headgate-quota/headgate/internal/node"
)

func TestWildcardAddressIsReachedOnLoopback(t *testing.T) {
	for address, url := range map[string]string{
		":80": "http://127.0.0.1:80", "0.0.0.0:80": "http://127.0.0.1:80", "[::]:80": "http://127.0.0.1:80",
		"[::1]:80": "http://[::1]:80", "limits.example:80": "http://limits.example:80",
	} {
		assert.Equal(t, url, node.LocalURL(address), address)
	}
}
