import type { ServerResponse } from 'node:http';
import { startTarget } from './target.js';

/** A loopback feed of the titles that the test gives it, undated unless `dates` has them. `hold` keeps a request from its answer. */
export async function startFeed(name: string, ...titles: string[]) {
  const feed = {
    titles,
    dates: {} as Record<string, string>,
    hold: undefined as ((response: ServerResponse) => unknown) | undefined,
  };
  const { url, calls } = await startTarget(async (_call, response) => {
    await feed.hold?.(response);
    const link = (title: string) => `https://${name}.example/${encodeURIComponent(title)}`;
    const items = feed.titles.map(
      (title) =>
        `<item><title>${title}</title><link>${link(title)}</link><pubDate>${feed.dates[title] ?? ''}</pubDate></item>`,
    );
    if (!response.writableEnded)
      response.end(`<rss version="2.0"><channel><title>${name}</title>${items.join('')}</channel></rss>`);
  });
  return Object.assign(feed, { url, calls });
}
