import { fields, topicName } from '../../../schemas/fields.js';
import { handOverFields } from '../../core/handlers/hand-over.js';

export const publishParamsSchema = fields({ topic: topicName, ...handOverFields });
