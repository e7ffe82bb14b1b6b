import { useSession } from '../../lib/session';
import { toggled } from '../../lib/values';
import { Checkbox, inWordsOf } from '../../ui';
import { type Schedule, unlessEmpty } from '../model/draft';
import { dayName, shortDay, weekdays } from '../model/schedule';
import { type Bound, fieldsOf, OwnError, TextInput, TimeInput, useErrorAt } from './inputs';
import { Timezone } from './Timezone';

export function ScheduleFields(bound: Bound<Schedule>) {
  const field = fieldsOf(bound);
  return (
    <fieldset class="plan-schedule stack">
      <legend>Time</legend>
      <div class="form-grid">
        <TimeInput {...field('from')} label="From" hint="In your time zone. Optional." />
        <TimeInput {...field('until')} label="Until" hint="In your time zone. Optional." />
      </div>
      <Days {...field('days')} />
      <div class="form-grid">
        <TextInput {...field('hours')} label="Hours" placeholder="All day" hint="Such as 09:00-18:00 or 22:00-06:00" />
        <Timezone {...field('timezone')} />
      </div>
      <OwnError at={bound.at} />
    </fieldset>
  );
}

/** A day that came in through YAML and is no weekday gets a box too, so that it can be unticked. */
function Days({ at, value = [], onChange }: Bound<string[] | undefined>) {
  const { canEdit } = useSession();
  const error = useErrorAt(at);
  const days = value.map(shortDay);
  const offered = [...new Set([...weekdays, ...days])];
  const choose = (chosen: string[]) => onChange(unlessEmpty(offered.filter((day) => chosen.includes(day))));
  return (
    <fieldset>
      <legend>Days</legend>
      <div class="plan-days">
        {offered.map((day) => (
          <Checkbox
            key={day}
            label={dayName(day)}
            disabled={!canEdit}
            checked={days.includes(day)}
            onChange={(on) => choose(toggled(days, day, on))}
          />
        ))}
      </div>
      {error ? (
        <p class="field-error" role="alert" tabIndex={-1} data-flawed>
          {inWordsOf('Days', error)}
        </p>
      ) : (
        <p class="field-hint">The days on which the hours start. With none ticked, every day.</p>
      )}
    </fieldset>
  );
}
