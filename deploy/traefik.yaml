# Puts an app behind Headgate. This is dynamic configuration, for the file provider of Traefik 3.7 or later:
#   traefik --entryPoints.web.address=:8000 --providers.file.filename=headgate.yaml
# Copy it to that name: Traefik takes a traefik.yaml in its working folder for its static configuration.
# Set the two addresses and the key. See docs/guides/gateways.md.

http:
  routers:
    anonymous:
      rule: PathPrefix(`/`)
      middlewares: [headgate-no-user, headgate]
      service: app
    account:
      rule: PathRegexp(`(?i)^/account(/|;|$)`)
      middlewares: [sign-in, headgate]
      service: app

  middlewares:
    # Every router needs one of these two ahead of headgate, or the client names its own user.
    headgate-no-user:
      headers:
        customRequestHeaders:
          X-Headgate-User: ""
    sign-in:
      basicAuth:
        usersFile: users.htpasswd
        headerField: X-Headgate-User

    headgate:
      chain:
        middlewares: [headgate-plain-path, headgate-set-headers, headgate-check]
    # The app may route /api%2Flogin to another endpoint than the one that Headgate counted, so it is refused.
    # Dot and empty segments are resolved for both by the entry point's sanitizePath, which must stay on.
    headgate-plain-path:
      encodedCharacters:
        allowEncodedSlash: false
        allowEncodedBackSlash: false
        allowEncodedSemicolon: true
        allowEncodedPercent: true
        allowEncodedQuestionMark: true
        allowEncodedHash: true
    headgate-set-headers:
      headers:
        customRequestHeaders:
          X-Headgate-Key: YOUR_API_KEY
          # Traefik gives up on the check after 30 s, and has no setting for that.
          X-Headgate-Max-Wait: 25s
          X-Headgate-Allow-Origin: "*"
          # With one of these, the app may run another method or path than the one that Headgate counted.
          X-HTTP-Method-Override: ""
          X-HTTP-Method: ""
          X-Method-Override: ""
          X-Original-URL: ""
          X-Rewrite-URL: ""
          # An upgrade to HTTP/2 needs this. After one, a client could send the app requests that Traefik never sees.
          HTTP2-Settings: ""
    headgate-check:
      forwardAuth:
        address: http://127.0.0.1:8080/v1/forward-auth
        trustForwardHeader: false
        maxResponseBodySize: 1048576
        # No other header of the request is passed on, so the client can choose no cost or attr.
        authRequestHeaders: [Accept, X-Headgate-Key, X-Headgate-User, X-Headgate-Max-Wait, X-Headgate-Allow-Origin]
        # The app gets these headers from Headgate's answer or not at all, so it never sees the key or the client's attrs.
        # Names with an underscore are among them, because many apps read X_Headgate_User as X-Headgate-User.
        authResponseHeadersRegex: (?i)^x-headgate-(key|tenant|cost|units|attr-.*|settles|reserve|max-wait|allow-origin|only|owner|plan|ticket)$|_

  services:
    app:
      loadBalancer:
        servers:
          - url: http://127.0.0.1:3000
