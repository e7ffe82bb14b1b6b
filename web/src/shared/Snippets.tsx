import { useState } from 'preact/hooks';
import { type Credentials, type Language, snippets } from '../lib/snippets';
import { CodeBlock, Segmented } from '../ui';

const languages = (Object.keys(snippets) as Language[]).map((value) => ({ value, label: value }));

export function Snippets(credentials: Credentials) {
  const [language, setLanguage] = useState<Language>('curl');
  const { write, folder } = snippets[language];
  return (
    <div class="stack tight">
      <Segmented label="Language" value={language} options={languages} onChange={setLanguage} />
      <CodeBlock label={folder ? `A check in ${language}` : 'Command'} text={write(credentials)} />
      {folder && (
        <p class="muted small">
          The client and its middleware are in <code>{folder}</code> of Headgate’s repository.
        </p>
      )}
    </div>
  );
}
