import { useLocation } from 'preact-iso';
import { api, call, type Schemas } from '../api';
import { formatPercent, shareOf } from '../lib/format';
import { href } from '../lib/url';
import { KeyName } from '../shared/links';
import { type Ranked, Ranking } from './Ranking';
import { decisionsOf, type Scope, useFigures, useScope } from './scope';

const limit = 5;

/** Links to this overview, with more filters. */
function useNarrowing() {
  const { query } = useLocation();
  return (filters: Record<string, string | undefined>) => href('/', { ...query, ...filters });
}

export function BusiestKeys() {
  const [scope] = useScope();
  const narrowed = useNarrowing();
  const keys = useFigures(scope, async (query) => {
    const { items, from, to } = await call(
      api.GET('/v1/usage/breakdown', { params: { query: { ...query, by: 'key', limit } } }),
    );
    const entries = items.map(({ name, checks, rejected }) => ({
      id: name,
      href: scope.key ? `/keys/${name}` : narrowed({ key: name }),
      name: <KeyName id={name} />,
      note: `${formatPercent(shareOf(rejected, checks))} rejected`,
      count: checks,
    }));
    return { entries, from, to };
  });
  return <Ranking title="Busiest keys" unit="Checks" tone="accent" empty="No key was used." query={keys} />;
}

export function RejectingRules() {
  const [scope] = useScope();
  const narrowed = useNarrowing();
  const rules = useFigures(scope, async (query) => {
    const params = { query: { ...query, by: 'rule', sort: 'rejected', limit } } as const;
    const { items, from, to } = await call(api.GET('/v1/usage/breakdown', { params }));
    const entries = items
      .filter(({ rejected }) => rejected > 0)
      .map(({ name, plan, checks, rejected }) => ({
        id: `${plan} ${name}`,
        href: scope.rule && scope.plan ? `/plans/${plan}` : narrowed({ plan, rule: name }),
        name,
        note: `${plan} · ${formatPercent(shareOf(rejected, checks))} of its checks`,
        count: rejected,
      }));
    return { entries, from, to };
  });
  return (
    <Ranking
      title="Most rejecting rules"
      unit="Rejections"
      tone="danger"
      empty="No rule rejected a check."
      query={rules}
    />
  );
}

function rankSubject(rejections: Schemas['SubjectRejections'], scope: Scope): Ranked {
  const { subject, plan, rule, key, owner, user, ip, rejected } = rejections;
  return {
    id: `${key} ${plan} ${rule} ${subject}`,
    href: decisionsOf(scope, { result: 'rejected', plan, rule, key, user, ip }),
    name: subject || (owner === key ? <KeyName id={key} /> : owner),
    note: `${plan} · ${rejections.denied ? 'blocked or disabled' : rule}`,
    count: rejected,
    atLeast: rejections.rejected_at_most > rejected,
  };
}

export function RejectedSubjects() {
  const [scope] = useScope();
  const subjects = useFigures(scope, async (query) => {
    const { items, from, to } = await call(api.GET('/v1/usage/subjects', { params: { query: { ...query, limit } } }));
    return { entries: items.map((item) => rankSubject(item, scope)), from, to };
  });
  return (
    <Ranking
      title="Most rejected subjects"
      unit="Rejections"
      tone="danger"
      empty="No rejected subject is on record."
      query={subjects}
    />
  );
}
