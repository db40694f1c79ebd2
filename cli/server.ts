import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { type CommandResult, type CommandType, parseCommand, type Reply } from '../schemas/command.js';
import { Refusal } from '../schemas/errors.js';
import { limits } from '../schemas/limits.js';
import type { Page } from '../schemas/messages.js';
import { Api, type Query } from '../sdk/node/api.js';
import { type Environment, readEnvironment } from '../shared/platform/runtime/settings.js';

/** The API, with what the command line adds to it: its user's name on commands, and whole lists. */
export class Server extends Api {
  constructor(
    url: string,
    token: string,
    readonly actor: string,
  ) {
    super(url, token);
  }

  async command<Type extends CommandType>(
    type: Type,
    job: string | undefined,
    data: unknown,
  ): Promise<CommandResult<Type>> {
    const [reply] = await this.post<[Reply]>('/commands', [parseCommand({ type, job, actor: this.actor, data })]);
    if (reply.error) throw new Refusal(reply.error.code, reply.error.issues);
    return reply.result as CommandResult<Type>;
  }

  /** Reads page after page, up to `limit` items. */
  async list<Item>(path: string, query: Query & { cursor?: string }, limit = Infinity): Promise<Page<Item>> {
    const items: Item[] = [];
    let cursor = query.cursor;
    do {
      const size = Math.min(limit - items.length, limits.pageSize);
      const page = await this.get<Page<Item>>(path, { ...query, cursor, limit: size });
      items.push(...page.items);
      cursor = page.nextCursor ?? undefined;
    } while (cursor !== undefined && items.length < limit);
    return { items, nextCursor: cursor ?? null };
  }
}

function isLoopback(url: string): boolean {
  return /^(?:localhost|127(?:\.\d+){3}|\[::1\])$/.test(new URL(url).hostname);
}

/** The server that the environment names, else the one that `belfry start` noted in the data folder, if any. */
export function findServer({ data }: { data?: string }, environment: Environment): Server | undefined {
  const values = readEnvironment(environment);
  const folder = resolve(data ?? values.BELFRY_DATA);
  const noted = (name: string): string | undefined =>
    existsSync(join(folder, name)) ? readFileSync(join(folder, name), 'utf8').trim() : undefined;

  const url = values.BELFRY_URL ?? noted('url');
  if (!url) return undefined;
  // The folder's token is not for some other machine's server to see.
  const isOwn = !values.BELFRY_URL || isLoopback(url) || url === noted('url');
  const token = values.BELFRY_TOKEN ?? (isOwn ? noted('token') : undefined);
  if (!token) throw new Error(`There is no token for ${new URL(url).origin}. Set BELFRY_TOKEN`);
  const user = environment.USER || environment.USERNAME;
  return new Server(url, token, user ? `cli:${user}` : 'cli');
}

export const noServer =
  'Found no server. Run "belfry start", name its folder with --data, or set BELFRY_URL and BELFRY_TOKEN';

export function connect(options: { data?: string }): Server {
  const server = findServer(options, process.env);
  if (!server) throw new Error(noServer);
  return server;
}
