import { useId } from 'preact/hooks';
import { type Bound, TextInput } from './inputs';

const zones = ['UTC', ...Intl.supportedValuesOf('timeZone')];

export function Timezone(bound: Bound<string | undefined>) {
  const list = useId();
  return (
    <div>
      <TextInput {...bound} label="Time zone" placeholder="UTC" list={list} />
      <datalist id={list}>
        {zones.map((zone) => (
          <option key={zone} value={zone} />
        ))}
      </datalist>
    </div>
  );
}
