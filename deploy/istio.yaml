# Puts Istio's ingress gateway behind a Headgate that was started with HEADGATE_GRPC_LISTEN=0.0.0.0:8081.
# Set the selector, Headgate's cluster name and the key. See docs/guides/gateways.md.

apiVersion: networking.istio.io/v1alpha3
kind: EnvoyFilter
metadata:
  name: headgate
  namespace: istio-system
spec:
  workloadSelector:
    labels:
      istio: ingressgateway
  configPatches:
    # Headgate and the app get the same clean path.
    - applyTo: NETWORK_FILTER
      match:
        context: GATEWAY
        listener: {filterChain: {filter: {name: envoy.filters.network.http_connection_manager}}}
      patch:
        operation: MERGE
        value:
          name: envoy.filters.network.http_connection_manager
          typed_config:
            "@type": type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
            normalize_path: true
            merge_slashes: true
            path_with_escaped_slashes_action: REJECT_REQUEST
            common_http_protocol_options: {headers_with_underscores_action: DROP_HEADER}
            # Envoy makes a 429 of every rejection, but waiting does not help with these two.
            local_reply_config:
              mappers:
                - status_code: 403
                  filter:
                    metadata_filter:
                      match_if_key_not_found: false
                      matcher:
                        filter: envoy.filters.http.ratelimit
                        path: [{key: reason}]
                        value: {string_match: {safe_regex: {regex: denied|disabled}}}
                # This one is no fault of the client's.
                - status_code: 503
                  filter:
                    metadata_filter:
                      match_if_key_not_found: false
                      matcher:
                        filter: envoy.filters.http.ratelimit
                        path: [{key: reason}]
                        value: {string_match: {exact: handoff_failed}}

    # The client's headers are removed first of all. Any later, this would remove the user that authentication has set.
    - applyTo: HTTP_FILTER
      match:
        context: GATEWAY
        listener: {filterChain: {filter: {name: envoy.filters.network.http_connection_manager}}}
      patch:
        operation: INSERT_FIRST
        value:
          name: envoy.filters.http.header_mutation
          typed_config:
            "@type": type.googleapis.com/envoy.extensions.filters.http.header_mutation.v3.HeaderMutation
            mutations:
              request_mutations:
                - remove: x-headgate-user
                - remove: x-headgate-ticket
                - remove: x-http-method-override
                - remove: x-http-method
                - remove: x-method-override
                - remove: x-original-url
                - remove: x-rewrite-url

    # Headgate is asked last of all, after authentication.
    - applyTo: HTTP_FILTER
      match:
        context: GATEWAY
        listener:
          filterChain:
            filter:
              name: envoy.filters.network.http_connection_manager
              subFilter: {name: envoy.filters.http.router}
      patch:
        operation: INSERT_BEFORE
        value:
          name: envoy.filters.http.ratelimit
          typed_config:
            "@type": type.googleapis.com/envoy.extensions.filters.http.ratelimit.v3.RateLimit
            domain: app
            timeout: 0.25s
            failure_mode_deny: true
            response_headers_to_add:
              - header: {key: access-control-allow-origin, value: "*"}
              - header: {key: access-control-expose-headers, value: "retry-after, ratelimit, ratelimit-policy"}
            rate_limit_service:
              transport_api_version: V3
              grpc_service:
                envoy_grpc:
                  cluster_name: outbound|8081||headgate.default.svc.cluster.local
                  authority: headgate.default.svc.cluster.local
                initial_metadata:
                  - {key: authorization, value: Bearer YOUR_API_KEY}

    - applyTo: VIRTUAL_HOST
      match:
        context: GATEWAY
      patch:
        operation: MERGE
        value:
          rate_limits:
            - actions:
                - request_headers: {header_name: ":method", descriptor_key: method}
                - request_headers: {header_name: ":path", descriptor_key: path}
            - actions:
                - remote_address: {}
            - actions:
                - request_headers: {header_name: x-headgate-user, descriptor_key: user}
