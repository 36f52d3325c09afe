# Set the image and the brokers, create the secret (docs/operations.md), then: kubectl apply -k deploy/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [worker.yaml, scaling.yaml]
images:
  - { name: stream-coref, newName: registry.example.com/stream-coref, newTag: 0.1.0 }
configMapGenerator:
  - name: stream-coref
    literals:
      - STREAM_COREF_BOOTSTRAP_SERVERS=kafka.example.com:9093
      - STREAM_COREF_SECURITY_PROTOCOL=SASL_SSL
      - STREAM_COREF_PARTITIONS=12
      - STREAM_COREF_HTTP_HOST=0.0.0.0
