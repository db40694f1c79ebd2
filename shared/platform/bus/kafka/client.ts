import { connect as connectTcp, isIP, type Socket } from 'node:net';
import { connect as connectTls } from 'node:tls';
import {
  type Cluster,
  type Consumer,
  type ConsumerConfig,
  type ISocketFactoryArgs,
  Kafka,
  logLevel,
  type PartitionAssigner,
  PartitionAssigners,
  type SASLOptions,
} from 'kafkajs';
import type { Logger } from '../../../base/logging/logger.js';
import type { KafkaSettings } from '../bus.js';
import { removeIdleTimers } from './idle-timers.js';
import { oauthBearer } from './oauth.js';

/** Half a call's deadline, which leaves time for a second try on a fresh connection. */
export const requestTimeoutMs = 5000;

/**
 * A kafkajs client that is discarded after its first failure. kafkajs keeps using a connection that has stopped
 * answering, and its own disconnect waits for that connection, so the sockets are ours to destroy.
 */
export class Client {
  private readonly kafka: Kafka;
  private readonly sockets = new Set<Socket>();
  private destroyed = false;

  constructor({ brokers, tls, sasl, outbound }: KafkaSettings, log: Logger) {
    this.kafka = new Kafka({
      clientId: 'belfry',
      brokers,
      ssl: tls,
      // The others have the same shape, which kafkajs spells as a union over the mechanisms.
      sasl: sasl?.mechanism === 'oauthbearer' ? oauthBearer(sasl, outbound) : (sasl as SASLOptions | undefined),
      // How long before its session ends a connection signs in again. A token must have more than this left to live.
      reauthenticationThreshold: 3000,
      socketFactory: (target) => this.openSocket(target),
      connectionTimeout: 3000,
      authenticationTimeout: requestTimeoutMs,
      requestTimeout: requestTimeoutMs,
      // Retries are ours: nothing can cancel those of kafkajs, and they stay with a broker that has gone silent.
      retry: { retries: 0 },
      // Its debug level would log the SASL exchange.
      logLevel: log.isLevelEnabled('debug') ? logLevel.INFO : logLevel.NOTHING,
      logCreator: () => (entry) => log.debug({ kafkajs: entry.namespace, cause: entry.log.error }, entry.log.message),
    });
  }

  /** With its cluster object, which kafkajs hands to partition assigners only. */
  newConsumer(config: ConsumerConfig): { consumer: Consumer; cluster: Cluster } {
    let cluster: Cluster | undefined;
    const assigner: PartitionAssigner = (context) => {
      cluster = context.cluster;
      return PartitionAssigners.roundRobin(context);
    };
    const consumer = this.kafka.consumer({ ...config, allowAutoTopicCreation: false, partitionAssigners: [assigner] });
    removeIdleTimers(cluster as Cluster);
    return { consumer, cluster: cluster as Cluster };
  }

  /** Fails every request in flight, and every later one. */
  destroy(): void {
    this.destroyed = true;
    for (const socket of this.sockets) socket.destroy(new Error('Belfry closed the connection'));
  }

  private openSocket({ host, port, ssl, onConnect }: ISocketFactoryArgs): Socket {
    if (this.destroyed) throw new Error('Belfry closed the connection');
    const socket = ssl
      ? connectTls({ host, port, servername: isIP(host) ? undefined : host, ...ssl }, onConnect)
      : connectTcp({ host, port }, onConnect);
    socket.setNoDelay(true).setKeepAlive(true, 30_000);
    this.sockets.add(socket);
    return socket.once('close', () => this.sockets.delete(socket));
  }
}
