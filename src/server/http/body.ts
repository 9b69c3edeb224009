import { isUtf8 } from 'node:buffer';
import { HoldlineError } from '../../protocol/errors.ts';
import { refusals } from '../../protocol/refusals.ts';
import type { Context } from '../context.ts';
import { parseJson } from '../json.ts';
import { within } from '../time.ts';

/** Enough for the largest body on a very slow link. */
const BODY_MS = 5 * 60_000;

const decoder = new TextDecoder();

/** Reads a body, and stops as soon as it is over `limit` (S2). */
export async function readBody(context: Context, request: Request, limit: number): Promise<Uint8Array> {
  if (Number(request.headers.get('content-length')) > limit) throw refusals.bodyTooLarge(limit);
  const read = async (): Promise<Uint8Array> => {
    const chunks: Uint8Array[] = [];
    let size = 0;
    for await (const chunk of request.body?.values({ preventCancel: true }) ?? []) {
      size += chunk.length;
      if (size > limit) throw refusals.bodyTooLarge(limit);
      chunks.push(chunk);
    }
    return Buffer.concat(chunks);
  };
  return within(context.clock, BODY_MS, read(), refusals.bodyCut).catch((error) => {
    throw error instanceof HoldlineError ? error : refusals.bodyCut();
  });
}

export async function readJson(context: Context, request: Request, limit?: number): Promise<unknown> {
  const { bodyBytes, bodyDepth } = context.settings.limits;
  const bytes = await readBody(context, request, limit ?? bodyBytes);
  if (!isUtf8(bytes)) throw refusals.invalid('The body is not UTF-8.');
  return parseJson(decoder.decode(bytes), bodyDepth);
}
