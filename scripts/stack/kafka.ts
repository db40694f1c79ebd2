import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Kafka, logLevel } from 'kafkajs';
import { ensureKeystore } from './certificate.js';
import { mavenClassPath } from './downloads.js';
import { account, host, ports, stackDir, variables } from './layout.js';
import { runProgram } from './program.js';
import type { Placement, Server } from './server.js';

const { username, password } = account;

// A broker that lives for minutes, on cores that it shares, would spend most of them in the optimising compiler.
const javaOptions = ['-Xmx1g', '-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC'];

/** What `java` needs before the name of one of Kafka's classes. Fetches the jars if they are missing. */
export async function kafkaJavaArguments(): Promise<string[]> {
  return [...javaOptions, '-cp', await mavenClassPath('kafka', join(import.meta.dirname, 'pom.xml'))];
}

/** Arguments of the storage tool, one a line. The container reads them from `format.args`. */
function formatArguments({ configDir }: Placement): string {
  return `format
--ignore-formatted
--cluster-id=YmVsZnJ5LXRlc3Qtc3Rhaw
--config=${configDir}/server.properties
--add-scram=SCRAM-SHA-256=[name=${username},password=${password}]
--add-scram=SCRAM-SHA-512=[name=${username},password=${password}]
`;
}

function properties({ bindAddress, configDir, dataDir }: Placement): string {
  const listeners = (address: string): string =>
    `PLAINTEXT://${address}:${ports.kafka},SECURE://${address}:${ports.kafkaSecure}`;
  const modules = 'org.apache.kafka.common.security';
  return `process.roles=broker,controller
node.id=1
log.dirs=${dataDir}
controller.quorum.voters=1@${host}:${ports.kafkaController}
controller.listener.names=CONTROLLER
inter.broker.listener.name=PLAINTEXT
listeners=${listeners(bindAddress)},CONTROLLER://${host}:${ports.kafkaController}
advertised.listeners=${listeners(host)}
listener.security.protocol.map=CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SECURE:SASL_SSL

ssl.keystore.type=PEM
ssl.keystore.location=${configDir}/keystore.pem
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER
listener.name.secure.plain.sasl.jaas.config=${modules}.plain.PlainLoginModule required user_${username}="${password}";
listener.name.secure.scram-sha-256.sasl.jaas.config=${modules}.scram.ScramLoginModule required;
listener.name.secure.scram-sha-512.sasl.jaas.config=${modules}.scram.ScramLoginModule required;
# Takes unsigned tokens, and ends a session when its token expires.
listener.name.secure.oauthbearer.sasl.jaas.config=${modules}.oauthbearer.OAuthBearerLoginModule required \\
  unsecuredLoginStringClaim_sub="broker" unsecuredValidatorRequiredScope="kafka";
listener.name.secure.oauthbearer.connections.max.reauth.ms=3600000

offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=1
share.coordinator.state.topic.replication.factor=1
share.coordinator.state.topic.min.isr=1

# Tests make hundreds of short-lived topics and groups.
group.initial.rebalance.delay.ms=0
group.min.session.timeout.ms=1000
log.index.size.max.bytes=65536
log.segment.delete.delay.ms=1000
log.cleaner.dedupe.buffer.size=16777216
log.cleaner.backoff.ms=1000
`;
}

const logging = `rootLogger.level=INFO
rootLogger.appenderRef.console.ref=console
appender.console.type=Console
appender.console.name=console
appender.console.layout.type=PatternLayout
appender.console.layout.pattern=%d %p %m (%c{1})%n
`;

export const kafka: Server = {
  name: 'kafka',
  variable: 'BELFRY_KAFKA_BROKERS',
  ports: [ports.kafka, ports.kafkaSecure, ports.kafkaController],

  async configure(placement: Placement): Promise<void> {
    await ensureKeystore();
    await writeFile(join(stackDir, 'kafka', 'server.properties'), properties(placement));
    await writeFile(join(stackDir, 'kafka', 'format.args'), formatArguments(placement));
    await writeFile(join(stackDir, 'kafka', 'log4j2.properties'), logging);
  },

  async prepare(placement: Placement): Promise<[string, ...string[]]> {
    const version = /\d+/.exec(await runProgram('java', ['--version']))?.[0];
    if (Number(version) < 17) throw new Error(`Kafka needs Java 17 or later, and this is Java ${version}.`);
    const { configDir } = placement;
    const java = [`-Dlog4j2.configurationFile=${configDir}/log4j2.properties`, ...(await kafkaJavaArguments())];
    await runProgram('java', [...java, 'kafka.tools.StorageTool', ...formatArguments(placement).trim().split('\n')]);
    return ['java', ...java, 'kafka.Kafka', join(configDir, 'server.properties')];
  },

  async probe(): Promise<void> {
    const brokers = [variables.BELFRY_KAFKA_BROKERS];
    const admin = new Kafka({ brokers, logLevel: logLevel.NOTHING, retry: { retries: 0 } }).admin();
    try {
      await admin.connect();
      await admin.describeCluster();
      // Asking about a group makes the broker create its offsets topic, which the first consumer would wait for.
      await admin.describeGroups(['stack-probe']);
    } finally {
      await admin.disconnect();
    }
  },
};
