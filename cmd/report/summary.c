// SPDX-License-Identifier: GPL-2.0-only
/* The lines above and below a table: what was counted, where it went, and what is missing. */
#include <inttypes.h>

#include "cmd/report/printer.h"
#include "format/base/escape.h"
#include "util/model/stack/category.h"
#include "util/symbols/naming/native.h"
#include "util/symbols/runtime/runtime.h"

/* Without -v, so many causes are named, and each must concern this percentage of the samples. */
#define SHORTFALLS_SHOWN 2
#define LEAST_SHORTFALL 1.0
#define LEAST_OWN_LISTED 0.5 /* in percent */
#define NAMES_TRIED 100	     /* to tell which runtime it is */

static void put_totals(const struct printer *printer, const struct column *column)
{
	uint64_t lost = profile_provenance(printer->table->profile)->lost;
	struct buffer *b = printer->b;

	buffer_printf(b, "# %" PRIu64 " sample%s of ", column->total.samples,
		      plural(column->total.samples));
	buffer_visible(b, column->name);
	if (column->is_time)
		buffer_printf(b, ", %.3f s", (double)column->total.period / NS_PER_SECOND);
	else
		buffer_printf(b, ", counting %" PRIu64 "%s", column->total.period,
			      column->weight ? " " : "");
	if (column->weight && !column->is_time)
		buffer_visible(b, column->weight);
	if (lost)
		buffer_printf(b, "; the recording lost %" PRIu64, lost);
	if (column->unfiltered.samples > column->total.samples)
		buffer_printf(
			b,
			"\n# The filters keep %.1f%% of the whole, and the shares below are of %s",
			percent(column->total.period, column->unfiltered.period),
			printer->table->options->shares_are_absolute ? "the whole" : "that part");
	buffer_u8(b, '\n');
}

static void put_tiers(const struct printer *printer)
{
	const uint64_t *periods = printer->table->account.by_tier;
	bool any = false;

	for (enum tier tier = TIER_OPTIMIZED; tier != TIER_UNKNOWN; tier--) {
		if (periods[tier])
			buffer_printf(printer->b, "%s%.1f%% %s", any ? ", " : " (",
				      percent(periods[tier], printer->table->column->total.period),
				      tier_name(tier));
		any |= periods[tier] != 0;
	}
	buffer_text(printer->b, any ? ")" : "");
}

/* Prints nothing for a program without a runtime, where the line would only say "native". */
static void put_categories(const struct printer *printer)
{
	const uint64_t *periods = printer->table->account.by_category;
	const char *separator = "# Time: ";

	if (!periods[CATEGORY_JIT] && !periods[CATEGORY_INTERPRETER] && !periods[CATEGORY_GC] &&
	    !periods[CATEGORY_COMPILER] && !periods[CATEGORY_RUNTIME])
		return;
	for (size_t i = 1; i <= CATEGORY_COUNT; i++) {
		enum category category = i % CATEGORY_COUNT; /* the unknown comes last */

		if (!periods[category])
			continue;
		buffer_printf(printer->b, "%s%.1f%% %s", separator,
			      percent(periods[category], printer->table->column->total.period),
			      category_names[category]);
		if (category == CATEGORY_JIT)
			put_tiers(printer);
		separator = ", ";
	}
	buffer_u8(printer->b, '\n');
}

static void put_tree_columns(const struct report_options *options, struct buffer *b)
{
	buffer_printf(b, "%s%s%s, func, with its %s below",
		      options->is_inverted ? "share" : "children, self",
		      options->show_samples ? ", samples" : "",
		      options->show_period ? ", period" : "",
		      options->is_inverted ? "callers" : "callees");
}

/* A field's heading has its prefix only if another sort key has the same name. */
static const char *key_heading(const struct sort_keys *keys, size_t index)
{
	const struct sort_key *key = &keys->items[index];

	return sort_keys_have(keys, key->name) ? key->label : key->name;
}

static void put_columns(const struct printer *printer)
{
	static const char *const names[FIGURE_COUNT] = { NULL,	   "children", "self",
							 "kernel", "user",     "samples",
							 "period", "max",      "errors" };
	const struct report_options *options = printer->table->options;
	struct buffer *b = printer->b;

	buffer_text(b, "# Columns: ");
	if (options->tree)
		put_tree_columns(options, b);
	for (size_t i = 0; !options->tree && i < options->column_count; i++) {
		const struct text_column *column = &options->columns[i];

		buffer_text(b, !i							 ? ""
			       : options->is_hierarchy && !column->figure && column->key ? " / "
											 : ", ");
		buffer_visible(b, column->figure == FIGURE_SHARE && options->rows.symbol ? "share"
				  : names[column->figure] ?: key_heading(&options->rows.keys, column->key));
	}
	buffer_text(b, printer->table->members.count > 1
			       ? "; each figure for the events in the order above\n\n"
			       : "\n\n");
}

/* What a profile shows of the runtime that ran the program. */
struct runtime_seen {
	const struct runtime_advice *advice; /* NULL without a runtime */
	bool has_program, has_interpreted;   /* functions with names */
};

static struct runtime_seen see_runtime(const struct code *code)
{
	const struct location_flags *flags = code_location_flags(code);
	struct runtime_seen seen = { 0 };
	size_t tried = 0;

	for (uint32_t i = 0; i < code_location_count(code); i++) {
		seen.has_program |= flags[i].role == ROLE_PROGRAM;
		seen.has_interpreted |=
			flags[i].role == ROLE_PROGRAM && flags[i].tier == TIER_INTERPRETED;
		if (seen.advice || flags[i].role == ROLE_NONE || !flags[i].has_dso ||
		    tried++ > NAMES_TRIED)
			continue;

		const struct function_key *key = &code_function_at(code, i)->key;

		seen.advice = key->kind == CODE_JIT
				      ? (key->name ? runtime_advice_of_jit(key->name) : NULL)
				      : runtime_advice_of_native(key->name, key->dso);
	}
	return seen;
}

static void put_remedy(struct buffer *b, const char *remedy)
{
	for (size_t length; *remedy; remedy += length + (remedy[length] != 0)) {
		length = strcspn(remedy, "\n");
		buffer_printf(b, "#          %.*s\n", (int)length, remedy);
	}
}

/* An interpreter has a name, so no shortfall tells that the functions which it runs have none. */
static bool lacks_program_names(const struct printer *printer, struct runtime_seen seen)
{
	const struct report_table *table = printer->table;
	const uint64_t *periods = table->account.by_category;
	uint64_t nameless =
		periods[CATEGORY_INTERPRETER] + (seen.has_program ? 0 : periods[CATEGORY_RUNTIME]);

	return seen.advice && seen.advice->for_names &&
	       percent(nameless, table->column->total.period) >= LEAST_SHORTFALL &&
	       (!seen.has_program || (seen.advice->names_interpreted && !seen.has_interpreted));
}

static void put_interpreter_hint(const struct printer *printer, struct runtime_seen seen)
{
	if (!lacks_program_names(printer, seen))
		return;
	buffer_printf(printer->b,
		      "# The program's %sfunctions have no names. `pjit record` gets them, or:\n",
		      seen.has_program ? "interpreted " : "");
	put_remedy(printer->b, seen.advice->for_names);
	if (seen.advice->oldest_release)
		buffer_printf(
			printer->b,
			"#          Either way needs %s or later; older ones have no names.\n",
			seen.advice->oldest_release);
}

static void put_hottest_own(struct printer *printer)
{
	const struct report_table *table = printer->table;
	const struct hottest_own *own = &table->hottest_own;
	uint64_t interpreted = own->interpreted; /* until it is listed */
	uint32_t top =
		table->shown ? histogram_frame(table->histogram, histogram_row(table->histogram, 0))
				       .function
			     : 0;

	if (!table->options->lists_own || !own->functions.count ||
	    percent(own->functions.items->period, table->whole) < LEAST_OWN_LISTED ||
	    (top && own->functions.items->key.func ==
			    code_definition(printer->code,
					    code_function(printer->code, top - 1)->definition)
				    ->func))
		return;
	buffer_printf(printer->b, "# Hottest %s, with the libraries that they call (--own):\n",
		      own->widest == OWNER_USER ? "functions of your own"
						: "functions of packages");
	for (size_t i = 0; i < min_u64(own->functions.count, OWN_LISTED); i++) {
		struct projected frame = { .definition = own->functions.items[i].key };

		/* Without this line, the list could lead with a function that hardly matters. */
		if (interpreted > own->functions.items[i].period) {
			buffer_printf(printer->b,
				      "#  %5.1f%%  [interpreted functions without names]\n",
				      percent(interpreted, table->whole));
			interpreted = 0;
		}
		printer->value.size = 0;
		projected_put_name(printer->code, &frame, true, &printer->value);
		projected_put_home(&frame, printer->short_paths, &printer->value);
		buffer_printf(printer->b, "#  %5.1f%%  ",
			      percent(own->functions.items[i].period, table->whole));
		line_add(printer, "", buffer_terminated(&printer->value), PIECE_NAME);
		line_end(printer);
	}
}

void report_put_heading(struct printer *printer)
{
	const struct report_table *table = printer->table;
	const struct histogram_options *rows = &table->options->rows;

	vector_each(member, &table->members)
		put_totals(printer, profile_column(table->profile, *member));
	put_categories(printer);
	put_interpreter_hint(printer, see_runtime(printer->code));
	put_hottest_own(printer);
	if (rows->symbol) {
		buffer_text(printer->b,
			    rows->source == ROWS_CALLERS ? "# Callers of " : "# Callees of ");
		buffer_visible(printer->b, rows->symbol);
		buffer_printf(printer->b, ", which is in %.1f%%\n",
			      percent(histogram_of_symbol(table->histogram).period, table->whole));
	}
	put_columns(printer);
}

static const char *remedy_for(const struct shortfall_key *key, const struct runtime_advice *advice)
{
	bool is_of_frames = key->reason == &stop_reasons[STOP_FRAME_POINTER] ||
			    key->reason == &stop_reasons[STOP_NO_CFI];
	bool is_distributed =
		key->dso && (is_system_library(key->dso) || starts_with(key->dso, "/usr/") ||
			     strstr(key->dso, ".so.") || runtime_role_of_native(NULL, key->dso));

	if (advice && advice->for_names && key->reason == &unnamed_reasons[UNNAMED_GENERATED])
		return advice->for_names;
	if (advice && advice->for_interpreted &&
	    key->reason == &unnamed_reasons[UNNAMED_INTERPRETED])
		return advice->for_interpreted;
	if (advice && advice->for_frames && is_of_frames)
		return advice->for_frames;
	if (is_distributed && key->reason == &stop_reasons[STOP_FRAME_POINTER])
		return "record with --call-graph dwarf";
	return key->reason->remedy;
}

static void put_shortfalls(const struct printer *printer, const shortfall_list *list,
			   const struct runtime_advice *advice)
{
	bool is_verbose = printer->table->options->is_verbose;
	uint64_t samples = printer->table->account.samples;
	struct buffer *b = printer->b;
	const char *last_remedy = NULL;
	size_t shown = 0;

	vector_each(item, list) {
		double share = percent(item->samples - (is_verbose ? 0 : item->outside), samples);
		const char *remedy = remedy_for(&item->key, advice);

		if (!is_verbose && (share < LEAST_SHORTFALL || shown == SHORTFALLS_SHOWN))
			continue;
		shown++;
		buffer_printf(b, "#  %5.1f%%  %s", share, item->key.reason->cause);
		if (item->key.dso) {
			buffer_text(b, ", in ");
			buffer_visible(b, short_paths_get(printer->short_paths, item->key.dso));
		}
		buffer_u8(b, '\n');
		if (!last_remedy || strcmp(remedy, last_remedy) != 0)
			put_remedy(b, remedy);
		last_remedy = remedy;
	}
}

/* A cut stack can be joined only if others of its thread reach further. */
static bool joining_would_help(const struct account *account)
{
	uint64_t cut = 0;

	vector_each(item, &account->cut)
		cut += item->key.reason == &stop_reasons[STOP_STACK_COPY] ? item->samples : 0;
	return !account->joined && account->whole && percent(cut, account->samples) >= 1;
}

void report_put_account(const struct printer *printer)
{
	const struct account *account = &printer->table->account;
	static const struct runtime_advice given_above = { "see the heading",
							   .for_frames = "see the heading",
							   .for_interpreted = "see the heading" };
	struct runtime_seen seen = see_runtime(printer->code);
	struct buffer *b = printer->b;

	if (lacks_program_names(printer, seen))
		seen.advice = &given_above;
	if (account_lacks_stops(account)) {
		buffer_text(b, "# Stacks: the profile does not say which are whole\n");
	} else if (account->has_call_chains) {
		buffer_printf(b, "# Stacks: %.1f%% are whole (%" PRIu64 " of %" PRIu64 ")\n",
			      percent(account->whole, account->samples), account->whole,
			      account->samples);
		if (percent(account->cut_outside, account->samples) >= LEAST_SHORTFALL)
			buffer_printf(
				b,
				"#  %5.1f%%  more lack only the runtime's outer frames, and none of your code\n",
				percent(account->cut_outside, account->samples));
		if (account->joined)
			buffer_printf(
				b,
				"#  %5.1f%%  were joined with other samples' frames, which are marked\n",
				percent(account->joined, account->samples));
		put_shortfalls(printer, &account->cut, seen.advice);
		if (joining_would_help(account))
			buffer_text(b,
				    "#  --join-stacks completes cut stacks from other samples\n");
	} else {
		buffer_text(b, "# Stacks: none were recorded; record with -g\n");
	}
	buffer_printf(b, "# Names: %.1f%% of samples have one\n",
		      percent(account->named, account->samples));
	put_shortfalls(printer, &account->unnamed, seen.advice);
}
