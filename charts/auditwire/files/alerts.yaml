# A plain Prometheus rule file, which the chart wraps in a PrometheusRule.
# Where a sidecar and the operator both know a fact, either will do: one of them may not be scraped.
groups:
  - name: auditwire.loss
    rules:
      - alert: AuditwireEventsLost
        # The second and third parts are for a loss that came before the first scrape. A drain pod's is an old one.
        expr: |
          group by (namespace, channel) (
            increase(auditwire_events_shed_total[1h]) > 0
            or (
              auditwire_events_shed_total{pod!~".+-drain"} > 0
              unless max_over_time(auditwire_events_shed_total[1d] offset 1h)
            )
          )
          or (
            group by (namespace, channel) (auditwire_operator_channel_condition{condition="Lossless", status="False"})
            unless on (namespace, channel)
            max_over_time(auditwire_operator_channel_condition{condition="Lossless", status="False"}[1d] offset 1h)
          )
        labels: {severity: critical}
        annotations:
          summary: Audit events were lost.
          description: Channel {{ $labels.channel }} lost events within the last hour. Its AUDITWIRE_GAP events give the cause and the times to backfill.
          runbook_url: docs/runbook.md#auditwireeventslost
      - alert: AuditwireListenerMissedEvents
        expr: |
          group by (namespace, pod) (
            increase(auditwire_listener_missed_total[1h]) > 0
            or (auditwire_listener_missed_total > 0 unless max_over_time(auditwire_listener_missed_total[1d] offset 1h))
          )
        labels: {severity: critical}
        annotations:
          summary: Audit events never reached the spool.
          description: The inbox of pod {{ $labels.pod }} was full, unwritable or damaged within the last hour.
          runbook_url: docs/runbook.md#auditwirelistenermissedevents
      - alert: AuditwirePodUncaptured
        expr: group by (namespace, pod, reason) (auditwire_operator_pod_uncaptured == 1)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: A pod runs unaudited.
          description: The events of pod {{ $labels.pod }} reach no spool ({{ $labels.reason }}).
          runbook_url: docs/runbook.md#auditwirepoduncaptured
      - alert: AuditwireListenerAbsent
        # Where there is an operator, it knows better: an application's pod may need no listener.
        expr: |
          group by (namespace, pod) (auditwire_listener_running{pod!~".+-drain"} == 0)
          unless on (namespace, pod) max_over_time(auditwire_operator_pod_uncaptured[1d])
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No listener writes to an inbox.
          description: The Keycloak of {{ $labels.pod }} is stopped, or runs unaudited.
          runbook_url: docs/runbook.md#auditwirelistenerabsent
      - alert: AuditwireConfigInvalid
        expr: group by (namespace, pod) (auditwire_config_valid == 0)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A dispatcher's configuration is not valid.
          description: Part of the configuration of {{ $labels.pod }} is not in effect.
          runbook_url: docs/runbook.md#auditwireconfiginvalid
      - alert: AuditwireSpoolFailing
        expr: group by (namespace, pod) (auditwire_spool_failing == 1 or auditwire_inbox_failing == 1)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: A spool takes no events.
          description: The events of pod {{ $labels.pod }} wait in its inbox, and are lost once that is full.
          runbook_url: docs/runbook.md#auditwirespoolfailing
      - alert: AuditwireSpoolFillingUp
        # Room is freed a sixteenth at a time, so nine tenths is as good as full.
        expr: |
          group by (namespace, pod) (
            predict_linear(auditwire_spool_backlog_bytes[15m], 24 * 3600) > 0.9 * auditwire_spool_capacity_bytes
          )
        for: 20m
        labels: {severity: warning}
        annotations:
          summary: A spool will be full within a day.
          description: A channel of pod {{ $labels.pod }} is behind, and loses its oldest events once the spool is full.
          runbook_url: docs/runbook.md#auditwirespoolfillingup
      - alert: AuditwireDeadLetters
        expr: |
          sum by (namespace, channel) (auditwire_dead_letters) > 0
          or max by (namespace, channel) (auditwire_operator_channel_dead_letters) > 0
        labels: {severity: warning}
        annotations:
          summary: A destination rejected audit events.
          description: Channel {{ $labels.channel }} holds {{ $value }} dead letters. They are kept until replayed or purged.
          runbook_url: docs/runbook.md#auditwiredeadletters

  - name: auditwire.delivery
    rules:
      # The refusals by which a channel narrows a batch down to one bad event count as that one.
      - record: channel:auditwire_failures:rate2m
        expr: |
          sum by (namespace, channel) (rate(auditwire_sends_total{outcome="failed"}[2m]))
          + sum by (namespace, channel) (rate(auditwire_events_rejected_total[2m]))
      # On a quiet channel one failure would be a large share, so it takes more than one a minute.
      - record: channel:auditwire_failures:ratio2m
        expr: |
          (channel:auditwire_failures:rate2m > 1.25 / 60) / (
            channel:auditwire_failures:rate2m
            + sum by (namespace, channel) (rate(auditwire_sends_total{outcome="delivered"}[2m]))
          )
      - record: channel:auditwire_events_pending:sum
        expr: |
          max by (namespace, channel) (
            sum by (namespace, channel) (auditwire_events_pending) or auditwire_operator_channel_pending
          )
      - record: pod_channel:auditwire_workers_busy:ratio2m
        # A lone worker is always busy once events come faster than a round trip, however small its batches are.
        expr: |
          max by (namespace, pod, channel) (rate(auditwire_workers_busy_seconds_total[2m]) / (auditwire_workers > 0))
          unless on (namespace, pod, channel) (auditwire_workers == 1 and auditwire_oldest_pending_age_seconds < 1)
      - record: channel:auditwire_delivery_latency_seconds:p95
        expr: |
          histogram_quantile(0.95, sum by (namespace, channel, le) (rate(auditwire_delivery_latency_seconds_bucket[2m])))

      - alert: AuditwireBreakerOpen
        expr: group by (namespace, channel) (auditwire_breaker_open == 1)
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: A channel delivers nothing.
          description: Channel {{ $labels.channel }} is Down or Blocked. Its events are kept, and its status says why.
          runbook_url: docs/runbook.md#auditwirebreakeropen
      - alert: AuditwireFailureRateHigh
        expr: channel:auditwire_failures:ratio2m > 0.05
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Over 5% of a channel's sends fail.
          description: Channel {{ $labels.channel }} fails in {{ $value | humanizePercentage }} of its sends. Their events are kept.
          runbook_url: docs/runbook.md#auditwirefailureratehigh
      - alert: AuditwireFailureRateHigh
        expr: channel:auditwire_failures:ratio2m > 0.2
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Over 20% of a channel's sends fail.
          description: Channel {{ $labels.channel }} fails in {{ $value | humanizePercentage }} of its sends. Their events are kept.
          runbook_url: docs/runbook.md#auditwirefailureratehigh
      - alert: AuditwireChannelFailing
        expr: channel:auditwire_failures:rate2m * 60 > 10
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: A channel fails over 10 times a minute.
          description: Channel {{ $labels.channel }} fails {{ $value | humanize }} times a minute. The events are kept.
          runbook_url: docs/runbook.md#auditwirechannelfailing
      - alert: AuditwireChannelFailing
        expr: channel:auditwire_failures:rate2m * 60 > 50
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: A channel fails over 50 times a minute.
          description: Channel {{ $labels.channel }} fails {{ $value | humanize }} times a minute. The events are kept.
          runbook_url: docs/runbook.md#auditwirechannelfailing
      - alert: AuditwireBacklogHigh
        expr: channel:auditwire_events_pending:sum > 5000
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Over 5,000 events wait for a channel.
          description: Channel {{ $labels.channel }} is {{ $value | humanize }} events behind. None is lost while the spool has room.
          runbook_url: docs/runbook.md#auditwirebackloghigh
      - alert: AuditwireBacklogHigh
        expr: channel:auditwire_events_pending:sum > 20000
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Over 20,000 events wait for a channel.
          description: Channel {{ $labels.channel }} is {{ $value | humanize }} events behind. None is lost while the spool has room.
          runbook_url: docs/runbook.md#auditwirebackloghigh
      - alert: AuditwireWorkersBusy
        expr: pod_channel:auditwire_workers_busy:ratio2m > 0.8
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A channel's workers are over 80% busy.
          description: The workers of channel {{ $labels.channel }} in pod {{ $labels.pod }} are {{ $value | humanizePercentage }} busy.
          runbook_url: docs/runbook.md#auditwireworkersbusy
      - alert: AuditwireWorkersBusy
        expr: pod_channel:auditwire_workers_busy:ratio2m > 0.95
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: A channel's workers are over 95% busy.
          description: The workers of channel {{ $labels.channel }} in pod {{ $labels.pod }} are {{ $value | humanizePercentage }} busy.
          runbook_url: docs/runbook.md#auditwireworkersbusy
      - alert: AuditwireLatencyHigh
        expr: channel:auditwire_delivery_latency_seconds:p95 > 0.5
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Events take over 0.5 s to arrive.
          description: One in twenty events of channel {{ $labels.channel }} takes {{ $value | humanizeDuration }} or longer.
          runbook_url: docs/runbook.md#auditwirelatencyhigh
      - alert: AuditwireLatencyHigh
        expr: channel:auditwire_delivery_latency_seconds:p95 > 2
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: Events take over 2 s to arrive.
          description: One in twenty events of channel {{ $labels.channel }} takes {{ $value | humanizeDuration }} or longer.
          runbook_url: docs/runbook.md#auditwirelatencyhigh

  - name: auditwire.subscriptions
    rules:
      - alert: AuditwireSubscriptionEventsLost
        expr: group by (namespace, subscription) (increase(auditwire_subscription_shed_total[1h]) > 0)
        labels: {severity: critical}
        annotations:
          summary: An application's events were lost.
          description: Subscription {{ $labels.subscription }} lost events within the last hour, to trimming or a full store of dead letters.
          runbook_url: docs/runbook.md#auditwiresubscriptioneventslost
      - alert: AuditwireSubscriptionDeadLetters
        expr: sum by (namespace, subscription) (auditwire_subscription_dead_letters) > 0
        labels: {severity: warning}
        annotations:
          summary: An application could not handle some events.
          description: Subscription {{ $labels.subscription }} holds {{ $value }} dead letters. They are kept until replayed or purged.
          runbook_url: docs/runbook.md#auditwiresubscriptiondeadletters
      - alert: AuditwireSubscriptionBehind
        expr: |
          group by (namespace, subscription) (
            auditwire_subscription_lag > 5000 or auditwire_subscription_state{state=~"Down|Blocked"} == 1
          )
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: An application is behind with its events.
          description: Subscription {{ $labels.subscription }} is Down or Blocked, or lags by over 5,000. Its events wait in the broker.
          runbook_url: docs/runbook.md#auditwiresubscriptionbehind

  - name: auditwire.health
    rules:
      - alert: AuditwireChannelNotReady
        expr: |
          group by (namespace, channel) (
            auditwire_operator_channel_condition{condition="Ready", status="False", reason!="Suspended"}
          )
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A channel is not ready.
          description: Channel {{ $labels.channel }} has been Ready=False for 10 minutes. Its status says why.
          runbook_url: docs/runbook.md#auditwirechannelnotready
      - alert: AuditwireSidecarSilent
        expr: group by (namespace, pod) (auditwire_operator_pod_silent == 1 or up{job="auditwire"} == 0)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A sidecar does not answer.
          description: The operator or Prometheus hears nothing from the sidecar of pod {{ $labels.pod }}, so a loss there might go unseen.
          runbook_url: docs/runbook.md#auditwiresidecarsilent
      - alert: AuditwireOperatorDown
        expr: absent(auditwire_operator_leader == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica of the operator leads.
          description: Running pods go on delivering, but new Keycloak pods may not start, and status is stale.
          runbook_url: docs/runbook.md#auditwireoperatordown
