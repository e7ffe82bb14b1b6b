import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { expect, type Page } from '@playwright/test';
import type Axe from 'axe-core';
import { loading } from './controls';

/** Exists in the page, once `axeSource` has run there. */
declare const axe: typeof Axe;

const axeSource = readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8');

/** Fails on serious axe findings, and if the page scrolls sideways. */
export async function expectAccessible(page: Page) {
  await expectNoFindings(page, {});
  const overflow = () => page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
  await expect.poll(overflow, `overflow at ${page.url()}`).toBeLessThanOrEqual(0);
}

/** Runs only the rules that look at colours, which are all that a theme changes. */
export function expectReadableColors(page: Page) {
  return expectNoFindings(page, { runOnly: ['color-contrast', 'link-in-text-block'] });
}

async function expectNoFindings(page: Page, options: Axe.RunOptions) {
  await expect(loading(page)).toHaveCount(0);
  if (!(await page.evaluate(() => 'axe' in window))) await page.evaluate(`${axeSource}; undefined`);
  expect(await page.evaluate(seriousFindings, options), `axe findings at ${page.url()}`).toEqual([]);
}

/** Runs in the page. Describing the elements that pass, and sending them out of it, would take longer than the scan. */
async function seriousFindings(options: Axe.RunOptions): Promise<string[]> {
  const { violations } = await axe.run({ ...options, resultTypes: ['violations'] });
  return violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}`));
}
