import { api, call, type Schemas, useMutation, useQuery } from '../api';
import { curlBurst, sampleCheck } from '../lib/curl';
import { formatNumber } from '../lib/format';
import { rangeStart } from '../lib/range';
import { Snippets } from '../shared/Snippets';
import { Button, CodeBlock, Form, LinkButton, Loaded, Notice } from '../ui';
import { UsageChart } from '../ui/TimeChart';

export function CheckStep({ issued }: { issued: Schemas['IssuedKey'] }) {
  const usage = useQuery(
    () => call(api.GET('/v1/usage', { params: { query: { key: issued.id, from: rangeStart('5m') } } })),
    [issued.id],
    { poll: 1000 },
  );
  return (
    <>
      <p>
        Run this in a terminal, or from your own code. It holds your key’s secret, which is{' '}
        <strong>shown only once</strong>, so keep a copy.
      </p>
      <Snippets secret={issued.secret} />
      {issued.plan === 'trial' ? (
        <p>Run it six times within a minute, and the sixth is rejected.</p>
      ) : (
        <>
          <p>To see rejections, send 200 at once:</p>
          <CodeBlock label="A burst of checks" text={curlBurst(issued.secret, 200)} />
        </>
      )}
      <Loaded query={usage}>
        {(data) => (data.checks > 0 ? <Arrived usage={data} plan={issued.plan} /> : <Waiting secret={issued.secret} />)}
      </Loaded>
    </>
  );
}

function Waiting({ secret }: { secret: string }) {
  const send = useMutation(() =>
    call(api.POST('/v1/check', { headers: { Authorization: `Bearer ${secret}` }, body: sampleCheck })),
  );
  return (
    <Form mutation={send}>
      <div class="row">
        <span class="row muted grow" role="status">
          <span class="spinner" /> Waiting for your first check…
        </span>
        <Button type="submit" icon="play" pending={send.pending}>
          Send it from here
        </Button>
      </div>
    </Form>
  );
}

function Arrived({ usage, plan }: { usage: Schemas['Usage']; plan: string }) {
  return (
    <>
      <Notice tone="success">
        <strong>It works.</strong> {formatNumber(usage.allowed)} allowed and {formatNumber(usage.rejected)} rejected so
        far. A check that is over a limit gets the status 429.
      </Notice>
      <UsageChart usage={usage} height={140} />
      <div class="row">
        <LinkButton variant="primary" href="/?range=5m">
          Go to the overview
        </LinkButton>
        <LinkButton href={`/plans/${plan}`}>Edit the limits</LinkButton>
      </div>
    </>
  );
}
