# Example Prometheus alerts for margind --http PORT, scraped as the job "margind". They watch the
# monitor's health. A scrape is far too slow to protect a plasma: use the published verdicts.
groups:
  - name: margind
    rules:
      - alert: MargindDown
        expr: up{job="margind"} == 0 or absent(up{job="margind"})
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: margind does not answer, so stability is not being monitored.

      - alert: MargindHung
        expr: margind_loop_silence_seconds > 5
        labels: {severity: critical}
        annotations:
          summary: margind's event loop has stopped.

      - alert: MargindFault
        expr: margind_fault == 1
        labels: {severity: warning}
        annotations:
          summary: "margind reports {{ $labels.fault }}; marginctl status gives the cause."

      - alert: MargindMissesDeadlines
        expr: increase(margind_late_total[5m]) > 0 or increase(margind_overdue_total[5m]) > 0
        labels: {severity: warning}
        annotations:
          summary: margind missed a deadline in the last five minutes.

      - alert: MargindRefusesSnapshots
        expr: increase(margind_bad_input_total[5m]) > 0
        labels: {severity: warning}
        annotations:
          summary: margind refused a snapshot in the last five minutes.

      # The counter catches what came and went between two scrapes.
      - alert: PlasmaWasUnstable
        expr: increase(margind_snapshots_total{verdict="unstable"}[5m]) > 0
        labels: {severity: info}
        annotations:
          summary: A plasma was unstable in the last five minutes; see marginctl shots.
