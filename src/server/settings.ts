import { setupError } from '../protocol/errors.ts';
import { checkTools } from './actions/tool.ts';
import { type ChatServerOptions, DEFAULT_LIMITS, DEFAULT_TIMING, type Limits, type Timing } from './options.ts';

const CENTURY_MS = 100 * 365 * 86_400_000;

/** Options that were checked, with their defaults filled in. */
export interface Settings extends ChatServerOptions {
  basePath: string;
  origins: readonly string[];
  limits: Limits;
  timing: Timing;
}

export function resolveSettings(options: ChatServerOptions): Settings {
  const require = (met: boolean, message: string): void => {
    if (!met) throw setupError('invalid-options', `createChatServer: ${message}`);
  };
  require(typeof options?.store?.append === 'function', "`store` is required, such as sqliteStore('chat.db').");
  require(typeof options.model ===
    'function', '`model` must be a function, such as openaiCompatible(…) or fromAiSdk(…).');
  require(typeof options.authenticate ===
    'function', '`authenticate` is required. It returns { id }, or null to refuse.');
  require(options.retentionMs === undefined || options.retentionMs > 0, '`retentionMs` must be above 0.');
  const { mode = 'stream' } = options;
  const isMode = typeof mode === 'function' || mode === 'stream' || mode === 'whole';
  require(isMode, "`mode` must be 'stream', 'whole' or a function that returns one of them.");
  if (typeof options.tools === 'object') checkTools(options.tools);

  const withDefaults = <Values extends Record<string, number>>(
    name: string,
    defaults: Values,
    given: Partial<Values> = {},
  ): Values => {
    const entries = Object.entries(given).filter(([, value]) => value !== undefined);
    for (const [key, value] of entries) {
      require(key in defaults, `\`${name}.${key}\` is not a setting. These are: ${Object.keys(defaults).join(', ')}.`);
      require(typeof value === 'number' && value >= 0, `\`${name}.${key}\` must be a number, 0 or more.`);
    }
    // Infinity is a natural way to lift a limit, but JSON and the stores have no room for it.
    const finite = entries.map(([key, value]) => [
      key,
      Math.min(value as number, key.endsWith('Ms') ? CENTURY_MS : 2 ** 30),
    ]);
    return { ...defaults, ...Object.fromEntries(finite) };
  };

  const origins = (options.origins ?? []).map((origin) => {
    const parsed = URL.canParse(origin) ? new URL(origin) : undefined;
    require(!!parsed?.host, `${JSON.stringify(origin)} in \`origins\` is not an origin, such as https://shop.example.`);
    return `${parsed?.protocol}//${parsed?.host}`;
  });
  const path = (options.basePath ?? '').replace(/^\/+|\/+$/g, '');
  const limits = withDefaults('limits', DEFAULT_LIMITS, options.limits);
  if (options.limits?.messageFileBytes === undefined) {
    limits.messageFileBytes = Math.max(limits.messageFileBytes, limits.fileBytes);
  }
  return {
    ...options,
    basePath: path && `/${path}`,
    origins,
    limits,
    timing: withDefaults('timing', DEFAULT_TIMING, options.timing),
  };
}
