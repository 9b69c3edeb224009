import { SOCKET_AUTHORIZATION_PREFIX, SOCKET_PROTOCOL } from '../protocol/wire.ts';
import { networkFault } from './faults.ts';
import { headersOf, urlOf } from './http.ts';
import type { Endpoint } from './types.ts';
import type { Watchdog } from './watchdog.ts';

/** What the browser's WebSocket and the one from `ws` have in common. */
interface Socket {
  addEventListener(type: 'message', listener: (event: { data: unknown }) => void): void;
  addEventListener(type: 'close', listener: (event: { code: number }) => void): void;
  addEventListener(type: 'error', listener: () => void): void;
  close(): void;
  terminate?(): void;
}

const NORMAL_CLOSURE = 1000;

function base64url(text: string): string {
  return btoa(text).replaceAll('+', '-').replaceAll('/', '_').replaceAll('=', '');
}

/** Returns a function that opens the socket, so that its listeners can be added in the same tick. */
async function prepare(endpoint: Endpoint, path: string): Promise<() => Socket> {
  const url = new URL(urlOf(endpoint, path), globalThis.document?.baseURI ?? globalThis.location?.href);
  const address = url.href.replace(/^http/, 'ws');
  const headers = await headersOf(endpoint);
  if (globalThis.process?.versions?.node) {
    // Bundlers take the empty browser entry of `ws` here.
    const { WebSocket: NodeSocket } = await import('ws');
    return () => new NodeSocket(address, SOCKET_PROTOCOL, { headers });
  }
  const protocols = Object.entries(headers).map(([name, value]) => {
    // Without its headers the socket might pass for another principal, so this falls back to SSE.
    if (name.toLowerCase() !== 'authorization') throw networkFault('socket-headers');
    return SOCKET_AUTHORIZATION_PREFIX + base64url(value);
  });
  return () => new WebSocket(address, [SOCKET_PROTOCOL, ...protocols]);
}

/** Gives each message to `onText`. Resolves when the server closes the socket in good order. */
export async function readSocket(
  endpoint: Endpoint,
  path: string,
  { signal, feed }: Watchdog,
  onText: (text: string) => void,
): Promise<void> {
  const connect = await prepare(endpoint, path);
  signal.throwIfAborted();
  const socket = connect();
  await new Promise<void>((resolve, reject) => {
    let broken = false;
    socket.addEventListener('error', () => reject(networkFault('socket')));
    socket.addEventListener('close', ({ code }) => (code === NORMAL_CLOSURE ? resolve() : reject(networkFault('cut'))));
    socket.addEventListener('message', ({ data }) => {
      if (broken || signal.aborted) return;
      feed();
      try {
        if (typeof data !== 'string') throw networkFault('malformed');
        onText(data);
      } catch (error) {
        broken = true;
        reject(error);
      }
    });
    // A closing handshake would wait on a peer that may be gone.
    signal.addEventListener('abort', () => (socket.terminate ? socket.terminate() : socket.close()));
  });
}
