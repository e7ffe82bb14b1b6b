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
      rule: PathPrefix(`/account/`)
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
        middlewares: [headgate-plain-path, headgate-add-key, headgate-check, headgate-drop-key]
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
    headgate-add-key:
      headers:
        customRequestHeaders:
          X-Headgate-Key: YOUR_API_KEY
    headgate-check:
      forwardAuth:
        address: http://127.0.0.1:8080/v1/forward-auth
        trustForwardHeader: false
        # No other header of the request is passed on, so the client can choose no cost or attr.
        authRequestHeaders: [X-Headgate-Key, X-Headgate-User]
        authResponseHeaders: [X-Headgate-Ticket]
    headgate-drop-key:
      headers:
        customRequestHeaders:
          X-Headgate-Key: ""

  services:
    app:
      loadBalancer:
        servers:
          - url: http://127.0.0.1:3000
