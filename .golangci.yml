version: "2"

run:
  build-tags: [nomsgpack, testclock, clients]
  # Lets an editor and a terminal lint at the same time.
  allow-parallel-runners: true

issues:
  # Zero shows every finding; the defaults hide repeats.
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/headgate-quota/headgate]

linters:
  default: none
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errcheck
    - errorlint
    - gocritic
    - govet
    - ineffassign
    - misspell
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - sqlclosecheck
    - staticcheck
    - unconvert
    - unparam
    - unused
    - usestdlibvars
    - wastedassign

  settings:
    nolintlint:
      require-explanation: true
      require-specific: true

    # Imports point one way: transports → alerting → usage → quota → tenant.
    # Tests are exempt, since they may drive a package through the ones above it.
    depguard:
      rules:
        transports-on-top:
          files: ["**/internal/advice/**", "**/internal/billing/**", "**/internal/alerting/**", "**/internal/usage/**", "**/internal/quota/**", "**/internal/tenant/**", "!$test"]
          deny:
            - &httpapi {pkg: github.com/headgate-quota/headgate/internal/httpapi, desc: imports point away from the transports}
            - &gin {pkg: github.com/gin-gonic/gin, desc: only the HTTP transport knows Gin}
        below-billing:
          files: ["**/internal/alerting/**", "**/internal/usage/**", "**/internal/quota/**", "**/internal/tenant/**", "**/internal/limiter/**", "!$test"]
          deny:
            - {pkg: github.com/headgate-quota/headgate/internal/billing, desc: billing is above this package}
        below-alerting:
          files: ["**/internal/usage/**", "**/internal/quota/**", "**/internal/tenant/**", "!$test"]
          deny:
            - &alerting {pkg: github.com/headgate-quota/headgate/internal/alerting, desc: alerting is above this package}
        below-usage:
          files: ["**/internal/quota/**", "**/internal/tenant/**", "!$test"]
          deny:
            - &usage {pkg: github.com/headgate-quota/headgate/internal/usage, desc: usage is above this package}
        below-quota:
          files: ["**/internal/tenant/**", "!$test"]
          deny:
            - &quota {pkg: github.com/headgate-quota/headgate/internal/quota, desc: quota is above this package}
        leaves:
          files: ["**/internal/limiter/**", "**/internal/mail/**", "!$test"]
          deny:
            - *httpapi
            - *gin
            - *alerting
            - *usage
            - *quota
            - {pkg: github.com/headgate-quota/headgate/internal/tenant, desc: a leaf knows no tenants}
            - {pkg: github.com/headgate-quota/headgate/internal/database, desc: a leaf knows no SQL}
            - {pkg: database/sql, desc: a leaf knows no SQL}
            - {pkg: gorm.io, desc: a leaf knows no SQL}
            - {pkg: net/http, desc: a leaf knows no HTTP}
        # Within the limiter: the stores and their wrappers → the vocabulary → the algorithms.
        stores-apart:
          files: ["**/internal/limiter/*.go", "**/internal/limiter/algorithm/**", "**/internal/limiter/memstore/**", "**/internal/limiter/local/**", "!$test"]
          deny:
            - {pkg: github.com/headgate-quota/headgate/internal/limiter/redis, desc: only redisstore knows Redis}
            - {pkg: github.com/redis, desc: only redisstore knows Redis}
        public-client:
          files: ["**/client/**", "!$test"]
          deny:
            - {pkg: github.com/headgate-quota/headgate/internal, desc: the client must not pull in the server}

  exclusions:
    presets:
      # Nothing useful can be done when closing, printing or removing fails.
      - std-error-handling
    rules:
      # A comment is written where it has something to say; demanding one yields restated names.
      - linters: [revive]
        text: "^exported: .* should have comment"
