import { execSync } from 'node:child_process';
import { chromium } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';

const QUIET = ['--disable-gpu', '--disable-quic', '--disable-background-networking', '--disable-component-update'];

export function launch() {
  return chromium.launch({ executablePath: execSync('command -v chromium', { encoding: 'utf8' }).trim(), args: QUIET });
}

/** A tab on a daemon. `faults` gathers script errors, breaches of the policy, and requests to any other origin. */
export async function openTab(browser, url, hash = '') {
  const context = await browser.newContext({ colorScheme: 'dark' });
  onTestFinished(() => context.close());
  const page = await context.newPage();
  page.setDefaultTimeout(15_000);
  const faults = [];
  page.on('request', (request) => new URL(request.url()).origin === url || faults.push(request.url()));
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (message) => /Content.Security.Policy/i.test(message.text()) && faults.push(message.text()));
  await page.goto(`${url}/${hash}`);

  const role = (kind, name) => page.getByRole(kind, { name, exact: true });
  const click = (kind, name) => role(kind, name).click();
  const shows = (selector, text) =>
    expect.poll(async () => (await page.locator(selector).allTextContents()).join('|')).toContain(text);
  async function type(sql) {
    await role('textbox', 'SQL').press('ControlOrMeta+a');
    await page.keyboard.insertText(sql);
  }
  return { page, faults, role, click, shows, type };
}
