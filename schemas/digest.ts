import { z } from 'zod';
import { fields, textOrNumber } from './fields.js';
import { isRecord } from './json.js';
import { limits } from './limits.js';
import { httpUrl, template } from './params.js';
import { oneOrMany } from './recipients.js';
import { editionShape } from './report.js';
import { duration } from './time.js';

const weight = z.number().min(-100).max(100);
const fieldPath = z.string().trim().min(1).max(200);

const mappingSchema = fields({
  items: fieldPath.optional().describe('The dotted path to the list. Left out, the reply is the list.'),
  title: fieldPath,
  link: fieldPath.describe('A path, or an address with paths in braces: `https://example.com/t/{id}`.'),
  published: fieldPath.optional().describe('A date, or Unix time in seconds or milliseconds.'),
  summary: fieldPath.optional(),
});
export type FieldMapping = z.infer<typeof mappingSchema>;

const sourceShape = {
  url: httpUrl.optional().describe('A feed, a JSON API, or an OPML list of feeds.'),
  content: z.string().optional().describe(`In place of \`url\`: the document itself, usually \`\${file:PATH}\`.`),
  name: z.string().trim().min(1).max(100).optional().describe("Left out, the feed's own title."),
  weight: weight.positive().optional().meta({ description: 'Multiplies the score of its stories.', default: 1 }),
  timezone: z.string().max(64).optional().meta({ description: 'Of its dates that name no zone.', default: 'UTC' }),
  headers: z.record(z.string(), z.string()).optional(),
  fields: mappingSchema.optional().describe('Where a JSON API keeps each thing.'),
};

const sourceSchema = z.preprocess(
  (value) => (typeof value === 'string' ? { url: value } : value),
  fields(sourceShape).refine(({ url, content }) => !url !== !content, 'needs a url, or else a content'),
);
export type Source = z.infer<typeof sourceSchema>;

function asKeywordList(value: unknown): unknown {
  if (typeof value === 'string') return value.split(/[,，、]/).filter((word) => word.trim());
  return isRecord(value) ? Object.entries(value).map(([word, each]) => ({ word, weight: each })) : value;
}

const keywordSchema = z.preprocess(
  (value) => (isRecord(value) ? value : { word: value }),
  fields({ word: textOrNumber(z.string().trim().min(1).max(100)), weight: weight.optional() }),
);
export type Keyword = z.infer<typeof keywordSchema>;

export const digestDefaults = {
  minItems: 8,
  maxItems: 12,
  perSource: 4,
  threshold: 2.5,
  freshFor: '24h',
  remember: '7d',
  fetchTimeout: '5s',
} as const;

const itemCount = z.int().min(1).max(limits.storiesPerDigest);

export const digestParamsSchema = fields({
  ...editionShape,
  sources: oneOrMany(sourceSchema, limits.sourcesPerDigest, 1),
  keywords: z
    .preprocess(asKeywordList, z.array(keywordSchema).max(limits.keywords))
    .optional()
    .describe('A list of words, or words with weights. A negative weight pushes a story down.'),
  threshold: z.number().min(0).optional().describe('The least score that is sent. Left out, 2.5; with no keywords, 0.'),
  maxItems: itemCount.optional().meta({ default: digestDefaults.maxItems }),
  minItems: itemCount.optional().meta({ default: digestDefaults.minItems }),
  perSource: itemCount.optional().describe('The most from one source. Left out, 4, or more to reach `minItems`.'),
  freshFor: duration('1m').optional().meta({ description: 'Older stories are dropped.', default: '24h' }),
  remember: duration().optional().meta({ description: 'How long a sent story is not repeated.', default: '7d' }),
  fetchTimeout: duration('100ms').optional().meta({ description: 'For each source.', default: '5s' }),
  templates: fields({ html: template.optional(), text: template.optional(), chat: template.optional() }).optional(),
});
export type DigestParams = z.infer<typeof digestParamsSchema>;
