import { useRef, useState } from 'preact/hooks';
import { type Schemas, useQuery } from '../api';
import { formatDateTime, formatDuration, formatNumber, formatPercent, plural } from '../lib/format';
import { Button, Card, type Column, Empty, LinkButton, Loaded, Notice, Stat, Table } from '../ui';
import { TimeChart } from '../ui/TimeChart';
import { Difference } from './Difference';
import type { Draft } from './model/draft';
import { PreviewRules } from './PreviewRules';
import { previewDraft } from './requests';
import { type Editor, flawInPlan } from './useEditor';

type Replay = Schemas['Preview'];

export function Preview({ editor }: { editor: Editor }) {
  const { name, base, draft, dirty } = editor;
  const [round, setRound] = useState(0);
  const replay = useQuery(() => previewDraft(name, draft), [name, useRevision(draft), round], { keepPrevious: true });
  const flaw = flawInPlan(replay.error);
  const again = (
    <Button small icon="refresh" pending={replay.loading} onClick={() => setRound(round + 1)}>
      Replay again
    </Button>
  );
  return (
    <>
      {flaw ? (
        <Card flush>
          <Empty
            icon="warning"
            title="The draft has a mistake"
            action={<Button onClick={() => editor.setFlaw(flaw)}>Show me</Button>}
          >
            {flaw.detail}
          </Empty>
        </Card>
      ) : (
        <Loaded query={replay}>
          {(result) =>
            result.status === 'replayed' ? (
              <div class="plan-replay stack" aria-busy={replay.loading}>
                <Notice action={again}>
                  {spanSentence(result)}{' '}
                  {!dirty && 'The draft is the same as today’s plan: edit a rule, or apply a suggestion.'}
                </Notice>
                <Totals replay={result} />
                <Chart replay={result} />
                <PreviewRules editor={editor} rules={result.rules} />
                <NewlyHit replay={result} />
              </div>
            ) : (
              <Card flush>
                <Empty
                  icon="decisions"
                  title={result.status === 'recording_off' ? 'Checks are not being recorded' : 'Nothing to replay yet'}
                  action={
                    result.status === 'recording_off' ? (
                      <LinkButton href="/decisions">Go to the decision log</LinkButton>
                    ) : (
                      again
                    )
                  }
                >
                  {result.note}
                </Empty>
              </Card>
            )
          }
        </Loaded>
      )}
      {dirty && (
        <Card title="Your changes">
          <Difference name={name} before={base.draft} after={draft} />
        </Card>
      )}
    </>
  );
}

/** A number that changes with the draft, which can be too large to compare as JSON at each render. */
function useRevision(draft: Draft): number {
  const seen = useRef({ draft, revision: 0 });
  if (seen.current.draft !== draft) seen.current = { draft, revision: seen.current.revision + 1 };
  return seen.current.revision;
}

function spanSentence({ span, compared }: Replay): string {
  if (!span) return '';
  const warming = span.checks - compared;
  return [
    `Replayed ${plural(span.checks, 'recorded check')} from ${formatDateTime(span.from)} to ${formatDateTime(span.to)}.`,
    span.stretches > 1 &&
      `They are ${span.stretches} unbroken stretches, of ${formatDuration(span.recorded_ms)} in all.`,
    warming > 0 &&
      `${formatNumber(warming)} of them, in a lead-in of ${formatDuration(span.lead_in_ms)}, only fill the counters.`,
  ]
    .filter(Boolean)
    .join(' ');
}

function Total({ label, total, compared }: { label: string; total: Replay['current']; compared: number }) {
  const { rejected, share, not_judged } = total;
  const among = `${formatNumber(rejected)} of ${plural(compared, 'check')}`;
  if (!not_judged) return <Stat label={label} value={formatPercent(share)} note={among} />;
  const names = not_judged.join(', ');
  if (rejected === 0)
    return <Stat label={label} value="Not judged" note={`${names} cannot be judged; no other rule rejects`} />;
  return <Stat label={label} value={formatPercent(share)} note={`${among}; not judged: ${names}`} />;
}

function Totals({ replay: { current, draft, compared, newly_hit_count } }: { replay: Replay }) {
  const change = draft.rejected - current.rejected;
  const partial = Boolean(current.not_judged ?? draft.not_judged);
  return (
    <div class="stats">
      <Total label="Rejected by today’s plan" total={current} compared={compared} />
      <Total label="Rejected by the draft" total={draft} compared={compared} />
      <Stat
        label="Difference"
        value={partial && change === 0 ? 'Not judged' : change.toLocaleString('en', { signDisplay: 'exceptZero' })}
        note={partial ? 'The judged rules alone' + (change === 0 ? ' make none' : '') : 'rejected checks'}
      />
      <Stat
        label="Newly hit"
        value={draft.not_judged && newly_hit_count === 0 ? 'Not judged' : formatNumber(newly_hit_count)}
        note={`${newly_hit_count === 1 ? 'subject' : 'subjects'} never rejected today`}
      />
    </div>
  );
}

/** The series with an empty point in each gap, so that the chart draws no line across time that was not replayed. */
function withGaps({ series, step_ms }: Replay) {
  return series.flatMap((point, index) => {
    const end = Date.parse(point.at) + step_ms;
    const gap = { at: new Date(end).toISOString(), checks: null, current_rejected: null, draft_rejected: null };
    return Date.parse(series[index + 1]?.at ?? '') > end ? [point, gap] : [point];
  });
}

function Chart({ replay }: { replay: Replay }) {
  const { step_ms, current, draft } = replay;
  const series = withGaps(replay);
  return (
    <Card title="Rejections over time" description={`Each point covers ${formatDuration(step_ms)}.`}>
      <TimeChart
        label={`Rejected over time: ${formatNumber(current.rejected)} by today’s plan, ${formatNumber(draft.rejected)} by the draft`}
        height={200}
        times={series.map(({ at }) => at)}
        series={[
          { label: 'All checks', tone: 'neutral', values: series.map((point) => point.checks) },
          { label: 'Rejected by the draft', tone: 'danger', values: series.map((point) => point.draft_rejected) },
          {
            label: 'Rejected by today’s plan',
            tone: 'accent',
            dashed: true,
            values: series.map((point) => point.current_rejected),
          },
        ]}
      />
    </Card>
  );
}

const subjectColumns: Column<Schemas['PreviewSubject']>[] = [
  { header: 'Subject', cell: ({ subject }) => (subject ? <code class="truncate">{subject}</code> : 'The whole owner') },
  { header: 'Owner', optional: true, cell: ({ owner }) => <span class="truncate">{owner}</span> },
  { header: 'Rule', cell: ({ rule }) => rule || 'Deny list' },
  { header: 'Rejected', kind: 'number', cell: ({ rejected }) => formatNumber(rejected) },
];

function NewlyHit({ replay: { newly_hit: subjects, newly_hit_count: count, draft } }: { replay: Replay }) {
  const part =
    count > subjects.length ? ` These are the ${subjects.length} hit hardest, of ${formatNumber(count)}.` : '';
  return (
    <Card flush title="Newly hit subjects" description={`The draft rejects them, and today’s plan never does.${part}`}>
      {count > 0 ? (
        <Table
          label="Newly hit subjects"
          rows={subjects}
          rowKey={(row) => JSON.stringify(row)}
          columns={subjectColumns}
        />
      ) : (
        <Empty
          icon="check"
          title={draft.not_judged ? 'The rules that could be judged hit nobody new' : 'Nobody would be newly hit'}
        />
      )}
    </Card>
  );
}
