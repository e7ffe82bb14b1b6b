# The configuration that an Envoy ratelimit service must have loaded for the benchmark's -envoy flag.
# It has only fixed windows; an hour keeps the counters alive, and these limits let every check pass.
domain: headgate-bench
descriptors:
  - key: per-user
    rate_limit: {unit: hour, requests_per_unit: 5000000}
  - key: per-ip
    rate_limit: {unit: hour, requests_per_unit: 5000000}
  - key: per-endpoint
    rate_limit: {unit: hour, requests_per_unit: 5000000}
  - key: monthly
    rate_limit: {unit: month, requests_per_unit: 1000000000}
