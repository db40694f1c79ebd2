# Run by `npm run stack`, which sets the variables and writes the configuration that is mounted at /stack.
# A port is the same inside and out, so the address that Kafka advertises is right on both sides.
services:
  mysql:
    image: mysql:8.4.6
    environment:
      MYSQL_RANDOM_ROOT_PASSWORD: "yes"
    ports: ["127.0.0.1:${MYSQL_PORT:?}:${MYSQL_PORT:?}"]
    volumes:
      - ${STACK_DIR:?}/mysql:/stack:ro
      - ${STACK_DIR:?}/mysql/my.cnf:/etc/mysql/conf.d/stack.cnf:ro

  redis:
    image: redis:8.2.1
    command: [redis-server, /stack/redis.conf]
    ports: ["127.0.0.1:${REDIS_PORT:?}:${REDIS_PORT:?}"]
    volumes:
      - ${STACK_DIR:?}/redis:/stack:ro

  kafka:
    image: apache/kafka:4.1.2
    command:
      - bash
      - -ec
      - |
        xargs /opt/kafka/bin/kafka-storage.sh < /stack/format.args
        exec /opt/kafka/bin/kafka-server-start.sh /stack/server.properties
    ports:
      - "127.0.0.1:${KAFKA_PORT:?}:${KAFKA_PORT:?}"
      - "127.0.0.1:${KAFKA_SECURE_PORT:?}:${KAFKA_SECURE_PORT:?}"
    volumes:
      - ${STACK_DIR:?}/kafka:/stack:ro
