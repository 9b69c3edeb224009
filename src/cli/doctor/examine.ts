import { reasonOf } from '../describe.ts';
import { cleanup, connection } from './access-checks.ts';
import type { Check, Visit } from './check.ts';
import { Deployment } from './deployment.ts';
import { type Finding, hasPassed, Problem, Undecided } from './findings.ts';
import { buffering, compression, idle, polling, resume, snapshot, sse, websocket } from './stream-checks.ts';
import { cancel, idempotency, model } from './turn-checks.ts';

export interface Examination {
  url: string;
  headers: Headers;
  websocket: boolean;
  /** Ends the checks early. The conversation is still deleted. */
  signal: AbortSignal;
  onStart(check: string): void;
  onFinding(finding: Finding): void;
}

async function judge(check: Check, visit: Visit): Promise<Finding> {
  const missing = check.needs.find((name) => !hasPassed(visit.findings, name));
  if (missing) return { check: check.name, status: 'skip', detail: `It needs the ${missing} check to pass.` };
  try {
    return { check: check.name, status: 'pass', detail: await check.run(visit) };
  } catch (error) {
    if (error instanceof Undecided) return { check: check.name, status: 'skip', detail: error.message };
    const fix = (error instanceof Problem && error.fix) || check.fix;
    return { check: check.name, status: 'fail', detail: reasonOf(error), fix };
  }
}

/** Runs every check on a deployment. It never decides an approval. */
export async function examine(options: Examination): Promise<{ conversationId: string; checks: Finding[] }> {
  const { url, headers, signal, onStart, onFinding } = options;
  const deployment = new Deployment(url, headers, signal);
  const visit: Visit = { deployment, findings: [], patienceMs: 0, messageId: '' };
  async function take(check: Check, started?: Promise<Finding>): Promise<void> {
    const wanted = (): boolean => !signal.aborted || check === cleanup;
    if (!wanted()) return;
    onStart(check.name);
    const finding = await (started ?? judge(check, visit));
    if (!wanted()) return;
    visit.findings.push(finding);
    onFinding(finding);
  }

  await take(connection);
  if (hasPassed(visit.findings, connection.name)) {
    try {
      await take(buffering);
      const idling = judge(idle, visit);
      const transports = options.websocket ? [sse, websocket, polling] : [sse, polling];
      for (const check of [compression, idempotency, model, cancel, ...transports, resume, snapshot]) await take(check);
      await take(idle, idling);
    } finally {
      await take(cleanup);
    }
  }
  return { conversationId: deployment.conversationId, checks: visit.findings };
}
