import { useEffect, useState } from 'preact/hooks';
import { api, call, type Schemas } from '../api';
import { asSentence } from '../lib/format';
import { enter } from '../lib/session';
import { Notice } from '../ui';

const failureCookie = 'headgate_oidc_failure';

export async function goToProvider(body: Schemas['ProviderRequest']) {
  const { url } = await call(api.POST('/v1/oidc/start', { body }));
  enter(url);
}

const readFailure = () => new URLSearchParams(document.cookie.replaceAll('; ', '&')).get(failureCookie);

/** Says, once, why the trip to the provider that led to this page failed. */
export function ProviderFailure() {
  const [failure] = useState(readFailure);
  useEffect(() => {
    document.cookie = `${failureCookie}=; path=/; max-age=0`;
  }, []);
  return failure ? <Notice tone="danger">{asSentence(failure)}</Notice> : null;
}
