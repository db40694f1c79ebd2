import { noteCall } from '../note-call.mjs';

export default { note: async (run) => noteCall(run.source === 'slot' ? run.job : run.key) };
