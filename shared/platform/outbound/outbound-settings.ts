/** What may be called, and by which way. */
export interface OutboundSettings {
  allow: string[];
  deny: string[];
  proxy?: string | undefined;
  noProxy?: string[];
}
