import { decodeBytes } from '../../../base/decode.js';

/** A byte order mark decides, then the HTTP charset, then the XML declaration. Without any, it is UTF-8. */
export function decode(bytes: Buffer, contentType: string = ''): string {
  const [, charset] = /charset\s*=\s*["']?([\w.:-]+)/i.exec(contentType) ?? [];
  return decodeBytes(bytes, charset);
}
