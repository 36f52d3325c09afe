apiVersion: apps/v1
kind: Deployment
metadata:
  name: stream-coref
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: stream-coref }
  minReadySeconds: 30 # a moved dialog is read again, so let each move settle
  strategy:
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
  template:
    metadata:
      labels: { app.kubernetes.io/name: stream-coref }
      annotations: { prometheus.io/scrape: "true", prometheus.io/port: "9464" }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: worker
          image: stream-coref
          args: [serve]
          envFrom:
            - configMapRef: { name: stream-coref }
            - secretRef: { name: stream-coref-kafka }
          ports:
            - { name: metrics, containerPort: 9464 }
          resources:
            requests: { cpu: "1", memory: 1Gi }
            limits: { memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          startupProbe:
            httpGet: { path: /live, port: metrics }
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /live, port: metrics }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /ready, port: metrics }
            timeoutSeconds: 5
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: stream-coref
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: stream-coref }
