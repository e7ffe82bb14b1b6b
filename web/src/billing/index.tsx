import { useUrlState } from '../lib/url';
import { Download } from '../shared/Download';
import {
  Button,
  Card,
  Checkbox,
  Empty,
  LinkButton,
  Loaded,
  PageHeader,
  Pager,
  SearchField,
  Segmented,
  TextField,
} from '../ui';
import { midnightOf } from './dates';
import { exportStatements, type StatementFilter, useStatements } from './statements';
import { StatementTable } from './StatementTable';
import './billing.css';

const noFilters = { owner: '', from: '', to: '', final: '', used: '' };
type Filters = typeof noFilters;

const states = [
  { value: '', label: 'All' },
  { value: 'false', label: 'Open' },
  { value: 'true', label: 'Final' },
];

function filterOf({ owner, from, to, final, used }: Filters): StatementFilter {
  return {
    owner: owner.trim() || undefined,
    from: midnightOf(from),
    to: midnightOf(to, 1),
    final: final ? final === 'true' : undefined,
    used: used === 'true' || undefined,
  };
}

function Toolbar({ filters, onChange }: { filters: Filters; onChange: (changes: Partial<Filters>) => void }) {
  const bind = (name: keyof Filters) => ({
    value: filters[name],
    onChange: (value: string) => onChange({ [name]: value }),
  });
  return (
    <div class="toolbar statement-filters">
      <SearchField label="Owner’s exact name" {...bind('owner')} />
      <TextField label="From" type="date" max="9999-12-30" {...bind('from')} />
      <TextField label="To" type="date" max="9999-12-30" {...bind('to')} />
      <Segmented label="State" options={states} {...bind('final')} />
      <Checkbox
        label="Only with usage"
        checked={filters.used === 'true'}
        onChange={(on) => onChange({ used: on ? 'true' : '' })}
      />
    </div>
  );
}

function NoStatements() {
  return (
    <Empty icon="billing" title="No statements yet" action={<LinkButton href="/plans">Review your plans</LinkButton>}>
      Give a plan a calendar quota with one counter for each owner. Each owner who uses it then gets a statement for
      each cycle, a few seconds after their first check.
    </Empty>
  );
}

function NoMatches({ onClear }: { onClear: () => void }) {
  return (
    <Empty title="No statements match" action={<Button onClick={onClear}>Clear filters</Button>}>
      An owner’s name must be exact. The dates find each cycle that overlaps them.
    </Empty>
  );
}

export default function Billing() {
  const [filters, setFilters] = useUrlState(noFilters);
  const filter = filterOf(filters);
  const statements = useStatements(filter, 25);
  const filtered = Object.values(filters).some(Boolean);
  const empty = filtered ? <NoMatches onClear={() => setFilters(noFilters)} /> : <NoStatements />;
  return (
    <>
      <PageHeader
        title="Billing"
        description="What each owner used in each cycle. A statement is final about an hour after its cycle ends."
        actions={<Download name="statements.csv" request={() => exportStatements(filter)} />}
      />
      <Card flush>
        <Toolbar filters={filters} onChange={setFilters} />
        <Loaded query={statements}>
          {({ items }) => (items.length > 0 ? <StatementTable statements={items} /> : empty)}
        </Loaded>
        <Pager paging={statements.paging} />
      </Card>
    </>
  );
}
