const verdict = (value) => Object.defineProperty({}, Symbol.for('belfry.verdict'), { value });

// Each run does what its key says. Text is thrown, since a stack would name this folder.
export default {
  work: async (run) => {
    run.log(`working on ${run.key}`);
    if (run.key === 'running') await new Promise(() => {});
    if (run.key === 'handed-over') return verdict({ kind: 'hand-over' });
    if (run.key === 'unconfirmed') throw verdict({ kind: 'unknown' });
    if (run.key === 'failed') throw verdict({ kind: 'permanent' });
    if (run.key === 'retrying') throw 'not yet';
    return { cursor: 9007199254740993n, note: '订单 😀' };
  },
};
