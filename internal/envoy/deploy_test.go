package envoy_test

import (
	"encoding/json"
	"os"
	"testing"

	bootstrap "github.com/envoyproxy/go-control-plane/envoy/config/bootstrap/v3"
	_ "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/header_mutation/v3"
	filter "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/ratelimit/v3"
	_ "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/router/v3"
	manager "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/http_connection_manager/v3"
	_ "github.com/envoyproxy/go-control-plane/envoy/extensions/upstreams/http/v3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"
)

func shippedConfig(t *testing.T) *bootstrap.Bootstrap {
	text, err := os.ReadFile("../../deploy/envoy.yaml")
	require.NoError(t, err)
	var tree any
	require.NoError(t, yaml.Unmarshal(text, &tree))
	text, err = json.Marshal(tree)
	require.NoError(t, err)
	config := &bootstrap.Bootstrap{}
	require.NoError(t, protojson.Unmarshal(text, config))
	return config
}

// The walk opens each typed_config, which validation by itself does not.
func TestShippedConfigIsValidAndFailsClosed(t *testing.T) {
	t.Parallel()
	var rateLimit *filter.RateLimit
	require.NoError(t, protorange.Range(shippedConfig(t).ProtoReflect(), func(path protopath.Values) error {
		value, isMessage := path.Index(-1).Value.Interface().(protoreflect.Message)
		if !isMessage {
			return nil
		}
		if found, is := value.Interface().(*filter.RateLimit); is {
			rateLimit = found
		}
		if message, hasRules := value.Interface().(interface{ ValidateAll() error }); hasRules {
			return message.ValidateAll()
		}
		return nil
	}))
	assert.True(t, rateLimit.GetFailureModeDeny())
}

func TestShippedConfigGivesTheAppThePathThatWasJudged(t *testing.T) {
	t.Parallel()
	listener, connections := shippedConfig(t).GetStaticResources().GetListeners()[0], &manager.HttpConnectionManager{}
	require.NoError(t, listener.GetFilterChains()[0].GetFilters()[0].GetTypedConfig().UnmarshalTo(connections))
	assert.True(t, connections.GetNormalizePath().GetValue())
	assert.True(t, connections.GetMergeSlashes())
	assert.Equal(t, manager.HttpConnectionManager_REJECT_REQUEST, connections.GetPathWithEscapedSlashesAction())
}
