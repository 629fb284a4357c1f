import { MINUTE_US } from '../events/index.ts';
import { type ActionFilter, givenIn } from '../insight/index.ts';
import { parametersOf, whereActions } from './action-filter.ts';
import { type Figure, cellsOf } from './cells.ts';
import type { Database, Parameters } from './database.ts';
import {
  type Cover,
  type Digest,
  END_OF_TIME,
  IN_EVERY_DIGEST,
  coverWith,
  storedDigests,
  timeWithin,
} from './stretches.ts';

const FILTERS_OF_DIGESTS: readonly (keyof ActionFilter)[] = ['type', 'scope', 'from', 'to'];
/** Each is a condition in the query, and ClickHouse takes only so many. */
const MOST_GAPS = 50;

/** Selects from `cell`, which has `type` and the figure's keys and measures. */
export type CellReader = <T>(
  figure: Figure,
  columns: string,
  rest: string,
  more?: { parameters: Parameters; shelves: readonly number[] | 'all' },
) => Promise<T[]>;

/** Reads the cells of the actions that pass: from digests where they fit, and from the rows elsewhere. */
export async function cellReader(database: Database, filter: ActionFilter, columnUs?: number): Promise<CellReader> {
  const { type, scope, from = 0, to = Infinity } = filter;
  const fits = ({ first, end, grain_us }: Digest): boolean =>
    first * MINUTE_US >= from && end * MINUTE_US <= to && (columnUs === undefined || columnUs % grain_us === 0);
  const canUseDigests = givenIn(filter).every((name) => FILTERS_OF_DIGESTS.includes(name));
  const candidates = canUseDigests ? (await storedDigests(database)).filter(fits) : [];
  const { digests, gaps } = withFewGaps(await coverWith(database, candidates));

  const isChosen = `fingerprint IN (${digests.map(({ fingerprint }) => fingerprint).join()})`;
  // They may have been deleted since, or this statement may reach a replica that lacks them.
  const areThere =
    digests.length === 0
      ? 'false'
      : `(SELECT uniqExact(fingerprint) FROM digests WHERE ${IN_EVERY_DIGEST} AND ${isChosen}) = ${digests.length}`;
  return (figure, columns, rest, { parameters, shelves } = { parameters: {}, shelves: [] }) => {
    const { where, keys, measures } = cellsOf(columnUs ?? MINUTE_US)[figure];
    const fields = Object.entries({ ...keys, ...measures });
    return database.rows(
      `WITH ${areThere} AS are_there
       SELECT ${columns} FROM (
         SELECT type, ${fields.map(([name]) => `${figure}.${name} AS ${name}`).join()}
         FROM digests FINAL ARRAY JOIN ${figure}
         WHERE are_there AND ${isChosen} AND figure = '${figure}' AND ${shelves === 'all' ? 'true' : `shelf IN (${[0, ...shelves].join()})`}
           AND all_scopes = ${scope === undefined} AND ${whereActions({ type, scope })}
         UNION ALL
         SELECT type, ${fields.map(([, sql]) => sql).join()}
         FROM action_versions FINAL
         WHERE (${timeWithin(gaps)} OR NOT are_there) AND ${where} AND ${whereActions(filter)}
         GROUP BY ${['type', ...Object.values(keys)].join()}
       ) AS cell ${rest}`,
      { ...parametersOf(filter), ...parameters },
    );
  };
}

function withFewGaps({ digests, gaps }: Cover): Cover {
  if (gaps.length <= MOST_GAPS) return { digests, gaps };
  const rest = { first: gaps[MOST_GAPS - 1]!.first, end: END_OF_TIME };
  return { digests: digests.filter(({ end }) => end <= rest.first), gaps: [...gaps.slice(0, MOST_GAPS - 1), rest] };
}
