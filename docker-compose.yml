# A trial stack: `docker compose up`, then open http://127.0.0.1:8080 and give the token that is set below.
# Its passwords are public, so its ports are published on loopback only.
name: stream-coref

x-stream-coref: &stream-coref
  build: { context: ., dockerfile: deploy/Dockerfile }
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  restart: unless-stopped
  depends_on:
    kafka: { condition: service_healthy }

x-kafka: &kafka
  STREAM_COREF_BOOTSTRAP_SERVERS: kafka:19092

services:
  kafka:
    image: apache/kafka:4.1.0
    ports: ["127.0.0.1:9092:9092"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENERS: INSIDE://:19092,HOST://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]
      interval: 10s
      start_period: 60s

  worker:
    <<: *stream-coref
    command: [serve]
    environment: *kafka
    deploy: { replicas: 2 }
    stop_grace_period: 30s
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:9464/ready')"]
      interval: 10s
      start_period: 30s

  demo:
    <<: *stream-coref
    command: [send, /opt/examples/call.txt, --pause, "2"]
    environment: *kafka
    restart: "no"
    depends_on:
      worker: { condition: service_healthy }

  postgres:
    image: postgres:17
    ports: ["127.0.0.1:5432:5432"]
    environment: { POSTGRES_USER: coref, POSTGRES_PASSWORD: coref }
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, coref]
      interval: 5s
      start_period: 30s

  sink:
    <<: *stream-coref
    command: [sink]
    environment:
      <<: *kafka
      STREAM_COREF_DATABASE_URL: postgresql://coref:coref@postgres/coref
    depends_on:
      worker: { condition: service_healthy }
      postgres: { condition: service_healthy }

  viewer:
    <<: *stream-coref
    command: [view, --host, 0.0.0.0]
    ports: ["127.0.0.1:8080:8080"]
    environment:
      <<: *kafka
      STREAM_COREF_VIEW_TOKEN: ${STREAM_COREF_VIEW_TOKEN:-for-a-trial-on-loopback-only}
    depends_on:
      worker: { condition: service_healthy }
