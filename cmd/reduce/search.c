// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/reduce/search.h"

#include "format/io/path.h"
#include "format/io/temporary.h"

void reducer_free(struct reducer *r)
{
	reduce_case_free(&r->c);
	vector_free(&r->steps);
	vector_free(&r->dropped_in);
	keeper_free(&r->keeper);
}

bool reducer_is_over(const struct reducer *r)
{
	return r->has_failed || atomic_load(r->options->stop);
}

static bool write_candidate(struct reducer *r, struct error *err)
{
	const char *directory = r->last.directory;
	struct reduce_size size;

	return case_write(&r->c, directory, r->options->is_for_sending ? "." : directory, &size,
			  err);
}

static bool renew(struct attempt *attempt, struct error *err)
{
	return temporary_empty(attempt->directory, err) &&
	       write_candidate(container_of(attempt, struct reducer, last), err);
}

/* A fresh directory each time, as a test may leave files beside the candidate. */
bool reducer_test(struct reducer *r, bool with_empty_home)
{
	struct reduce_test *test = r->options->test;
	char *directory = temporary_scratch_directory(r->err);
	char *home = with_empty_home ? temporary_scratch_directory(r->err) : NULL;
	struct map_links links = { 0 };

	r->last = (struct attempt){ .directory = directory,
				    .home = home,
				    .time_limit = r->time_limit,
				    .stop = r->options->stop,
				    .renew = renew };
	r->has_failed = !directory || (with_empty_home && !home) || !write_candidate(r, r->err) ||
			!case_link_maps(&r->c, directory, &links, r->err) ||
			!test->run(test, &r->last, r->err);
	map_links_free(&links);
	temporary_remove(directory);
	temporary_remove(home);
	r->status->tries++;
	r->status->timeouts += r->last.verdict == VERDICT_TIMED_OUT;
	return !r->has_failed && r->last.verdict == VERDICT_PASSED;
}

bool reducer_save(struct reducer *r, struct error *err)
{
	struct keeper *keeper = &r->keeper;
	struct reduce_size size;

	if (r->saved_step == r->steps.count)
		return true;
	if (!keeper_begin(keeper, err) ||
	    !case_write(&r->c, keeper->next, r->options->is_for_sending ? "." : keeper->target,
			&size, err) ||
	    !keeper_adopt(keeper, err))
		return false;
	r->saved_step = r->steps.count;
	r->status->best = size;
	return true;
}

void reducer_return_to(struct reducer *r, size_t step)
{
	for (size_t i = 0; i < r->c.items.count; i++) {
		size_t *dropped_in = vector_slot(&r->dropped_in, i);

		if (*dropped_in > max_u64(step, 1))
			*dropped_in = 0;
		r->c.items.items[i].is_dropped = *dropped_in;
	}
	if (step)
		r->c.form = r->steps.items[step - 1];
	r->steps.count = step;
}

bool reducer_try(struct reducer *r)
{
	struct error ignored;

	if (r->loads_follow_samples)
		case_drop_unsampled_loads(&r->c);
	if (!reducer_test(r, false)) {
		reducer_return_to(r, r->steps.count);
		return false;
	}
	vector_push(&r->steps, r->c.form);
	for (size_t i = 0; i < r->c.items.count; i++) {
		size_t *dropped_in = vector_slot(&r->dropped_in, i);

		if (r->c.items.items[i].is_dropped && !*dropped_in)
			*dropped_in = r->steps.count;
	}
	/* If it does not fit on the disk, a later and smaller one may. */
	if (reducer_save(r, &ignored) && r->options->on_progress)
		r->options->on_progress(r->status);
	return true;
}

void reducer_halve(struct reducer *r, enum item_kind kind, size_t first)
{
	VECTOR(size_t) left = { 0 };

	for (size_t i = first; i < r->c.items.count; i++) {
		if (r->c.items.items[i].kind == kind && !r->c.items.items[i].is_pinned &&
		    case_has(&r->c, i))
			vector_push(&left, i);
	}
	for (size_t chunk = left.count, all = left.count; chunk && !reducer_is_over(r);) {
		size_t kept = 0;

		for (size_t at = 0; at < left.count && !reducer_is_over(r); at += chunk) {
			size_t count = min_u64(chunk, left.count - at);
			/*
			 * Dropping all the remaining items is known to fail, as that was tried
			 * first.
			 */
			bool is_known = chunk < all && !kept && at + count == left.count;

			for (size_t i = at; !is_known && i < at + count; i++)
				r->c.items.items[left.items[i]].is_dropped = true;
			if (!is_known && reducer_try(r))
				continue;
			memmove(left.items + kept, left.items + at, count * sizeof(*left.items));
			kept += count;
		}
		left.count = kept;
		chunk = min_u64(chunk, kept) > 1 ? (min_u64(chunk, kept) + 1) / 2
						 : chunk > 1 && kept > 1;
	}
	vector_free(&left);
}

void reducer_exhaust(struct reducer *r, enum item_kind first, enum item_kind end)
{
	for (size_t before = 0; before != r->steps.count && !reducer_is_over(r);) {
		before = r->steps.count;
		for (enum item_kind kind = first; kind < end; kind++)
			reducer_halve(r, kind, 0);
	}
}
