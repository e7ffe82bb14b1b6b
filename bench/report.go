package main

import (
	"fmt"
	"io"
	"runtime"
	"text/tabwriter"
)

func printMethod(out io.Writer, opts options) {
	fmt.Fprintf(out, "Medians of %d alternating rounds of %v. The generator and all servers share %d cores (%s/%s, %s).\n",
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
	fmt.Fprint(table, "\t")
	for _, m := range metrics {
		fmt.Fprintf(table, "%s\t", m.title)
	}
	fmt.Fprintln(table)
	for _, c := range contenders {
		if row, ok := results[c.name]; ok {
			printRow(table, c.name, row)
		}
	}
}

func printRow(table io.Writer, name string, row figures) {
	fmt.Fprintf(table, "%s\t", name)
	for _, m := range metrics {
		if value, ok := row[m]; ok {
			fmt.Fprintf(table, "%.*f\t", m.decimals, value)
		} else {
			fmt.Fprint(table, "-\t")
		}
	}
	fmt.Fprintln(table)
}

func printTargets(out io.Writer, targets []target, results map[string]figures) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	defer table.Flush()
	for _, t := range targets {
		subject, decimals := t.of, t.metric.decimals
		if t.against != alone {
			subject, decimals = t.of+" ÷ "+t.against, 3
		}
		figure, outcome := "-", "not measured"
		if value, ok := t.value(results); ok {
			figure, outcome = fmt.Sprintf("%.*f", decimals, value), "MISSED"
			if t.metBy(value) {
				outcome = "met"
			}
		}
		fmt.Fprintf(table, "  %s\t%s\t%s\ttarget %s %g\t%s\n", t.metric.title, subject, figure, t.relation, t.bound, outcome)
	}
}
