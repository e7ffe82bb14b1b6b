import { getPlan } from '../api';
import { uses } from '../plans/model/algorithms';
import { spansOwners } from '../plans/model/draft';

const allRulesOf = async (plans: string[]) =>
  (await Promise.all(plans.map(getPlan))).flatMap((plan) => plan.rules ?? []);

/** The rules that have a limit for a deal to change. */
export async function rulesOf(plans: string[]) {
  const rules = (await allRulesOf(plans)).filter((rule) => uses(rule, 'limit'));
  // If two plans have a rule of one name, the one that can take a deal comes last, and so stays in the map.
  const ordered = [...rules.filter(spansOwners), ...rules.filter((rule) => !spansOwners(rule))];
  return new Map(ordered.map((rule) => [rule.name, rule]));
}

/** The names of the rules that draw on grants. */
export async function creditRulesOf(plans: string[]) {
  return [...new Set((await allRulesOf(plans)).filter((rule) => rule.credits).map((rule) => rule.name))];
}
