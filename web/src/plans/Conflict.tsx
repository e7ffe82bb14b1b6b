import { useMemo, useState } from 'preact/hooks';
import { Button, Choice, Dialog, Notice, Time } from '../ui';
import { Difference } from './Difference';
import { type Clash, merge, type Side } from './model/merge';
import type { Saved } from './requests';
import type { Editor, Rival } from './useEditor';

export function Conflict({ editor, rival }: { editor: Editor; rival: Rival }) {
  if (rival !== 'deleted') return <Merge editor={editor} theirs={rival} />;
  return (
    <Dialog title="Someone deleted this plan" onClose={editor.dismissRival}>
      <p>Your draft is still here, and saving it brings the plan back.</p>
      <div class="dialog-actions">
        <Button onClick={editor.dismissRival}>Keep editing</Button>
        <Button variant="primary" onClick={() => editor.saving.run(editor.draft)}>
          Create it again
        </Button>
      </div>
    </Dialog>
  );
}

function Merge({ editor, theirs }: { editor: Editor; theirs: Saved }) {
  const { name, base, draft: mine } = editor;
  const [chosen, setChosen] = useState<Record<string, Side>>({});
  const { draft, clashes } = useMemo(
    () => merge({ base: base.draft, mine, theirs: theirs.draft }, chosen),
    [base, mine, theirs, chosen],
  );
  return (
    <Dialog wide title="Someone else changed this plan" onClose={editor.dismissRival}>
      <p>
        While you were editing, {theirs.author} saved version {theirs.version} <Time at={theirs.updatedAt} />:
      </p>
      <Difference name={name} before={base.draft} after={theirs.draft} />
      {clashes.length === 0 ? (
        <Notice tone="success">You changed different things, so both sets of changes are kept.</Notice>
      ) : (
        <Notice tone="warning">
          Choose what to keep where you both changed the same thing. All other changes are kept.
        </Notice>
      )}
      {clashes.map((clash) => (
        <ClashChoice
          key={clash.id}
          clash={clash}
          side={chosen[clash.id]}
          onChoose={(side) => setChosen({ ...chosen, [clash.id]: side })}
        />
      ))}
      <div class="dialog-actions">
        <Button onClick={editor.dismissRival}>Keep editing</Button>
        <Button
          variant="primary"
          disabled={clashes.some(({ id }) => !chosen[id])}
          onClick={() => editor.saveOver(theirs, draft)}
        >
          Merge and save
        </Button>
      </div>
    </Dialog>
  );
}

function ClashChoice({ clash, side, onChoose }: { clash: Clash; side?: Side; onChoose: (side: Side) => void }) {
  const choice = (of: Side, title: string) => (
    <Choice group={clash.id} title={title} checked={side === of} onChoose={() => onChoose(of)}>
      <code>{JSON.stringify(clash[of])?.slice(0, 300) ?? 'Removed'}</code>
    </Choice>
  );
  return (
    <fieldset>
      <legend>{clash.place}</legend>
      <div class="form-grid">
        {choice('mine', 'Yours')}
        {choice('theirs', 'Theirs')}
      </div>
    </fieldset>
  );
}
