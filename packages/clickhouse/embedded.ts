import { randomUUID } from 'node:crypto';
import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import {
  type ClickHouseClient,
  type ClickHouseClientConfigOptions,
  type ClickHouseSettings,
  createClient,
} from '@clickhouse/client';
import pLimit from 'p-limit';
import { ComponentError } from '../health/index.ts';
import { Database, QUIET, type QueryParameters, type Statement } from './database.ts';
import { clickHouseError, errorType } from './errors.ts';
import { bindParameters, sqlString } from './parameters.ts';
import type { BinaryTable } from './row-binary.ts';
import { SETTINGS } from './settings.ts';

/** Its partition, its first and last block, and how often it has been merged. A mutation adds a number. */
const INSERTED_PART = /^[^_]+_(\d+)_\1_0(?:_\d+)?$/;

/** Each call gives a connection of its own. Statements on one connection run one at a time. */
export async function openEmbedded(folder: string, settings?: ClickHouseSettings): Promise<Database> {
  const { createChdbConnection } = await import('chdb/connection').catch((cause: unknown) => {
    const message = 'the embedded ClickHouse (chdb) is not installed, or not built for this system; use --clickhouse';
    throw new Error(message, { cause });
  });
  const path = resolve(join(folder, 'clickhouse'));
  mkdirSync(path, { recursive: true, mode: 0o700 });
  try {
    const connection = createChdbConnection({ path }) as unknown as ClickHouseClientConfigOptions['connection'];
    restoreCrashSignals();
    const client = createClient({ ...QUIET, connection });
    // They last as long as the connection, and sending them with each statement would double the cost of a small one.
    await client.command({ query: 'SELECT 1', clickhouse_settings: { ...SETTINGS, ...settings } });
    return new EmbeddedDatabase(`ClickHouse in ${folder}`, client, resolve(folder));
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code !== 'CHDB_CONNECTION') throw cause;
    throw new Error(`the data folder ${folder} cannot be opened; is another precursor using it?`, { cause });
  }
}

/**
 * The engine catches these, and then sleeps for five minutes to let its own report be written. A process that is out of
 * heap would hold its port and its folder all that time. Node restores a signal's default as its last listener goes.
 */
function restoreCrashSignals(): void {
  const listener = (): void => {};
  for (const signal of ['SIGABRT', 'SIGSEGV', 'SIGBUS', 'SIGILL', 'SIGFPE'])
    process.on(signal, listener).off(signal, listener);
}

/**
 * chdb 3.4.0 ignores an error from write(2). If the disk fills during an insert, the insert succeeds
 * and leaves a part that cannot be read. So each new part is checked before its insert counts as done.
 */
class EmbeddedDatabase extends Database {
  /** By table, the last block whose part has been checked. */
  readonly #checked = new Map<string, number>();
  readonly #folders = new Map<string, string>();
  readonly #scratch: string;
  /** A statement that waited inside the engine would hold one of Node's four threads for I/O. */
  readonly #inTurn = pLimit(1);

  constructor(name: string, client: ClickHouseClient, folder: string) {
    super(name, client);
    // ClickHouse would read these characters in a file's name as a pattern.
    this.#scratch = /[*?{}]/.test(folder) ? join(tmpdir(), `precursor-${randomUUID()}`) : join(folder, 'insert.tmp');
  }

  override async command(query: string, parameters?: QueryParameters): Promise<void> {
    await super.command(bindParameters(query, parameters));
  }

  override async insert<T>(table: string, items: readonly T[], encode: (item: T) => object): Promise<void> {
    await super.insert(table, items, encode);
    if (items.length > 0) await this.#checkNewParts(table);
  }

  override async insertSelect(table: string, columns: string, select: string): Promise<void> {
    await super.insertSelect(table, columns, select);
    await this.#checkNewParts(table);
  }

  override async insertBinary<T>(table: BinaryTable<T>, items: readonly T[]): Promise<void> {
    await super.insertBinary(table, items);
    if (items.length > 0) await this.#checkNewParts(table.name);
  }

  protected override async select<T>(query: string, parameters: QueryParameters | undefined): Promise<T[]> {
    return super.select(bindParameters(query, parameters), undefined);
  }

  protected override run<T>(statement: Statement<T>): Promise<T> {
    return this.#inTurn(() => super.run(statement));
  }

  /** chdb decodes a request's body as UTF-8, which would corrupt these bytes. Only one caller writes at a time. */
  protected override async sendBinary(insert: string, bytes: Buffer): Promise<void> {
    try {
      this.#writeScratch(bytes);
      await this.command(`${insert} FROM INFILE ${sqlString(this.#scratch)} FORMAT RowBinary`);
    } finally {
      rmSync(this.#scratch, { force: true });
    }
  }

  /** It takes milliseconds. Under load, each step of an asynchronous write would wait longer for the event loop. */
  #writeScratch(bytes: Buffer): void {
    try {
      rmSync(this.#scratch, { force: true });
      writeFileSync(this.#scratch, bytes, { mode: 0o600, flag: 'wx' });
    } catch (error) {
      throw clickHouseError(this.name, error);
    }
  }

  async #checkNewParts(table: string): Promise<void> {
    for (const { name, block } of await this.#newParts(table)) {
      if (!(await this.#isWhole(table, name))) {
        await this.command(`ALTER TABLE ${table} DROP PART '${name}'`);
        throw new ComponentError('clickhouse', 'disk_full', `${this.name}: a write was cut short; is the disk full?`);
      }
      this.#checked.set(table, block);
    }
  }

  /** From the table's folder, since asking system.parts takes as long as a small insert. Some may have been merged since. */
  async #newParts(table: string): Promise<{ name: string; block: number }[]> {
    if (!this.#folders.has(table)) {
      const [found] = await this.rows<{ folder: string }>(
        `SELECT data_paths[1] AS folder FROM system.tables WHERE database = currentDatabase() AND name = '${table}'`,
      );
      this.#folders.set(table, found!.folder);
    }
    return readdirSync(this.#folders.get(table)!)
      .map((name) => ({ name, block: Number(INSERTED_PART.exec(name)?.[1]) }))
      .filter(({ block }) => block > (this.#checked.get(table) ?? 0))
      .sort((a, b) => a.block - b.block);
  }

  async #isWhole(table: string, part: string): Promise<boolean> {
    try {
      const check = `CHECK TABLE ${table} PART '${part}' SETTINGS check_query_single_value_result = 1`;
      return (await this.bytes(check, 'TSV')).toString().trim() === '1';
    } catch (error) {
      // It has just been merged, so it could be read.
      if (errorType(error) === 'NO_SUCH_DATA_PART') return true;
      throw error;
    }
  }
}
