// Which stretches of time have a digest that still holds. Nobody marks one as outdated: a reader compares its
// fingerprint with that of the rows, so no late event, crash, rebuild or retention can be missed.
import { MINUTE_US } from '../events/index.ts';
import { type Database, sqlTime } from './database.ts';

/** A query that uses only these, spelled so, is answered from the projection `by_minute`. */
export const MINUTE = `intDiv(toUnixTimestamp64Micro(time), ${MINUTE_US})`;
export const FINGERPRINT = 'sum(cityHash64(time, version, stored_at))';

export const IN_EVERY_DIGEST = "figure = 'totals' AND all_scopes";

export const END_OF_TIME = Math.floor(Number.MAX_SAFE_INTEGER / MINUTE_US);

/** In minutes since the epoch, without its end. */
export interface Stretch {
  readonly first: number;
  readonly end: number;
}

export interface Digest extends Stretch {
  /** Of every stored version of the stretch's rows. It also names the digest. */
  readonly fingerprint: string;
  readonly rows: number;
  readonly grain_us: number;
}

/** Together they have each action once. */
export interface Cover {
  readonly digests: readonly Digest[];
  readonly gaps: readonly Stretch[];
}

/** Oldest first, whether they hold or not. */
export function storedDigests(database: Database): Promise<Digest[]> {
  return database.rows(
    `SELECT DISTINCT first_minute AS first, end_minute AS end, toString(digests.fingerprint) AS fingerprint,
       row_count AS rows, grain_us
     FROM digests WHERE ${IN_EVERY_DIGEST} ORDER BY first, end DESC`,
  );
}

/** `candidates` are oldest first. Those of two writers may overlap. */
export async function coverWith(database: Database, candidates: readonly Digest[]): Promise<Cover> {
  if (candidates.length === 0) return { digests: [], gaps: [{ first: 0, end: END_OF_TIME }] };
  const fingerprintOf = await fingerprints(database, candidates);
  const [digests, gaps] = [[] as Digest[], [] as Stretch[]];
  let reached = 0;
  for (const digest of candidates) {
    if (digest.first < reached || fingerprintOf(digest) !== BigInt(digest.fingerprint)) continue;
    gaps.push({ first: reached, end: digest.first });
    digests.push(digest);
    reached = digest.end;
  }
  gaps.push({ first: reached, end: END_OF_TIME });
  // Looking into an empty gap would still read the granule around it.
  return { digests, gaps: gaps.filter((gap) => fingerprintOf(gap) !== 0n) };
}

/** Fingerprints add up, so one query serves for any stretch between the bounds of these. */
async function fingerprints(database: Database, stretches: readonly Stretch[]): Promise<(of: Stretch) => bigint> {
  const bounds = [...new Set([0, END_OF_TIME, ...stretches.flatMap(({ first, end }) => [first, end])])];
  const rows = await database.rows<{ first: number; sum: string }>(
    `SELECT roundDown(${MINUTE}, [${bounds.join()}]) AS first, toString(${FINGERPRINT}) AS sum
     FROM action_versions GROUP BY first`,
  );
  const after = new Map(rows.map(({ first, sum }) => [first, BigInt(sum)]));
  const before = new Map<number, bigint>();
  let total = 0n;
  for (const bound of bounds.sort((a, b) => a - b)) {
    before.set(bound, total);
    total += after.get(bound) ?? 0n;
  }
  return ({ first, end }) => BigInt.asUintN(64, before.get(end)! - before.get(first)!);
}

/** The condition for rows, in the form that the table's key can serve. */
export function timeWithin(stretches: readonly Stretch[]): string {
  const at = (minute: number): string => `'${sqlTime(minute * MINUTE_US)}'`;
  return `(${stretches.map(({ first, end }) => `time >= ${at(first)} AND time < ${at(end)}`).join(' OR ') || 'false'})`;
}

/** The minute in which the latest `count` actions begin, or undefined if there are no more than that. */
export async function minuteOfLatest(database: Database, count: number): Promise<number | undefined> {
  const [stored] = await database.rows<{ count: number }>('SELECT count() AS count FROM action_versions');
  if (stored!.count <= count) return undefined;
  const [found] = await database.rows<{ minute: number }>(
    `SELECT minute FROM (SELECT ${MINUTE} AS minute, count() AS rows FROM action_versions GROUP BY minute)
     QUALIFY sum(rows) OVER (ORDER BY minute DESC) >= ${count} ORDER BY minute DESC LIMIT 1`,
  );
  return found?.minute;
}
