import { expect, type Page } from '@playwright/test';
import { button } from './controls';
import type { Schemas, Team } from './team';

export const perUser = { name: 'per-user', by: ['user'], limit: 2, period: '1h' };
export const overall = { name: 'overall', limit: 1000, period: '1s' };

export const tab = (page: Page, name: string) =>
  page.getByRole('navigation', { name: 'Plan', exact: true }).getByRole('link', { name });
export const rule = (page: Page, name: string) => page.getByRole('group', { name: `Rule ${name}` });
export const openRule = (page: Page, name: string) => rule(page, name).getByRole('button').first().click();
export const openSection = (page: Page, title: string) =>
  page.getByRole('button', { name: new RegExp(`^${title}`) }).click();
export const stored = (team: Team, name = 'free') => team.api<Schemas['Plan']>('GET', `/v1/plans/${name}`);

export async function expectSaved(page: Page, version: number) {
  await expect(page.getByText(`Saved as version ${version}.`)).toBeVisible();
}

export async function save(page: Page, version: number) {
  await button(page, 'Save').click();
  await expectSaved(page, version);
}
