# The file of the controller's --analysis-endpoints. It is not a Kubernetes object.
endpoints:
- name: datadog
  url: https://api.datadoghq.com
  headerFiles:
    DD-API-KEY: datadog/api-key
    DD-APPLICATION-KEY: datadog/app-key
