import type { FileInfo } from '../protocol/events.ts';
import { UPLOAD_PIECE_BYTES } from '../protocol/wire.ts';
import { createId } from './conversations.ts';
import { isFile, shape } from './decode.ts';
import { ownRefusal } from './faults.ts';
import { clockOf, exchange, query, readBytes, request, segment, urlOf } from './http.ts';
import { persist } from './retry.ts';
import type { Endpoint } from './types.ts';

/** About a minute of backoff. Calling again with the same `id` is safe. */
const PIECE_ATTEMPTS = 12;

export interface UploadOptions {
  /** Default: a new ID. */
  id?: string;
  /** Called with the bytes that the server has, first with 0 and then after each piece. */
  onProgress?: (sent: number, total: number) => void;
  signal?: AbortSignal;
}

function filePath(conversationId: string, fileId: string): string {
  return `${segment(conversationId)}/files${segment(fileId)}`;
}

/** Uploads in pieces, and sends a piece again after a cut. Rejects with a `HoldlineError`. */
export async function uploadFile(
  endpoint: Endpoint,
  conversationId: string,
  file: File,
  { id = createId(clockOf(endpoint)), onProgress, signal }: UploadOptions = {},
): Promise<FileInfo> {
  const { name, type, size } = file;

  async function put<Reply>(piece: number, check: (value: unknown) => value is Reply): Promise<Reply> {
    const path = filePath(conversationId, id) + query({ name, type, size, piece });
    const end = Math.min(size, (piece + 1) * UPLOAD_PIECE_BYTES);
    // Read first, or a file that was moved since it was picked would look like a network fault.
    const bytes = await file
      .slice(piece * UPLOAD_PIECE_BYTES, end)
      .arrayBuffer()
      .catch(() => {
        throw ownRefusal('unreadable-file', `"${name}" could not be read. Attach it again.`);
      });
    const attempt = (failures: number): Promise<Reply> =>
      request(endpoint, path, { method: 'PUT', bytes, signal, failures }, check);
    const reply = await persist(clockOf(endpoint), signal, attempt, PIECE_ATTEMPTS);
    onProgress?.(end, size);
    return reply;
  }

  onProgress?.(0, size);
  const last = Math.max(0, Math.ceil(size / UPLOAD_PIECE_BYTES) - 1);
  for (let piece = 0; piece < last; piece++) await put(piece, shape({}));
  return (await put(last, shape<{ file: FileInfo }>({ file: isFile }))).file;
}

/** For `src` and `href` when a cookie authenticates. With `headers`, use `fetchFile`. */
export function fileUrl(endpoint: Endpoint, conversationId: string, fileId: string): string {
  return urlOf(endpoint, filePath(conversationId, fileId));
}

/** Downloads a file with the endpoint's headers. Rejects with a `HoldlineError`. */
export async function fetchFile(
  endpoint: Endpoint,
  conversationId: string,
  fileId: string,
  { signal }: { signal?: AbortSignal } = {},
): Promise<Blob> {
  return exchange(endpoint, filePath(conversationId, fileId), { signal }, async (response, watchdog) => {
    const type = response.headers.get('content-type') ?? '';
    // The server never serves HTML, so this page came from something in between.
    if (type.startsWith('text/html')) throw new TypeError('A web page came in place of the file.');
    const chunks: Uint8Array<ArrayBuffer>[] = [];
    await readBytes(response, watchdog, (bytes) => chunks.push(bytes));
    return new Blob(chunks, { type });
  });
}
