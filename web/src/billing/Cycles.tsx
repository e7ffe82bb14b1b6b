import type { Schemas } from '../api';
import { PlanLink } from '../shared/links';
import { Card } from '../ui';
import { cycleOf } from './cycle';
import { CycleBar } from './CycleBar';

/** An owner's present cycles on one plan. A node that answers alone does not know how they are split. */
export function Cycles({ standing: { plan, rules, degraded } }: { standing: Schemas['Standing'] }) {
  const bars = rules.flatMap((counter) => {
    const cycle = cycleOf(counter);
    return cycle ? [<CycleBar key={counter.name} counter={counter} cycle={cycle} />] : [];
  });
  if (degraded || bars.length === 0) return null;
  return (
    <Card
      title={
        <>
          This cycle on <PlanLink plan={plan} />
        </>
      }
      description="As the counters stand. After a reset they show less than the statement."
    >
      {bars}
    </Card>
  );
}
