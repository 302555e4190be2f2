# Every rule drops instance and pod, so that a standby replica or a change of leader neither starts nor ends an alert.
groups:
  - name: stackshift-controller
    rules:
      - alert: StackshiftDown
        expr: max without (instance, pod) (up{job="stackset-controller"}) == 0 or absent(up{job="stackset-controller"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica of the controller can be scraped. Traffic stays as it is, and no release moves or aborts.
      - alert: StackshiftNotPlanning
        expr: sum without (instance, pod) (increase(stackset_passes_total[5m])) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The controller runs, but plans nothing. Its /readyz?full=1 says why.
      - alert: StackshiftPanicked
        expr: sum without (instance, pod) (increase(stackset_errors_panic_count[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: The controller recovered from a panic. Its log has the stack trace.
      - alert: StackshiftReadsFailing
        expr: sum without (instance, pod) (increase(stackset_read_errors_total[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Lists or watches keep failing. The controller's log names the kind.
      - alert: StackshiftWritesFailing
        expr: |
          sum without (instance, pod, verb, result) (rate(stackset_writes_total{result!="applied"}[10m]))
            / sum without (instance, pod, verb, result) (rate(stackset_writes_total[10m])) > 0.5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Most writes of kind {{ $labels.kind }} fail. Look for conditions with the reason WriteRefused or WriteFailed.
      - alert: StackshiftReloadFailing
        expr: max without (instance, pod) (stackset_file_reload_failing) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The controller cannot use {{ $labels.file }} as it is now. Its last good content applies, and a restart would fail. The log says why.
      - alert: StackshiftMeasurementsFailing
        expr: |
          sum without (instance, pod, result) (rate(stackset_measurements_total{result="error"}[10m]))
            / sum without (instance, pod, result) (rate(stackset_measurements_total{result!="cancelled"}[10m])) > 0.5
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Most {{ $labels.provider }} measurements end in an error, which aborts releases. Check the endpoints.
      - alert: StackshiftReceiverFailing
        expr: max without (instance, pod) (stackset_receiver_failing) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The receiver {{ $labels.receiver }} keeps failing, so its notifications wait. The controller's log says why.
      - alert: StackshiftNotificationsLost
        expr: sum without (instance, pod) (increase(stackset_notifications_total{result=~"dropped|refused"}[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Notifications for the receiver {{ $labels.receiver }} were {{ $labels.result }}, and will never arrive.
  - name: stackshift-applications
    rules:
      - alert: StackTrafficStuck
        expr: max without (instance, pod) (stackset_stack_desired_traffic_weight - stackset_stack_actual_traffic_weight) > 0.005
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Stack {{ $labels.namespace }}/{{ $labels.stack }} gets less traffic than it is to get. Its StackSet's conditions say why.
      - alert: StackServingUnready
        expr: max without (instance, pod) (stackset_stack_actual_traffic_weight > 0 and stackset_stack_ready == 0)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Stack {{ $labels.namespace }}/{{ $labels.stack }} has traffic and is not ready. It keeps its share until someone moves it.
      - alert: StackSetUnhealthy
        expr: max without (instance, pod) (stackset_stackset_warning{reason=~"Unhealthy|FailedOver"}) > 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: A Stack of {{ $labels.namespace }}/{{ $labels.stackset }} has too few ready pods for its traffic. kubectl stackset status says why.
      - alert: StackSetRetreatStuck
        expr: max without (instance, pod) (stackset_stackset_warning{reason="CapacityShort"}) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Traffic of {{ $labels.namespace }}/{{ $labels.stackset }} stays on a failed Stack, as the one to take it lacks pods. abort --force or rollback --force moves it.
      - alert: StackSetWatchFailed
        expr: max without (instance, pod) (stackset_release_reason{phase="RolledBack", reason!~"RolledBack|AbortedByCommand|Superseded"})
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: The watch of {{ $labels.namespace }}/{{ $labels.stackset }} rolled back the version in its spec, for the reason {{ $labels.reason }}.
      - alert: StackSetReleaseAborted
        expr: max without (instance, pod) (stackset_release_phase{phase="Aborted"})
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: The release of {{ $labels.namespace }}/{{ $labels.stackset }} was aborted, so the version in its spec does not serve.
      - alert: StackSetReleaseStuck
        expr: max without (instance, pod) (stackset_release_phase{phase=~"Pending|Promoting|RollingBack|Settling|Aborting"})
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: The release of {{ $labels.namespace }}/{{ $labels.stackset }} does not leave the phase {{ $labels.phase }}.
      - alert: StackSetReleaseWaiting
        expr: max without (instance, pod) (stackset_release_phase{phase="Paused"})
        for: 4h
        labels: {severity: warning}
        annotations:
          summary: The release of {{ $labels.namespace }}/{{ $labels.stackset }} has waited for a person for four hours. kubectl stackset status says for what.
