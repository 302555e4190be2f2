apiVersion: apps/v1
kind: Deployment
metadata:
  name: stackset-controller
  namespace: kube-system
  labels:
    app.kubernetes.io/name: stackset-controller
spec:
  # Without leader election two processes must never write at once, not even during an upgrade.
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app.kubernetes.io/name: stackset-controller
  template:
    metadata:
      labels:
        app.kubernetes.io/name: stackset-controller
    spec:
      serviceAccountName: stackset-controller
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: stackset-controller
          # Set the image and the domain in an overlay: see docs/guides/install.md.
          image: stackset-controller:dev
          args:
            - --cluster-domain=example.org
          ports:
            - name: metrics
              containerPort: 7979
          livenessProbe:
            httpGet:
              path: /healthz
              port: metrics
            timeoutSeconds: 5
          readinessProbe:
            httpGet:
              path: /readyz
              port: metrics
            periodSeconds: 5
            timeoutSeconds: 5
          # The request fits 2,000 StackSets of three Stacks, and the limit 5,000.
          resources:
            requests:
              cpu: 50m
              memory: 256Mi
            limits:
              memory: 512Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
