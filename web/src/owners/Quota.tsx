import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import type { Query, Schemas } from '../api';
import { Cycles } from '../billing/Cycles';
import { Counters, useStanding } from '../decisions/Counters';
import { ResetDialog } from '../decisions/ResetDialog';
import { useSession } from '../lib/session';
import { spansOwners } from '../plans/model/draft';
import { PlanLink } from '../shared/links';
import { Button, Card, Loaded } from '../ui';

/**
 * An owner's counters on the plan of one of its keys. It reloads when the terms change. Counters that all owners
 * share get a card of their own, since they can reject this owner's checks but are not this owner's use.
 */
export function Quota({ through, terms }: { through: Schemas['Key']; terms?: Schemas['Owner'] | null }) {
  const standing = useStanding({ keyId: through.id, check: {}, everyRule: true }, [through.plan, terms]);
  const counters = standing.data?.rules ?? [];
  const shared = counters.filter(spansOwners);
  return (
    <>
      {standing.data && <Cycles standing={standing.data} />}
      <CountersCard
        title={
          <>
            Usage against quota on <PlanLink plan={through.plan} />
          </>
        }
        description="Counters for single users or endpoints are under Decisions."
        keyId={through.id}
        standing={standing}
        counters={counters.filter((counter) => !spansOwners(counter))}
      />
      {shared.length > 0 && (
        <CountersCard
          title={
            <>
              Limits across all owners on <PlanLink plan={through.plan} />
            </>
          }
          description="What all owners have used together. A reset here is a reset for all of them."
          keyId={through.id}
          standing={standing}
          counters={shared}
        />
      )}
    </>
  );
}

interface CountersCardProps {
  title: ComponentChildren;
  description: string;
  keyId: string;
  standing: Query<Schemas['Standing']>;
  /** The counters of the standing that this card shows. */
  counters: Schemas['RuleStanding'][];
}

function CountersCard({ title, description, keyId, standing, counters }: CountersCardProps) {
  const { canEdit } = useSession();
  const [resetting, setResetting] = useState(false);
  const reset = (
    <Button small icon="refresh" onClick={() => setResetting(true)}>
      Reset
    </Button>
  );
  return (
    <Card flush title={title} description={description} actions={canEdit && counters.length > 0 && reset}>
      <Loaded query={standing}>
        {(data) => (
          <Counters
            standing={{ ...data, rules: counters }}
            none="No rule of this plan has one counter for each owner."
          />
        )}
      </Loaded>
      {resetting && (
        <ResetDialog
          of={{ keyId, check: {}, everyRule: true }}
          rules={counters}
          onChange={standing.refresh}
          onClose={() => setResetting(false)}
        />
      )}
    </Card>
  );
}
