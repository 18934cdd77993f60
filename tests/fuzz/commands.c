// SPDX-License-Identifier: GPL-2.0-only
/*
 * The commands, end to end. The input is a byte of options, then the files of `parts`, with
 * SEPARATOR between them.
 */
#include <jansson.h>
#include <zstd.h>

#include "cmd/annotate/annotate.h"
#include "cmd/archive/plan.h"
#include "cmd/check/check.h"
#include "cmd/export/export.h"
#include "cmd/inject/inject.h"
#include "cmd/reduce/mail.h"
#include "cmd/report/header.h"
#include "cmd/report/report.h"
#include "cmd/script/header.h"
#include "cmd/script/script.h"
#include "format/io/path.h"
#include "tests/fuzz/targets.h"
#include "util/analysis/query/sort_fields.h"
#include "util/replay/session/collect.h"
#include "util/replay/session/survey.h"

#define SEPARATOR "<next file>"
#define MOST_TRIES 400

static const char *const parts[] = { "box/perf.data", "box/jit-7.dump", "box/perf-7.map",
				     "box/app" };

struct run {
	uint8_t choices;
	struct diagnostics diagnostics;
	struct session_options options;
	struct session *session;
	struct error err;
};

static void unpack(struct cursor c)
{
	promise(!mkdir("box", 0700));
	for (size_t i = 0; i < ARRAY_SIZE(parts) && c.left; i++) {
		const uint8_t *end = memmem(c.data, c.left, SEPARATOR, strlen(SEPARATOR));
		struct cursor part = cursor_take(&c, end ? (size_t)(end - c.data) : c.left);

		put_file(parts[i], part.data, part.left);
		cursor_skip(&c, strlen(SEPARATOR));
	}
}

static bool run_begin_keeping(struct run *run, const uint8_t *data, size_t size, bool keeps_records)
{
	struct cursor c = cursor_over(data, size, false);

	*run = (struct run){
		.choices = cursor_u8(&c),
		.diagnostics = DIAGNOSTICS_INIT,
		.options = { .search = { .symfs = "box/",
					 .recording = parts[0],
					 .is_archive_only = true },
			     .line_bias = -1,
			     .threads = 1,
			     .keeps_records = keeps_records },
	};
	unpack(c);
	run->options.names.merge_tiers = run->choices & 0x80;
	run->session = session_open(&run->options, &run->diagnostics, &run->err);
	return run->session;
}

static bool run_begin(struct run *run, const uint8_t *data, size_t size)
{
	return run_begin_keeping(run, data, size, false);
}

static void run_free(struct run *run)
{
	session_close(run->session);
	diagnostics_free(&run->diagnostics);
	remove_tree("box");
}

void fuzz_inject(const uint8_t *data, size_t size)
{
	SCOPED(run) run;
	SCOPED(perf_file) result = { 0 };
	struct inject_summary summary;

	if (!run_begin(&run, data, size))
		return;

	bool is_pipe = run.choices & 1;
	struct inject_options options = {
		.image_directory = "box/out.jit",
		.jit = !(run.choices & 2),
		.layout = run.choices & 4 ? LAYOUT_PER_FUNCTION : LAYOUT_PACKED,
		.build_ids = run.choices & 8 ? BUILD_IDS_ALL : BUILD_IDS_HIT,
		.ids_in_mmaps = run.choices & 16,
		.convert_callchain = run.choices & 32,
		.for_perf = run.choices & 64 ? OLDEST_KNOWN_PERF : ANY_PERF,
	};

	SCOPED(output) out = { 0 };

	if (!output_open(&out, is_pipe ? "/dev/null" : "box/out", MODE_PRIVATE, &run.err) ||
	    !inject(run.session, NULL, &options, &out, &summary, &run.err) || is_pipe)
		return;
	promise(perf_file_open(&result, out.name, NULL, &run.err));
	promise(result.record_counts[RECORD_SAMPLE] ==
		session_file(run.session)->record_counts[RECORD_SAMPLE]);
}

static void label_sample(void *keys, struct session *session, const struct sample *sample,
			 struct buffer *labels)
{
	sort_keys_add_labels(keys, session, sample, labels);
}

static bool print_report(struct run *run, struct output *out)
{
	static const char *const keys[] = { "comm,dso,sym", "pid,tid,cpu,srcline", "trace,sym",
					    "count" };
	struct report_options options = {
		.rows = { .source = run->choices >> 2 & 3,
			  .symbol = run->choices & 8 ? "f" : NULL },
		.tree = (run->choices & 0x3c) == 0x30,
		.callchain = true,
		.paths = { .count = 3, .depth = 16, .exact = run->choices & 64 },
		.most_rows = 10,
		.json = run->choices & 2,
	};

	if (!options.json && !options.tree && run->choices & 0x80) {
		options.graph =
			(struct graph_options){ .style = GRAPH_ABSOLUTE + (run->choices >> 4 & 3) };
		options.callchain = false;
		options.is_hierarchy = options.rows.is_grouped = run->choices & 64;
		options.width = 60;
	}
	report_put_header(session_file(run->session), options.json, &out->buffer);
	promise(report_choose_columns(&options, NULL, keys[run->choices >> 4 & 3], "", &run->err));
	if (!sort_fields_check(&options.rows.keys, run->session, &run->err))
		return false;

	struct collect_options collecting = { .detail = DETAIL_LINES,
					      .label = label_sample,
					      .context = &options.rows.keys };
	struct profile *profile = collect_profile(run->session, &collecting, &run->err);
	bool ok = profile && report_print(profile, &options, out, &run->err);
	profile_free(profile);
	return ok;
}

static bool print_samples(struct run *run, struct output *out)
{
	struct script_options options = { .json = run->choices & 2,
					  .hide_callchain = run->choices & 8,
					  .times_from_previous = run->choices & 64 };
	static const char *const fields[] = { "-state", "+misc,+dsoff,+insn",
					      "+addr,+data_src,+weight", "+brstacksym" };

	promise(fields_parse(&options.fields, fields[run->choices >> 4 & 3], &run->err));
	if (run->choices & 4)
		promise(fields_parse(&options.fields, "+srcline", &run->err));
	for (size_t family = FAMILY_NONE + 1; !options.json && family < FAMILY_COUNT; family++)
		options.shows_records[family] = true;
	script_put_header(session_file(run->session), &out->buffer);

	return script_print(run->session, NULL, NULL, &options, out, &run->err);
}

static bool is_control(struct cursor text, size_t at)
{
	uint8_t byte = text.data[at];

	if (byte == 0xc2 && at + 1 < text.left)
		return text.data[at + 1] < 0xa0;
	return (byte < ' ' && byte != '\n' && byte != '\t') || byte == 0x7f;
}

void fuzz_report(const uint8_t *data, size_t size)
{
	SCOPED(run) run;
	SCOPED(output) out = { 0 };
	SCOPED(input) text = { 0 };

	if (!run_begin(&run, data, size))
		return;
	promise(output_create(&out, "box/out", &run.err));
	if (!(run.choices & 1 ? print_samples : print_report)(&run, &out))
		return;
	promise(output_commit(&out, &run.err) && input_open(&text, "box/out", &run.err));
	for (size_t i = 0; i < text.size; i++)
		promise(!is_control(input_cursor(&text, false), i));
}

/* The function is the last that the recording has a name for. */
void fuzz_annotate(const uint8_t *data, size_t size)
{
	SCOPED(run) run;
	SCOPED(output) out = { 0 };
	SCOPED(input) text = { 0 };
	struct tool survey = { 0 };

	if (!run_begin(&run, data, size) ||
	    !session_run(run.session, survey_tool(&survey), &run.err))
		return;

	const struct code *code = session_code(run.session);
	struct annotate_options options = { UNKNOWN_NAME, .fold_below = run.choices & 12,
					    .json = run.choices & 2 };

	for (uint32_t i = 0; !(run.choices & 1) && i < code_location_count(code); i++)
		options.function = code_function_at(code, i)->key.name ?: options.function;
	promise(output_create(&out, "box/out", &run.err));
	if (!annotate_print(run.session, NULL, NULL, &options, &out, &run.err))
		return;
	promise(output_commit(&out, &run.err) && input_open(&text, "box/out", &run.err));
	for (size_t i = 0; i < text.size; i++)
		promise(!is_control(input_cursor(&text, false), i));
}

void fuzz_export(const uint8_t *data, size_t size)
{
	static const struct export_format *const formats[] = { &flamegraph_format, &folded_format,
							       &pprof_format, &firefox_format };
	SCOPED(run) run;
	SCOPED(output) out = { 0 };

	if (!run_begin(&run, data, size))
		return;

	const struct export_format *format = formats[run.choices & 3];
	struct collect_options collecting = { .detail = format->detail,
					      .keeps_timeline = format->has_timeline };
	struct profile *counted = collect_profile(run.session, &collecting, &run.err);

	if (!counted)
		return;
	promise(output_create(&out, "box/out", &run.err));
	promise(export_profile(counted, NULL, NULL, NULL, format, false, &out, &run.err));
	profile_free(counted);
	promise(output_commit(&out, &run.err));
	if (format != &firefox_format)
		return;

	json_t *profile = json_load_file("box/out", JSON_DECODE_INT_AS_REAL, NULL);

	promise(profile);
	json_decref(profile);
}

void fuzz_check(const uint8_t *data, size_t size)
{
	SCOPED(run) run;

	if (run_begin(&run, data, size))
		promise(check_recording(run.session,
					run.choices & 1 ? PERF_VERSION(5, 4) : ANY_PERF,
					&run.err) ||
			*run.err.text);
}

/*
 * A flaky test passes at random. Another needs the samples, and as much of the other records and
 * of the dump as a hash of the input says.
 */
struct fuzzed_test {
	struct reduce_test test;
	atomic_bool stop;
	uint64_t hash, tries;
	bool is_flaky, needs_stored_file;
	const struct reduce_status *status;
	uint64_t least_counts[RECORD_TYPE_END + 1];
	size_t least_dump;
};

static bool run_fuzzed_test(struct reduce_test *base, struct attempt *attempt, struct error *err)
{
	struct fuzzed_test *test = container_of(base, struct fuzzed_test, test);
	SCOPED_FREE char *path = path_join(attempt->directory, "perf.data");
	SCOPED_FREE char *dump_path = path_join(attempt->directory, "jit-7.dump");
	SCOPED(perf_file) candidate = { 0 };
	SCOPED(input) dump = { 0 };
	struct error ignored;
	bool passes = true;

	if (test->needs_stored_file && !test->status->is_as_stored) {
		attempt->verdict = VERDICT_FAILED;
		return true;
	}
	promise(perf_file_open(&candidate, path, NULL, err) || test->status->is_as_stored);
	for (size_t type = 0; type <= RECORD_TYPE_END; type++) {
		if (!test->tries && (test->hash >> type % 64 & 1 || type == RECORD_SAMPLE))
			test->least_counts[type] = candidate.record_counts[type];
		passes &= candidate.record_counts[type] >= test->least_counts[type];
	}
	if (input_open(&dump, dump_path, &ignored) && !test->tries)
		test->least_dump = dump.size / (1 + test->hash % 4);
	passes &= dump.size >= test->least_dump;
	if (test->is_flaky && test->tries)
		passes = test->hash >> test->tries % 64 & 1;
	attempt->verdict = passes ? VERDICT_PASSED : VERDICT_FAILED;
	test->stop = ++test->tries == MOST_TRIES;
	return true;
}

static bool describe_fuzzed(struct reduce_test *test, const struct finished_case *finished,
			    struct error *err)
{
	SCOPED(buffer) script = { 0 };

	(void)test;
	return mail_pack(&script, finished->portable, err);
}

void fuzz_reduce(const uint8_t *data, size_t size)
{
	SCOPED(run) run;
	SCOPED(reduce_status) status = { 0 };
	SCOPED(perf_file) result = { 0 };
	SCOPED(buffer) origin = { 0 };

	SCOPED(perf_file) unreadable = { 0 };

	if (!run_begin_keeping(&run, data, size, true) &&
	    (perf_file_open(&unreadable, parts[0], NULL, &run.err) ||
	     !reset_to_raw_bytes(&unreadable)))
		return;

	struct perf_file *file = run.session ? session_file(run.session) : &unreadable;
	struct fuzzed_test test = {
		{ run_fuzzed_test, describe_fuzzed },
		.hash = XXH3_64bits(data, size),
		.is_flaky = run.choices & 1,
		.needs_stored_file = run.choices & 16,
		.status = &status,
	};
	struct reduce_options options = { .test = &test.test,
					  .directory = "box/out",
					  .search = &run.options.search,
					  .anonymize = !(run.choices & 2),
					  .carries_binaries = !(run.choices & 4),
					  .is_unreadable = !run.session,
					  .stop = &test.stop };

	mail_put_origin(&origin, file, run.choices & 8);
	promise(reduce(file, &options, &status, &run.err) || *run.err.text);
	promise(!test.tries || status.is_as_stored ||
		perf_file_open(&result, "box/out/perf.data", NULL, &run.err));
}

/* What is packed unpacks, and has as many samples. */
void fuzz_archive(const uint8_t *data, size_t size)
{
	SCOPED(run) run;
	SCOPED(bundle_plan) plan = { 0 };
	SCOPED(output) out = { 0 };
	SCOPED(input) packed = { 0 };
	SCOPED(unpacked_bundle) bundle = { 0 };
	SCOPED(search) search = { .symfs = "", .recording = "box/out" };
	SCOPED(perf_file) result = { 0 };

	if (!run_begin(&run, data, size) ||
	    !bundle_plan_make(&plan, run.session,
			      (struct bundle_extras){ run.choices & 1, run.choices & 2 }, &run.err))
		return;
	promise(output_create(&out, "box/out", &run.err) && bundle_pack(&plan, &out, &run.err));
	promise(output_commit(&out, &run.err) && input_open(&packed, "box/out", &run.err));
	promise(bundle_unpack(&bundle, &packed, &search, &run.err));
	promise(perf_file_open(&result, search.recording, NULL, &run.err));
	promise(result.record_counts[RECORD_SAMPLE] ==
		session_file(run.session)->record_counts[RECORD_SAMPLE]);
}

/* The input is a tar: a fuzzer would not get past the compression. */
void fuzz_unpack(const uint8_t *data, size_t size)
{
	size_t room = ZSTD_compressBound(size);
	SCOPED_FREE uint8_t *bytes = must_alloc(room);
	SCOPED(input) packed = { 0 };
	SCOPED(unpacked_bundle) bundle = { 0 };
	SCOPED(search) search = { .symfs = "", .recording = "archive" };
	struct error err = { 0 };

	input_from_bytes(&packed, "archive", bytes, ZSTD_compress(bytes, room, data, size, 1));
	promise(bundle_unpack(&bundle, &packed, &search, &err) ? search.is_archive_only
							       : *err.text);
}

void fuzz_packed(const uint8_t *data, size_t size)
{
	SCOPED(input) input = { 0 };
	SCOPED(unpacked_bundle) bundle = { 0 };
	SCOPED(search) search = { .symfs = "", .recording = "-" };
	struct error err = { 0 };

	input_from_bytes(&input, "packed", data, size);
	if (packing_of(&input) == PACKING_OTHER)
		promise(packed_unpack(&bundle, &input, &search, &err) ? input.name != NULL
								      : *err.text);
}
