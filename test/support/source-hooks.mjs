// Loaded with --import after tsx: makes `holdline/…` mean the source in a child process, as it does in tests.
import { readFileSync } from 'node:fs';
import { register } from 'node:module';
import { isMainThread } from 'node:worker_threads';

const root = new URL('../../', import.meta.url);
const { exports } = JSON.parse(readFileSync(new URL('package.json', root), 'utf8'));

/** The source file behind a `holdline/…` specifier, or undefined for any other. */
function sourceOf(specifier) {
  const built = specifier.startsWith('holdline/') && exports[specifier.replace('holdline', '.')];
  return built ? new URL(built.replace('dist', 'src').replace(/\.js$/, '.ts'), root).href : undefined;
}

export function resolve(specifier, context, next) {
  return next(sourceOf(specifier) ?? specifier, context);
}

if (isMainThread && process.execArgv.includes(import.meta.url)) register(import.meta.url);
