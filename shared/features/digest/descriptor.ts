import { within } from '../../../schemas/errors.js';
import { canonicalZone } from '../../base/schedule/zone.js';
import { checkTemplate } from '../../base/templates/liquid.js';
import { describeHandler } from '../../core/handlers/descriptor.js';
import { ofReports } from '../reports/descriptor.js';
import { digestParamsSchema } from './params.js';

export const digest = describeHandler({
  name: 'digest',
  ...ofReports,
  params: digestParamsSchema,
  implementation: () => import('./handler.js'),
  check: (params, job) => {
    ofReports.check(params, job);
    for (const [name, template] of Object.entries(params.templates ?? {})) {
      within(`params.templates.${name}`, () => checkTemplate(template));
    }
    for (const [index, { timezone }] of params.sources.entries()) {
      if (timezone) within(`params.sources.${index}`, () => canonicalZone(timezone));
    }
  },
});
