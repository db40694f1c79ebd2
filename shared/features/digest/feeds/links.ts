const longestLink = 2048;

/** The address that `reference` means when read at `base`, if it is an http or https one. */
export function httpAddress(reference: string | undefined, base?: string): URL | undefined {
  if (!reference?.trim() || !URL.canParse(reference, base)) return undefined;
  const url = new URL(reference, base);
  return url.protocol === 'http:' || url.protocol === 'https:' ? url : undefined;
}

/** The address without the parts that usually hold a credential. */
export function publicPart({ origin, pathname }: URL): string {
  return origin + pathname;
}

/** The base that holds inside nested `xml:base` attributes, which are given outermost first. */
export function baseWithin(outer: string | undefined, ...bases: (string | undefined)[]): string | undefined {
  return bases.reduce((base, inner) => httpAddress(inner, base)?.href ?? base, outer);
}

/** The candidates that a reader can follow. */
export function usableLinks(candidates: (string | undefined)[], base: string | undefined): string[] {
  return candidates.flatMap((candidate) => {
    // A host without its scheme would be read as a path.
    const url = httpAddress(candidate?.replace(/^\s*(?=www\.[\w-]+\.\w)/i, 'http://'), base);
    if (!url) return [];
    url.username = '';
    url.password = '';
    return url.href;
  });
}

export function firstLink(links: string[]): string | undefined {
  return links.find(({ length }) => length <= longestLink);
}
