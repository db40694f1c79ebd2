import { existsSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { host, stackDir } from './layout.js';
import { runProgram } from './program.js';

/** Self-signed, so it is also the authority that a client of Kafka's TLS listener must trust. */
export const certificatePath: string = join(stackDir, 'kafka', 'certificate.pem');

/** Makes a throwaway key and certificate, and puts both in `keystore.pem` beside the certificate. */
export async function ensureKeystore(): Promise<void> {
  const keystorePath = join(stackDir, 'kafka', 'keystore.pem');
  if (existsSync(keystorePath)) return;
  const keyPath = join(stackDir, 'kafka', 'key.pem');
  await runProgram('openssl', [
    ...['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-days', '3650', '-subj', '/CN=localhost'],
    ...['-addext', `subjectAltName=DNS:localhost,IP:${host}`, '-keyout', keyPath, '-out', certificatePath],
  ]);
  await writeFile(keystorePath, [await readFile(keyPath), await readFile(certificatePath)]);
}
