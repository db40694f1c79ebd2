import { decodeBuffer, getEncoding } from 'encoding-sniffer';

/** A byte order mark decides, then `charset`, then an XML declaration. Without any, it is UTF-8. */
export function decodeBytes(bytes: Buffer, charset: string | undefined): string {
  const options = { transportLayerEncodingLabel: charset, defaultEncoding: 'utf-8' };
  // The standard maps a few retired labels, such as hz-gb-2312, to an encoding that has no decoder.
  return getEncoding(bytes, options) === 'replacement' ? bytes.toString() : decodeBuffer(bytes, options);
}
