# A plan as someone would type it.
name: shop
deny:
  - user: [007, abuser]
rules:
  - name: per-user
    by: [user]
    limit: 10
    period: 1s
    message: Trop de requêtes 🚦
    overrides:
      - match: {user: [42]}
        limit: 100
        expires_at: 2027-06-01T00:00:00Z
  - name: monthly
    algorithm: calendar
    limit: 1_000_000
    period: month
