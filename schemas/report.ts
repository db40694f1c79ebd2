import { z } from 'zod';
import { attachments } from './delivery.js';
import { choice, fields, textOrNumber } from './fields.js';
import { limits } from './limits.js';
import { destinationShape } from './params.js';
import { mailAddress, oneOrMany } from './recipients.js';
import { time } from './time.js';

export const reportsQueue = 'reports';

/** The handlers that make reports. */
const reportKinds = ['digest', 'k8s-snapshot'] as const;
export type ReportKind = (typeof reportKinds)[number];

export function isReportKind(handler: string): handler is ReportKind {
  return (reportKinds as readonly string[]).includes(handler);
}

export type Language = 'en' | 'zh';

const destinationSchema = fields({
  ...destinationShape,
  to: oneOrMany(mailAddress, 50, 1).optional(),
  attach: attachments.optional(),
});

/** The parameters that every kind of report takes. */
export const editionShape = {
  title: textOrNumber(z.string().trim().min(1).max(limits.titleLength)).optional().describe("Default: the job's name."),
  language: choice(['en', 'zh']).optional().describe('The language of the report. Default: the language of the title.'),
  deliver: oneOrMany(destinationSchema, 50).optional().describe('Without it, the report is only stored.'),
};
export type EditionParams = z.infer<z.ZodObject<typeof editionShape>>;

export const reportSummarySchema = z.object({
  id: z.string().describe('The id of the run that built it.'),
  job: z.string(),
  kind: z.enum(reportKinds),
  date: z.string().describe("The date of the planned time, in the job's zone."),
  title: z.string(),
  createdAt: time,
});
export type ReportSummary = z.infer<typeof reportSummarySchema>;

export const reportSchema = reportSummarySchema.extend({
  html: z.string(),
  text: z.string(),
  items: z.array(z.unknown()).describe("A digest's stories, or a snapshot's totals."),
});
export type Report = z.infer<typeof reportSchema>;
