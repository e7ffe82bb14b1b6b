import { allPlans, useQuery } from '../api';
import { type FieldError, Select } from '../ui';

interface PlanSelectProps {
  value: string;
  onChange: (plan: string) => void;
  /** What choosing no plan means. */
  none: string;
  required?: boolean;
  hideLabel?: boolean;
  hint?: string;
  error?: FieldError;
}

export function PlanSelect({ none, error, ...select }: PlanSelectProps) {
  const plans = useQuery(allPlans, []);
  const names = new Set([...(plans.data ?? []).map((plan) => plan.name), select.value].filter(Boolean));
  const options = [{ value: '', label: none }, ...names];
  return <Select label="Plan" options={options} error={error ?? plans.error?.message} {...select} />;
}
