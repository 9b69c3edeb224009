import type { MiddlewareHandler } from 'hono';

/** Sets `headers`, and a policy under which a page runs only its own files and shows only `images`. */
export function pageHeaders(images: string, headers: Record<string, string>): MiddlewareHandler {
  const policy = [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "connect-src 'self'",
    `img-src ${images}`,
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
  ].join('; ');
  const all = Object.entries({ 'content-security-policy': policy, 'x-content-type-options': 'nosniff', ...headers });
  return (call, next) => {
    for (const [name, value] of all) call.header(name, value);
    return next();
  };
}
