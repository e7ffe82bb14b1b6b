package envoy_test

import (
	"encoding/json"
	"os"
	"regexp"
	"testing"

	bootstrap "github.com/envoyproxy/go-control-plane/envoy/config/bootstrap/v3"
	listener "github.com/envoyproxy/go-control-plane/envoy/config/listener/v3"
	route "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	mutation "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/header_mutation/v3"
	filter "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/ratelimit/v3"
	_ "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/router/v3"
	manager "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/http_connection_manager/v3"
	_ "github.com/envoyproxy/go-control-plane/envoy/extensions/upstreams/http/v3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/anypb"
)

// readYAML reads the first YAML text that the pattern captures in a file of the repository.
func readYAML(t *testing.T, path, pattern string, into any) {
	text, err := os.ReadFile("../../" + path)
	require.NoError(t, err)
	found := regexp.MustCompile("(?s)" + pattern).FindSubmatch(text)
	require.NotNil(t, found)
	require.NoError(t, yaml.Unmarshal(found[1], into))
}

// validAs holds a tree to Envoy's protos. The walk opens each typed_config, which validation by itself does not.
func validAs[M proto.Message](t *testing.T, tree any, message M) M {
	require.NoError(t, protorange.Range(parseAs(t, tree, message).ProtoReflect(), func(path protopath.Values) error {
		if value, isMessage := path.Index(-1).Value.Interface().(protoreflect.Message); isMessage {
			if message, hasRules := value.Interface().(interface{ ValidateAll() error }); hasRules {
				return message.ValidateAll()
			}
		}
		return nil
	}))
	return message
}

// parseAs is for a patch, which lacks fields that a whole message must have.
func parseAs[M proto.Message](t *testing.T, tree any, message M) M {
	text, err := json.Marshal(tree)
	require.NoError(t, err)
	require.NoError(t, protojson.Unmarshal(text, message))
	return message
}

func unpack[M proto.Message](t *testing.T, packed *anypb.Any, message M) M {
	require.NoError(t, packed.UnmarshalTo(message))
	return message
}

func shippedManager(t *testing.T) *manager.HttpConnectionManager {
	var tree any
	readYAML(t, "deploy/envoy.yaml", "(.*)", &tree)
	site := validAs(t, tree, &bootstrap.Bootstrap{}).GetStaticResources().GetListeners()[0]
	return unpack(t, site.GetFilterChains()[0].GetFilters()[0].GetTypedConfig(), &manager.HttpConnectionManager{})
}

func assertAppGetsThePathThatWasJudged(t *testing.T, connections *manager.HttpConnectionManager) {
	assert.True(t, connections.GetNormalizePath().GetValue())
	assert.True(t, connections.GetMergeSlashes())
	assert.Equal(t, manager.HttpConnectionManager_REJECT_REQUEST, connections.GetPathWithEscapedSlashesAction())
}

func assertRemovesClientsHeaders(t *testing.T, step *manager.HttpFilter) {
	var removed []string
	for _, change := range unpack(t, step.GetTypedConfig(), &mutation.HeaderMutation{}).GetMutations().GetRequestMutations() {
		removed = append(removed, change.GetRemove())
	}
	assert.Subset(t, removed, []string{"x-headgate-user", "x-headgate-ticket", "x-http-method-override"})
}

func assertFailsClosed(t *testing.T, step *manager.HttpFilter) {
	assert.True(t, unpack(t, step.GetTypedConfig(), &filter.RateLimit{}).GetFailureModeDeny())
}

func TestShippedEnvoyConfig(t *testing.T) {
	t.Parallel()
	connections := shippedManager(t)
	assertAppGetsThePathThatWasJudged(t, connections)
	assertRemovesClientsHeaders(t, connections.GetHttpFilters()[0])
	assertFailsClosed(t, connections.GetHttpFilters()[1])
}

func TestShippedIstioFilterRemovesTheUserBeforeAuthenticationAndAsksAfterIt(t *testing.T) {
	t.Parallel()
	var resource struct {
		Spec struct {
			Patches []struct {
				ApplyTo string `yaml:"applyTo"`
				Patch   struct {
					Operation string
					Value     any
				}
			} `yaml:"configPatches"`
		}
	}
	readYAML(t, "deploy/istio.yaml", "(.*)", &resource)
	values := map[string]any{}
	for _, patch := range resource.Spec.Patches {
		values[patch.ApplyTo+" "+patch.Patch.Operation] = patch.Patch.Value
	}
	assertRemovesClientsHeaders(t, validAs(t, values["HTTP_FILTER INSERT_FIRST"], &manager.HttpFilter{}))
	assertFailsClosed(t, validAs(t, values["HTTP_FILTER INSERT_BEFORE"], &manager.HttpFilter{}))
	network := parseAs(t, values["NETWORK_FILTER MERGE"], &listener.Filter{})
	assertAppGetsThePathThatWasJudged(t, unpack(t, network.GetTypedConfig(), &manager.HttpConnectionManager{}))

	descriptors := &route.VirtualHost{RateLimits: shippedManager(t).GetRouteConfig().GetVirtualHosts()[0].GetRateLimits()}
	assert.True(t, proto.Equal(descriptors, parseAs(t, values["VIRTUAL_HOST MERGE"], &route.VirtualHost{})), "they differ from envoy.yaml's")
}

func TestGuidesHitsAddendIsWhereEnvoyReadsIt(t *testing.T) {
	t.Parallel()
	var tree map[string]any
	readYAML(t, "docs/guides/gateways.md", "```yaml\n(typed_per_filter_config:.*?)```", &tree)
	tree["name"], tree["domains"] = "app", []string{"*"}
	perFilter := validAs(t, tree, &route.VirtualHost{}).GetTypedPerFilterConfig()["envoy.filters.http.ratelimit"]
	limits := unpack(t, perFilter, &filter.RateLimitPerRoute{}).GetRateLimits()
	assert.NotNil(t, limits[len(limits)-1].GetHitsAddend())
}
