import { HoldlineError } from '../../protocol/errors.ts';

/** What one check found. Only `fail` counts against a deployment. */
export interface Finding {
  check: string;
  status: 'pass' | 'fail' | 'skip';
  detail: string;
  /** With `fail`: what to change. */
  fix?: string;
}

/** Something that is wrong with the deployment. With no `fix`, the check's own applies. */
export class Problem extends HoldlineError {
  readonly fix: string | undefined;

  constructor(message: string, fix?: string) {
    super({ kind: 'network', code: 'check-failed', message, next: 'none' });
    this.fix = fix;
  }
}

/** Ends a check that cannot say either way. */
export class Undecided extends Problem {}

export function demand(met: unknown, message: string, fix?: string): asserts met {
  if (!met) throw new Problem(message, fix);
}

export function seconds(ms: number): string {
  return `${(ms / 1000).toFixed(1)} s`;
}

export function hasPassed(findings: readonly Finding[], name: string): boolean {
  return findings.some(({ check, status }) => check === name && status === 'pass');
}
