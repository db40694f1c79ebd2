import { PermanentError } from 'belfry';
import { grant } from './ledger.js';

export default {
  'grant-points': async (run) => {
    const { customer, cents } = run.input;
    if (!customer || !Number.isSafeInteger(cents) || cents < 0) {
      throw new PermanentError('A payment needs a customer, and its amount in whole cents');
    }
    const points = Math.floor(cents / run.params.centsPerPoint);
    const isNew = await grant(run.key, customer, points);
    console.log(`Payment ${run.key}: ${isNew ? `${points} points for ${customer}` : 'already in the ledger'}`);
    return { points };
  },
};
