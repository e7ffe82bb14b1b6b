import { api, ApiError, call, getPlan, type Schemas } from '../api';
import { same } from '../lib/values';

type Plan = Schemas['Plan'];

/** Applies a change to the plan as it is now, and fails rather than overwrite an edit made in between. */
async function editPlan(name: string, change: (plan: Plan) => Plan) {
  const plan = await getPlan(name);
  const params = { path: { name }, header: { 'If-Match': `"${plan.version}"` } };
  const saving = api.PUT('/v1/plans/{name}', { params, body: change(plan) });
  if ((await saving).response.status === 412) {
    throw new ApiError(
      'Someone else saved this plan just now, so nothing was changed. Try again to add to their version.',
      412,
    );
  }
  await call(saving);
}

export function addToDenyList(name: string, match: Schemas['Match']) {
  return editPlan(name, (plan) =>
    plan.deny?.some((denied) => same(denied, match)) ? plan : { ...plan, deny: [...(plan.deny ?? []), match] },
  );
}

/** The new override goes first, since the first that fits wins, and replaces one for the same checks. */
export function addOverride(name: string, ruleName: string, override: Schemas['Override']) {
  return editPlan(name, (plan) => {
    const rule = plan.rules?.find((rule) => rule.name === ruleName);
    if (!rule) throw new ApiError(`The plan no longer has the rule ${ruleName}.`);
    rule.overrides = [override, ...(rule.overrides ?? []).filter(({ match }) => !same(match, override.match))];
    return plan;
  });
}
