// A real browser, for the pages that the command serves.
import { execFileSync } from 'node:child_process';
import { type Browser, chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { until } from './project.ts';

let browser: Browser;
beforeAll(async () => {
  browser = await chromium.launch({
    executablePath: execFileSync('sh', ['-c', 'command -v chromium'], { encoding: 'utf8' }).trim(),
    args: [
      '--disable-gpu',
      '--disable-quic',
      '--disable-background-networking',
      '--disable-component-update',
      '--disable-sync',
    ],
  });
}, 60_000);
afterAll(() => browser.close());

/** Opens the URL that a command prints. Any error in the page, and any request beyond this machine, fails the test. */
export async function open(command, { stream = 'stdout', width = 1280, height = 800 } = {}) {
  const url = () => /http:\/\/127\.0\.0\.1:\d+\/\w{48}\//.exec(command.output[stream])?.[0];
  await until(url);
  const page = await browser.newPage({
    viewport: { width, height },
    permissions: ['clipboard-read', 'clipboard-write'],
  });
  const faults = [];
  page.on('pageerror', (error) => faults.push(error)).on('dialog', (dialog) => faults.push(dialog.message()));
  page.on('console', (message) => /Content Security/.test(message.text()) && faults.push(message.text()));
  page.on('request', (request) => new URL(request.url()).hostname !== '127.0.0.1' && faults.push(request.url()));
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  await page.goto(url());
  return page;
}

export const sees = (page, selector, text) => page.locator(selector).filter({ hasText: text }).first().waitFor();
export const press = (page, name) => page.getByRole('button', { name, exact: true }).click();
export const visit = (page, name) => page.getByRole('navigation').getByRole('link', { name, exact: true }).click();

/** Nothing may stick out of the window. With SCREENSHOTS=FOLDER, the page is also saved there, light and dark. */
export async function look(page, name) {
  const outside = await page.evaluate(() =>
    [...document.querySelectorAll('body, button, input, select, h1, h2, .view')]
      .filter(
        (one) =>
          one.getBoundingClientRect().right > innerWidth || (one === document.body && one.scrollWidth > innerWidth),
      )
      .map((one) => one.outerHTML.slice(0, 80)),
  );
  expect(outside).toEqual([]);
  const folder = process.env.SCREENSHOTS;
  for (const colorScheme of folder ? ['dark', 'light'] : []) {
    await page.emulateMedia({ colorScheme });
    await page.screenshot({ path: `${folder}/${name}-${colorScheme}.png` });
  }
}
