package main

import (
	"fmt"
	"io"
	"runtime"
	"slices"
	"text/tabwriter"
)

func printMethod(out io.Writer, opts options) {
	fmt.Fprintf(out, "Rates are medians of %d alternating rounds of %v. wrk and all servers share %d cores (%s/%s, %s).\n",
		opts.rounds, opts.duration, runtime.NumCPU(), runtime.GOOS, runtime.GOARCH, runtime.Version())
	if opts.shrink > 1 {
		fmt.Fprintf(out, "A smoke run: users and keys are divided by %d.\n", opts.shrink)
	}
}

func printResults(out io.Writer, s scenario, results map[string]figures) {
	printFigures(out, s.contenders, results)
	fmt.Fprintln(out)
	printTargets(out, s.targets, results)
}

func printFigures(out io.Writer, contenders []contender, results map[string]figures) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', tabwriter.AlignRight)
	defer table.Flush()
	columns := slices.DeleteFunc(slices.Clone(metrics), func(m metric) bool {
		return !slices.ContainsFunc(contenders, func(c contender) bool { return results[c.name].format(m) != absent })
	})
	printRow := func(name string, cell func(metric) string) {
		fmt.Fprint(table, name, "\t")
		for _, m := range columns {
			fmt.Fprint(table, cell(m), "\t")
		}
		fmt.Fprintln(table)
	}
	printRow("", func(m metric) string { return m.title })
	for _, c := range contenders {
		if row, ok := results[c.name]; ok {
			printRow(c.name, row.format)
		}
	}
}

const absent = "-"

func (f figures) format(m metric) string {
	if value, ok := f[m]; ok {
		return fmt.Sprintf("%.*f", m.decimals, value)
	}
	return absent
}

func printTargets(out io.Writer, targets []target, results map[string]figures) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	defer table.Flush()
	for _, t := range targets {
		subject, decimals := t.of, t.metric.decimals
		if t.against != alone {
			subject, decimals = t.of+" ÷ "+t.against, 3
		}
		figure, outcome := absent, "not measured"
		if value, ok := t.value(results); ok {
			figure, outcome = fmt.Sprintf("%.*f", decimals, value), "MISSED"
			if t.metBy(value) {
				outcome = "met"
			}
		}
		fmt.Fprintf(table, "  %s\t%s\t%s\ttarget %s %g\t%s\n", t.metric.title, subject, figure, t.relation, t.bound, outcome)
	}
}
