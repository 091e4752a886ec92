# Samples are 30 s apart, in promtool's notation. Each series is of one pod and one channel.
# A case changes some of the healthy series, and lists all that fires at each time.
healthy:
  up{job="auditwire"}: 1+0x200
  operator_leader: 1+0x200
  operator_pod_uncaptured: 0+0x200
  operator_pod_silent: 0+0x200
  operator_channel_pending: 0+0x200
  operator_channel_dead_letters: 0+0x200
  operator_channel_condition{condition="Lossless",status="True"}: 1+0x200
  sends_total{outcome="delivered"}: 0+100x200
  sends_total{outcome="failed"}: 0+0x200
  events_rejected_total: 0+0x200
  events_shed_total: 0+0x200
  events_pending: 3+0x200
  oldest_pending_age_seconds: 0+0x200
  dead_letters: 0+0x200
  breaker_open: 0+0x200
  listener_missed_total: 0+0x200
  spool_failing: 0+0x200
  inbox_failing: 0+0x200
  spool_backlog_bytes: 0+0x200
  spool_capacity_bytes: 3200000+0x200
  workers: 5+0x200
  workers_busy_seconds_total: 0+1x200
  delivery_latency_seconds_bucket{le="0.5"}: 0+100x200
  delivery_latency_seconds_bucket{le="2"}: 0+100x200
  delivery_latency_seconds_bucket{le="5"}: 0+100x200
  delivery_latency_seconds_bucket{le="+Inf"}: 0+100x200
  subscription_lag: 5000+0x200
  subscription_state{state="Down"}: 0+0x200
  subscription_state{state="Healthy"}: 1+0x200
  subscription_dead_letters: 0+0x200
  subscription_shed_total: 0+0x200

cases:
  - name: just under every threshold
    series:
      sends_total{outcome="failed"}: 0+4x200
      sends_total{outcome="refused"}: 0+500x200
      events_pending: 5000+0x200
      workers_busy_seconds_total: 0+119x200
      delivery_latency_seconds_bucket{le="0.5"}: 0+96x200
      spool_backlog_bytes: 0+950x200
      operator_channel_condition{condition="Ready",status="False",reason="Suspended"}: 1+0x200
    firing: {10m: [], 40m: []}
  - name: an idle channel with a stray failure
    series:
      sends_total{outcome="delivered"}: 7+0x200
      sends_total{outcome="failed"}: 0+0x9 1+0x100
      delivery_latency_seconds_bucket{le="0.5"}: 7+0x200
      delivery_latency_seconds_bucket{le="2"}: 7+0x200
      delivery_latency_seconds_bucket{le="5"}: 7+0x200
      delivery_latency_seconds_bucket{le="+Inf"}: 7+0x200
    firing: {6m: [], 6m30s: [], 15m: []}

  - name: a loss, which is news for an hour
    series: {events_shed_total: 0+0x9 3+0x200}
    firing: {4m: [], 5m: [EventsLost/critical], 70m: []}
  - name: a loss before the first scrape
    series: {events_shed_total: 3+0x200}
    firing: {1m: [EventsLost/critical], 65m: []}
  - name: the drain pod of a spool that once lost events
    series: {'events_shed_total{pod="kc-1-spool-1f-drain"}': 3+0x200}
    firing: {1m: []}
  - name: a second loss
    series: {events_shed_total: 3+0x139 4+0x20}
    firing: {65m: [], 71m: [EventsLost/critical]}
  - name: a loss that only the operator knows
    series: {'operator_channel_condition{condition="Lossless",status="False"}': 1+0x200}
    firing: {1m: [EventsLost/critical], 65m: []}
  - name: the listener misses events
    series: {listener_missed_total: 0+0x9 3+0x200}
    firing: {4m: [], 5m: [ListenerMissedEvents/critical], 70m: []}
  - name: an unaudited pod
    series: {'operator_pod_uncaptured{reason="NoSidecar"}': 1+0x9 0}
    firing: {30s: [], 1m: [PodUncaptured/critical], 5m: []}
  - name: no listener on a host
    series: {'listener_running{pod="host-1"}': 0+0x13 1}
    firing: {4m: [], 5m: [ListenerAbsent/critical], 8m: []}
  - name: no listener in a pod that the operator vouches for, or in a drain pod
    series: {listener_running: 0+0x30, 'listener_running{pod="kc-1-drain"}': 0+0x30}
    firing: {10m: []}
  - name: a configuration that stays invalid
    series: {config_valid: 0+0x23 1}
    firing: {9m: [], 10m: [ConfigInvalid/warning], 13m: []}
  - name: the spool fails, and later the inbox
    series: {spool_failing: 1+0x5 0+0x20, inbox_failing: 0+0x9 1+0x9}
    firing: {30s: [], 1m: [SpoolFailing/critical], 4m: [], 7m: [SpoolFailing/critical]}
  - name: a spool that fills in 23 hours
    series: {spool_backlog_bytes: 0+1044x200}
    firing: {15m: [], 25m: [SpoolFillingUp/warning]}
  - name: a spool that stays full
    series: {spool_backlog_bytes: 3000000+0x200}
    firing: {25m: [SpoolFillingUp/warning]}
  - name: a short outage of a large spool's channel
    series: {spool_backlog_bytes: 0+0x30 0+20000x10 0+0x100}
    firing: {25m: [], 30m: [], 36m: [], 40m: []}
  - name: a dead letter, then in a claim, then replayed
    series: {dead_letters: 1+0x3 0+0x20, operator_channel_dead_letters: 0 1+0x6 0+0x20}
    firing: {0m: [DeadLetters/warning], 1m: [DeadLetters/warning], 3m: [DeadLetters/warning], 5m: []}

  - name: an open breaker
    series: {breaker_open: 1+0x5 0}
    firing: {30s: [], 1m: [BreakerOpen/warning], 3m: []}
  - name: 6% of sends fail
    series: {'sends_total{outcome="delivered"}': 0+47x200, 'sends_total{outcome="failed"}': 0+3x200}
    firing: {5m: [], 7m: [FailureRateHigh/warning]}
  - name: 25% of sends fail or make a dead letter
    series:
      sends_total{outcome="delivered"}: 0+12x200
      sends_total{outcome="failed"}: 0+2x200
      events_rejected_total: 0+2x200
    firing: {1m: [], 2m: [FailureRateHigh/critical], 7m: [FailureRateHigh/critical, FailureRateHigh/warning]}
  - name: an outage, with two probes a minute
    series: {'sends_total{outcome="delivered"}': 9+0x200, 'sends_total{outcome="failed"}': 0+1x200}
    firing: {10m: [FailureRateHigh/critical, FailureRateHigh/warning]}
  - name: 12 failures a minute among many sends
    series: {'sends_total{outcome="delivered"}': 0+9000x200, 'sends_total{outcome="failed"}': 0+6x200}
    firing: {2m: [], 10m: [ChannelFailing/warning]}
  - name: 48 failures a minute, then 52
    series: {'sends_total{outcome="delivered"}': 0+9000x200, 'sends_total{outcome="failed"}': 0+24x19 480+26x100}
    firing: {9m: [ChannelFailing/warning], 15m: [ChannelFailing/critical, ChannelFailing/warning]}
  - name: a backlog, which sidecar and operator both report
    series: {events_pending: 20000+0x200, operator_channel_pending: 20000+0x200}
    firing: {4m: [], 5m: [BacklogHigh/warning]}
  - name: a backlog in two pods
    series: {events_pending: 2501+0x200, 'events_pending{instance="other"}': 2500+0x200}
    firing: {5m: [BacklogHigh/warning]}
  - name: a large backlog in a claim
    series: {operator_channel_pending: 20001+0x200}
    firing: {30s: [], 1m: [BacklogHigh/critical]}
  - name: workers 94% busy, then 96%
    series: {workers_busy_seconds_total: 0+141x19 2820+144x100}
    firing: {5m: [], 9m: [WorkersBusy/warning], 17m: [WorkersBusy/critical, WorkersBusy/warning]}
  - name: a lone worker that is always busy, and later falls behind
    series: {workers: 1+0x200, workers_busy_seconds_total: 0+30x200, oldest_pending_age_seconds: 0.2+0x19 2+0x100}
    firing: {9m: [], 15m: [WorkersBusy/critical, WorkersBusy/warning]}
  - name: 6% of events take over half a second
    series: {'delivery_latency_seconds_bucket{le="0.5"}': 0+94x200}
    firing: {5m: [], 10m: [LatencyHigh/warning]}
  - name: 6% of events take over two seconds
    series:
      delivery_latency_seconds_bucket{le="0.5"}: 0+94x200
      delivery_latency_seconds_bucket{le="2"}: 0+94x200
    firing: {3m: [], 4m: [LatencyHigh/critical]}

  - name: a subscription loses events
    series: {subscription_shed_total: 0+0x9 3+0x200}
    firing: {4m: [], 5m: [SubscriptionEventsLost/critical], 70m: []}
  - name: a subscription has a dead letter
    series: {subscription_dead_letters: 1 0}
    firing: {0m: [SubscriptionDeadLetters/warning], 1m: []}
  - name: a subscription lags, and later is down
    series: {subscription_lag: 5001+0x11 0+0x30, 'subscription_state{state="Down"}': 0+0x19 1+0x20}
    firing: {4m: [], 5m: [SubscriptionBehind/warning], 9m: [], 15m: [SubscriptionBehind/warning]}

  - name: a channel that is not ready
    series: {'operator_channel_condition{condition="Ready",status="False",reason="NoPods"}': 1+0x200}
    firing: {9m: [], 10m: [ChannelNotReady/warning]}
  - name: a sidecar that does not report
    series: {operator_pod_silent: 1+0x200}
    firing: {4m: [], 5m: [SidecarSilent/warning]}
  - name: a sidecar that cannot be scraped
    series: {'up{job="auditwire"}': 0+0x200}
    firing: {4m: [], 5m: [SidecarSilent/warning]}
  - name: no leader
    series: {operator_leader: 0+0x200}
    firing: {4m: [], 5m: [OperatorDown/critical]}
