import { timingSafeEqual } from 'node:crypto';
import type { FastifyRequest } from 'fastify';
import type { Access } from '../../../schemas/token.js';
import { rootAccess } from '../../../shared/access/access.js';
import type { Runtime } from '../../../shared/runtime/runtime.js';
import { Sessions } from '../../../shared/tokens/sessions.js';
import { activeTokenBySecret, hashOfSecret } from '../../../shared/tokens/tokens.js';
import { ProblemError } from '../problem.js';
import { Throttle } from './throttle.js';

export const cookieName = 'belfry_session';
const cookiePattern = new RegExp(`(?:^|;) *${cookieName}=([\\w-]{43})(?:;|$)`);
const mostKnownAddresses = 10_000;

export function cookieOf({ headers }: FastifyRequest): string | undefined {
  return cookiePattern.exec(headers.cookie ?? '')?.[1];
}

/** SameSite lets another port of this host send the cookie. No other origin can add a header. */
export function requireOwnOrigin({ method, headers }: FastifyRequest): void {
  if (method === 'GET' || headers['x-requested-with'] === 'belfry') return;
  throw new ProblemError('forbidden', 'A request that signs in by cookie needs the header "X-Requested-With: belfry"');
}

export function isSameSecret(one: string, other: string): boolean {
  return timingSafeEqual(Buffer.from(hashOfSecret(one)), Buffer.from(hashOfSecret(other)));
}

function tooManyGuesses(): ProblemError {
  return new ProblemError('rate-limited', 'Too many wrong tokens came from this address. Try again in a minute');
}

/** Tells who is calling. */
export class Gate {
  readonly sessions: Sessions;
  private readonly throttle = new Throttle();
  /** Have shown the root token before, so a stranger behind the same proxy cannot shut them out. */
  private readonly knownAddresses = new Set<string>();

  constructor(
    private readonly runtime: Runtime,
    private readonly rootToken: string,
  ) {
    this.sessions = new Sessions(runtime.store, rootToken);
  }

  /** By the request's bearer token, else by its cookie. */
  async admit(request: FastifyRequest): Promise<Access> {
    const bearer = /^Bearer +(.+)$/i.exec(request.headers.authorization ?? '')?.[1];
    const cookie = cookieOf(request);
    if (!bearer && cookie) requireOwnOrigin(request);
    const access = bearer ? await this.byBearer(request.ip, bearer) : cookie && (await this.sessions.accessOf(cookie));
    if (access) return access;
    throw new ProblemError('unauthorized', 'Send a valid token, as "Authorization: Bearer TOKEN"');
  }

  /** A person's try. `check` answers whom it proves them to be, if anyone. */
  async signIn(address: string, check: () => Promise<Access | undefined>): Promise<Access | undefined> {
    if (this.throttle.isShut(address)) throw tooManyGuesses();
    const access = await check();
    if (access) return access;
    this.throttle.count(address, Symbol());
    this.runtime.log.warn({ address }, 'A sign-in failed');
    return undefined;
  }

  byToken(token: string): Promise<Access | undefined> {
    return isSameSecret(token, this.rootToken)
      ? Promise.resolve(rootAccess)
      : activeTokenBySecret(this.runtime.store, token);
  }

  /** A named token cannot be guessed, so it always gets in. The root token was chosen by a person. */
  private async byBearer(address: string, token: string): Promise<Access | undefined> {
    const isShut = this.throttle.isShut(address);
    const access = await this.byToken(token);
    if (access && (access !== rootAccess || this.knownAddresses.has(address))) return access;
    if (isShut) throw tooManyGuesses();
    if (access && this.knownAddresses.size < mostKnownAddresses) this.knownAddresses.add(address);
    if (!access && this.throttle.count(address, hashOfSecret(token))) {
      this.runtime.log.warn({ address }, 'A request had a token that is wrong, expired or revoked');
    }
    return access;
  }
}
