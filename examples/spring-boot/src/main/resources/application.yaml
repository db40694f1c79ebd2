belfry:
  commands-topic: ${BELFRY_TOPIC_PREFIX:belfry}.commands

billing:
  runs-topic: billing.invoice-runs

spring:
  main:
    banner-mode: "off"
  kafka:
    bootstrap-servers: ${BELFRY_KAFKA_BROKERS}
    consumer:
      group-id: ${billing.runs-topic}
      # A run may be published before the listener has first joined its group.
      auto-offset-reset: earliest
      # Kafka gives up on a consumer that takes five minutes over one batch, so take one run at a time.
      max-poll-records: 1

logging:
  level:
    org.apache.kafka: warn
