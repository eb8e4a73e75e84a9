# Prometheus alert rules for one study with the default --grace. For several studies, group each rule by their job.
groups:
  - name: voxfit
    rules:
      - alert: VoxfitNoWorkerReady
        expr: max(voxfit_ready) == 0 or absent(voxfit_ready)
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: No worker is in its group and reaches Kafka. Their logs say why.
      - alert: VoxfitDayStaysOpen
        expr: max(voxfit_oldest_open_day_age_seconds) > 27 * 3600
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A day is still open three hours after its end. `voxfit status` shows which partition holds it.
      - alert: VoxfitResultOverdue
        # A day ends 24 hours after its 00:00 UTC, or up to 12 hours later in another --timezone.
        expr: time() - max(voxfit_last_result_day_seconds) > 63 * 3600
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: Yesterday has no result.
      - alert: VoxfitVocabularyIncomplete
        expr: min(voxfit_complete) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The newest vocabulary should not be shipped. `voxfit status` gives the reasons.
      - alert: VoxfitEventsUnused
        expr: >
          max(increase(voxfit_late_events_total[1h]))
          + (max(sum without (reason) (increase(voxfit_rejected_events_total[1h]))) or vector(0))
          > 0.01 * max(increase(voxfit_events_total[1h]))
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Over 1% of the last hour's events were late or rejected.
      - alert: VoxfitStateLarge
        # Three quarters of the volume in kubernetes/workers.yaml.
        expr: max(voxfit_state_bytes) > 24 * 2^30
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: A worker's state is close to filling its volume.
