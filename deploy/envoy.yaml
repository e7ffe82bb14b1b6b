# Puts an app behind a Headgate that was started with HEADGATE_GRPC_LISTEN=127.0.0.1:8081.
# Set the three addresses and the key. See docs/guides/gateways.md.

static_resources:
  listeners:
    - name: app
      address:
        socket_address: {address: 0.0.0.0, port_value: 8000}
      filter_chains:
        - filters:
            - name: envoy.filters.network.http_connection_manager
              typed_config:
                "@type": type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
                stat_prefix: app
                # The address is the connection's, not one that the client wrote in X-Forwarded-For.
                use_remote_address: true
                # Headgate and the app get the same clean path. As it was sent, the app may route
                # /search/%2e%2e/health or /api%2Flogin to another endpoint than the one that Headgate counted.
                normalize_path: true
                merge_slashes: true
                path_with_escaped_slashes_action: REJECT_REQUEST
                # Many apps read x_headgate_user as x-headgate-user.
                common_http_protocol_options: {headers_with_underscores_action: DROP_HEADER}
                upgrade_configs:
                  - upgrade_type: websocket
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
                route_config:
                  virtual_hosts:
                    - name: app
                      domains: ["*"]
                      routes:
                        - match: {prefix: /}
                          # The default timeout would cut a streamed answer off after 15 s.
                          route: {cluster: app, timeout: 0s}
                      # Envoy drops a descriptor that lacks any of its entries, so the user has one to itself.
                      # So has the address, which a client on a unix socket lacks.
                      rate_limits:
                        - actions:
                            - request_headers: {header_name: ":method", descriptor_key: method}
                            - request_headers: {header_name: ":path", descriptor_key: path}
                        - actions:
                            - remote_address: {}
                        - actions:
                            - request_headers: {header_name: x-headgate-user, descriptor_key: user}
                http_filters:
                  - name: envoy.filters.http.header_mutation
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.header_mutation.v3.HeaderMutation
                      mutations:
                        request_mutations:
                          - remove: x-headgate-user
                          - remove: x-headgate-ticket
                          # With one of these, the app may run another method or path than the one that Headgate counted.
                          - remove: x-http-method-override
                          - remove: x-http-method
                          - remove: x-method-override
                          - remove: x-original-url
                          - remove: x-rewrite-url
                  # Authentication goes here, and sets x-headgate-user: jwt_authn with claim_to_headers, say.
                  - name: envoy.filters.http.ratelimit
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.ratelimit.v3.RateLimit
                      domain: app
                      # Outlasts HEADGATE_REDIS_TIMEOUT, so that the plan decides what happens in an outage.
                      timeout: 0.25s
                      # Without this, a wrong key or an overlong path lets a request through unlimited.
                      failure_mode_deny: true
                      # These go on rejections only, so that a page on another origin can read them.
                      response_headers_to_add:
                        - header: {key: access-control-allow-origin, value: "*"}
                        - header: {key: access-control-expose-headers, value: "retry-after, ratelimit, ratelimit-policy"}
                      rate_limit_service:
                        transport_api_version: V3
                        grpc_service:
                          envoy_grpc: {cluster_name: headgate}
                          initial_metadata:
                            - {key: authorization, value: Bearer YOUR_API_KEY}
                  - name: envoy.filters.http.router
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.router.v3.Router

  clusters:
    - name: app
      type: STRICT_DNS
      load_assignment:
        cluster_name: app
        endpoints:
          - lb_endpoints:
              - endpoint:
                  address:
                    socket_address: {address: 127.0.0.1, port_value: 3000}
    - name: headgate
      type: STRICT_DNS
      connect_timeout: 1s
      typed_extension_protocol_options:
        envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
          "@type": type.googleapis.com/envoy.extensions.upstreams.http.v3.HttpProtocolOptions
          explicit_http_config:
            http2_protocol_options: {}
      load_assignment:
        cluster_name: headgate
        endpoints:
          - lb_endpoints:
              - endpoint:
                  address:
                    socket_address: {address: 127.0.0.1, port_value: 8081}
