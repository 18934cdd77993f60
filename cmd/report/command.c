// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/report/report.h"

#include <unistd.h>

#include "cmd/profiles.h"
#include "cmd/report/header.h"
#include "cmd/screen.h"
#include "format/base/json.h"
#include "format/pprof/reader.h"
#include "util/analysis/query/sort_fields.h"

#define UNSET (-1.0)
#define NO_BRANCHES "; try pjit script -F brstacksym"
#define NO_CODE "; report shows no instructions"
#define MEM_MODE_KEYS \
	"local_weight,mem,sym,dso,symbol_daddr,dso_daddr,snoop,tlb,locked,blocked,local_ins_lat,local_p_stage_cyc"

static struct report_options options = { .percent_limit = UNSET };
static struct report_options given; /* before the keys, and what follows from them, were chosen */
static const char *callers_of, *callees_of;
static const char *sort, *fields, *colour_mode = "auto";
static bool with_children, show_all, callers_first, is_mem_mode;
static bool with_header, only_header, only_stats;
static VECTOR(struct buffer) headers; /* by input */

static bool parse_call_graph(void *graph, const char *argument, struct error *err)
{
	if (!graph_options_parse(graph, argument ?: "", err))
		return false;
	options.callchain = false;
	return true;
}

static bool parse_callchain(void *graph, const char *argument, struct error *err)
{
	if (argument)
		return parse_call_graph(graph, argument, err);
	options.graph.style = GRAPH_NONE;
	return option_flag(&options.callchain, NULL, err);
}

static bool parse_no_graph(void *graph, const char *argument, struct error *err)
{
	(void)argument;
	return parse_call_graph(graph, "none", err);
}

static bool parse_percentage(void *is_absolute, const char *argument, struct error *err)
{
	*(bool *)is_absolute = !strcmp(argument, "absolute");
	return *(bool *)is_absolute || !strcmp(argument, "relative") ||
	       fail(err, "'%s' is neither relative nor absolute", argument);
}

static bool parse_colour(void *mode, const char *argument, struct error *err)
{
	*(const char **)mode = argument ?: "always";
	return is_one_of(*(const char **)mode,
			 (const char *const[]){ "always", "never", "auto", NULL }) ||
	       fail(err, "'%s' is none of always, never and auto", argument);
}

static bool parse_leader(void *leader, const char *argument, struct error *err)
{
	options.rows.is_grouped = true;
	*(uint32_t *)leader = 0;
	return !strcmp(argument, "0") || option_count(leader, argument, err);
}

static bool parse_separator(void *separator, const char *argument, struct error *err)
{
	return option_text(separator, argument, err) &&
	       (strcmp(argument, ".") != 0 ||
		fail(err, "a dot is what replaces the separator in a value"));
}

static bool parse_quantum(void *quantum, const char *argument, struct error *err)
{
	static const struct {
		const char *name;
		double nanoseconds;
	} units[] = { { "s", 1e9 }, { "ms", 1e6 }, { "us", 1e3 }, { "ns", 1 }, { "", 1 } };
	char *end;
	double number = strtod(argument, &end);

	end += strspn(end, " ");
	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		double length = number * units[i].nanoseconds;

		if (!strcmp(end, units[i].name) && length >= 1 && length < 1e18) {
			*(uint64_t *)quantum = (uint64_t)(length * (1 + 1e-15));
			return true;
		}
	}
	return fail(err, "'%s' is not a time such as 1s, 100ms, 50us or 500ns", argument);
}

// clang-format off
static const struct option_spec own_options[] = {
	{ 'g', "callchain", "[STYLE]", "show each row's heaviest call paths; with STYLE: --call-graph", parse_callchain, &options.graph },
	{ 0, "call-graph", "[STYLE]", "draw them as perf does, as in fractal,0.5,caller", parse_call_graph, &options.graph },
	{ 0, "no-call-graph", NULL, NULL, parse_no_graph, &options.graph },
	{ 'G', "callers-first", NULL, "begin perf's graphs with the outermost caller", option_flag, &callers_first },
	{ 0, "tree", NULL, "show a call tree from the top down", option_flag, &options.tree },
	{ 0, "inverted", NULL, "turn the tree over: from the sampled functions to their callers",
	  option_flag, &options.is_inverted },
	{ 0, "children", NULL, "also count the samples of what a function calls", option_flag, &with_children },
	{ 0, "no-children", NULL, NULL, option_clear, &with_children },
	{ 0, "callers", "SYM", "list the functions that call SYM", option_text, &callers_of },
	{ 0, "callees", "SYM", "list the functions that SYM calls", option_text, &callees_of },
	{ 's', "sort", "KEYS", "comm, dso, sym, func, srcline, category, tier, time, and more",
	  option_text, &sort },
	{ 'F', "fields", "LIST", "the columns: overhead, sample, period, and keys", option_text, &fields },
	{ 'H', "hierarchy", NULL, "give each key a level of its own", option_flag, &options.is_hierarchy },
	{ 0, "group", NULL, "set the events side by side", option_flag, &options.rows.is_grouped },
	{ 0, "no-group", NULL, NULL, option_clear, &options.rows.is_grouped },
	{ 0, "group-sort-idx", "N", "the same, in the order of event N, from 0", parse_leader, &options.leader },
	{ 0, "mem-mode", NULL, "sort memory accesses by place, and weigh their cost", option_flag, &is_mem_mode },
	{ 0, "time-quantum", "TIME", "the length of a slice for --sort time (default 100ms)",
	  parse_quantum, &options.rows.keys.time_quantum },
	{ 0, "percent-limit", "P", "show every row with at least P percent", option_percent, &options.percent_limit },
	{ 0, "rows", "N", "show the N heaviest rows", option_count, &options.most_rows },
	{ 0, "paths", "N", "show N call paths for each row (default 3)", option_count, &options.paths.count },
	{ 0, "max-stack", "N", "show N frames of each path (default 16)", option_count, &options.paths.depth },
	{ 0, "all", NULL, "fold nothing: every row, path and frame", option_flag, &show_all },
	{ 'n', "show-nr-samples", NULL, "add a column with the number of samples", option_flag, &options.show_samples },
	{ 0, "show-total-period", NULL, "add a column with the sum of the periods", option_flag, &options.show_period },
	{ 0, "show-cpu-utilization", NULL, "add the shares in the kernel and outside it", option_flag, &options.rows.splits_modes },
	{ 0, "symbol-filter", "TEXT", "show only rows whose function has TEXT in its name", option_text, &options.rows.name_part },
	{ 'U', "hide-unresolved", NULL, "leave out samples and rows that have no name", option_flag, &options.rows.hides_unnamed },
	{ 0, "percentage", "OF", "relative (default) or absolute: shares under a filter", parse_percentage, &options.shares_are_absolute },
	{ 't', "field-separator", "TEXT", "put TEXT between columns, and show every row", parse_separator, &options.separator },
	{ 0, "full-source-path", NULL, "print whole paths in srcline and srcfile", option_flag, &options.full_source_path },
	{ 0, "stdio-color", "[WHEN]", "always, never or auto", parse_colour, &colour_mode },
	{ 0, "header", NULL, "first say what was recorded, where and when", option_flag, &with_header },
	{ 0, "header-only", NULL, "print nothing else", option_flag, &only_header },
	{ 0, "stats", NULL, "only count the records of each type", option_flag, &only_stats },
	{ 0, "json", NULL, "print one JSON object, with every row", option_flag, &options.json },
	{ 0, "stdio", NULL, NULL, option_ignored, NULL },
	FORCE_OPTION,
	{ 0 },
};

static const struct option_spec perfs_options[] = {
	{ 0, "stdio2", NULL, NULL, option_ignored, NULL },
	{ 0, "demangle-kernel", NULL, NULL, option_ignored, NULL },
	{ 0, "skip-empty", NULL, NULL, option_ignored, NULL },
	{ 'm', "modules", NULL, NULL, option_ignored, NULL },
	PERFS_OPTION(0, "gtk", "; try pjit browse"),
	PERFS_OPTION('b', "branch-stack", NO_BRANCHES),
	PERFS_OPTION(0, "branch-history", NO_BRANCHES),
	PERFS_OPTION(0, "total-cycles", NO_BRANCHES),
	PERFS_OPTION(0, "stitch-lbr", NO_BRANCHES),
	PERFS_OPTION('D', "dump-raw-trace", "; try pjit dump"),
	PERFS_OPTION(0, "disable-order", "; try pjit dump"),
	PERFS_OPTION('I', "show-info", "; pjit dump shows every section"),
	PERFS_OPTION(0, "tasks", "; try --sort pid,tid,comm"),
	PERFS_OPTION(0, "mmaps", "; try pjit script --show-mmap-events"),
	PERFS_OPTION('T', "per-thread-counters", ", which is --threads there; try --sort tid"),
	PERFS_OPTION('p', "parent", "; try --focus"),
	PERFS_OPTION('x', "exclude-other", "; try --focus"),
	PERFS_OPTION(0, "ignore-callees", "; try --hide"),
	PERFS_OPTION('w', "column-widths", "; try --width"),
	PERFS_OPTION(0, "switch-on", "; try --time"),
	PERFS_OPTION(0, "switch-off", "; try --time"),
	PERFS_OPTION(0, "show-on-off-events", ""),
	PERFS_OPTION(0, "show-ref-call-graph", ""),
	PERFS_OPTION(0, "latency", "; try --weight wall"),
	PERFS_OPTION(0, "parallelism", ""),
	PERFS_OPTION(0, "socket-filter", "; try --cpu"),
	PERFS_OPTION(0, "raw-trace", "; a tracepoint's fields are sort keys"),
	PERFS_OPTION(0, "ns", "; a --time-quantum in nanoseconds shows them"),
	PERFS_OPTION(0, "samples", "; try pjit script"),
	PERFS_OPTION(0, "pretty", ""),
	PERFS_OPTION(0, "itrace", "; it decodes no hardware traces"),
	PERFS_OPTION(0, "ignore-vmlinux", ""),
	PERFS_OPTION(0, "addr2line", "; it reads lines itself"),
	PERFS_OPTION(0, "addr2line-style", "; it reads lines itself"),
	PERFS_OPTION(0, "unwind-style", "; it has one unwinder"),
	PERFS_OPTION('M', "disassembler-style", NO_CODE),
	PERFS_OPTION(0, "objdump", NO_CODE),
	PERFS_OPTION(0, "source", NO_CODE),
	PERFS_OPTION(0, "asm-raw", NO_CODE),
	PERFS_OPTION(0, "prefix", NO_CODE),
	PERFS_OPTION(0, "prefix-strip", NO_CODE),
	PERFS_OPTION(0, "percent-type", NO_CODE),
	{ 0 },
};
// clang-format on

/* A person gets a screenful or two, unless any limit is named. */
static void choose_limits(void)
{
	bool is_named = options.percent_limit != UNSET || options.most_rows || options.separator;

	if (!is_named && !show_all && options.graph.style) {
		/* A row below the graph's threshold would have no graph. */
		options.percent_limit = options.graph.threshold;
		options.fewest_rows = 3;
	} else if (!is_named && !show_all && !options.json && options.tree) {
		options.percent_limit = 0.5;
		options.most_rows = 70;
	} else if (!is_named && !show_all && !options.json &&
		   sort_keys_have(&options.rows.keys, "time")) {
		/* No limit on shares: a spike shows only beside the quiet slices. */
		options.most_rows = options.rows.keys.count > 1 ? 100 : 1000;
	} else if (!is_named && !show_all && !options.json) {
		options.percent_limit = options.callchain ? 1 : 0.1;
		options.fewest_rows = options.callchain ? 3 : 10;
		options.most_rows = options.callchain ? 10 : 40;
	}
	options.most_rows = options.most_rows ?: UINT32_MAX;
	options.paths.exact = show_all;
	options.paths.hide_light = !show_all && !options.paths.count;
	options.paths.count = options.paths.count ?: show_all ? UINT32_MAX : 3;
	options.paths.depth = options.paths.depth ?: show_all ? UINT32_MAX : 16;
}

static bool choose_table(const char *keys, struct error *err)
{
	const char *usual_keys =
		is_mem_mode ? MEM_MODE_KEYS
		: weight_is_of_syscalls(choices.weight)
			? (choices.shows_own ? "syscall,func,srcline" : "syscall")
		: choices.shows_own
			? (weight_is_time(choices.weight) ? "state,func,srcline" : "func,srcline")
		: weight_is_time(choices.weight) ? "comm,state,dso,sym"
						 : "comm,dso,sym";

	options = given;
	if (!report_choose_columns(&options, fields, keys, usual_keys, err))
		return false;
	if (options.rows.name_part && !sort_keys_with(&options.rows.keys, KEY_NAMES_FUNCTION))
		return fail(
			err,
			"--symbol-filter chooses rows by name, so it needs the key sym or func");
	options.folds_platform =
		!show_all && !options.json && !options.separator && !options.paths.depth;
	options.lists_own = !keys && !fields && !options.json && !options.separator &&
			    !options.tree && !options.graph.style &&
			    options.rows.source == ROWS_SELF && !choices.shows_own &&
			    !choices.patterns.only_jit;
	choose_limits();
	return true;
}

/* A word of --sort, such as state or period, may turn out to be a field of a tracepoint. */
static bool prefer_fields(struct session *session, struct error *err)
{
	SCOPED_FREE char *keys = sort_fields_prefer(sort, session);

	return choose_table(keys, err);
}

static bool wants_colour(void)
{
	const char *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");

	if (strcmp(colour_mode, "auto") != 0)
		return !strcmp(colour_mode, "always");
	return isatty(STDOUT_FILENO) && !(no_colour && *no_colour) &&
	       !(terminal && !strcmp(terminal, "dumb"));
}

static void describe_input(size_t number, struct session *session)
{
	if (with_header || only_header)
		report_put_header(session_file(session), options.json, &headers.items[number]);
	if (only_stats)
		report_put_stats(session_file(session), &headers.items[number]);
}

static bool describe_profile(size_t number, const struct input *pprof, struct error *err)
{
	if (only_stats)
		return fail_at(err, FINDING_NONE, whole_file(pprof->name),
			       "--stats needs a recording, as a pprof profile has no records");
	return !(with_header || only_header) ||
	       report_put_profile_header(pprof, options.json, &headers.items[number], err);
}

static bool describe_path(size_t number, const char *path, struct error *err)
{
	SCOPED(fetched_input) fetched;

	if (!fetch_input(&fetched, path, err))
		return false;
	if (fetched.bytes.name && pprof_has_magic(&fetched.bytes))
		return describe_profile(number, &fetched.bytes, err);

	struct session *session = open_fetched(&fetched, err);

	if (!session)
		return false;
	describe_input(number, session);
	session_close(session);
	return true;
}

/* Lines, or the members of a JSON object. */
static void join_headers(struct buffer *b)
{
	struct jsonw w = { .out = b };

	if (options.json && headers.items->size)
		buffer_bytes(jsonw_value(&w, "header"), headers.items->data, headers.items->size);
	if (options.json && headers.count == 1)
		return;
	if (options.json)
		jsonw_list(&w, "headers");
	vector_each(header, &headers) {
		if (header->size && !options.json && b->size)
			buffer_u8(b, '\n');
		if (header->size)
			buffer_bytes(options.json ? jsonw_value(&w, NULL) : b, header->data,
				     header->size);
	}
	if (options.json)
		jsonw_end_list(&w);
}

static enum exit_status print_descriptions(void)
{
	SCOPED(output) out = { 0 };
	struct error err;
	bool ok = open_results(&out, "-", &err);

	for (size_t i = 0; ok && i < headers.count; i++)
		ok = describe_path(i, input_paths.count ? input_paths.items[i] : "perf.data", &err);
	buffer_text(&out.buffer, options.json ? "{" : "");
	join_headers(&out.buffer);
	buffer_text(&out.buffer, options.json ? "}\n" : "");
	return conclude_loading(&(struct loading){ 0 }, ok && output_commit(&out, &err), &err);
}

static enum exit_status print_report(void)
{
	struct sort_keys *keys = &options.rows.keys;

	struct loading loading = { .request = {
					   .keys = keys,
					   .detail = report_detail(&options),
					   .keeps_ids = sort_keys_with(keys, KEY_NEEDS_IDS),
					   .needs_some_lines = options.callchain,
				   }, .inspect = describe_input, .inspect_profile = describe_profile };
	SCOPED(buffer) header = { 0 };
	SCOPED(output) out = { 0 };
	struct error err;

	/* When the weight is a time, `state` means the state of a wait, not a field. */
	if (sort && !weight_is_time(choices.weight))
		loading.choose_keys = prefer_fields;

	struct profile *profile =
		open_results(&out, "-", &err) ? load_inputs(&loading, &err) : NULL;

	if (profile && !options.json)
		screen_attach(&out, options.width, !choices.plugins.count);
	if (with_header) {
		join_headers(&header);
		options.header = &header;
	}

	bool ok = profile &&
		  (plugins_have_view(&choices.plugins) ||
		   report_print(profile, &options, &out, &err)) &&
		  output_commit(&out, &err);

	options.header = NULL;
	profile_free(profile);
	return conclude_loading(&loading, ok, &err);
}

/* Returns why the options conflict, or NULL if they do not. */
static const char *find_conflict(void)
{
	bool has_layout = fields || options.separator || options.is_hierarchy;

	if (with_children + !!callers_of + !!callees_of > 1)
		return "give only one of --children, --callers and --callees";
	if (options.is_inverted && (callers_of || callees_of))
		return "--inverted shows the callers of every function, so it takes no --callers or --callees; try --focus";
	if (options.tree &&
	    (options.callchain || options.graph.style || callers_of || callees_of || sort))
		return "--tree goes by function and has all callers, so it takes no --callchain, --callers, --callees or --sort; try --focus";
	if ((options.tree || options.is_inverted) &&
	    (has_layout || options.rows.is_grouped || options.rows.name_part ||
	     options.rows.splits_modes || is_mem_mode))
		return "--tree has no rows, so it takes no -F, -t, --hierarchy, --group, --mem-mode, --symbol-filter or --show-cpu-utilization";
	if (options.json && (has_layout || only_stats || options.graph.style))
		return "-F, -t, --hierarchy, --stats and perf's call graphs are forms of the text; --json has --callchain and --tree";
	if (options.is_hierarchy && options.separator)
		return "--hierarchy has one key on a line, so it takes no -t";
	return NULL;
}

/* Alone, --inverted turns the tree over. With a call graph it is perf's -G. */
static void resolve_graph_options(void)
{
	callers_first |=
		options.is_inverted && !options.tree && (options.callchain || options.graph.style);
	if (callers_first && !options.graph.threshold && !options.graph.style)
		options.graph = (struct graph_options)GRAPH_DEFAULTS;
	if (callers_first)
		options.graph.order = ORDER_CALLER;
	options.callchain &= !options.graph.style;
	options.is_inverted &= !callers_first;
}

static enum exit_status run(void)
{
	struct error err;

	resolve_graph_options();

	const char *conflict = find_conflict();

	if (conflict)
		return usage_error("%s", conflict);
	options.tree |= options.is_inverted;
	options.rows.symbol = callers_of ?: callees_of;
	options.rows.source = callers_of      ? ROWS_CALLERS
			      : callees_of    ? ROWS_CALLEES
			      : with_children ? ROWS_CHILDREN
					      : ROWS_SELF;
	choices.criteria.needs_name = options.rows.hides_unnamed;
	choices.weight = choices.weight ?: is_mem_mode ? WEIGHT_OF_ACCESS : NULL;
	options.colour = wants_colour();
	options.width = options.separator || options.json ? 0
			: show_all			  ? screen_given_width()
							  : screen_width();
	options.is_verbose = be_verbose;
	options.show_errors = weight_is_of_syscalls(choices.weight);
	options.show_samples |= options.show_errors;
	options.show_longest = options.show_errors || (sort && strstr(sort, "waker"));
	given = options;
	if (!choose_table(sort, &err) || !filters_prepare(options.json, &err))
		return usage_error("%s", err.text);
	vector_slot(&headers, max_u64(input_paths.count, 1) - 1);

	enum exit_status status = only_header || only_stats ? print_descriptions() : print_report();

	vector_each(header, &headers)
		buffer_free(header);
	vector_free(&headers);
	return status;
}

const struct command command_report = {
	.name = "report",
	.usage = "[-i IN]... [--callchain | --tree] [OPTION]...",
	.summary = "list the hottest functions, and their call paths",
	.description =
		"Lists the hottest functions of a recording, then what is missing from it and why.\n"
		"JIT code is named straight from its dumps; there is no need to inject.",
	.option_groups = OPTION_GROUPS(
		own_options, several_inputs_options, name_options, filter_options, stack_options,
		search_options, plugin_options, screen_options, message_options, perfs_options),
	.run = run,
};
