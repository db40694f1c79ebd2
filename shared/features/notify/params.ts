import { fields } from '../../../schemas/fields.js';
import { destinationShape, template } from '../../../schemas/params.js';

export const notifyParamsSchema = fields({
  ...destinationShape,
  title: template.optional().describe("Liquid over the run. Default: the job's name."),
  text: template.optional().describe('Liquid over the run, with Markdown for bold, links, headings, quotes and lists.'),
}).refine(({ title, text }) => title || text, 'needs a title or a text');
