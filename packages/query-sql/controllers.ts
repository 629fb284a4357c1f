// Outages and silences from the journal. packages/rows/controllers.ts has the same rules for events in memory.
import { type Database, sqlTime } from '../clickhouse/index.ts';
import { PROCESS_ALIVE, PROCESS_STARTED, PROCESS_TYPES } from '../events/index.ts';
import type { Model } from '../model/index.ts';
import {
  type Actor,
  type Outage,
  type SignOfLife,
  type Silence,
  type Waiting,
  findSilences,
  openOutages,
} from '../rows/index.ts';

const IS_SIGN = `kind = 'event' AND type IN (${PROCESS_TYPES.map((type) => `'${type}'`).join()})`;
const US = 'toUnixTimestamp64Micro(time)';
const TIMEOUT_US = `if(type = '${PROCESS_ALIVE}' AND JSONType(data, 'timeout_us') IN ('Int64', 'UInt64', 'Double'),
  JSONExtractFloat(data, 'timeout_us'), NULL)`;

/** Only times are ranked, so that no other sign's id or data is read. A sign of another source may share such a time. */
function isLastOfSource(among = 'true'): string {
  return `time IN (SELECT max(time) FROM journal WHERE ${IS_SIGN} AND ${among} GROUP BY source)`;
}

/** Those that ended from `fromUs` to `toUs`, both included. */
export function readPastOutages(database: Database, fromUs = 0, toUs = Infinity): Promise<Outage[]> {
  const from = `'${sqlTime(fromUs)}'`;
  const upTo = toUs < Infinity ? `AND time <= '${sqlTime(toUs)}'` : '';
  return database.rows(
    `SELECT source, from_us, us AS to_us FROM (
       SELECT *, lagInFrame(toNullable(us)) OVER own AS from_us, lagInFrame(is_start) OVER own AS follows_start FROM (
         SELECT DISTINCT source, id, ${US} AS us, type = '${PROCESS_STARTED}' AS is_start, ${TIMEOUT_US} AS timeout_us
         FROM journal PREWHERE ${IS_SIGN} AND (time >= ${from} ${upTo} OR ${isLastOfSource(`time < ${from}`)})
       ) WINDOW own AS (PARTITION BY source ORDER BY us, id)
     ) WHERE us >= ${fromUs} AND if(is_start, ifNull(from_us, -1) != us, NOT follows_start AND ifNull(us - from_us > timeout_us, false))`,
  );
}

export async function readOpenOutages(database: Database, nowUs: number): Promise<Outage[]> {
  const signs = await database.rows<SignOfLife>(
    `SELECT source, id, type, ${US} AS timeUs, ${TIMEOUT_US} AS timeoutUs FROM journal
     PREWHERE ${isLastOfSource()}
     WHERE ${IS_SIGN}`,
  );
  return openOutages(signs, nowUs);
}

/** Which of the steps that are waited at have a silent controller. It looks no further if none is silent. */
export async function readSilences(
  database: Database,
  models: () => Promise<readonly Model[]>,
  { scopes }: Waiting,
  open: readonly Outage[],
): Promise<Silence[]> {
  if (open.length === 0) return [];
  return findSilences(
    await models(),
    scopes,
    open,
    await database.rows<Actor>('SELECT type, source FROM action_versions GROUP BY ALL'),
  );
}
