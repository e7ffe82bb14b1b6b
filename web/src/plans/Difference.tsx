import { useMemo } from 'preact/hooks';
import { useQuery } from '../api';
import { loadModule } from '../lib/modules';
import { Loaded } from '../ui';
import type { Draft } from './model/draft';

const textTools = () => import('./model/text');
export const useTextTools = () => useQuery(() => loadModule(textTools), []);

interface DifferenceProps {
  name: string;
  before: Draft | undefined;
  after: Draft;
}

export function Difference({ name, before, after }: DifferenceProps) {
  const tools = useTextTools();
  const stretches = useMemo(() => tools.data?.difference(name, before, after), [tools.data, name, before, after]);
  return <Loaded query={tools}>{() => <Stretches stretches={stretches} />}</Loaded>;
}

function Stretches({ stretches }: { stretches: string[][] | undefined }) {
  if (!stretches) return <p class="muted">Too many lines differ to show them here.</p>;
  if (stretches.length === 0) return <p class="muted">There are no differences.</p>;
  return (
    <div class="plan-difference mono" role="group" aria-label="Differences" tabIndex={0}>
      {stretches.map((lines, stretch) => (
        <div key={stretch}>
          {lines.map((line, at) => {
            const Line = line.startsWith('+') ? 'ins' : line.startsWith('-') ? 'del' : 'span';
            return <Line key={at}>{`${line.charAt(0)} ${line.slice(1)}`}</Line>;
          })}
        </div>
      ))}
    </div>
  );
}
