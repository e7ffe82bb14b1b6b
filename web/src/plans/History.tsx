import { useState } from 'preact/hooks';
import { type Schemas, usePagedQuery, useQuery } from '../api';
import { formatDateTime, plural } from '../lib/format';
import { useSession } from '../lib/session';
import { Badge, Button, Card, Confirm, Loaded, Pager, Segmented, Time, toast } from '../ui';
import { Difference } from './Difference';
import { listVersions, loadVersion, rollBack } from './requests';
import type { Editor } from './useEditor';

type Version = Schemas['PlanVersion'];

export function History({ editor }: { editor: Editor }) {
  const { name, base } = editor;
  const versions = usePagedQuery((cursor) => listVersions(name, 10, cursor), [name, base.version]);
  const head = useQuery(() => listVersions(name, 1), [name, base.version]);
  const newest = head.data?.items[0]?.version ?? base.version;
  const [picked, setPicked] = useState<Version>();
  const shown = picked ?? versions.data?.items[0];
  const refresh = () => {
    versions.refresh();
    head.refresh();
  };
  return (
    <div class="plan-history">
      <Card flush title="Versions">
        <Loaded query={versions}>
          {({ items }) =>
            items.map((item) => (
              <button
                key={item.version}
                type="button"
                class="plan-version"
                aria-pressed={item.version === shown?.version}
                onClick={() => setPicked(item)}
              >
                <span class="row">
                  <strong>Version {item.version}</strong>
                  {item.version === newest && <Badge tone="success">Live</Badge>}
                  {item.restored_from && <Badge>Restored from {item.restored_from}</Badge>}
                </span>
                <span class="muted small truncate">
                  <Time at={item.created_at} /> · {item.author}
                </span>
              </button>
            ))
          }
        </Loaded>
        <Pager paging={versions.paging} />
      </Card>
      {shown && <VersionDetail editor={editor} shown={shown} newest={newest} onOutdated={refresh} />}
    </div>
  );
}

const comparisons = [
  { value: 'previous', label: 'What it changed' },
  { value: 'live', label: 'What restoring changes' },
] as const;

interface VersionDetailProps {
  editor: Editor;
  shown: Version;
  newest: number;
  onOutdated: () => void;
}

function VersionDetail({ editor, shown, newest, onOutdated }: VersionDetailProps) {
  const { canEdit } = useSession();
  const { name } = editor;
  const { version } = shown;
  const isLive = version === newest;
  const [against, setAgainst] = useState<'previous' | 'live'>('previous');
  const [restoring, setRestoring] = useState(false);
  const restore = async () => {
    const saved = await rollBack(name, version, newest).finally(onOutdated);
    editor.rebase(saved);
    toast(`Version ${version} is live again, as version ${saved.version}.`);
  };
  return (
    <Card
      title={`Version ${version}`}
      description={`${plural(shown.rule_count, 'rule')} · ${formatDateTime(shown.created_at)} · ${shown.author}`}
      actions={
        canEdit &&
        !isLive && (
          <Button icon="refresh" onClick={() => setRestoring(true)}>
            Roll back to this
          </Button>
        )
      }
    >
      {!isLive && <Segmented label="Compare" value={against} options={comparisons} onChange={setAgainst} />}
      <VersionDifference name={name} from={against === 'live' && !isLive ? newest : version - 1} to={version} />
      {restoring && (
        <Confirm
          wide
          danger={false}
          title={`Roll back to version ${version}?`}
          confirm="Roll back"
          action={restore}
          onClose={() => setRestoring(false)}
        >
          <p>
            It is saved as a new version, and is live within a second.
            {editor.dirty &&
              (editor.unread
                ? ' The text in the editor has a mistake, so your unsaved changes are dropped.'
                : ' Your unsaved changes stay in the editor, on top of it.')}
          </p>
          <VersionDifference name={name} from={newest} to={version} />
        </Confirm>
      )}
    </Card>
  );
}

function VersionDifference({ name, from, to }: { name: string; from: number; to: number }) {
  const pair = useQuery(
    () => Promise.all([from > 0 ? loadVersion(name, from) : undefined, loadVersion(name, to)]),
    [name, from, to],
  );
  return (
    <Loaded query={pair}>
      {([before, after]) => <Difference name={name} before={before?.draft} after={after.draft} />}
    </Loaded>
  );
}
