import { useEffect, useState } from 'preact/hooks';
import { useQuery } from '../api';
import { useSession } from '../lib/session';
import { href, useUrlState } from '../lib/url';
import { Unavailable } from '../shared/Unavailable';
import { Badge, Button, Card, Confirm, Empty, LinkButton, Notice, PageHeader, Tabs, Time } from '../ui';
import { Conflict } from './Conflict';
import { PlanForm } from './form/PlanForm';
import { History } from './History';
import { type Flaw, flawedIndex } from './model/pointer';
import { Playground } from './Playground';
import { Preview } from './Preview';
import { loadPlan, type Saved } from './requests';
import { Source } from './Source';
import { unsaved } from './unsaved';
import { type Editor, useEditor } from './useEditor';

const back = { href: '/plans', label: 'Plans' };
const views = { rules: 'Rules', source: 'YAML / JSON', preview: 'Preview', history: 'History' };

type View = keyof typeof views;

const viewHref = (name: string, view: string) => href(`/plans/${name}`, { view: view === 'rules' ? undefined : view });

export function PlanScreen({ name }: { name: string }) {
  const plan = useQuery(async () => unsaved.get(name)?.base ?? loadPlan(name), [name]);
  if (plan.data) return <PlanEditor key={name} name={name} loaded={plan.data} />;
  return <Unavailable noun="Plan" query={plan} back={back} />;
}

function PlanEditor({ name, loaded }: { name: string; loaded: Saved }) {
  const { canEdit } = useSession();
  const editor = useEditor(name, loaded);
  const { base, flaw, saving, rival } = editor;
  const view = useView(editor);
  const failure = flaw ? flawSentence(flaw, editor, view) : saving.error?.message;
  const tabs = Object.entries(views).map(([id, label]) => ({ href: viewHref(name, id), label }));
  return (
    <>
      <PageHeader
        title={name}
        back={back}
        badge={editor.dirty ? <Badge tone="warning">Unsaved changes</Badge> : !canEdit && <Badge>Read only</Badge>}
        description={
          <>
            Version {base.version}, saved <Time at={base.updatedAt} /> by {base.author}
          </>
        }
        actions={
          <>
            <LinkButton variant="ghost" small icon="overview" href={href('/', { plan: name })}>
              Usage
            </LinkButton>
            <LinkButton variant="ghost" small icon="key" href={href('/keys', { plan: name })}>
              Keys
            </LinkButton>
          </>
        }
      />
      <div class="plan-bar">
        <Tabs label="Plan" current={viewHref(name, view)} tabs={tabs} />
        {canEdit && <SaveActions editor={editor} view={view} />}
        {failure && <Notice tone="danger">Not saved. {failure}</Notice>}
      </div>
      <PlanView editor={editor} view={view} />
      {rival && <Conflict editor={editor} rival={rival} />}
    </>
  );
}

/** The text has the API's names for fields, and so has the server's message. The form has labels, and says it there. */
function flawSentence({ pointer, detail }: Flaw, { draft }: Editor, view: View): string {
  const rule = draft.rules[flawedIndex({ pointer, detail }, '/rules') ?? -1];
  return rule && view === 'rules'
    ? `The rule ${rule.name ?? 'without a name'} has a mistake, which is marked below.`
    : detail;
}

/** The view in the URL. A flaw brings up one in which it can be mended. */
function useView({ flaw }: Editor): View {
  const [state, update] = useUrlState({ view: 'rules' });
  const view = Object.hasOwn(views, state.view) ? (state.view as View) : 'rules';
  useEffect(() => {
    if (flaw && view !== 'source') update({ view: 'rules' });
    // eslint-disable-next-line react-hooks/exhaustive-deps -- Only a new flaw changes the view.
  }, [flaw]);
  return view;
}

function PlanView({ editor, view }: { editor: Editor; view: View }) {
  if (view === 'history') return <History editor={editor} />;
  if (editor.unread && view !== 'source') {
    const { format, error } = editor.unread;
    return (
      <Card flush>
        <Empty
          icon="warning"
          title={`The ${format.toUpperCase()} ${error ? 'has a mistake' : 'is still being edited'}`}
          action={<LinkButton href={viewHref(editor.name, 'source')}>Go back to it</LinkButton>}
        >
          {error && `Line ${error.line}: ${error.message}`}
        </Empty>
      </Card>
    );
  }
  if (view === 'preview') return <Preview editor={editor} />;
  return (
    <div class="plan-layout">
      <div class="stack">{view === 'source' ? <Source editor={editor} /> : <PlanForm editor={editor} />}</div>
      <Playground editor={editor} />
    </div>
  );
}

function SaveActions({ editor, view }: { editor: Editor; view: View }) {
  const { name, dirty, unread, saving, base } = editor;
  const [discarding, setDiscarding] = useState(false);
  return (
    <div class="plan-actions">
      {dirty && (
        <Button variant="ghost" onClick={() => setDiscarding(true)}>
          Discard
        </Button>
      )}
      {dirty && view !== 'preview' && <LinkButton href={viewHref(name, 'preview')}>Preview changes</LinkButton>}
      <Button
        variant={dirty ? 'primary' : 'secondary'}
        disabled={unread?.error !== undefined}
        pending={saving.pending}
        onClick={editor.save}
      >
        Save
      </Button>
      {discarding && (
        <Confirm
          title="Discard your changes?"
          confirm="Discard changes"
          action={() => Promise.resolve(editor.discard())}
          onClose={() => setDiscarding(false)}
        >
          <p>The editor goes back to version {base.version}.</p>
        </Confirm>
      )}
    </div>
  );
}
