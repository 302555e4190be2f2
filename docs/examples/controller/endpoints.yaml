# The file of the controller's --analysis-endpoints. It is not a Kubernetes object.
endpoints:
- name: main
  url: http://prometheus.monitoring.svc:9090
- name: long-term
  url: https://metrics.example.org/prometheus
  headers: {X-Scope-OrgID: shop}
  bearerTokenFile: long-term/token
- name: checkout-tests
  url: https://tests.example.org/api/checkout
  namespaces: [checkout, checkout-staging]
  basicAuth:
    username: stackshift
    passwordFile: tests/password
  tls:
    caFile: tests/ca.crt
    certFile: tests/tls.crt
    keyFile: tests/tls.key
    serverName: tests.internal
