import { StoreError } from './store.js';

/** Left to itself, the driver takes a certificate that a trusted authority made for any host at all. */
export function verifyingHost(address: string): string {
  const url = new URL(address);
  const ssl = url.searchParams.get('ssl');
  if (!ssl?.trim().startsWith('{')) return address;
  try {
    url.searchParams.set('ssl', JSON.stringify({ verifyIdentity: true, ...JSON.parse(ssl) }));
  } catch {
    throw new StoreError(`The ssl option of the address of ${url.host} must be JSON, as in ?ssl={}`, 'setup');
  }
  return url.href;
}
