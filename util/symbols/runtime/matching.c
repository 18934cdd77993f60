// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbols/runtime/matching.h"

/* A run is a series of adjacent rows that have the same line and column. */
struct run {
	struct jit_line *rows;
	size_t count;
	uint64_t position;
	struct claim_list claims;
	/* The run is in one of these two files. Both are NULL if that is not known. */
	const struct jit_file_name *files[2];
	const struct claimant *sole; /* the exact claimant, if there is just one */
	bool is_contested;	     /* there are several exact claimants */
};

struct matcher {
	const struct claims *claims;
	const struct claimant *self;
	enum row_files files;
	struct run *runs;
	size_t run_count;
	/*
	 * The functions that are certainly in this code: `self`, and each sole claimant of a series
	 * of runs.
	 */
	TABLE(struct { const struct claimant *key; }) present;
};

struct verdict {
	const struct claimant *function; /* NULL if it is not certain */
	bool may_be_own;
	/*
	 * If all possible functions are in the same file, this is any one of them. Otherwise it is
	 * NULL.
	 */
	const struct claimant *file_of;
};

static bool fits_file(const struct matcher *m, const struct run *run, const struct claimant *who)
{
	if (m->files == FILES_OWN_OR_JUNK)
		return who->file_id == m->self->file_id;
	return !run->files[0] || jit_file_name_equals(run->files[0], &who->file) ||
	       jit_file_name_equals(run->files[1], &who->file);
}

static void note_files(struct run *run, const struct jit_line *end)
{
	const struct jit_line *last = run->rows + run->count - 1, *next = last + 1;

	if (next < end && next->sequence == last->sequence + 1) {
		run->files[0] = &last->file;
		run->files[1] = &next->file;
	}
}

static void note_exact_claims(const struct matcher *m, struct run *run)
{
	run->claims = claims_on(m->claims, run->position);
	vector_each(claim, &run->claims) {
		const struct claimant *who = *claim;

		if (!who->is_exact || !fits_file(m, run, who))
			continue;
		run->is_contested |= run->sole != NULL;
		run->sole = who;
	}
	if (run->is_contested)
		run->sole = NULL;
}

static void find_runs(struct matcher *m, struct jit_lines *lines)
{
	struct run *run = NULL;

	m->runs = must_calloc(lines->rows.count, sizeof(*m->runs));
	vector_each(row, &lines->rows) {
		uint64_t position = position_at(row->line, row->column);

		if (!run || run->position != position) {
			run = &m->runs[m->run_count++];
			*run = (struct run){ .rows = row, .position = position };
		}
		run->count++;
	}
	for (run = m->runs; run < m->runs + m->run_count; run++) {
		if (m->files == FILES_MAY_LAG)
			note_files(run, lines->rows.items + lines->rows.count);
		note_exact_claims(m, run);
	}
}

/*
 * Returns how many of the two runs next to `run` are also claimed by `who`. A function seldom
 * claims a neighbouring run by chance.
 */
static int support(const struct matcher *m, const struct run *run, const struct claimant *who)
{
	return (run > m->runs && claim_list_has(&run[-1].claims, who)) +
	       (run + 1 < m->runs + m->run_count && claim_list_has(&run[1].claims, who));
}

/*
 * Whether the run may belong to m->self without a claim. If the claims of m->self are not exact, it
 * may own any position after its start.
 */
static bool may_be_unlisted(const struct matcher *m, const struct run *run)
{
	return !m->self->is_exact && run->position >= m->self->start && fits_file(m, run, m->self);
}

/* Returns the only exact claimant that claims all `length` runs from `run` on, or NULL. */
static const struct claimant *only_claimant_of_runs(const struct matcher *m, const struct run *run,
						    size_t length)
{
	const struct claimant *found = NULL;

	/* Runs at A, B and A again have only two positions, and so do not count as three. */
	if (length > (size_t)(m->runs + m->run_count - run) ||
	    (length > 2 && run[0].position == run[2].position))
		return NULL;
	vector_each(claim, &run->claims) {
		const struct claimant *who = *claim;
		size_t i = 1;

		if (!who->is_exact || !fits_file(m, run, who))
			continue;
		while (i < length && claim_list_has(&run[i].claims, who))
			i++;
		if (i < length)
			continue;
		if (found)
			return NULL;
		found = who;
	}
	return found;
}

/*
 * Returns the function that `run` proves to be in this code, or NULL. If the run may belong to
 * m->self, more consecutive runs are needed to prove that another function is there.
 */
static const struct claimant *function_proven_by(const struct matcher *m, const struct run *run)
{
	if (run->sole && (run->sole->file_id == m->self->file_id || !may_be_unlisted(m, run)))
		return run->sole;
	if (run + 1 < m->runs + m->run_count && m->self->is_exact &&
	    (claim_list_has(&run[0].claims, m->self) || claim_list_has(&run[1].claims, m->self)))
		return NULL;
	return only_claimant_of_runs(m, run, may_be_unlisted(m, run) ? 3 : 2);
}

static bool is_present(struct matcher *m, const struct claimant *who)
{
	if (!m->present.count) {
		table_get(&m->present, m->self);
		for (size_t i = 0; i < m->run_count; i++)
			table_get(&m->present, function_proven_by(m, &m->runs[i]));
	}
	return table_find(&m->present, who);
}

/*
 * Whether `a` is more likely than `b` to contain a position that both claim. Optimized code lists a
 * function's own positions and those of what it inlined. Within one file, the claimant that starts
 * last contains the position. Between files, the claimant with fewer claims does.
 */
static bool is_likelier_function(const struct claimant *a, const struct claimant *b)
{
	if (a->file_id == b->file_id)
		return a->start > b->start;
	return a->claim_count < b->claim_count;
}

static struct verdict choose_among_inexact(const struct matcher *m, const struct run *run)
{
	const struct claimant *best = may_be_unlisted(m, run) ? m->self : NULL;

	vector_each(claim, &run->claims) {
		const struct claimant *who = *claim;

		if (who->is_exact || who == m->self || !fits_file(m, run, who) ||
		    (who->file_id != m->self->file_id && !support(m, run, who)))
			continue;
		if (!best || is_likelier_function(who, best))
			best = who;
	}
	return (struct verdict){ .function = best };
}

static bool is_candidate(struct matcher *m, const struct run *run, const struct claimant *who,
			 bool must_be_present)
{
	return who->is_exact && fits_file(m, run, who) && (!must_be_present || is_present(m, who));
}

/*
 * Chooses among exact claimants. Functions that are certainly in this code are preferred. Among
 * equals, support() from the neighbouring runs decides.
 */
static struct verdict choose_among_exact(struct matcher *m, const struct run *run)
{
	struct verdict verdict = { .may_be_own = may_be_unlisted(m, run) };
	size_t present = 0;
	bool share_file = !verdict.may_be_own;
	int most = -1; /* the highest support() of a preferred candidate */
	int rival = 0; /* the highest support() of a function not proven present */

	vector_each(claim, &run->claims)
		present += is_candidate(m, run, *claim, true);
	if (!present && verdict.may_be_own)
		return choose_among_inexact(m, run);
	vector_each(claim, &run->claims) {
		const struct claimant *who = *claim;

		if (!is_candidate(m, run, who, false))
			continue;

		int own = support(m, run, who);

		if (present && !is_present(m, who)) {
			rival = own > rival ? own : rival;
			continue;
		}
		verdict.may_be_own |= who == m->self;
		share_file &= !verdict.file_of || verdict.file_of->file_id == who->file_id;
		verdict.file_of = who;
		if (own >= most)
			verdict.function = own > most ? who : NULL;
		most = own > most ? own : most;
	}

	/*
	 * How many neighbouring runs must support the choice. If several candidates are present, a
	 * run at the edge of one function may belong to another, so it takes both. If none is
	 * present, or the run may be in m->self, it takes one.
	 */
	int needed = present > 1 ? 2 : !present || may_be_unlisted(m, run);

	if (most < needed || most < rival)
		verdict.function = NULL;
	if (!share_file || most < rival)
		verdict.file_of = NULL;
	return verdict;
}

static struct verdict judge(struct matcher *m, const struct run *run)
{
	if (!run->rows->line || run->position == m->self->start)
		return (struct verdict){ .function = m->self };
	if (run->claims.is_too_long)
		return (struct verdict){ .may_be_own = true };
	if (run->sole && function_proven_by(m, run) == run->sole)
		return (struct verdict){ .function = run->sole };
	return run->sole || run->is_contested ? choose_among_exact(m, run)
					      : choose_among_inexact(m, run);
}

static void apply(const struct matcher *m, const struct run *run, struct verdict verdict)
{
	const struct claimant *function = verdict.function, *beside = function ?: verdict.file_of;
	bool is_inlined = function ? function != m->self : !verdict.may_be_own;
	struct jit_file_name file = { "", 0, false };

	if (beside)
		file = beside->file;
	else if (run->files[0] && jit_file_name_equals(run->files[0], run->files[1]))
		file = *run->files[0];

	bool has_line = is_inlined ? function || file.length
				   : function || jit_file_name_equals(&file, &m->self->file);

	for (struct jit_line *row = run->rows; row < run->rows + run->count; row++) {
		row->is_inlined = is_inlined;
		row->may_be_inlined = !is_inlined && row->line &&
				      (!function || (!function->is_exact && run->sole &&
						     run->position != function->start));
		row->inlined_name = is_inlined && function ? function->name : NULL;
		row->file = is_inlined ? file : m->self->file;
		if (!has_line)
			row->line = row->column = 0;
	}
}

void match_rows(struct jit_lines *lines, const struct claims *claims, const struct claimant *self,
		enum row_files files)
{
	struct matcher m = { .claims = claims, .self = self, .files = files };

	find_runs(&m, lines);
	lines->own_file = self->file;
	for (struct run *run = m.runs; run < m.runs + m.run_count; run++)
		apply(&m, run, judge(&m, run));
	table_free(&m.present);
	free(m.runs);
}
