import { useMemo, useRef, useState } from 'preact/hooks';
import { useSession } from '../lib/session';
import { Card, CopyButton, Field, Loaded, Segmented } from '../ui';
import { useTextTools } from './Difference';
import type { Draft } from './model/draft';
import type * as TextTools from './model/text';
import type { Editor } from './useEditor';

const formats = [
  { value: 'yaml', label: 'YAML' },
  { value: 'json', label: 'JSON' },
] as const;

/** Longer text is read when the field is left, since reading it at each key would make typing lag. */
const longestReadWhileTyping = 50_000;

export function Source({ editor }: { editor: Editor }) {
  const tools = useTextTools();
  return <Loaded query={tools}>{(loaded) => <SourceEditor editor={editor} tools={loaded} />}</Loaded>;
}

function SourceEditor({ editor, tools }: { editor: Editor; tools: typeof TextTools }) {
  const { canEdit } = useSession();
  const { name, draft, unread, flaw } = editor;
  const [format, setFormat] = useState(unread?.format ?? 'yaml');
  // The text as it was typed, for as long as the draft is the one that it stands for.
  const [typed, setTyped] = useState<{ text: string; draft: Draft }>();
  const kept = unread?.text ?? (typed?.draft === draft ? typed.text : undefined);
  const text = useMemo(() => kept ?? tools.write(name, draft, format), [kept, tools, name, draft, format]);
  const refusal = useMemo(
    () => flaw && { line: tools.lineOf(text, flaw.pointer), message: flaw.detail },
    [flaw, tools, text],
  );
  const error = unread?.error ?? refusal;

  const read = (written: string) => {
    const result = tools.read(name, written);
    setTyped('draft' in result ? { text: written, draft: result.draft } : undefined);
    editor.change('draft' in result ? result : { unread: { text: written, format, error: result.error } });
  };
  const type = (written: string) => {
    if (written.length <= longestReadWhileTyping) read(written);
    else editor.change({ unread: { text: written, format } });
  };
  const convert = (to: TextTools.Format) => {
    setFormat(to);
    setTyped(undefined);
  };

  return (
    <Card
      title="The plan as text"
      description="The same draft as in the form, ready to keep in version control."
      actions={
        <>
          <Segmented label="Format" value={format} options={formats} onChange={convert} />
          <CopyButton text={text} />
        </>
      }
    >
      <Field
        label={`Plan as ${format.toUpperCase()}`}
        hideLabel
        hint="Ids keep their spelling, with or without quotes. Comments are not saved."
        error={error && `Line ${error.line}: ${error.message}`}
      >
        {(control) => (
          <NumberedText
            text={text}
            marked={error?.line}
            control={{ ...control, readOnly: !canEdit }}
            onType={type}
            onLeave={() => unread && !unread.error && read(text)}
          />
        )}
      </Field>
    </Card>
  );
}

interface NumberedTextProps {
  text: string;
  marked: number | undefined;
  control: object;
  onType: (text: string) => void;
  onLeave: () => void;
}

function NumberedText({ text, marked, control, onType, onLeave }: NumberedTextProps) {
  const gutter = useRef<HTMLPreElement>(null);
  const lines = text.split('\n').length;
  const numbers = useMemo(() => Array.from({ length: lines }, (_, at) => at + 1).join('\n'), [lines]);
  return (
    <div class="plan-source">
      <div class="plan-gutter" aria-hidden="true">
        <pre ref={gutter}>
          {numbers}
          {marked && <mark style={{ top: `${marked - 1}lh` }}>{marked}</mark>}
        </pre>
      </div>
      <textarea
        {...control}
        class="mono"
        wrap="off"
        spellcheck={false}
        autocapitalize="off"
        value={text}
        onInput={(event) => onType(event.currentTarget.value)}
        onBlur={onLeave}
        onScroll={(event) => gutter.current?.style.setProperty('translate', `0 ${-event.currentTarget.scrollTop}px`)}
      />
    </div>
  );
}
