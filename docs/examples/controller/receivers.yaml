# The file of the controller's --notification-receivers. It is not a Kubernetes object.
receivers:
- name: shop-chat
  type: Slack
  tokenFile: slack/token
  channel: "#shop-releases"
  namespaces: [shop]
- name: shop-pager
  type: PagerDuty
  routingKeyFile: pagerduty/shop
  namespaces: [shop]
- name: platform-chat
  type: Slack
  urlFile: slack/webhook
  default: true
  occasions: [Aborted, RolledBack, Stalled]
  cluster: eu-1
- name: billing-chat
  type: Teams
  urlFile: teams/billing
  messagesPerMinute: 10
- name: audit
  type: CloudEvents
  url: https://events.example.org/
  tokenFile: audit/token
  tls: {serverName: events.internal}
  default: true
