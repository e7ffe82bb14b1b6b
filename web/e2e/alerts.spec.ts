import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import type { Page } from '@playwright/test';
import { button } from './controls';
import { test as base, expect, expectAccessible } from './fixtures';
import { type Mailbox, openMailbox } from './mailbox';
import type { Schemas } from './team';

interface Receiver {
  url: string;
  status: number;
  notices: { type: string; data: { url: string } }[];
}

const test = base.extend<{ receiver: Receiver }>({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
  receiver: async ({}, use) => {
    const receiver: Receiver = { url: '', status: 204, notices: [] };
    const server = createServer((request, response) => {
      void text(request).then((body) => {
        receiver.notices.push(JSON.parse(body) as Receiver['notices'][number]);
        response.writeHead(receiver.status).end();
      });
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    receiver.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/hook`;
    await use(receiver);
    server.close().closeAllConnections();
  },
});

const click = (page: Page, name: string) => button(page, name).last().click();

test('a channel’s test shows the receiver’s real answer', async ({ page, team, receiver }) => {
  await page.goto(`${team.url}/alerts`);
  await expect(page.getByText('No channel.')).toBeVisible();
  await page.getByRole('link', { name: 'Add a channel' }).click();
  await click(page, 'Add your first channel');
  await page.getByLabel('Name').fill('<i>on-call</i>');
  await page.getByLabel('URL').fill(receiver.url);
  await click(page, 'Create channel');
  await expect(page.getByRole('group', { name: 'Signing secret' })).toContainText('whsec_');
  await click(page, 'Done');
  await expect(page.getByRole('heading', { name: '<i>on-call</i>' })).toBeVisible();

  receiver.status = 404;
  await click(page, 'Send test');
  await expect(page.getByRole('alert')).toContainText('receiver answered 404 Not Found');
  await expectAccessible(page);
  receiver.status = 204;
  await click(page, 'Send test');
  await expect(page.getByText('The test notice was delivered.')).toBeVisible();
  expect(receiver.notices.map(({ type }) => type)).toEqual(['channel.test', 'channel.test']);
});

test('a bot’s secrets are kept, changed and cleared without being shown', async ({ page, team, receiver }) => {
  await page.goto(`${team.url}/alerts/channels`);
  await click(page, 'Add your first channel');
  await page.getByLabel('Name').fill('group');
  await page.getByLabel('Type').selectOption('Feishu or Lark');
  await page.getByLabel('Webhook URL').fill(receiver.url);
  await page.getByLabel('Signing secret').fill('the-secret');
  await expectAccessible(page);
  await click(page, 'Create channel');
  await click(page, 'Send test');
  await expect(page.getByRole('alert')).toContainText('no result code from Feishu');

  await click(page, 'Edit');
  await expect(page.getByLabel('Webhook URL')).toHaveValue('');
  await page.getByLabel('Stop signing').check();
  await click(page, 'Save');
  await expect(page.getByRole('alert')).toHaveCount(0);
  await click(page, 'Send test');
  await expect.poll(() => receiver.notices.map((notice) => 'sign' in notice)).toEqual([true, false]);
});

test('what a failed PagerDuty test owes is not shown as an alert', async ({ page, team, receiver }) => {
  const pager = { name: 'pager', type: 'pagerduty', url: receiver.url, routing_key: 'k'.repeat(32) };
  const { id } = await team.api<Schemas['Channel']>('POST', '/v1/channels', pager);
  receiver.status = 503;
  await team.api('POST', `/v1/channels/${id}/test`);
  await page.goto('/alerts/deliveries');
  await expect(page.getByRole('row', { name: /pager/ })).toContainText('Test resolved');
  await expect(page.getByRole('table').getByRole('link')).toHaveCount(0);
});

test('a webhook with a chat service’s URL draws a warning', async ({ page, team }) => {
  const url = 'https://oapi.dingtalk.com/robot/send?access_token=never-called';
  await team.api('POST', '/v1/channels', { name: 'group', type: 'webhook', url });
  await page.goto('/alerts/channels');
  await expect(page.getByText('This URL needs a channel of type dingtalk')).toBeVisible();
});

const withMail = test.extend<{ mailbox: Mailbox }>({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
  mailbox: async ({}, use) => {
    const mailbox = await openMailbox();
    await use(mailbox);
    mailbox.close();
  },
  settings: ({ mailbox }, use) => use({ HEADGATE_SMTP_URL: mailbox.url, HEADGATE_SMTP_FROM: 'headgate@example.com' }),
});

withMail('a recipient outside the team confirms by a button', async ({ page, team, mailbox, browser }) => {
  await team.api('POST', '/v1/channels', { name: 'mail', type: 'email', to: [team.email, 'ops@example.com'] });
  await page.goto('/alerts/channels');
  const pending = page.getByText('gets nothing until they confirm');
  await expect(pending).toContainText('ops@example.com');
  await expectAccessible(page);
  await click(page, 'Send again');
  await expect(page.getByText('Link sent to ops@example.com')).toBeVisible();

  const recipient = await browser.newPage();
  await recipient.goto(team.url + /\/confirm#\S+/.exec(mailbox.mails[1]!)![0]);
  await expect(recipient.getByText('“Acme” wants to send its alerts to ops@example.com')).toBeVisible();
  expect(await team.api('GET', '/v1/channels')).toMatchObject({
    items: [{ pending: [{ address: 'ops@example.com' }] }],
  });
  await click(recipient, 'Send me its alerts');
  await expect(recipient.getByRole('heading', { name: 'Confirmed' })).toBeVisible();
  await recipient.close();
  await page.reload();
  await expect(page.getByRole('heading', { name: 'mail' })).toBeVisible();
  await expect(pending).toHaveCount(0);
});

test('an alert fires, and its notice links to the incident', async ({ page, team, receiver }) => {
  await team.putPlan('shop', [{ name: 'per-user', by: ['user'], limit: 5, period: '1d' }]);
  const { secret } = await team.createKey({ name: 'storefront', plan: 'shop' });
  await team.api('POST', '/v1/channels', { name: 'on-call', type: 'webhook', url: receiver.url });
  await page.goto('/alerts');
  const alert = page.getByRole('listitem', { name: 'High reject rate' });
  await expect(alert).toContainText('Notifies on-call');
  await expect(alert).not.toContainText('No channel.');

  await team.check(secret, { user: '<b>ann</b>' }, 25);
  await expect(alert).toContainText('Firing');
  await expectAccessible(page);
  await expect.poll(() => receiver.notices).toMatchObject([{ type: 'alert.firing' }]);
  await page.goto(new URL(receiver.notices[0]!.data.url).pathname);
  await expect(page.getByRole('table', { name: 'Top rules' })).toContainText('per-user');
  await expect(page.getByRole('table', { name: 'Top subjects' })).toContainText('<b>ann</b>');
  await expect(page.getByRole('list', { name: 'History' })).toContainText('Notice queued for 1 channel');
  await expectAccessible(page);

  await page.getByRole('link', { name: 'Deliveries' }).click();
  await expect(page.getByRole('row', { name: /on-call/ })).toContainText('Delivered');
  await expectAccessible(page);
  await page.getByRole('link', { name: 'Alert firing' }).click();
  await expect(page.getByRole('row', { name: /High reject rate/ })).toContainText('Firing');
  await expectAccessible(page);
});

test('an alert is created, muted and deleted', async ({ page, team, expectStatus }) => {
  expectStatus(400);
  await page.goto('/alerts');
  await click(page, 'New alert');
  await page.getByLabel('Name').fill('Spikes');
  await page.getByLabel('Threshold').fill('7.5 %');
  await page.getByLabel('Window').fill('2s');
  await click(page, 'Create alert');
  await expect(page.getByLabel('Window')).toHaveAttribute('aria-invalid', 'true');
  await page.getByLabel('Window').fill('1m');
  await click(page, 'Create alert');
  const alert = page.getByRole('listitem', { name: 'Spikes' });
  await expect(alert).toContainText('Over 7.5% rejected in 1m');
  const { items } = await team.api<{ items: Schemas['Alert'][] }>('GET', '/v1/alerts');
  expect(items.find(({ name }) => name === 'Spikes')).toMatchObject({ threshold: 0.075, channels: null });

  await alert.getByRole('button', { name: 'Mute' }).click();
  await page.getByRole('dialog').getByRole('button', { name: 'Mute' }).click();
  await expect(alert).toContainText('Muted');
  await alert.getByRole('button', { name: 'Unmute' }).click();
  await expect(alert).toContainText('OK');
  await alert.getByRole('button', { name: 'Delete' }).click();
  await click(page, 'Delete alert');
  await expect(alert).toHaveCount(0);
});

test('a quota alert shows whose quota it is', async ({ page, team }) => {
  await team.putPlan('shop', [{ name: 'monthly', algorithm: 'calendar', limit: 5, period: 'month' }]);
  const { secret } = await team.createKey({ name: 'theirs', plan: 'shop', owner: 'globex' });
  await page.goto('/alerts');
  await click(page, 'New alert');
  await page.getByLabel('Name').fill('Nearly out');
  await click(page, 'Quota use');
  await click(page, 'Create alert');
  await expect(page.getByText('A quota is 80% used')).toBeVisible();
  await expect
    .poll(() => team.check(secret).then(() => team.api('GET', '/v1/incidents?state=reached')), { intervals: [200] })
    .toMatchObject({ items: [{ alert: 'Nearly out' }] });
  await page.goto('/alerts/incidents');
  await page.getByRole('link', { name: 'Nearly out' }).click();
  await expect(page.getByRole('link', { name: 'globex' })).toBeVisible();
  await expect(page.getByRole('list', { name: 'History' })).toContainText('Quota reached');
});

test('a viewer sees alerts and channels and cannot change them', async ({ page, team, receiver }) => {
  await team.api('POST', '/v1/channels', { name: 'on-call', type: 'webhook', url: receiver.url });
  await (await team.addMember('viewer')).useIn(page);
  for (const [path, name] of Object.entries({ '/alerts': 'High reject rate', '/alerts/channels': 'on-call' })) {
    await page.goto(path);
    await expect(page.getByRole('heading', { name })).toBeVisible();
    await expect(page.getByRole('main').getByRole('button')).toHaveCount(0);
  }
});

test('a channel that asks for statements gets each final one', async ({ page, team, receiver, moveClock }) => {
  await team.putPlan('paid', [{ name: 'daily', algorithm: 'calendar', period: 'day', limit: 100 }]);
  await team.check((await team.createKey({ name: 'theirs', plan: 'paid', owner: 'acme' })).secret);
  await team.api('POST', '/v1/channels', { name: 'invoices', type: 'webhook', url: receiver.url });
  await page.goto('/alerts/channels');
  await click(page, 'Edit');
  await page.getByLabel('Send final statements').check();
  await click(page, 'Save');
  await expect(page.getByText('Statements', { exact: true })).toBeVisible();

  await moveClock('2025-03-11T02:00:00Z');
  await (await team.logIn()).useIn(page);
  await expect.poll(() => receiver.notices).toMatchObject([{ type: 'statement.final' }]);
  await page.goto('/alerts/deliveries');
  await page.getByRole('link', { name: 'Final statement' }).click();
  await expect(page.getByRole('table', { name: 'Statements' })).toContainText('acme');
});
