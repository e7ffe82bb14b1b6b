# Puts an app behind Headgate. This is dynamic configuration, for Traefik v3's file provider:
#   traefik --entryPoints.web.address=:8000 --providers.file.filename=traefik.yaml
# Set the two addresses and the key. See docs/gateways.md.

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
        middlewares: [headgate-add-key, headgate-check, headgate-drop-key]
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
