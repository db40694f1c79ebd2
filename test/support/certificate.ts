import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { runProgram } from '../../scripts/stack/program.js';

/** A throwaway certificate for 127.0.0.1 unless told otherwise, which is its own authority. */
export async function selfSigned(folder: string, subjectAltName = 'IP:127.0.0.1') {
  const [certPath, keyPath] = [join(folder, 'certificate.pem'), join(folder, 'key.pem')];
  await runProgram('openssl', [
    ...['req', '-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:prime256v1', '-nodes', '-days', '2'],
    ...['-subj', '/CN=test', '-addext', `subjectAltName=${subjectAltName}`, '-keyout', keyPath, '-out', certPath],
  ]);
  return { certPath, keyPath, cert: readFileSync(certPath, 'utf8'), key: readFileSync(keyPath, 'utf8') };
}
