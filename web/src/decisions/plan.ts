import { ApiError, getPlan, type Schemas, toApiError } from '../api';
import { same } from '../lib/values';
import { draftOf } from '../plans/model/draft';
import { savePlan } from '../plans/requests';

type Plan = Schemas['Plan'];
type Match = Schemas['Match'];

/** Applies a change to the plan as it is now. If someone else saves in between, it applies it to their version. */
async function editPlan(name: string, change: (plan: Plan) => Plan, tries = 3): Promise<unknown> {
  const plan = await getPlan(name);
  return savePlan(name, draftOf(change(plan)), plan.version).catch((cause: unknown) => {
    if (toApiError(cause).status !== 412 || tries === 1) throw cause;
    return editPlan(name, change, tries - 1);
  });
}

const endOf = ({ time }: Match) => (time?.until ? Date.parse(time.until) : Infinity);

/** Whether an entry blocks just these checks, for good or until some time. */
function blocks({ time = {}, ...checks }: Match, match: Match): boolean {
  return same(checks, match) && Object.keys(time).every((field) => field === 'until');
}

/** Replaces an earlier block of the same checks, but never shortens one. Entries that have ended go, since each draws a warning. */
export function addToDenyList(name: string, match: Match, until?: string) {
  const entry = until ? { ...match, time: { until } } : match;
  return editPlan(name, (plan) => {
    const deny = (plan.deny ?? []).filter((other) => endOf(other) > Date.now());
    if (deny.some((other) => blocks(other, match) && endOf(other) >= endOf(entry))) return plan;
    return { ...plan, deny: [...deny.filter((other) => !blocks(other, match)), entry] };
  });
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
