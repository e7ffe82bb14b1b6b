import { useState } from 'preact/hooks';
import { api, call, useQuery } from '../api';
import { formatDateTime } from '../lib/format';
import { useSession } from '../lib/session';
import { OwnerLink, ownerPath, PlanLink } from '../shared/links';
import { metaFact } from '../shared/Meta';
import { Snippets } from '../shared/Snippets';
import { DecisionsButton, Traffic } from '../shared/Traffic';
import { Unavailable } from '../shared/Unavailable';
import { Button, Card, Facts, Notice, PageHeader, Time } from '../ui';
import { attrLines } from './draft';
import { TenantHeader } from './Imported';
import { EditKey, RevokeKey, RotateKey } from './KeyDialogs';
import { hasExpired, hintOf, KeyStatus, LastUse, withLastUse } from './KeyTable';

const back = { href: '/keys', label: 'Keys' };
const dialogs = { edit: EditKey, rotate: RotateKey, revoke: RevokeKey };

async function loadKey(id: string) {
  const [key] = await withLastUse([await call(api.GET('/v1/keys/{id}', { params: { path: { id } } }))]);
  return key;
}

const listFact = (lines: string[] = []) =>
  lines.length > 0
    ? lines.map((line) => (
        <div key={line} class="mono">
          {line}
        </div>
      ))
    : undefined;

export function KeyPage({ id }: { id: string }) {
  const { canEdit, me } = useSession();
  const query = useQuery(() => loadKey(id), [id], { poll: 10_000 });
  const [open, setOpen] = useState<keyof typeof dialogs>();
  const key = query.data;
  if (!key) return <Unavailable noun="Key" query={query} back={back} />;

  const OpenDialog = open && dialogs[open];
  const actions = (
    <>
      <DecisionsButton of={{ key: id }} />
      {canEdit && !key.revoked_at && (
        <>
          <Button icon="edit" onClick={() => setOpen('edit')}>
            Edit
          </Button>
          <Button icon="refresh" onClick={() => setOpen('rotate')}>
            Rotate
          </Button>
          <Button icon="trash" onClick={() => setOpen('revoke')}>
            Revoke
          </Button>
        </>
      )}
    </>
  );
  return (
    <>
      <PageHeader
        title={key.name}
        description={<code>{key.id}</code>}
        back={back}
        badge={<KeyStatus of={key} />}
        actions={actions}
      />
      {key.revoked_at && (
        <Notice tone="neutral">Revoked on {formatDateTime(key.revoked_at)}. Its usage is kept.</Notice>
      )}
      {!key.revoked_at && hasExpired(key) && (
        <Notice tone="warning">This key has expired, so its checks are refused. A later expiry brings it back.</Notice>
      )}
      {!key.revoked_at && !key.enabled && (
        <Notice tone="warning">This key is disabled, so its checks are refused. Edit it to enable it again.</Notice>
      )}
      <Card>
        <Facts
          facts={{
            Plan: <PlanLink plan={key.plan} />,
            Owner: key.owner === id ? <a href={ownerPath(id)}>The key itself</a> : <OwnerLink owner={key.owner} />,
            Secret: <code>{hintOf(key)}</code>,
            'Last used': <LastUse at={key.lastUse} />,
            Created: <Time at={key.created_at} />,
            Expires: <Time at={key.expires_at} />,
            'May report load': key.reports_load ? 'Yes' : undefined,
            Attributes: listFact(attrLines(key.attrs)),
            'Allowed addresses': listFact(key.allowed_ips),
            Metadata: metaFact(key.meta),
          }}
        />
        {!key.hint && !key.revoked_at && <TenantHeader tenant={me.tenant.id} />}
      </Card>
      <Traffic of={{ key: id }} />
      {!key.revoked_at && (
        <Card title="Use this key" description="Put its secret in the environment variable HEADGATE_KEY.">
          <Snippets tenant={key.hint ? undefined : me.tenant.id} />
        </Card>
      )}
      {OpenDialog && <OpenDialog of={key} onChange={query.refresh} onClose={() => setOpen(undefined)} />}
    </>
  );
}
