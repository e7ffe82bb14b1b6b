import { useEffect, useRef, useState } from 'preact/hooks';
import { type Schemas, toApiError } from '../api';
import { invalid } from '../lib/typed';
import { Field, Notice, Select, TextArea } from '../ui';
import { draftOf } from './model/draft';
import { ruleSentence, scopeSentence } from './model/sentences';
import { previewImport } from './requests';

type Input = Schemas['ImportRequest'];
type Result = Schemas['Imported'];

const formats: { value: Input['from']; label: string }[] = [
  { value: 'nginx', label: 'nginx' },
  { value: 'envoy', label: 'Envoy ratelimit' },
  { value: 'kong', label: 'Kong' },
  { value: 'spring', label: 'Spring Cloud Gateway' },
  { value: 'sentinel', label: 'Sentinel' },
];

const largestFile = 1 << 20;

export function useImport() {
  const [input, setInput] = useState<Input>({ from: 'nginx', text: '' });
  const [answer, setAnswer] = useState<{ to: Input; result: Result }>();
  return {
    input,
    change: (changes: Partial<Input>) => setInput((now) => ({ ...now, ...changes })),
    /** Gone as soon as the input changes, so that what is saved is what was shown. */
    result: answer?.to === input ? answer.result : undefined,
    read: async () => {
      if (!input.text.trim()) throw invalid('/text', 'Choose a file, or paste its text.');
      const result = await previewImport(input).catch((cause: unknown) => {
        const error = toApiError(cause);
        throw error.status === 413 ? invalid('/text', error.message) : cause;
      });
      setAnswer({ to: input, result });
    },
  };
}

/** Unlike File.text(), a FileReader heeds the byte order mark of UTF-16, which PowerShell writes. */
function textOf(file: File) {
  return new Promise<string>((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result as string);
    reader.onerror = () => reject(new Error(`${file.name} cannot be read.`));
    reader.readAsText(file);
  });
}

interface ImportFieldsProps {
  importing: ReturnType<typeof useImport>;
  error: string | undefined;
  onEdit: () => void;
}

export function ImportFields({ importing, error, onEdit }: ImportFieldsProps) {
  const [fileError, setFileError] = useState<string>();
  const change = (changes: Partial<Input>) => {
    importing.change(changes);
    setFileError(undefined);
    onEdit();
  };
  const choose = (file: File | undefined) => {
    if (!file) return;
    change({ text: '', file_name: file.name });
    if (file.size > largestFile) return setFileError(`${file.name} is over 1 MiB. Use headgate plan import for it.`);
    textOf(file).then(
      (text) => change({ text }),
      (cause: Error) => setFileError(cause.message),
    );
  };
  const { from, text } = importing.input;
  return (
    <div class="stack import-fields">
      <Select label="Format" options={formats} value={from} onChange={(from) => change({ from })} />
      <Field label="File" error={fileError}>
        {(control) => <input {...control} type="file" onChange={(event) => choose(event.currentTarget.files?.[0])} />}
      </Field>
      <TextArea
        label="Or paste its text"
        value={text}
        onChange={(text) => change({ text })}
        hint={from === 'nginx' && 'Includes are not read. The output of nginx -T has them all.'}
        error={error}
      />
    </div>
  );
}

export function Imported({ result }: { result: Result }) {
  const { notes, needs, advice } = result;
  const { rules, deny } = draftOf(result.plan);
  const section = useRef<HTMLElement>(null);
  useEffect(() => section.current?.scrollIntoView(), [result]);
  return (
    <section ref={section} class="stack imported" aria-label="Imported plan">
      {notes.length > 0 && (
        <Notice tone="warning">
          <strong>What has no exact equal</strong>
          <ul>
            {notes.map(({ line, text }) => (
              <li key={`${line} ${text}`}>
                Line {line}: {text}.
              </li>
            ))}
          </ul>
        </Notice>
      )}
      <Entries
        title="Rules"
        entries={rules.map((rule) => [rule.name ?? '', `${ruleSentence(rule)} · ${scopeSentence(rule)}`])}
      />
      {deny && deny.length > 0 && <p>The plan also has a deny list.</p>}
      <Entries title="Each check must send" entries={needs.map(({ field, text }) => [field, text])} />
      <p class="muted small">{advice}</p>
    </section>
  );
}

function Entries({ title, entries }: { title: string; entries: [name: string, text: string][] }) {
  if (entries.length === 0) return null;
  return (
    <div>
      <strong>{title}</strong>
      <ul aria-label={title}>
        {entries.map(([name, text]) => (
          <li key={name}>
            <code>{name}</code> {text}
          </li>
        ))}
      </ul>
    </div>
  );
}
