// SPDX-License-Identifier: GPL-2.0-only
/* What the files of the text form share. */
#pragma once

#include "util/report/table.h"

#define RED "\033[31m"
#define GREEN "\033[32m"
#define BOLD "\033[1m"
#define DIM "\033[2m"
#define PLAIN "\033[0m"

struct printer {
	const struct report_table *table;
	const struct code *code;
	struct output *out;
	struct buffer *b; /* the output's */
	struct buffer value;
	int widths[MOST_SORT_KEYS];
};

static inline void style(const struct printer *printer, const char *code)
{
	if (printer->table->options->colour)
		buffer_text(printer->b, code);
}

static inline void put_share(const struct printer *printer, uint64_t period)
{
	double share = percent(period, printer->table->column->total.period);

	style(printer, share >= 5 ? RED : share >= 0.5 ? GREEN : "");
	buffer_printf(printer->b, "%5.1f%%", share);
	style(printer, PLAIN);
}

static inline const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

/* summary.c: the lines that begin with "#", above and below a table. */
void report_put_heading(const struct printer *printer);
void report_put_account(const struct printer *printer);

/* paths.c */
void report_put_paths(struct printer *printer, const struct row *row,
		      const struct call_paths *paths);

/* tree.c */
void report_put_tree(struct printer *printer, const struct call_tree *tree);
