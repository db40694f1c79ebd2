import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { escapeHtml } from '../../shared/base/templates/html.js';
import { titleOf } from '../../shared/features/subscribers/lists.js';
import { changeState } from '../../shared/features/subscribers/subscribers.js';
import { subscriberOfToken, unsubscribePath } from '../../shared/features/subscribers/unsubscribe-token.js';
import type { Store } from '../../shared/platform/store/store.js';

const words = {
  en: {
    ask: (email: string, title?: string): string => `Stop sending ${title ? `“${title}”` : 'these mails'} to ${email}?`,
    button: 'Unsubscribe',
    done: (email: string, title?: string): string =>
      `${email} gets no more of ${title ? `“${title}”` : 'these mails'}.`,
    unknown: 'This link is not valid. Use the whole link from the mail.',
  },
  zh: {
    ask: (email: string, title?: string): string => `不再向 ${email} 发送${title ? `“${title}”` : '此类邮件'}？`,
    button: '退订',
    done: (email: string, title?: string): string =>
      `已退订：${email} 不会再收到${title ? `“${title}”` : '此类邮件'}。`,
    unknown: '链接无效，请使用邮件中的完整链接。',
  },
};

function page(language: keyof typeof words, sentence: string, { withButton = false } = {}): string {
  const { button } = words[language];
  return `<!doctype html>
<html lang="${language}">
<meta charset="utf-8"><meta name="viewport" content="width=device-width,initial-scale=1">
<meta name="color-scheme" content="light dark"><meta name="robots" content="noindex"><title>${button}</title>
<main style="max-width:30em;margin:20vh auto 0;padding:0 1em;font:17px/1.6 system-ui,sans-serif;overflow-wrap:anywhere">
<p>${escapeHtml(sentence)}</p>
${withButton ? `<form method="post"><button style="font:inherit;padding:.5em 1.5em">${button}</button></form>` : ''}
</main>
</html>
`;
}

/** The one route that needs no token. Mail software follows links by itself, so only a POST unsubscribes. */
export function registerUnsubscribe(server: FastifyInstance, store: Store): void {
  const handler = async ({ method, headers, params }: FastifyRequest, reply: FastifyReply): Promise<string> => {
    const language = /^zh\b/i.test(headers['accept-language'] ?? '') ? 'zh' : 'en';
    const row = await subscriberOfToken(store, (params as { token: string }).token);
    // The default policy would send the form to https, which a server on plain HTTP does not answer.
    reply.header('content-security-policy', "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'");
    reply
      .header('cache-control', 'no-store')
      .type('text/html; charset=utf-8')
      .code(row ? 200 : 404);
    if (!row) return page(language, words[language].unknown);
    const { email, list, state } = row;
    const title = await titleOf(store, list);
    // Someone whose list was deleted may be imported again, so they too are asked.
    const mayGetMail = state === 'subscribed' || state === 'deleted';
    if (method === 'POST') await store.transaction((transaction) => changeState(transaction, row, 'left'));
    else if (mayGetMail) return page(language, words[language].ask(email, title), { withButton: true });
    return page(language, words[language].done(email, title));
  };
  server.route({ method: ['GET', 'POST'], url: `${unsubscribePath}/:token`, bodyLimit: 8192, handler });
}
