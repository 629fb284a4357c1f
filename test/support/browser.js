import { chromium } from 'playwright-core';
import { tool } from './tools.js';

const QUIET = [
  '--disable-gpu',
  '--disable-quic',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

export function launchBrowser() {
  const { command, env } = tool('chromium');
  // Chromium does not start as root with its sandbox on.
  return chromium.launch({ executablePath: command, env, args: QUIET, chromiumSandbox: process.getuid() !== 0 });
}

/** A page that notes each request and each error. `settled` waits until nothing on it is loading. */
export async function openPage(browser, options) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 900 }, ...options });
  const [requests, errors] = [[], []];
  page.on('request', (request) => requests.push(request.url()));
  page.on('pageerror', (error) => errors.push(error.message));
  page.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
  // While the page is busy this sleeps until it changes. Asking at every frame would take a core from the service.
  const isQuiet = `(async () => {
    for (let frame = 0; frame < 3; frame++) {
      await new Promise(requestAnimationFrame);
      if (document.querySelector('main')?.childElementCount && !document.querySelector('[aria-busy]')) continue;
      let observer;
      await new Promise((resolve) => {
        observer = new MutationObserver(resolve);
        observer.observe(document, { subtree: true, childList: true, attributes: true });
        AbortSignal.timeout(500).onabort = resolve;
      });
      observer.disconnect();
      return false;
    }
    return true;
  })()`;
  async function settled() {
    for (const end = Date.now() + 60_000; !(await page.evaluate(isQuiet));) {
      if (Date.now() > end) throw new Error(`the page never settled: ${errors.join()}`);
    }
  }
  const visit = (url) => page.goto(url).then(settled);
  return { page, requests, errors, settled, visit };
}
