import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import Provider from 'oidc-provider';

const client = { client_id: 'headgate', client_secret: randomUUID() };
const hour = 3600;

export interface TestProvider {
  /** Variables for Headgate. */
  settings: Record<string, string>;
  /** Until it has this client, the provider answers everything with a 503. */
  register: (headgateUrl: string) => void;
  stop: () => void;
}

/** Runs the npm package oidc-provider, with a login page that takes any address. */
export async function startProvider(): Promise<TestProvider> {
  let provider: Provider | undefined;
  const server = createServer((request, response) => {
    if (!provider) response.writeHead(503).end();
    else if (request.url === '/favicon.ico') response.writeHead(204).end();
    else if (request.url?.startsWith('/interaction/')) void logIn(provider, request, response);
    else void provider.callback()(request, response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  // Headgate is at 127.0.0.1, so the browser takes this for another site, and applies SameSite.
  const issuer = `http://localhost:${(server.address() as AddressInfo).port}`;
  return {
    settings: {
      HEADGATE_OIDC_ISSUER: issuer,
      HEADGATE_OIDC_CLIENT_ID: client.client_id,
      HEADGATE_OIDC_CLIENT_SECRET: client.client_secret,
    },
    register: (headgateUrl) => (provider = configure(issuer, `${headgateUrl}/v1/oidc/callback`)),
    stop: () => server.close().closeAllConnections(),
  };
}

function configure(issuer: string, redirectUri: string) {
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  return new Provider(issuer, {
    clients: [{ ...client, redirect_uris: [redirectUri] }],
    pkce: { required: () => true },
    claims: { email: ['email', 'email_verified'] },
    findAccount: (_, id) => ({ accountId: id, claims: () => ({ sub: id, email: id, email_verified: true }) }),
    jwks: { keys: [privateKey.export({ format: 'jwk' })] },
    cookies: { keys: [randomUUID()] },
    ttl: { AccessToken: hour, Grant: hour, IdToken: hour, Interaction: hour, Session: hour },
    // The package's own pages load a font from the internet.
    features: { devInteractions: { enabled: false } },
    renderError: (context, error) => void (context.body = error),
  });
}

const loginPage = `<!doctype html><title>Provider</title><form method="post">
  <label>Company address <input name="email"></label><button>Allow</button><button name="deny" value="1">Deny</button>
</form>`;

async function logIn(provider: Provider, request: IncomingMessage, response: ServerResponse) {
  if (request.method === 'GET') return void response.writeHead(200, { 'Content-Type': 'text/html' }).end(loginPage);
  const form = new URLSearchParams(await text(request));
  if (form.has('deny')) return provider.interactionFinished(request, response, { error: 'access_denied' });
  const accountId = form.get('email')!;
  const grant = new provider.Grant({ accountId, clientId: client.client_id });
  grant.addOIDCScope('openid email');
  const consent = { grantId: await grant.save() };
  return provider.interactionFinished(request, response, { login: { accountId }, consent });
}
