import Fastify from 'fastify';
import { expect, it, onTestFinished } from 'vitest';
import { registerApi } from '../../../services/api/api.js';
import { renderPdf } from '../../../shared/features/reports/pdf/pdf.js';
import { reportsTable } from '../../../shared/features/reports/reports.js';
import { Rig } from '../../support/rig.js';
import { digest } from '../../unit/features/reports/pdf/editions.js';

it("serves a report as a PDF that keeps its Chinese name and that a browser's viewer may open", async () => {
  const { runtime } = await Rig.open();
  const server = Fastify();
  onTestFinished(() => server.close());
  await registerApi(server, runtime, { token: 'test-token', isReady: () => true });
  const get = (id: number, token = 'test-token') =>
    server.inject({ url: `/api/v1/reports/${id}/pdf`, headers: { authorization: `Bearer ${token}` } });
  const edition = digest([{ title: '开源' }], '早报', 'zh');
  const { kind, day, message, items } = edition;
  const row = { id: 7, job: 'news', edition: 1, kind, day, title: message.title, plannedAt: 0, createdAt: 0 };
  const payloads = { message: JSON.stringify(message), items: JSON.stringify(items), marks: '[]' };
  await reportsTable.insert(runtime.store, [{ ...row, ...payloads }]);

  const { headers, rawPayload } = await get(7);
  expect(rawPayload.equals(await renderPdf(edition))).toBe(true);
  expect(headers).toMatchObject({
    'content-type': 'application/pdf',
    'content-disposition': `inline; filename="??-${day}.pdf"; filename*=UTF-8''%E6%97%A9%E6%8A%A5-${day}.pdf`,
    'content-security-policy': "frame-ancestors 'self'",
  });
  expect([(await get(8)).statusCode, (await get(7, 'wrong')).statusCode]).toEqual([404, 401]);
});
