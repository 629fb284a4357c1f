import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { retry } from '../retry/index.ts';
import { type BackoffReason, type Component, ComponentError, Halt } from './errors.ts';

/** How long a component that has worked may fail before it counts as unhealthy. */
export const GRACE_MS = 10_000;
const BACKOFF = { firstMs: 100, maxMs: 3000 };

/** `degraded` works, and needs attention all the same. */
export const STATES = ['healthy', 'degraded', 'failing', 'unused'] as const;

export interface ComponentReport {
  readonly state: (typeof STATES)[number];
  /** Whether it lets the process be ready, as every state but `failing` does. */
  readonly healthy: boolean;
  /** What is failing, even within the grace period. */
  readonly message?: string;
}

interface Failure {
  readonly error: ComponentError;
  readonly sinceMs: number;
  readonly untilMs: number;
}

/**
 * What is going wrong in this process, by activity. A component is judged by all the activities that
 * use it, since a probe can pass while writes fail.
 */
export class Health {
  readonly #logger: Logger;
  readonly #now: () => number;
  readonly #failures = new Map<string, Failure>();
  readonly #starting = new Set<Component>();
  readonly #used = new Set<Component>();
  readonly #warnings = new Map<string, { component: Component; message: string }>();

  constructor(logger: Logger, now: () => number = () => performance.now()) {
    this.#logger = logger;
    this.#now = now;
  }

  /** The component is unhealthy until `started`. One that is never expected or started is not in use. */
  expect(component: Component): void {
    this.#used.add(component);
    this.#starting.add(component);
  }

  started(component: Component): void {
    this.#used.add(component);
    this.#starting.delete(component);
  }

  /** Says what is amiss with a component that still works. No message takes back the last one on this subject. */
  warn(component: Component, subject: string, message: string | undefined): void {
    if (message === this.#warnings.get(subject)?.message) return;
    if (message === undefined) return void this.#warnings.delete(subject);
    this.#warnings.set(subject, { component, message });
    this.#logger.warn({ component }, message);
  }

  failed(activity: string, cause: unknown, forMs = Infinity): void {
    const error =
      cause instanceof ComponentError ? cause : new ComponentError('processor', 'other', String(cause), { cause });
    this.#forgetLapsed();
    const before = this.#failures.get(activity);
    this.#failures.set(activity, { error, sinceMs: before?.sinceMs ?? this.#now(), untilMs: this.#now() + forMs });
    if (before?.error.component === error.component && before.error.reason === error.reason) return;
    const stack = cause instanceof ComponentError ? undefined : (cause as Error).stack;
    const fields = { component: error.component, reason: error.reason, stack };
    this.#logger[error instanceof Halt ? 'error' : 'warn'](fields, `${activity} failed: ${error.message}`);
  }

  succeeded(activity: string): void {
    if (this.#failures.delete(activity)) this.#logger.info(`${activity} works again`);
  }

  /**
   * One try, for work that only a caller repeats. Its failure is forgotten after a while, since an
   * instance that is not ready gets no further calls that could clear it.
   */
  async attempt(activity: string, task: () => Promise<void>): Promise<void> {
    try {
      await task();
      this.succeeded(activity);
    } catch (error) {
      this.failed(activity, error, 2 * GRACE_MS);
      throw error;
    }
  }

  /** Repeats `task` until it works. Rejects only on a Halt, or once `signal` aborts. */
  async persist<T>(activity: string, signal: AbortSignal, task: () => Promise<T>): Promise<T> {
    const shouldRetry = (error: unknown): boolean => {
      this.failed(activity, error);
      return !(error instanceof Halt);
    };
    const result = await retry(task, { ...BACKOFF, shouldRetry, signal });
    this.succeeded(activity);
    return result;
  }

  /** Runs `task` with `pauseMs` between the runs, until `signal` aborts or it halts. */
  async repeat(
    activity: string,
    pauseMs: number | (() => number),
    signal: AbortSignal,
    task: () => Promise<unknown>,
  ): Promise<void> {
    try {
      for (;;) {
        await this.persist(activity, signal, task);
        await sleep(typeof pauseMs === 'number' ? pauseMs : pauseMs(), undefined, { signal });
      }
    } catch {
      // `persist` has recorded a Halt, and an abort is no failure.
    }
  }

  report(component: Component): ComponentReport {
    const failures = this.#failuresOf(component);
    const lasting = failures.find(({ error, sinceMs }) => error instanceof Halt || this.#now() - sinceMs >= GRACE_MS);
    const isStarting = this.#starting.has(component);
    const warnings = [...this.#warnings.values()].filter((warning) => warning.component === component);
    const failure = (lasting ?? failures[0])?.error.message;
    if (lasting || isStarting) return { state: 'failing', healthy: false, message: failure ?? 'starting' };
    if (warnings.length > 0) {
      return {
        state: 'degraded',
        healthy: true,
        message: failure ?? warnings.map(({ message }) => message).join('. '),
      };
    }
    if (failure || this.#used.has(component)) return { state: 'healthy', healthy: true, message: failure };
    return { state: 'unused', healthy: true, message: 'not used by this process' };
  }

  isBackingOff(component: Component, reason: BackoffReason): boolean {
    return this.#failuresOf(component).some(({ error }) => error.reason === reason && !(error instanceof Halt));
  }

  #forgetLapsed(): void {
    for (const [activity, { untilMs }] of this.#failures) if (untilMs <= this.#now()) this.#failures.delete(activity);
  }

  #failuresOf(component: Component): Failure[] {
    this.#forgetLapsed();
    return [...this.#failures.values()].filter(({ error }) => error.component === component);
  }
}
