# Prometheus rules for Belfry. docs/operations/monitoring.md says what to do about each.
groups:
  - name: belfry
    rules:
      - alert: BelfryNoScheduler
        expr: absent(belfry_service_up{service="scheduler"})
        for: 1m
        labels: { severity: critical }
        annotations: { summary: "No scheduler is running, so nothing fires." }

      - alert: BelfryNoNotifier
        expr: absent(belfry_service_up{service="notifier"})
        for: 5m
        labels: { severity: critical }
        annotations: { summary: "No notifier is running, so no message or alert goes out." }

      - alert: BelfryDependencyAway
        expr: min by (dependency) (belfry_dependency_up) == 0
        for: 1m
        labels: { severity: critical }
        annotations: { summary: "Belfry cannot reach {{ $labels.dependency }}." }

      - alert: BelfryFiringLate
        expr: max(belfry_firing_delay_seconds) > 30
        for: 2m
        labels: { severity: critical }
        annotations: { summary: "Work has been due for {{ $value | humanizeDuration }} and is not fired." }

      - alert: BelfryAlertsFailing
        expr: sum(increase(belfry_alerts_failed_total[30m])) > 0
        labels: { severity: critical }
        annotations: { summary: "The owner of a job in trouble could not be told." }

      - alert: BelfryQueueStuck
        expr: max by (queue) (belfry_queue_oldest_age_seconds) > 300
        for: 5m
        labels: { severity: warning }
        annotations: { summary: "A run has waited {{ $value | humanizeDuration }} on the queue {{ $labels.queue }}." }

      - alert: BelfryWorkersFull
        expr: sum by (queue) (belfry_worker_busy_slots) / sum by (queue) (belfry_worker_slots) > 0.9
        for: 15m
        labels: { severity: warning }
        annotations: { summary: "The queue {{ $labels.queue }} has almost no free slot." }

      - alert: BelfryRunsFailing
        expr: >-
          sum(increase(belfry_runs_total{outcome="failed"}[15m])) >= 5
          and sum(rate(belfry_runs_total{outcome="failed"}[15m])) / sum(rate(belfry_runs_total[15m])) > 0.1
        for: 5m
        labels: { severity: warning }
        annotations: { summary: "More than a tenth of all runs fail." }

      - alert: BelfrySlotsMissed
        expr: sum(increase(belfry_runs_total{cause="misfire"}[15m])) > 0
        labels: { severity: warning }
        annotations: { summary: "Slots were missed, and did not run." }

      - alert: BelfryOutboxStuck
        expr: max(belfry_outbox_oldest_age_seconds) > 60
        for: 5m
        labels: { severity: warning }
        annotations: { summary: "Replies and events have not reached Kafka for {{ $value | humanizeDuration }}." }

      - alert: BelfryConsumerBehind
        expr: max by (kind) (min_over_time(belfry_consumer_lag_messages[10m])) > 1000
        for: 5m
        labels: { severity: warning }
        annotations: { summary: "At least {{ $value }} {{ $labels.kind }} have been waiting to be read." }

      - alert: BelfryBreakerOpen
        expr: max by (channel) (belfry_breaker_open) == 1
        for: 5m
        labels: { severity: warning }
        annotations: { summary: "Deliveries to {{ $labels.channel }} are held back." }

      - alert: BelfryClockOff
        expr: abs(belfry_clock_offset_seconds) > 1
        for: 10m
        labels: { severity: warning }
        annotations:
          { summary: "The clock of {{ $labels.instance }} is {{ $value | humanizeDuration }} off the database's." }

      - alert: BelfryNeedsAPerson
        expr: max(belfry_unconfirmed_runs) + max(belfry_suspended_jobs) > 0
        for: 1h
        labels: { severity: warning }
        annotations: { summary: "Runs wait to be settled, or jobs to be started." }

      - alert: BelfryNewDeadLetters
        expr: max(delta(belfry_dead_letters[15m])) > 0
        labels: { severity: warning }
        annotations: { summary: "Commands or events could not be used." }
