import { useState } from 'preact/hooks';
import type { Schemas } from '../api';
import { Counters, useStanding } from '../decisions/Counters';
import { ResetDialog } from '../decisions/ResetDialog';
import { useSession } from '../lib/session';
import { PlanLink } from '../shared/links';
import { Button, Card, Loaded } from '../ui';

/** An owner's own counters on the plan of one of its keys. It reloads when the terms change. */
export function Quota({ through, terms }: { through: Schemas['Key']; terms?: Schemas['Owner'] | null }) {
  const { canEdit } = useSession();
  const [resetting, setResetting] = useState(false);
  const standing = useStanding(through.id, {}, [through.plan, terms]);
  const rules = standing.data?.rules ?? [];
  return (
    <Card
      flush
      title={
        <>
          Usage against quota on <PlanLink plan={through.plan} />
        </>
      }
      description="Counters for single users or endpoints are under Decisions."
      actions={
        canEdit &&
        rules.length > 0 && (
          <Button small icon="refresh" onClick={() => setResetting(true)}>
            Reset
          </Button>
        )
      }
    >
      <Loaded query={standing}>
        {(data) => <Counters standing={data} none="No rule of this plan counts all of an owner’s checks." />}
      </Loaded>
      {resetting && (
        <ResetDialog
          keyId={through.id}
          check={{}}
          rules={rules}
          onChange={standing.refresh}
          onClose={() => setResetting(false)}
        />
      )}
    </Card>
  );
}
