# For `promtool test rules`. Each case has series that fire its alert, and close ones that must not.
rule_files: [alerts.yaml]
evaluation_interval: 1m
tests:
  - name: one replica goes down, then the other
    interval: 1m
    input_series:
      - {series: 'up{job="stackset-controller", instance="a"}', values: 0+0x30}
      - {series: 'up{job="stackset-controller", instance="b"}', values: 1+0x10 0+0x20}
    alert_rule_test:
      - {eval_time: 14m, alertname: StackshiftDown, exp_alerts: []}
      - eval_time: 17m
        alertname: StackshiftDown
        exp_alerts:
          - exp_labels: {severity: critical, job: stackset-controller}
            exp_annotations:
              summary: No replica of the controller can be scraped. Traffic stays as it is, and no release moves or aborts.
  - name: one file stays broken, and another is mended
    interval: 1m
    input_series:
      - {series: 'stackset_file_reload_failing{file="a.yaml", instance="a"}', values: 1+0x10}
      - {series: 'stackset_file_reload_failing{file="b.yaml", instance="a"}', values: 1 1 1 0+0x7}
    alert_rule_test:
      - {eval_time: 4m, alertname: StackshiftReloadFailing, exp_alerts: []}
      - eval_time: 6m
        alertname: StackshiftReloadFailing
        exp_alerts:
          - exp_labels: {severity: warning, file: a.yaml}
            exp_annotations:
              summary: The controller cannot use a.yaml as it is now. Its last good content applies, and a restart would fail. The log says why.
  - name: the target disappears
    interval: 1m
    input_series:
      - {series: 'up{job="stackset-controller", instance="a"}', values: 1+0x10 stale}
    alert_rule_test:
      - {eval_time: 14m, alertname: StackshiftDown, exp_alerts: []}
      - eval_time: 17m
        alertname: StackshiftDown
        exp_alerts:
          - exp_labels: {severity: critical, job: stackset-controller}
            exp_annotations:
              summary: No replica of the controller can be scraped. Traffic stays as it is, and no release moves or aborts.
  - name: the leader stops beside a standby
    interval: 1m
    input_series:
      - {series: 'stackset_passes_total{instance="leader"}', values: 0+6x20 120+0x20}
      - {series: 'stackset_passes_total{instance="standby"}', values: 0+0x40}
    alert_rule_test:
      - {eval_time: 25m, alertname: StackshiftNotPlanning, exp_alerts: []}
      - eval_time: 32m
        alertname: StackshiftNotPlanning
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: The controller runs, but plans nothing. Its /readyz?full=1 says why.
  - name: one panic
    interval: 1m
    input_series:
      - {series: 'stackset_errors_panic_count', values: 0+0x10 1+0x30}
    alert_rule_test:
      - {eval_time: 10m, alertname: StackshiftPanicked, exp_alerts: []}
      - eval_time: 12m
        alertname: StackshiftPanicked
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The controller recovered from a panic. Its log has the stack trace.
      - {eval_time: 30m, alertname: StackshiftPanicked, exp_alerts: []}
  - name: one failed read, and later many
    interval: 1m
    input_series:
      - {series: 'stackset_read_errors_total', values: 0 1+0x20 2+1x20}
    alert_rule_test:
      - {eval_time: 20m, alertname: StackshiftReadsFailing, exp_alerts: []}
      - eval_time: 40m
        alertname: StackshiftReadsFailing
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Lists or watches keep failing. The controller's log names the kind.
  - name: most writes of one kind fail, and a few of another
    interval: 1m
    input_series:
      - {series: 'stackset_writes_total{kind="Ingress", verb="patch", result="refused"}', values: 0+2x20}
      - {series: 'stackset_writes_total{kind="Ingress", verb="patch", result="unknown"}', values: 0+2x20}
      - {series: 'stackset_writes_total{kind="Ingress", verb="patch", result="applied"}', values: 0+3x20}
      - {series: 'stackset_writes_total{kind="Stack", verb="patch", result="refused"}', values: 0+1x20}
      - {series: 'stackset_writes_total{kind="Stack", verb="patch", result="applied"}', values: 0+9x20}
    alert_rule_test:
      - {eval_time: 10m, alertname: StackshiftWritesFailing, exp_alerts: []}
      - eval_time: 20m
        alertname: StackshiftWritesFailing
        exp_alerts:
          - exp_labels: {severity: warning, kind: Ingress}
            exp_annotations:
              summary: Most writes of kind Ingress fail. Look for conditions with the reason WriteRefused or WriteFailed.
  - name: most measurements of one provider fail, and a few of another
    interval: 1m
    input_series:
      - {series: 'stackset_measurements_total{provider="web", result="error"}', values: 0+3x10}
      - {series: 'stackset_measurements_total{provider="web", result="answered"}', values: 0+1x10}
      - {series: 'stackset_measurements_total{provider="web", result="cancelled"}', values: 0+9x10}
      - {series: 'stackset_measurements_total{provider="prometheus", result="error"}', values: 0+1x10}
      - {series: 'stackset_measurements_total{provider="prometheus", result="answered"}', values: 0+9x10}
    alert_rule_test:
      - {eval_time: 4m, alertname: StackshiftMeasurementsFailing, exp_alerts: []}
      - eval_time: 10m
        alertname: StackshiftMeasurementsFailing
        exp_alerts:
          - exp_labels: {severity: warning, provider: web}
            exp_annotations:
              summary: Most web measurements end in an error, which aborts releases. Check the endpoints.
  - name: a Stack waits for its share
    interval: 1m
    input_series:
      - {series: 'stackset_stack_desired_traffic_weight{namespace="shop", stack="app-v1"}', values: 80+0x20}
      - {series: 'stackset_stack_actual_traffic_weight{namespace="shop", stack="app-v1"}', values: 100+0x17 80+0x2}
      - {series: 'stackset_stack_desired_traffic_weight{namespace="shop", stack="app-v2"}', values: 20+0x20}
      - {series: 'stackset_stack_actual_traffic_weight{namespace="shop", stack="app-v2"}', values: 0+0x17 20+0x2}
    alert_rule_test:
      - {eval_time: 14m, alertname: StackTrafficStuck, exp_alerts: []}
      - eval_time: 16m
        alertname: StackTrafficStuck
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, stack: app-v2}
            exp_annotations:
              summary: Stack shop/app-v2 gets less traffic than it is to get. Its StackSet's conditions say why.
      - {eval_time: 19m, alertname: StackTrafficStuck, exp_alerts: []}
  - name: unready with traffic, unready without, and ready
    interval: 1m
    input_series:
      - {series: 'stackset_stack_actual_traffic_weight{namespace="shop", stack="app-v1"}', values: 60+0x20}
      - {series: 'stackset_stack_ready{namespace="shop", stack="app-v1"}', values: 0+0x20}
      - {series: 'stackset_stack_actual_traffic_weight{namespace="shop", stack="app-v2"}', values: 0+0x20}
      - {series: 'stackset_stack_ready{namespace="shop", stack="app-v2"}', values: 0+0x20}
      - {series: 'stackset_stack_actual_traffic_weight{namespace="shop", stack="app-v3"}', values: 40+0x20}
      - {series: 'stackset_stack_ready{namespace="shop", stack="app-v3"}', values: 1+0x20}
    alert_rule_test:
      - {eval_time: 14m, alertname: StackServingUnready, exp_alerts: []}
      - eval_time: 16m
        alertname: StackServingUnready
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, stack: app-v1}
            exp_annotations:
              summary: Stack shop/app-v1 has traffic and is not ready. It keeps its share until someone moves it.
  - name: an abort, and a rollback that someone asked for
    interval: 1m
    input_series:
      - {series: 'stackset_release_phase{namespace="shop", stackset="app", phase="Aborted"}', values: 1+0x5}
      - {series: 'stackset_release_phase{namespace="shop", stackset="other", phase="RolledBack"}', values: 1+0x5}
    alert_rule_test:
      - {eval_time: 0m, alertname: StackSetReleaseAborted, exp_alerts: []}
      - eval_time: 2m
        alertname: StackSetReleaseAborted
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, stackset: app, phase: Aborted}
            exp_annotations:
              summary: The release of shop/app was aborted, so the version in its spec does not serve.
  - name: settling across a change of leader, a long pause and a long watch
    interval: 1m
    input_series:
      - {series: 'stackset_release_phase{namespace="shop", stackset="app", phase="Settling", instance="a"}', values: 1+0x20 stale}
      - {series: 'stackset_release_phase{namespace="shop", stackset="app", phase="Settling", instance="b"}', values: _x20 1+0x20}
      - {series: 'stackset_release_phase{namespace="shop", stackset="other", phase="Paused"}', values: 1+0x40}
      - {series: 'stackset_release_phase{namespace="shop", stackset="watched", phase="Watching"}', values: 1+0x40}
    alert_rule_test:
      - {eval_time: 29m, alertname: StackSetReleaseStuck, exp_alerts: []}
      - eval_time: 31m
        alertname: StackSetReleaseStuck
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, stackset: app, phase: Settling}
            exp_annotations:
              summary: The release of shop/app does not leave the phase Settling.
  - name: a loss of health that lasts, one that passes, and a retreat that is stuck
    interval: 1m
    input_series:
      - {series: 'stackset_stackset_warning{namespace="shop", stackset="app", reason="Unhealthy"}', values: 1+0x5}
      - {series: 'stackset_stackset_warning{namespace="shop", stackset="app", reason="CapacityShort"}', values: 0+0x5}
      - {series: 'stackset_stackset_warning{namespace="shop", stackset="other", reason="Unhealthy"}', values: 1 1 0+0x3}
      - {series: 'stackset_stackset_warning{namespace="shop", stackset="other", reason="CapacityShort"}', values: 1+0x5}
    alert_rule_test:
      - {eval_time: 1m, alertname: StackSetUnhealthy, exp_alerts: []}
      - {eval_time: 1m, alertname: StackSetRetreatStuck, exp_alerts: []}
      - eval_time: 3m
        alertname: StackSetUnhealthy
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, stackset: app, reason: Unhealthy}
            exp_annotations:
              summary: A Stack of shop/app has too few ready pods for its traffic. kubectl stackset status says why.
      - eval_time: 3m
        alertname: StackSetRetreatStuck
        exp_alerts:
          - exp_labels: {severity: critical, namespace: shop, stackset: other, reason: CapacityShort}
            exp_annotations:
              summary: Traffic of shop/other stays on a failed Stack, as the one to take it lacks pods. abort --force or rollback --force moves it.
  - name: a rollback by the watch, and two that someone asked for
    interval: 1m
    input_series:
      - {series: 'stackset_release_reason{namespace="shop", stackset="app", phase="RolledBack", reason="Unhealthy"}', values: 1+0x5}
      - {series: 'stackset_release_reason{namespace="shop", stackset="b", phase="RolledBack", reason="RolledBack"}', values: 1+0x5}
      - {series: 'stackset_release_reason{namespace="shop", stackset="c", phase="RolledBack", reason="AbortedByCommand"}', values: 1+0x5}
    alert_rule_test:
      - {eval_time: 0m, alertname: StackSetWatchFailed, exp_alerts: []}
      - eval_time: 2m
        alertname: StackSetWatchFailed
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, stackset: app, phase: RolledBack, reason: Unhealthy}
            exp_annotations:
              summary: The watch of shop/app rolled back the version in its spec, for the reason Unhealthy.
  - name: a pause that lasts across a change of leader, one that ends, and a long watch
    interval: 1m
    input_series:
      - {series: 'stackset_release_phase{namespace="shop", stackset="app", phase="Paused", instance="a"}', values: 1+0x100 stale}
      - {series: 'stackset_release_phase{namespace="shop", stackset="app", phase="Paused", instance="b"}', values: _x100 1+0x150}
      - {series: 'stackset_release_phase{namespace="shop", stackset="other", phase="Paused"}', values: 1+0x200 stale}
      - {series: 'stackset_release_phase{namespace="shop", stackset="watched", phase="Watching"}', values: 1+0x250}
    alert_rule_test:
      - {eval_time: 239m, alertname: StackSetReleaseWaiting, exp_alerts: []}
      - eval_time: 241m
        alertname: StackSetReleaseWaiting
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, stackset: app, phase: Paused}
            exp_annotations:
              summary: The release of shop/app has waited for a person for four hours. kubectl stackset status says for what.
  - name: a receiver that keeps failing beside a standby, and one that recovers
    interval: 1m
    input_series:
      - {series: 'stackset_receiver_failing{receiver="ops", instance="leader"}', values: 1+0x15}
      - {series: 'stackset_receiver_failing{receiver="ops", instance="standby"}', values: 0+0x15}
      - {series: 'stackset_receiver_failing{receiver="chat", instance="leader"}', values: 1+0x5 0+0x10}
    alert_rule_test:
      - {eval_time: 9m, alertname: StackshiftReceiverFailing, exp_alerts: []}
      - eval_time: 11m
        alertname: StackshiftReceiverFailing
        exp_alerts:
          - exp_labels: {severity: warning, receiver: ops}
            exp_annotations:
              summary: The receiver ops keeps failing, so its notifications wait. The controller's log says why.
  - name: one notification is dropped and one refused, among tries that fail
    interval: 1m
    input_series:
      - {series: 'stackset_notifications_total{receiver="ops", result="failed"}', values: 0+5x40}
      - {series: 'stackset_notifications_total{receiver="ops", result="dropped"}', values: 0+0x10 1+0x30}
      - {series: 'stackset_notifications_total{receiver="chat", result="refused"}', values: 0+0x10 1+0x30}
    alert_rule_test:
      - {eval_time: 10m, alertname: StackshiftNotificationsLost, exp_alerts: []}
      - eval_time: 12m
        alertname: StackshiftNotificationsLost
        exp_alerts:
          - exp_labels: {severity: warning, receiver: ops, result: dropped}
            exp_annotations:
              summary: Notifications for the receiver ops were dropped, and will never arrive.
          - exp_labels: {severity: warning, receiver: chat, result: refused}
            exp_annotations:
              summary: Notifications for the receiver chat were refused, and will never arrive.
      - {eval_time: 30m, alertname: StackshiftNotificationsLost, exp_alerts: []}
