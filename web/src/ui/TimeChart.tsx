import { useEffect, useRef, useState } from 'preact/hooks';
import uPlot from 'uplot';
import 'uplot/dist/uPlot.min.css';
import type { Schemas } from '../api';
import { formatCompact, formatDateTime, formatNumber } from '../lib/format';
import { useTheme } from '../lib/theme';

export interface Series {
  label: string;
  tone: 'accent' | 'danger' | 'warning' | 'neutral';
  values: (number | null)[];
  dashed?: boolean;
}

interface TimeChartProps {
  /** What the chart shows, for those who cannot see it. */
  label: string;
  /** RFC 3339. */
  times: string[];
  series: Series[];
  height?: number;
  format?: (value: number) => string;
  /** Lets a span be dragged out. */
  onSelect?: (from: Date, to: Date) => void;
}

const token = (name: string) => getComputedStyle(document.documentElement).getPropertyValue(name).trim();

function axes(format: (value: number) => string): uPlot.Axis[] {
  const shared = { stroke: token('--muted'), font: `12px ${token('--font')}`, ticks: { show: false } };
  const timeFormats = [
    [86_400, '{MMM} {D}'],
    [60, '{HH}:{mm}'],
    [0.001, '{HH}:{mm}:{ss}'],
  ];
  return [
    { ...shared, grid: { show: false }, size: 28, space: 90, values: timeFormats },
    { ...shared, grid: { stroke: token('--border'), width: 1 }, size: 48, values: (_, ticks) => ticks.map(format) },
  ];
}

function line({ tone, dashed }: Series): uPlot.Series {
  const stroke = token(`--chart-${tone}`);
  return { stroke, width: 1.75, points: { show: false }, ...(dashed ? { dash: [5, 4] } : { fill: `${stroke}22` }) };
}

const toData = ({ times, series }: TimeChartProps): uPlot.AlignedData => [
  times.map((at) => Date.parse(at) / 1000),
  ...series.map(({ values }) => values),
];

function plotOptions(current: () => TimeChartProps, onHover: (index?: number) => void): Omit<uPlot.Options, 'width'> {
  const { series, format, onSelect, height = 240 } = current();
  const select = (plot: uPlot) => {
    const { left, width } = plot.select;
    const at = (x: number) => new Date(plot.posToVal(x, 'x') * 1000);
    if (width > 4) current().onSelect?.(at(left), at(left + width));
    plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
  };
  return {
    height,
    padding: [10, 24, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: Boolean(onSelect), setScale: false } },
    scales: { y: { range: (_plot, _min, max) => [0, Math.max(max * 1.1, format ? 0.01 : 5)] } },
    axes: axes(format ?? formatCompact),
    series: [{}, ...series.map(line)],
    hooks: { setCursor: [(plot) => onHover(plot.cursor.idx ?? undefined)], setSelect: [select] },
  };
}

export function TimeChart(props: TimeChartProps) {
  const { label, times, series, height = 240, format = formatNumber } = props;
  const box = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>();
  const latest = useRef(props);
  latest.current = props;
  const [hovered, setHovered] = useState<number>();
  const theme = useTheme();
  const tones = series.map(({ tone }) => tone).join();

  useEffect(() => {
    const element = box.current!;
    const options = { ...plotOptions(() => latest.current, setHovered), width: element.clientWidth };
    const chart = (plot.current = new uPlot(options, toData(latest.current), element));
    const observer = new ResizeObserver(() => chart.setSize({ width: element.clientWidth, height }));
    observer.observe(element);
    return () => {
      observer.disconnect();
      chart.destroy();
    };
  }, [theme, tones, height]);

  useEffect(() => plot.current?.setData(toData(props)), [props]);

  const hoveredAt = times[hovered ?? -1];
  return (
    <div class="chart">
      <div ref={box} class="chart-plot" role="img" aria-label={label} style={{ height }} />
      <div class="chart-legend">
        {series.map(({ label, tone, values }) => (
          <span key={label} class={`chart-key ${tone}`}>
            {label} {hoveredAt && <strong>{format(values[hovered ?? -1] ?? 0)}</strong>}
          </span>
        ))}
        {hoveredAt && <time>{formatDateTime(hoveredAt)}</time>}
      </div>
    </div>
  );
}

const reportingDelay = 3000;

/** Few of a step's checks are reported in its first moments. Drawing it then would show steady traffic as falling. */
function withoutUnreported(points: Schemas['Usage']['series']) {
  const [before, last] = points.slice(-2);
  const early = before && last && last.checks < before.checks && Date.now() - Date.parse(last.at) < reportingDelay;
  return early ? points.slice(0, -1) : points;
}

/** Allowed and rejected checks, from an answer of /v1/usage. */
export function UsageChart({
  usage,
  ...rest
}: { usage: Schemas['Usage'] } & Pick<TimeChartProps, 'height' | 'onSelect'>) {
  const points = withoutUnreported(usage.series);
  const series: Series[] = [
    { label: 'Allowed', tone: 'accent', values: points.map((point) => point.allowed) },
    { label: 'Rejected', tone: 'danger', values: points.map((point) => point.rejected) },
  ];
  if (usage.would_reject > 0) {
    const values = points.map((point) => point.would_reject);
    series.push({ label: 'Would be rejected', tone: 'warning', dashed: true, values });
  }
  const label = `Checks over time: ${formatNumber(usage.allowed)} allowed, ${formatNumber(usage.rejected)} rejected`;
  return <TimeChart label={label} times={points.map((point) => point.at)} series={series} {...rest} />;
}
