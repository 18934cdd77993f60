// SPDX-License-Identifier: GPL-2.0-only
/* The order of the work: shrink, cut down the binaries, hide, test again, and hand over. */
#include "cmd/reduce/reduce.h"

#include <stdio.h>

#include "cmd/reduce/printable.h"
#include "cmd/reduce/search.h"
#include "format/io/path.h"
#include "format/io/temporary.h"

/* In seconds, unless the user gives a limit. Later tries get a multiple of what the first took. */
#define LEAST_TIME_LIMIT 10
#define TIME_LIMIT_FACTOR 10

/* How often in a row the result must pass once the search is over. */
#define CONFIRMATIONS 3

/* So many are quickly tried one by one. */
#define FEW_ITEMS 24

static struct keeper *at_risk; /* guarded by temporary_lock() */

static bool explain_first_failure(const struct reducer *r)
{
	if (r->last.verdict == VERDICT_STOPPED)
		return fail(r->err, "interrupted before the first try ended; nothing is written");
	if (r->last.verdict == VERDICT_TIMED_OUT)
		return fail(r->err,
			    "the test takes over %g s on the whole recording; raise --timeout",
			    r->time_limit);
	if (r->options->is_for_sending)
		return fail(r->err, "it does not show in a copy of the recording");
	return fail(
		r->err,
		"on a whole copy of the recording the test %s; it must exit 0 where the fault shows",
		r->last.complaint);
}

static bool try_likely_sample(struct reducer *r)
{
	vector_each(item, &r->c.items)
		item->is_dropped |=
			item->kind == ITEM_SAMPLE && item->bytes != r->options->likely_sample;
	case_drop_unsampled_loads(&r->c);
	return reducer_try(r);
}

/* Plain records are easier to read, but the fault may be in the handling of compressed ones. */
static void try_whole(struct reducer *r)
{
	const struct reduce_options *options = r->options;

	r->dropped_in.count = 0;

	vector_each(item, &r->c.items)
		vector_push(&r->dropped_in, (size_t)item->is_dropped);
	for (int is_compressed = 0; is_compressed <= case_was_expanded(&r->c); is_compressed++) {
		r->c.form.is_compressed = is_compressed;
		if ((options->likely_sample && try_likely_sample(r)) || reducer_is_over(r) ||
		    reducer_try(r) || reducer_is_over(r))
			break;
	}
}

/* Returns whether some process is to get a new pid. */
static bool load(struct reducer *r, bool is_as_stored)
{
	const struct reduce_options *options = r->options;

	reduce_case_free(&r->c);
	r->c = (struct reduce_case){ .file = r->c.file,
				     .is_as_stored = is_as_stored,
				     .is_unreadable = options->is_unreadable,
				     .pins_names = !options->anonymize };
	r->status->is_as_stored = is_as_stored;
	case_load(&r->c, options->search);
	if (options->pins_unwinding)
		case_pin_unwinding(&r->c);

	bool wants_new_pids =
		(options->anonymize || options->test->describe) && case_choose_pids(&r->c);

	r->c.form.has_new_pids = wants_new_pids && options->is_for_sending;
	return wants_new_pids;
}

/* A sound file is the better case, so damage and the file's order stay only if the test needs them.
 */
static bool take_first_step(struct reducer *r)
{
	const struct reduce_options *options = r->options;
	bool wants_new_pids = load(r, options->is_unreadable);

	r->time_limit = options->time_limit ?: FIRST_TIME_LIMIT;
	try_whole(r);
	if (r->last.verdict == VERDICT_FAILED && !reducer_is_over(r) && !r->c.is_as_stored &&
	    !r->c.file->is_directory) {
		wants_new_pids = load(r, true);
		try_whole(r);
	}
	if (!r->steps.count)
		return !r->has_failed && explain_first_failure(r);
	r->time_limit =
		options->time_limit ?: LEAST_TIME_LIMIT + TIME_LIMIT_FACTOR * r->last.seconds;

	/* A test of the user's own may look for a pid. */
	if (wants_new_pids && !options->is_for_sending && !reducer_is_over(r)) {
		r->c.form.has_new_pids = true;
		reducer_try(r);
	}
	return true;
}

static void shrink(struct reducer *r)
{
	/*
	 * Some tests write a file for each load, so loads are dropped with their samples if the
	 * test allows.
	 */
	r->loads_follow_samples = r->c.listings.count;
	if (r->loads_follow_samples)
		r->loads_follow_samples = reducer_try(r);
	reducer_halve(r, ITEM_SAMPLE, 0);
	r->loads_follow_samples = false;
	if (r->c.file->mmaps.count > FEW_ITEMS && !reducer_is_over(r)) {
		case_drop_unsampled_mappings(&r->c);
		reducer_try(r);
	}
	reducer_exhaust(r, 0, ITEM_FIRST_SECRET);
}

/* A symbol says in one line what a row of DWARF says in twenty, so rows are the first to go. */
static void try_without_rows(struct reducer *r)
{
	vector_each(binary, &r->c.binaries) {
		for (size_t i = 0; i < (*binary)->excerpt.parts.count; i++)
			r->c.items.items[(*binary)->first_part + i].is_dropped |=
				(*binary)->excerpt.parts.items[i].kind == PART_ROW;
	}
	reducer_try(r);
}

/*
 * Tries the excerpts without their copied sections (PART_SECTION), and then with them. Last it
 * tries both under the binaries' own names, which few tests look for.
 */
static void carry_binaries(struct reducer *r)
{
	SCOPED_FREE char *candidate = path_join(r->keeper.best, "perf.data");

	case_add_binaries(&r->c, r->options->search, candidate);
	for (int way = 0; way < 4 && r->c.binaries.count && !reducer_is_over(r); way++) {
		bool with_copies = way % 2;

		vector_each(binary, &r->c.binaries) {
			const struct excerpt *excerpt = &(*binary)->excerpt;

			for (size_t i = 0; i < excerpt->parts.count; i++)
				r->c.items.items[(*binary)->first_part + i].is_dropped =
					!with_copies &&
					excerpt->parts.items[i].kind == PART_SECTION;
		}
		r->c.form.carries_binaries = true;
		r->c.form.keeps_binary_names = way / 2;
		if (reducer_try(r)) {
			try_without_rows(r);
			reducer_exhaust(r, ITEM_BUILD_ID, ITEM_FIRST_SECRET);
			return;
		}
	}
}

/*
 * What is left of a stack copy after the guess is addresses, which are no secret. An unwinder reads
 * from the start, so bisection finds the last word that it needs.
 */
static void hide_stack_data(struct reducer *r)
{
	VECTOR(size_t) words = { 0 };
	size_t too_few = 0;

	if (!case_drop_stack_data(&r->c) || !reducer_try(r))
		return;
	for (size_t i = 0; i < r->c.items.count; i++) {
		if (case_is_stack_word(&r->c, &r->c.items.items[i]) && case_has(&r->c, i))
			vector_push(&words, i);
	}
	size_t enough = words.count;

	while (too_few + 1 < enough && !reducer_is_over(r)) {
		size_t middle = (too_few + enough) / 2;

		for (size_t i = middle; i < enough; i++)
			r->c.items.items[words.items[i]].is_dropped = true;
		if (reducer_try(r))
			enough = middle;
		else
			too_few = middle;
	}
	vector_each(word, &words)
		r->c.items.items[*word].is_pinned = enough > FEW_ITEMS;
	vector_free(&words);
}

static void hide_in_pieces(struct reducer *r, enum item_kind into)
{
	size_t first = r->c.items.count;

	secrets_split(&r->c, into, SECRET_FIRST_BYTES, SECRET_OWN_PATH);
	if (r->c.pins_unwinding)
		case_pin_registers(&r->c);
	if (into == SECRET_PIECE && !reducer_is_over(r))
		hide_stack_data(r);
	reducer_halve(r, into, first);
}

/* A report that is not anonymized keeps its names, but is easier to read without needless bytes. */
static void hide(struct reducer *r)
{
	/*
	 * This try keeps every secret, and turns the secrets into items. Only their padding
	 * changes.
	 */
	r->c.form.hides_secrets = true;
	if (!reducer_try(r)) {
		if (!reducer_is_over(r) && r->options->anonymize)
			strings_add(&r->status->kept,
				    "everything: the test fails once names are written anew");
		return;
	}
	reducer_exhaust(r, ITEM_FIRST_SECRET, SECRET_OWN_PATH);
	hide_in_pieces(r, SECRET_PIECE);
	hide_in_pieces(r, SECRET_BYTE);
	/*
	 * Sizes come last, or a test that needs a stack copy's size would keep the secrets at its
	 * end.
	 */
	reducer_halve(r, SECRET_STACK_SIZE, 0);
	if (!r->options->anonymize || reducer_is_over(r))
		return;
	case_choose_roles(&r->c);
	r->c.form.has_role_names = true;
	reducer_try(r);
	reducer_halve(r, SECRET_OWN_PATH, 0);
	r->status->is_anonymized = !reducer_is_over(r);
}

static bool passes_each_time(struct reducer *r)
{
	for (int i = 0; i < CONFIRMATIONS; i++) {
		if (!reducer_test(r, false))
			return false;
	}
	return true;
}

/*
 * A test that passes once by luck misleads all later steps, so this goes back until a step passes
 * every time.
 */
static bool confirm(struct reducer *r)
{
	size_t last_step = r->steps.count;
	bool holds = passes_each_time(r);

	if (holds || reducer_is_over(r))
		return !r->has_failed;
	r->status->is_anonymized = false;
	for (size_t back = 1; !holds && r->steps.count > 1 && !reducer_is_over(r); back *= 2) {
		reducer_return_to(r, last_step - min_u64(back, last_step - 1));
		holds = passes_each_time(r);
	}
	return !r->has_failed &&
	       fail(r->err, "the test is flaky: it passed on the result, and then failed on it; %s",
		    holds ? "an earlier result is kept, on which it passes again"
			  : "no earlier result passes each time either");
}

static bool put_test_inputs(struct reducer *r, struct finished_case *finished)
{
	char *directory = temporary_scratch_directory(r->err);
	struct reduce_size size;

	r->c.form.is_for_assembler = true;

	bool ok = directory && case_write(&r->c, directory, ".", &size, r->err) &&
		  case_put_test_inputs(&r->c, directory, finished, r->err);

	r->c.form.is_for_assembler = false;
	temporary_remove(directory);
	return ok;
}

static bool describe(struct reducer *r)
{
	struct reduce_test *test = r->options->test;
	char *portable = temporary_scratch_directory(r->err);
	struct finished_case finished = { .result = r->keeper.best, .portable = portable };
	SCOPED(map_links) links = { 0 };
	struct reduce_size size;
	bool ok = portable && put_test_inputs(r, &finished) &&
		  case_write(&r->c, portable, ".", &size, r->err) &&
		  case_link_maps(&r->c, portable, &links, r->err) &&
		  test->describe(test, &finished, r->err);

	buffer_free(&finished.test_inputs);
	strings_free(&finished.contents);
	temporary_remove(portable);
	return ok;
}

static bool find_strings_in(const char *directory, const char *name, struct pool *strings,
			    struct error *err)
{
	SCOPED_FREE char *path = path_join(directory, name);
	SCOPED(input) input = { 0 };

	if (!input_open(&input, path, err))
		return false;
	find_printable_strings(input_cursor(&input, false), strings);
	return true;
}

/* Reads the strings from the result's files, so that the list does not depend on the anonymizer. */
static bool find_strings(struct reducer *r)
{
	const char *directory = r->keeper.best;
	struct pool *strings = &r->status->strings;
	bool ok = find_strings_in(directory, "perf.data", strings, r->err);

	vector_each(listing, &r->c.listings) {
		if (case_has(&r->c, (*listing)->item))
			ok = ok && find_strings_in(directory, case_listing_name(&r->c, *listing),
						   strings, r->err);
	}
	vector_each(binary, &r->c.binaries) {
		if (case_binary_at(&r->c, (*binary)->recorded_path))
			ok = ok && find_strings_in(directory, case_binary_name(&r->c, *binary),
						   strings, r->err);
	}
	return ok;
}

/* Finds out what the user must know about the result before sending it. */
static bool inspect(struct reducer *r)
{
	const struct reduce_options *options = r->options;
	struct reduce_status *status = r->status;

	if (!options->anonymize && !options->test->describe)
		return true;
	if (!options->is_for_sending)
		status->needs_home = !reducer_test(r, true) && !reducer_is_over(r);
	if (r->has_failed)
		return false;
	case_list_outside(&r->c, &status->outside);
	if (status->is_anonymized)
		case_list_kept(&r->c, &status->kept);
	return (!status->is_anonymized || find_strings(r)) &&
	       (!options->test->describe || describe(r));
}

static bool search(struct reducer *r)
{
	const struct reduce_options *options = r->options;

	if (!take_first_step(r))
		return false;
	shrink(r);
	if (options->carries_binaries && !reducer_is_over(r))
		carry_binaries(r);
	if ((options->anonymize || options->test->describe) && !reducer_is_over(r))
		hide(r);
	if (reducer_is_over(r) || !confirm(r) || reducer_is_over(r)) {
		/* A result is safe to send only with a list of the strings that are left in it. */
		r->status->is_anonymized = false;
		return !r->has_failed && atomic_load(options->stop);
	}
	r->status->is_finished = reducer_save(r, r->err) && inspect(r);
	r->status->is_anonymized &= r->status->is_finished;
	return r->status->is_finished;
}

static void set_at_risk(struct keeper *keeper)
{
	temporary_lock();
	at_risk = keeper;
	temporary_unlock();
}

const char *reduce_rescue(void)
{
	trial_kill_running();
	if (!at_risk)
		return NULL;
	keeper_publish(at_risk);
	return *at_risk->published ? at_risk->published : NULL;
}

bool reduce(struct perf_file *file, const struct reduce_options *options,
	    struct reduce_status *status, struct error *err)
{
	SCOPED(reducer) r = { .c.file = file, .options = options, .status = status, .err = err };
	struct error later;

	/* The keeper comes first, so that a place that cannot be written costs no search. */
	if (!keeper_open(&r.keeper, options->directory, err))
		return false;
	set_at_risk(options->is_for_sending ? NULL : &r.keeper);

	bool ok = search(&r);

	ok = reducer_save(&r, ok ? err : &later) && ok;
	if (!options->is_for_sending || status->is_anonymized)
		keeper_publish(&r.keeper);
	set_at_risk(NULL);
	memcpy(status->directory, r.keeper.published, sizeof(status->directory));
	status->is_elsewhere = strcmp(status->directory, r.keeper.target) != 0;
	return ok;
}

bool reduce_copy_whole(struct perf_file *file, const struct search *search, const char *directory,
		       const char *final_directory, struct error *err)
{
	SCOPED(reduce_case) c = { .file = file, .is_as_stored = !file->is_directory };
	struct reduce_size size;

	case_load(&c, search);
	c.form.is_compressed = case_was_expanded(&c);
	return case_write(&c, directory, final_directory, &size, err);
}

void reduce_status_quote(struct reduce_status *status, const char *text)
{
	for (struct cursor rest = cursor_over(text, strlen(text), false); rest.left;) {
		struct cursor line = cursor_line(&rest);

		cursor_skip_blanks(&line);
		if (line.left)
			pool_intern(&status->quoted, line.data, line.left);
	}
}

void reduce_status_free(struct reduce_status *status)
{
	strings_free(&status->kept);
	strings_free(&status->outside);
	pool_free(&status->strings);
	pool_free(&status->quoted);
	vector_free(&status->script_statuses);
}
