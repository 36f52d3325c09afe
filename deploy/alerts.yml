# Prometheus alert rules.
groups:
  - name: stream-coref
    rules:
      - alert: StreamCorefDown
        expr: absent(stream_coref_ready == 1)
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No worker is serving. Input waits in Kafka until its retention runs out.
      - alert: StreamCorefWorkerNotReady
        expr: stream_coref_ready == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} has not finished its rebalance or recovery."
      - alert: StreamCorefLagging
        expr: sum by (instance) (stream_coref_lag_records) > 3000
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} is {{ $value }} records behind. Add workers."
      - alert: StreamCorefSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(stream_coref_latency_seconds_bucket[5m]))) > 2
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: One record in a hundred waits more than two seconds.
      - alert: StreamCorefDeadLetters
        expr: sum by (reason) (increase(stream_coref_dead_letters_total[15m])) > 0
        labels: { severity: warning }
        annotations:
          summary: "Input was refused ({{ $labels.reason }}). See `stream-coref tail --dead-letters`."
      - alert: StreamCorefRebalancing
        expr: increase(stream_coref_rebalances_total[15m]) > 20
        labels: { severity: warning }
        annotations:
          summary: Workers keep leaving the group. Look for restarts, or CPU throttling that delays heartbeats.
      - alert: StreamCorefLinkRateFell
        expr: >
          sum(rate(stream_coref_links_total[1h])) / sum(rate(stream_coref_clauses_total[1h]))
          < 0.5 * sum(rate(stream_coref_links_total[1d])) / sum(rate(stream_coref_clauses_total[1d]))
          and sum(increase(stream_coref_clauses_total[1h])) > 1000
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: Links per clause have halved. The language, the format or the dialog ids of the input may have changed.
