import { useState } from 'preact/hooks';
import { api, call, type Schemas, usePagedQuery } from '../api';
import { useSession } from '../lib/session';
import { Button, Card, Loaded, Pager } from '../ui';
import { AddCredit, VoidGrant } from './GrantDialogs';
import { GrantTable } from './GrantTable';

function useGrants(owner: string) {
  const load = (cursor?: string) =>
    call(api.GET('/v1/owners/{owner}/grants', { params: { path: { owner }, query: { cursor, limit: 10 } } }));
  return usePagedQuery(load, [owner], { poll: 5000 });
}

/** `rules` are those of the owner's plans that take credits. Without any, only earlier grants are shown. */
export function Grants({ owner, rules }: { owner: string; rules: string[] }) {
  const { canEdit } = useSession();
  const grants = useGrants(owner);
  const [open, setOpen] = useState<'add' | Schemas['Grant']>();
  if (rules.length === 0 && !grants.data?.items.length && !grants.error) return null;

  const callbacks = { onChange: grants.refresh, onClose: () => setOpen(undefined) };
  const add = (
    <Button small icon="plus" onClick={() => setOpen('add')}>
      Add credit
    </Button>
  );
  return (
    <Card
      flush
      title="Credit"
      description="Spent once the cycle’s limit is used. It outlives cycles and changes of plan."
      actions={canEdit && rules.length > 0 && add}
    >
      <Loaded query={grants}>
        {({ items }) =>
          items.length > 0 ? (
            <GrantTable grants={items} onVoid={setOpen} />
          ) : (
            <p class="muted card-body">This owner has been given no credit.</p>
          )
        }
      </Loaded>
      <Pager paging={grants.paging} />
      {open === 'add' && <AddCredit owner={owner} rules={rules} {...callbacks} />}
      {typeof open === 'object' && <VoidGrant grant={open} {...callbacks} />}
    </Card>
  );
}
