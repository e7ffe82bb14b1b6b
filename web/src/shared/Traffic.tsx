import { api, call, useQuery } from '../api';
import { formatNumber, formatPercent, plural, shareOf } from '../lib/format';
import { rangeOptions, rangeStart } from '../lib/range';
import { href, useUrlState } from '../lib/url';
import { Card, Empty, LinkButton, Loaded, Segmented } from '../ui';
import { UsageChart } from '../ui/TimeChart';

type Whose = { key: string } | { owner: string };

const useRange = () => useUrlState({ range: '1h' });

/** Leads to the decisions behind the chart below. */
export function DecisionsButton({ of }: { of: Whose }) {
  const [{ range }] = useRange();
  return (
    <LinkButton icon="decisions" href={href('/decisions', { ...of, range })}>
      Decisions
    </LinkButton>
  );
}

/** The checks of one key or one owner over time. */
export function Traffic({ of }: { of: Whose }) {
  const [{ range }, setRange] = useRange();
  const load = () => call(api.GET('/v1/usage', { params: { query: { ...of, from: rangeStart(range) } } }));
  const usage = useQuery(load, [of, range], { poll: 5000 });
  const { checks = 0, rejected = 0 } = usage.data ?? {};
  const summary = `${plural(checks, 'check')}, ${formatNumber(rejected)} rejected (${formatPercent(shareOf(rejected, checks))})`;
  return (
    <Card
      title="Traffic"
      description={checks > 0 && summary}
      actions={
        <Segmented label="Time range" options={rangeOptions} value={range} onChange={(range) => setRange({ range })} />
      }
    >
      <Loaded query={usage}>
        {(data) =>
          checks > 0 ? (
            <UsageChart usage={data} />
          ) : (
            <Empty icon="overview" title={`No checks in the last ${range}`}>
              They appear here a few seconds after they are made.
            </Empty>
          )
        }
      </Loaded>
    </Card>
  );
}
