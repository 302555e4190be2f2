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
- name: amazon
  url: https://aps-workspaces.eu-central-1.amazonaws.com/workspaces/ws-1234
  sigv4: {region: eu-central-1}
- name: google
  url: https://monitoring.googleapis.com/v1/projects/my-project/location/global/prometheus
  oauth2:
    google: {}
- name: other-account
  url: https://aps-workspaces.us-east-1.amazonaws.com/workspaces/ws-5678
  sigv4:
    region: us-east-1
    accessKeyFile: aws/access-key
    secretKeyFile: aws/secret-key
    roleARN: arn:aws:iam::123456789012:role/query-metrics
    externalID: shop
- name: thanos
  url: https://thanos.example.org
  headerFiles: {X-Gateway-Key: gateway/key}
  oauth2:
    tokenURL: https://login.example.org/oauth2/token
    clientID: stackshift
    clientSecretFile: thanos/client-secret
    scopes: [metrics.read]
    parameters: {audience: thanos}
