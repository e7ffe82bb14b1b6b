// Loaded on demand: the YAML and diff libraries are larger than the rest of the editor.
import { structuredPatch } from 'diff';
import { Document, isNode, isScalar, LineCounter, parseDocument, visit } from 'yaml';
import type { Draft } from './draft';
import { stepsOf } from './pointer';
import { shaped, ShapeError } from './shape';

export type Format = 'yaml' | 'json';

export interface TextError {
  line: number;
  message: string;
}

export function write(name: string, draft: Draft, format: Format): string {
  const plan = { name, ...inOrder(draft) };
  if (format === 'json') return `${JSON.stringify(plan, null, 2)}\n`;
  const document = new Document(plan, { aliasDuplicateObjects: false });
  visit(document, {
    Seq(_, list) {
      list.flow = list.items.length <= 8 && list.items.every(isScalar);
    },
    Map(_, map) {
      // One line for each override and price keeps thousands of them readable.
      map.flow = (map.has('match') || map.has('per')) && !map.has('name');
    },
  });
  return document.toString({ lineWidth: 0, flowCollectionPadding: false });
}

function inOrder(draft: Draft): Draft {
  try {
    return shaped(draft);
  } catch {
    // A half-filled form is shown as it stands.
    return draft;
  }
}

/** JSON is YAML too. The failsafe schema reads every value as text, so 007 and 1.10 keep their spelling. */
function parse(text: string) {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { schema: 'failsafe', merge: true, prettyErrors: false, lineCounter });
  visit(document, {
    Scalar(place, node) {
      if (place !== 'key' && node.type === 'PLAIN' && /^(null|Null|NULL|~)$/.test(String(node.value)))
        node.value = null;
    },
  });
  const lineAt = (offset: number) => lineCounter.linePos(offset).line;
  const lineOf = (pointer: string): number => {
    const node = document.getIn(stepsOf(pointer), true);
    if (isNode(node) && node.range) return lineAt(node.range[0]);
    return pointer === '' ? 1 : lineOf(pointer.slice(0, pointer.lastIndexOf('/')));
  };
  return { document, lineAt, lineOf };
}

export function read(name: string, text: string): { draft: Draft } | { error: TextError } {
  const { document, lineAt, lineOf } = parse(text);
  const [mistake] = document.errors;
  if (mistake) {
    const message = mistake.code === 'MULTIPLE_DOCS' ? 'Give one plan here, not several' : mistake.message;
    return { error: { line: lineAt(mistake.pos[0]), message } };
  }
  try {
    const draft = shaped(document.toJS());
    if ((document.get('name') ?? name) !== name)
      throw new ShapeError('/name', `must be ${name}, or be left out: a plan keeps its name`);
    return { draft };
  } catch (error) {
    return {
      error: { line: error instanceof ShapeError ? lineOf(error.pointer) : 1, message: (error as Error).message },
    };
  }
}

export function lineOf(text: string, pointer: string): number {
  return parse(text).lineOf(pointer);
}

const longestDifference = 2000;

/** The changed stretches, as lines that begin with +, - or a space. Undefined if there is too much to compare. */
export function difference(name: string, before: Draft | undefined, after: Draft): string[][] | undefined {
  const [old, current] = [before ? write(name, before, 'yaml') : '', write(name, after, 'yaml')];
  const patch = structuredPatch('', '', old, current, '', '', { context: 4, maxEditLength: longestDifference });
  return patch?.hunks.map((hunk) => hunk.lines);
}
