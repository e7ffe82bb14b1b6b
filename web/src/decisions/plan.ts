import { ApiError, getPlan, type Schemas, toApiError } from '../api';
import { same } from '../lib/values';
import { draftOf } from '../plans/model/draft';
import { savePlan } from '../plans/requests';

type Plan = Schemas['Plan'];

/** Applies a change to the plan as it is now. If someone else saves in between, it applies it to their version. */
async function editPlan(name: string, change: (plan: Plan) => Plan, tries = 3): Promise<unknown> {
  const plan = await getPlan(name);
  return savePlan(name, draftOf(change(plan)), plan.version).catch((cause: unknown) => {
    if (toApiError(cause).status !== 412 || tries === 1) throw cause;
    return editPlan(name, change, tries - 1);
  });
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
