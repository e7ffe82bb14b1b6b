import { randomUUID } from 'node:crypto';
import type { Page } from '@playwright/test';
import type { components } from '../src/api/schema';

export type Schemas = components['schemas'];

export const password = 'a long enough password';
export const markup = '<img src=x onerror=alert(1)>';
export const freshEmail = () => `${randomUUID().slice(0, 8)}@example.com`;

function send(url: string, method: string, bearer?: string, body?: unknown) {
  const headers = { 'Content-Type': 'application/json', ...(bearer && { Authorization: `Bearer ${bearer}` }) };
  return fetch(url, { method, headers, body: JSON.stringify(body) });
}

/** A member of a team, acting through the API. */
export class Team {
  private constructor(
    readonly url: string,
    readonly email: string,
    private token?: string,
  ) {}

  static signUp(url: string, tenant = 'Acme'): Promise<Team> {
    const email = freshEmail();
    return new Team(url, email).signIn('/v1/signup', { email, password, tenant });
  }

  /** Signs in again, as after a jump of the clock. */
  logIn(): Promise<Team> {
    return this.signIn('/v1/login', { email: this.email, password });
  }

  private async signIn(path: string, body: object): Promise<Team> {
    this.token = (await this.api<{ token: string }>('POST', path, body)).token;
    return this;
  }

  /** Throws unless the answer is a success. */
  async api<T = unknown>(method: string, path: string, body?: unknown): Promise<T> {
    const response = await send(this.url + path, method, this.token, body);
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${text}`);
    return (text ? JSON.parse(text) : undefined) as T;
  }

  putPlan(name: string, rules: Schemas['Rule'][]) {
    return this.api<Schemas['Plan']>('PUT', `/v1/plans/${name}`, { rules });
  }

  createKey(fields: Schemas['KeyFields']) {
    return this.api<Schemas['IssuedKey']>('POST', '/v1/keys', fields);
  }

  /** Sends a check `times` times, and returns the statuses. */
  async check(secret: string, check: object = {}, times = 1): Promise<number[]> {
    const statuses = [];
    while (statuses.length < times) {
      const response = await send(`${this.url}/v1/check`, 'POST', secret, check);
      await response.arrayBuffer();
      statuses.push(response.status);
    }
    return statuses;
  }

  /** Invites a new member, who joins. */
  async addMember(role: Schemas['Role']): Promise<Team> {
    const email = freshEmail();
    const { secret } = await this.api<{ secret: string }>('POST', '/v1/invitations', { email, role });
    return new Team(this.url, email).signIn('/v1/join', { secret, password });
  }

  /** Signs the browser in as this member. The next `page.goto` shows it. */
  async useIn(page: Page) {
    const login = await page.request.post(`${this.url}/v1/login?cookie=true`, {
      data: { email: this.email, password },
    });
    if (!login.ok()) throw new Error(`login: ${await login.text()}`);
    await page.addInitScript((origin) => {
      if (location.origin === origin) localStorage.setItem('headgate.signed-in', 'true');
    }, this.url);
  }
}
