// Reads the actions that packages/query/outliers.ts compares.
import type { Database, QueryParameters } from '../clickhouse/index.ts';
import {
  type ActionFilter,
  MAX_COMPARED,
  type Outliers,
  SLOW_PERCENTILE,
  type Selection,
  compareCases,
  givenIn,
  parametersOf,
  selectionFor,
  whereActions,
} from '../query/index.ts';
import { quantileLevel } from '../statistics/index.ts';
import { CASE, type StoredCase, toCases } from './cases.ts';
import { currentFor, fewCurrent } from './current.ts';

type Division = Pick<Outliers, 'selection' | 'slow' | 'others'>;

export async function readOutliers(database: Database, filter: ActionFilter, given: Selection): Promise<Outliers> {
  const division = await divide(database, filter, given);
  const { selection, slow, others } = division;
  if (slow === 0 || others === 0) return { ...division, findings: [] };

  const isSlow = isSelected(selection);
  const isSampled = `cityHash64(time, source, id) % if(${isSlow}, ${slow}, ${others}) < ${MAX_COMPARED}`;
  const [sample] = await database.rows<Record<'slow' | 'others', StoredCase[]>>(
    `SELECT groupArrayIf(${CASE}, ${isSlow}) AS slow, groupArrayIf(${CASE}, NOT ${isSlow}) AS others
     FROM ${fewCurrent(`${isMeasured(filter)} AND ${isSampled}`)}`,
    parametersWith(filter, selection),
  );
  return { ...division, ...compareCases(toCases(sample!.slow), toCases(sample!.others)) };
}

/** Which actions count as slow, and how many are on each side. */
async function divide(database: Database, filter: ActionFilter, given: Selection): Promise<Division> {
  const actions = (await currentFor(database, filter))(isMeasured(filter));
  if (givenIn(given).length > 0) {
    const selection = selectionFor(given, 0);
    const [counts] = await database.rows<Omit<Division, 'selection'>>(
      `SELECT countIf(${isSelected(selection)}) AS slow, count() - slow AS others FROM ${actions}`,
      parametersWith(filter, selection),
    );
    return { selection, ...counts! };
  }
  // The latencies are kept, so that one scan gives both the percentile and the counts.
  const [found] = await database.rows<Record<'usual_us' | 'slow' | 'others', number>>(
    `SELECT usual_us, arrayCount(us -> us > usual_us, latencies) AS slow, length(latencies) - slow AS others FROM (
       SELECT groupArray(latency_us) AS latencies,
         greatest(0, arrayReduce('quantileExact(${quantileLevel(SLOW_PERCENTILE)})', latencies)) AS usual_us
       FROM ${actions}
     )`,
    parametersOf(filter),
  );
  const { usual_us, ...counts } = found!;
  return { selection: selectionFor(given, usual_us), ...counts };
}

function isMeasured(filter: ActionFilter): string {
  return `status = 'complete' AND ${whereActions(filter)}`;
}

/** The filter may have parameters of the same names, so these have a prefix. */
function isSelected(selection: Selection): string {
  return `ifNull(${whereActions(selection).replaceAll('{', '{slow_')}, false)`;
}

function parametersWith(filter: ActionFilter, selection: Selection): QueryParameters {
  const prefixed = Object.entries(parametersOf(selection)).map(([name, value]) => [`slow_${name}`, value] as const);
  return { ...parametersOf(filter), ...Object.fromEntries(prefixed) };
}
