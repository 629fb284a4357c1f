import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { createClient } from '@clickhouse/client';
import { freePort, knock, launch, scratchFolder } from './processes.js';

/** Resolves to the URL, with user and password. */
export async function startClickHouse() {
  const [port, password] = [await freePort(), randomBytes(8).toString('hex')];
  const front = launch(process.execPath, [
    join(import.meta.dirname, 'clickhouse-front.js'),
    scratchFolder(),
    port,
    password,
  ]);
  await front.until(() => knock(port));
  return `http://default:${password}@127.0.0.1:${port}`;
}

/** An empty database on the server, with a way to query it. */
export async function createDatabase(serverUrl) {
  const name = `test_${randomBytes(6).toString('hex')}`;
  const use = async (url, task) => {
    const client = createClient({ url });
    return task(client).finally(() => client.close());
  };
  await use(serverUrl, (client) => client.command({ query: `CREATE DATABASE ${name}` }));
  const url = new URL(name, serverUrl).href;
  return {
    url,
    query: (query) => use(url, async (client) => (await client.query({ query, format: 'JSONEachRow' })).json()),
  };
}

/** A way to the server at `url` that can be cut and mended. */
export async function cuttableLink(url) {
  const [target, linked] = [new URL(url), new URL(url)];
  linked.host = `127.0.0.1:${await freePort()}`;
  const sockets = new Set();
  const server = createServer((inner) => {
    const outer = connect(target.port, target.hostname);
    for (const [from, to] of [
      [inner, outer],
      [outer, inner],
    ]) {
      sockets.add(from);
      from
        .on('error', () => {})
        .on('close', () => (sockets.delete(from), to.destroy()))
        .pipe(to);
    }
  }).unref();
  const mend = () => once(server.listen(linked.port, '127.0.0.1'), 'listening');
  await mend();
  return {
    url: linked.href,
    mend,
    cut() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}

/** A way to the server at `url` on which a request that holds `text` is run, and never answered. */
export async function withholding(url, text) {
  const [target, linked] = [new URL(url), new URL(url)];
  linked.host = `127.0.0.1:${await freePort()}`;
  const server = createServer((inner) => {
    const outer = connect(target.port, target.hostname);
    inner
      .on('data', (bytes) => bytes.includes(text) && outer.unpipe(inner))
      .pipe(outer)
      .pipe(inner);
    for (const socket of [inner, outer])
      socket.on('error', () => {}).on('close', () => (inner.destroy(), outer.destroy()));
  }).unref();
  await once(server.listen(linked.port, '127.0.0.1'), 'listening');
  return linked.href;
}
