import { api, call, useQuery } from '../api';
import { CeilingTable } from '../shared/ceilings';
import { Card, Loaded } from '../ui';

export function Ceilings() {
  const room = useQuery(() => call(api.GET('/v1/ceilings')), []);
  return (
    <Card title="Ceilings" description="The most that your team may have on this server. Its operator sets them." flush>
      <Loaded query={room}>{(shown) => <CeilingTable room={shown} />}</Loaded>
    </Card>
  );
}
