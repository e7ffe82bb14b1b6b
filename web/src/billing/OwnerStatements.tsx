import { href } from '../lib/url';
import { Card, LinkButton, Loaded, Pager } from '../ui';
import { useStatements } from './statements';
import { StatementTable } from './StatementTable';

/** Shows nothing for an owner who has never used a calendar quota. */
export function OwnerStatements({ owner }: { owner: string }) {
  const statements = useStatements({ owner }, 6);
  if (!statements.data?.items.length && !statements.error) return null;
  return (
    <Card
      flush
      title="Statements"
      description="What to invoice. A reset does not erase what was used."
      actions={
        <LinkButton small icon="billing" href={href('/billing', { owner })}>
          Open in Billing
        </LinkButton>
      }
    >
      <Loaded query={statements}>{({ items }) => <StatementTable statements={items} hideOwner />}</Loaded>
      <Pager paging={statements.paging} />
    </Card>
  );
}
