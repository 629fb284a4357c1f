import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import type { Digester } from '../../packages/store/index.ts';

const PAUSE_MS = 10_000;

/** Until `signal`. Without digests answers are only slower, so a failure is logged and does not touch readiness. */
export async function keepDigests(
  digester: Digester,
  isOurTurn: () => boolean,
  signal: AbortSignal,
  logger: Logger,
): Promise<void> {
  let lastFailure: string | undefined;
  while (await sleep(PAUSE_MS, true, { signal }).catch(() => false)) {
    if (!isOurTurn()) continue;
    try {
      await digester.catchUp(signal);
      lastFailure = undefined;
    } catch (error) {
      const { message } = error as Error;
      if (message !== lastFailure && !signal.aborted)
        logger.warn(`making digests, which keep the explorer quick: ${message}`);
      lastFailure = message;
    }
  }
}
