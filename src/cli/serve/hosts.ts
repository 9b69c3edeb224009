import { isIP } from 'node:net';
import { setupError } from '../../protocol/errors.ts';

export type HostCheck = (host: string | undefined) => boolean;

function nameOf(host: string): string | undefined {
  const url = host.includes('://') ? host : `http://${host}`;
  return URL.canParse(url) ? new URL(url).hostname.replace(/^\[|[\].]$/g, '') : undefined;
}

/**
 * Says whether a `Host` header names this server, which stops a page that has pointed its own domain at it.
 * Addresses and `localhost` cannot be pointed elsewhere, so they always pass. `*.example.com` allows subdomains.
 */
export function hostCheck(allowed: readonly string[]): HostCheck {
  const names = ['localhost', '*.localhost', ...allowed.filter((host) => !isIP(host))].map((host) => {
    const name = nameOf(host);
    if (!name) throw setupError('bad-host', `"${host}" is not a host name, such as chat.example.com.`);
    return name;
  });
  return (host = '') => {
    const name = /^[\w.:[\]-]+$/.test(host) ? nameOf(host) : undefined;
    if (!name) return false;
    return isIP(name) !== 0 || names.some((one) => (one.startsWith('*.') ? name.endsWith(one.slice(1)) : name === one));
  };
}

export function wrongHost(): Response {
  const text = 'This server does not answer to that host name. To allow it, start the server with --allow-host NAME.\n';
  return new Response(text, { status: 403 });
}
