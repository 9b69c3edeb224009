/** One change to a file under src/. `find` must occur in it exactly once. */
export interface Patch {
  file: string;
  find: string;
  put: string;
}

/** Bugs that the simulation must catch, each with the violations that may give it away. */
export const PLANTED: Record<string, { caughtAs: RegExp; patches: Patch[] }> = {
  'no-fencing': {
    caughtAs: /^(fencing|after the end|garbled|prompt: .* owns no answer)/,
    patches: [{ file: 'server/run/owner.ts', find: 'run?.holder === this.holder', put: 'run?.holder' }],
  },
  'dispatch-before-commit': {
    caughtAs: /^undispatched/,
    patches: [
      {
        file: 'server/commands/decide.ts',
        find: '    return {\n      result: { status: update.status },',
        put: `if ('tool' in verdict) startAction(context, log, { ...action, ...verdict, holder, conversation });
          return { result: { status: update.status },`,
      },
      { file: 'server/actions/execute.ts', find: 'if (!held(log.view))', put: 'if (false)' },
    ],
  },
  'no-duplicate-check': {
    caughtAs: /^twice: request/,
    patches: [{ file: 'server/commands/requests.ts', find: 'return { answer, cancelled', put: 'return { cancelled' }],
  },
  'client-repeats-seq': {
    caughtAs: /^twice: event/,
    patches: [{ file: 'client/history.ts', find: 'if (early || event.seq <= this.seq)', put: 'if (early)' }],
  },
  'lost-store-reply-repeated': {
    caughtAs: /^(garbled|twice)/,
    patches: [{ file: 'server/log/write.ts', find: 'this.#resolveDoubt(error)', put: 'Promise.resolve(false)' }],
  },
  'cut-stream-completes': {
    caughtAs: /^partial/,
    patches: [
      { file: 'server/run/step.ts', find: "failures.cut('The stream ended without a finish.')", put: 'undefined' },
    ],
  },
  'crash-counts-as-failed': {
    caughtAs: /^untrue/,
    patches: [
      { file: 'server/actions/outcomes.ts', find: "effect === 'none' ? 'failed' : 'unknown'", put: "'failed'" },
    ],
  },
  'regenerate-runs-again': {
    caughtAs: /^twice: .* of another version/,
    patches: [{ file: 'server/actions/admit.ts', find: 'if (twin) {', put: 'if (false) {' }],
  },
  'prompt-hides-unknown': {
    caughtAs: /^prompt/,
    patches: [{ file: 'server/prompt/answer-messages.ts', find: "problem('unknown',", put: "problem('failed'," }],
  },
  'no-takeover': {
    caughtAs: /^spin/,
    patches: [{ file: 'server/recovery/sweeper.ts', find: 'jobs.track(this.#do(mark));', put: 'return;' }],
  },
};
