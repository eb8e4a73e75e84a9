# A trial setup: one broker and two workers. From this folder: docker compose up --build
# The host reaches the broker at 127.0.0.1:9092.
name: voxfit

services:
  kafka:
    image: apache/kafka:4.4.0
    ports:
      - 127.0.0.1:9092:9092
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: WORKERS
      KAFKA_LISTENERS: HOST://:9092,WORKERS://:19092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,WORKERS://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,WORKERS:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes:
      - kafka:/var/lib/kafka/data
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "kafka:19092"]
      interval: 10s
      retries: 12

  worker:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    depends_on:
      kafka:
        condition: service_healthy
    deploy:
      replicas: 2
    restart: unless-stopped
    environment:
      VOXFIT_BROKERS: kafka:19092
      VOXFIT_TOPIC: queries
      VOXFIT_APP_ID: voxfit
    volumes:
      - /var/lib/voxfit # each worker's own
      - secret:/var/lib/voxfit-secret # shared; the first worker makes the secret
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:6066/healthz')"]

volumes:
  kafka:
  secret:
