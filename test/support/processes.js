// Child processes, ports and waiting, for the tests that run real servers.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const running = new Set();
const folders = [];
process.on('exit', cleanUp);

/** Ends every process and removes every folder that this process has made. */
export function cleanUp() {
  for (const child of running) child.kill('SIGKILL');
  for (const folder of folders.splice(0)) rmSync(folder, { recursive: true, force: true, maxRetries: 10 });
}

export function scratchFolder() {
  folders.push(mkdtempSync(join(tmpdir(), 'precursor-')));
  return folders.at(-1);
}

export function launch(command, args, options = {}) {
  const child = spawn(command, args, options);
  running.add(child);
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
  const exited = once(child, 'close').then(([code, signal]) => {
    running.delete(child);
    return { code, signal, ...output };
  });
  return {
    child,
    output,
    exited,
    stop(signal = 'SIGTERM') {
      child.kill(signal);
      return exited;
    },
    /** Waits for `check`, and gives up at once if the process ends first. */
    until: (check) =>
      eventually(check, {
        giveUp: () => !running.has(child),
        context: () => `${command} said:\n${(output.stdout + output.stderr).slice(-3000)}`,
      }),
  };
}

/** Repeats `check` until it stops throwing. The deadline only keeps a failure from hanging. */
export async function eventually(
  check,
  { giveUp = () => false, context = () => '', deadlineMs = Number(process.env.DEADLINE_MS ?? 180_000) } = {},
) {
  const start = Date.now();
  // A check costs a query or a process, and so slows what it waits for. The longer the wait, the rarer the checks.
  const pause = () => sleep(Math.min(1000, 150 + (Date.now() - start) / 4));
  for (const end = start + deadlineMs; ; await pause()) {
    try {
      return await check();
    } catch (error) {
      if (!giveUp() && Date.now() < end) continue;
      error.message += `\n${context()}`;
      throw error;
    }
  }
}

/** Below the range for outgoing connections, so nothing takes the port while its server restarts. */
export async function freePort() {
  for (;;) {
    const port = 12_000 + Math.floor(Math.random() * 20_000);
    if (await isFree(port)) return port;
  }
}

export async function isFree(port) {
  const server = createServer().listen(port, '127.0.0.1');
  try {
    await once(server, 'listening');
  } catch {
    return false;
  }
  await once(server.close(), 'close');
  return true;
}

export async function knock(port) {
  const socket = connect(port, '127.0.0.1');
  await once(socket, 'connect');
  socket.destroy();
}
