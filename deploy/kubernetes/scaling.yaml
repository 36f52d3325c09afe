# Needs KEDA 2. It scales by the consumer group's lag, which includes the second of records since the last commit.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: stream-coref
spec:
  scaleTargetRef: { name: stream-coref }
  minReplicaCount: 2 # never 0: idle dialogs are closed by a running worker
  maxReplicaCount: 12 # the number of partitions
  advanced:
    horizontalPodAutoscalerConfig:
      behavior: # each change moves dialogs, which makes lag for a while
        scaleUp:
          stabilizationWindowSeconds: 90
          policies: [{ type: Pods, value: 2, periodSeconds: 120 }]
        scaleDown:
          stabilizationWindowSeconds: 900
          policies: [{ type: Pods, value: 1, periodSeconds: 600 }]
  triggers:
    - type: kafka
      metadata:
        bootstrapServersFromEnv: STREAM_COREF_BOOTSTRAP_SERVERS
        consumerGroup: stream-coref
        topic: stream-coref.input
        lagThreshold: "200"
        offsetResetPolicy: earliest
        sasl: scram_sha512
        tls: enable
      authenticationRef: { name: stream-coref }
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: stream-coref
spec:
  secretTargetRef:
    - { parameter: username, name: stream-coref-kafka, key: STREAM_COREF_SASL_USERNAME }
    - { parameter: password, name: stream-coref-kafka, key: STREAM_COREF_SASL_PASSWORD }
