import type { Query } from '../api';
import { Card, Empty, LinkButton, Loaded, PageHeader } from '../ui';

interface UnavailableProps {
  noun: string;
  query: Query<unknown>;
  back: { href: string; label: string };
}

/** The page of one object while that is loading, has failed to load, or does not exist. */
export function Unavailable({ noun, query, back }: UnavailableProps) {
  const action = <LinkButton href={back.href}>Back to {back.label.toLowerCase()}</LinkButton>;
  return (
    <>
      <PageHeader title={noun} back={back} />
      <Card flush>
        {query.error?.status === 404 ? (
          <Empty title={`There is no such ${noun.toLowerCase()}`} action={action} />
        ) : (
          <Loaded query={query}>{() => null}</Loaded>
        )}
      </Card>
    </>
  );
}
