import { expect, test } from 'vitest';
import { writeDocument } from '../../../../../shared/features/reports/pdf/document.js';
import { pdfOfReport, renderPdf } from '../../../../../shared/features/reports/pdf/pdf.js';
import { day, digest } from './editions.js';

// What the pages hold is read with poppler, in test/corpus/pdf.test.ts.

test('the same edition gives the same bytes, whatever was rendered in between', async () => {
  const edition = digest([{ title: '开源 news 🚀' }], '早报', 'zh');
  const first = await writeDocument(edition);
  await writeDocument(digest([{ title: '源开 other' }]));
  expect((await writeDocument(edition)).equals(first)).toBe(true);
  expect(first.toString('latin1')).toMatch(/^%PDF-1\.7.*\/Lang \(zh-CN\).*\/Outlines /s);
});

test('an edition is rendered once for all who ask, and one that fails does not stop the next', async () => {
  const broken = renderPdf(digest([{ alsoIn: null }]));
  const [first, second] = [renderPdf(digest([{}])), renderPdf(digest([{}]))];
  await expect(broken).rejects.toThrow(TypeError);
  expect(await first).toBe(await second);
  expect(await renderPdf(digest([{ title: 'Another' }]))).not.toBe(await first);
});

test.each([
  ['Morning news', `Morning-news-${day}.pdf`],
  ['技术早报', `技术早报-${day}.pdf`],
  ['../a\\b: "c"\r\n\u202e<d>?*|.exe', `a-b-c-d-exe-${day}.pdf`],
  ['❤️', `digest-${day}.pdf`],
  ['𠮷'.repeat(90), `${'𠮷'.repeat(50)}-${day}.pdf`],
])('the title %j names the file %s', async (title, filename) => {
  const { kind, message } = digest([], title);
  const row = { id: 1, job: 'news', edition: 1, kind, day, title: message.title, plannedAt: 0, createdAt: 0 };
  expect(await pdfOfReport({ ...row, message: JSON.stringify(message), items: '[]' })).toHaveProperty(
    'filename',
    filename,
  );
});
