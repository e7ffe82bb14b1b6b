# Alerts for whoever runs Headgate. They expect a scrape job named headgate.
groups:
  - name: headgate
    rules:
      - alert: HeadgateDown
        expr: up{job="headgate"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped."

      - alert: HeadgateCounterStoreDown
        expr: headgate_store_up{store="counters"} == 0
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot reach Redis, so its limits are not exact."

      - alert: HeadgateDatabaseDown
        expr: headgate_store_up{store="database"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot reach the database. Known keys work; edits, usage and alerts wait."

      - alert: HeadgateStoreErrors
        expr: increase(headgate_store_errors_total[10m]) > 5
        labels: {severity: warning}
        annotations:
          summary: "Calls from {{ $labels.instance }} to Redis are failing or timing out."

      - alert: HeadgateSlowChecks
        expr: histogram_quantile(0.99, sum by (instance, le) (rate(headgate_check_duration_seconds_bucket[5m]))) > 0.025
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "One check in a hundred on {{ $labels.instance }} takes over {{ $value | humanizeDuration }}."

      - alert: HeadgateEvictingCounters
        expr: increase(headgate_memory_evictions_total[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "The in-process store of {{ $labels.instance }} is full, and is forgetting usage."

      - alert: HeadgateDroppingEvents
        expr: increase(headgate_dropped_events_total[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is dropping decisions meant for {{ $labels.listener }}."

      - alert: HeadgateDeliveriesFailing
        expr: sum(increase(headgate_deliveries_total{result!="delivered"}[30m])) > 10 and sum(increase(headgate_deliveries_total{result="delivered"}[30m])) == 0
        labels: {severity: warning}
        annotations:
          summary: No notice has got out for half an hour. Check outbound connections and SMTP.
