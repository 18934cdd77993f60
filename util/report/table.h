// SPDX-License-Identifier: GPL-2.0-only
/* What the text and the JSON form are given for each column. */
#pragma once

#include "format/base/json.h"
#include "util/query/account.h"
#include "util/query/call_tree.h"
#include "util/report/report.h"

struct report_table {
	const struct report_options *options;
	const struct profile *profile;
	const struct column *column;
	struct call_tree tree; /* this, or the rows */
	struct histogram *histogram;
	size_t shown;		  /* of its rows */
	struct call_paths *paths; /* for each of those; NULL if none were asked for */
	struct account account;
};

void report_put_text(const struct report_table *table, struct output *out);
void report_put_json(const struct report_table *table, struct output *out, struct jsonw *w);
