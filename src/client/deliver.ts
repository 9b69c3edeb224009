import { PRINCIPAL_HEADER } from '../protocol/wire.ts';
import { isString, nullable, shape } from './decode.ts';
import type { Entry } from './entry.ts';
import { asFault } from './faults.ts';
import { clockOf, headersOf, request, segment } from './http.ts';
import { persist } from './retry.ts';
import type { Endpoint } from './types.ts';

export interface Reply {
  messageId?: string | null;
  status: string;
}

const isReply = shape<Reply>({ status: isString });
const isSendReply = shape<Reply>({ status: isString, messageId: nullable(isString) });

/** An endpoint whose requests the server takes only from `principal`, if there is one (W5). */
export function onlyFor(principal: string | undefined, endpoint: Endpoint): Endpoint {
  if (principal === undefined) return endpoint;
  return { ...endpoint, headers: async () => ({ ...(await headersOf(endpoint)), [PRINCIPAL_HEADER]: principal }) };
}

/** Posts an entry once. Every command is idempotent, so a reply that is lost costs only a repeat (L3). */
export async function deliver(
  endpoint: Endpoint,
  path: string,
  entry: Entry,
  call: { signal: AbortSignal; failures: number },
): Promise<Reply> {
  const { kind, body } = entry;
  const route =
    entry.kind === 'decide' ? `/actions${segment(entry.actionId)}` : kind === 'send' ? '/messages' : '/cancel';
  return request(
    endpoint,
    path + route,
    { ...call, method: 'POST', json: body },
    kind === 'send' ? isSendReply : isReply,
  );
}

/** Whether the conversation at this path was deleted. Any other refusal, as of another principal, says no. */
export function isDeleted(endpoint: Endpoint, path: string, signal: AbortSignal): Promise<boolean> {
  return persist(clockOf(endpoint), signal, () => request(endpoint, `${path}/snapshot`, { signal }, shape({}))).then(
    () => false,
    (fault) => asFault(fault).code === 'deleted',
  );
}
