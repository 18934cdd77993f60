// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/diff/guard.h"

#include <math.h>

#include "cmd/diff/events.h"
#include "format/base/pool.h"
#include "format/base/table.h"
#include "format/io/path.h"
#include "util/model/stack/labels.h"

/* The percentage of a side that may be lost or misnamed is the threshold, within these bounds. */
#define LEAST_TOLERANCE 1.0
#define MOST_TOLERANCE 5.0
/* An object counts as having no names if this share of its cost has none. */
#define NAMELESS_SHARE 0.9
/* A run that costs less than this share of its side's median run has probably ended early. */
#define SHORT_RUN_SHARE 0.5
/* A new side that costs less than this share of the old side has probably ended early too. */
#define SHORT_SIDE_SHARE 0.1
/* With fewer samples than this, chance alone can make one run much cheaper than another. */
#define TELLING_SAMPLES 50

#define refuse(input, err, format, ...)                                                    \
	fail_at(err, FINDING_NONE, whole_file(profile_provenance((input)->profile)->name), \
		"--fail-above cannot judge the %s side, as " format,                       \
		(input)->side == SIDE_OLD ? "old" : "new", ##__VA_ARGS__)

/* What was sampled in the objects of one base name. */
struct object_cost {
	uint32_t key; /* the number of that name */
	double all, unnamed;
	double without_file; /* unnamed because the file is gone, was rebuilt or cannot be read */
};

struct run_cost {
	struct run_key {
		const struct diff_input *input;
		uint64_t input_number; /* tells the runs of a merged profile apart */
	} key;
	struct total total;
};

struct side_costs {
	TABLE(struct object_cost) objects;
	TABLE(struct run_cost) runs;
	double all, in_kernel;
	/* Each is set if it is true of any of the inputs. */
	bool has_call_chains, has_inlined, counts_user, counts_kernel;
};

struct guard {
	const struct diff *diff;
	double tolerance; /* in percent */
	struct pool object_names;
	struct side_costs sides[SIDE_COUNT];
};

static void side_costs_free(struct side_costs *costs)
{
	table_free(&costs->objects);
	table_free(&costs->runs);
}

static void guard_free(struct guard *guard)
{
	pool_free(&guard->object_names);
	side_costs_free(&guard->sides[SIDE_OLD]);
	side_costs_free(&guard->sides[SIDE_NEW]);
}

/* The frame by which an entry is judged: its leaf, or with --children any caller that lacks its
 * file. */
static const struct function_key *
judged_function(const struct guard *guard, const struct profile *profile, const struct entry *entry)
{
	const struct stack_node *nodes = profile_tree(profile)->nodes.items,
				*leaf = &nodes[entry->key.stack];

	for (uint32_t node = leaf->parent; diff_counts_children(guard->diff) && node != EMPTY_STACK;
	     node = nodes[node].parent) {
		const struct function_key *caller =
			&code_function_at(profile_code(profile), nodes[node].frame)->key;

		if (function_lacks_file(caller))
			return caller;
	}
	return &code_function_at(profile_code(profile), leaf->frame)->key;
}

static void add_costs(struct guard *guard, struct side_costs *side, const struct diff_input *input)
{
	struct entries entries = profile_entries(input->profile);
	const char *event = profile_column(input->profile, input->column)->name;

	side->has_inlined |= !profile_provenance(input->profile)->lacks_inlined;
	side->counts_user |= !event_counts_only(event, 'k');
	side->counts_kernel |= !event_counts_only(event, 'u');

	vector_each(entry, &entries) {
		uint32_t leaf = profile_leaf(input->profile, entry->key.stack);
		double cost = (double)entry->total.period;

		if (entry->key.column != input->column)
			continue;
		struct run_key run = { input, labels_input_number(profile_labels(
						      input->profile, entry->key.labels)) };

		total_add(&table_get(&side->runs, run)->total, entry->total);
		side->all += cost;
		side->in_kernel += entry->key.category == CATEGORY_KERNEL ? cost : 0;
		side->has_call_chains |= entry->key.stop != STOP_NO_CALL_CHAIN;
		if (leaf == NO_LEAF)
			continue;

		const struct function_key *function = judged_function(guard, input->profile, entry);
		const char *name = !function->name && function->why_unnamed == UNNAMED_GENERATED
					   ? JIT_DSO
					   : short_path(function->dso ?: UNKNOWN_NAME);
		struct object_cost *object =
			table_get(&side->objects, pool_intern_string(&guard->object_names, name));

		object->all += cost;
		object->unnamed += function->name ? 0 : cost;
		object->without_file += function_lacks_file(function) ? cost : 0;
	}
}

static bool is_nameless(const struct object_cost *object)
{
	return object->unnamed >= NAMELESS_SHARE * object->all;
}

static double share_of_lost_names(const struct side_costs *side, const struct side_costs *other,
				  uint32_t *worst_object)
{
	double sum = 0, worst = 0;

	vector_each(object, &side->objects) {
		const struct object_cost *counterpart = table_find(&other->objects, object->key);
		/* A library that is stripped on both sides is still compared, as one row. */
		double lost = counterpart && is_nameless(object) && !is_nameless(counterpart)
				      ? object->unnamed
				      : object->without_file;

		sum += lost;
		if (lost > worst) {
			worst = lost;
			*worst_object = object->key;
		}
	}
	return sum > 0 ? 100 * sum / side->all : 0;
}

static bool check_recording(const struct guard *guard, const struct diff_input *input,
			    struct error *err)
{
	const struct provenance *provenance = profile_provenance(input->profile);
	const char *it = provenance->runs > 1 ? "one of its runs" : "it";
	double lost =
		percent(provenance->lost, saturating_add(provenance->lost, provenance->recorded));
	uint64_t samples = 0;

	for (size_t i = 0; i < profile_column_count(input->profile); i++)
		samples += profile_column(input->profile, i)->total.samples;

	double outdated = fmin(percent(provenance->outdated, samples), 100);

	if (provenance->is_cut_short)
		return refuse(input, err, "%s is cut short; record again", it);
	if (provenance->has_empty_run || !provenance->recorded)
		return refuse(input, err, "%s has no samples; record again", it);
	if (lost > guard->tolerance)
		return refuse(
			input, err,
			"perf lost %.0f%% of its samples; record with a larger -m or a lower -F",
			lost);
	if (outdated > guard->tolerance)
		return refuse(
			input, err,
			"%.0f%% of it is in code that was rebuilt after it ran; keep a side with `pjit export -o FILE.pb.gz` before you rebuild",
			outdated);
	return true;
}

/* Fails if the input lacks something that the other side has, which would pass for a change. */
static bool check_against_other_side(struct guard *guard, const struct diff_input *input,
				     struct error *err)
{
	const struct side_costs *other = &guard->sides[!input->side];
	const char *event = profile_column(input->profile, input->column)->name;
	SCOPED(side_costs) own = { 0 };
	uint32_t object = 0;

	add_costs(guard, &own, input);

	double nameless = share_of_lost_names(&own, other, &object);

	if (own.all <= 0)
		return refuse(input, err, "none of its samples is of %.100s and passes the filters",
			      event);
	if (nameless > guard->tolerance && guard->object_names.entries.items)
		return refuse(
			input, err, "%.0f%% of it has lost its names, most in %.100s%s", nameless,
			pool_text(&guard->object_names, object),
			strcmp(pool_text(&guard->object_names, object), JIT_DSO)
				? "; keep a side with `pjit export -o FILE.pb.gz` before you rebuild"
				: "");
	if ((!own.counts_user && other->counts_user) ||
	    (!own.counts_kernel && other->counts_kernel &&
	     other->in_kernel * 100 > other->all * guard->tolerance))
		return refuse(
			input, err,
			"%.100s leaves out code that the other side counts; record both with one -e",
			event);
	if (!own.has_inlined && other->has_inlined)
		return refuse(input, err,
			      "it was exported with --no-inline; give diff that option too");
	if (diff_counts_children(guard->diff) && !own.has_call_chains && other->has_call_chains)
		return refuse(input, err,
			      "it has no call chains for --children; record both with -g");
	return true;
}

static int compare_run_costs(const void *left, const void *right)
{
	return compare_u64(((const struct run_cost *)left)->total.period,
			   ((const struct run_cost *)right)->total.period);
}

/* Sorts the side's runs, so they cannot be looked up afterwards. */
static const struct run_cost *median_run(struct side_costs *side)
{
	vector_sort(&side->runs, compare_run_costs);
	return vector_slot(&side->runs, side->runs.count / 2);
}

/*
 * A recording does not say whether its program crashed. But a run that ended early would pass for a
 * gain, or widen the noise until that hides any growth.
 */
static bool check_run_lengths(struct guard *guard, struct error *err)
{
	const struct run_cost *medians[SIDE_COUNT];

	for (enum diff_side side = SIDE_OLD; side < SIDE_COUNT; side++) {
		const struct run_cost *median = medians[side] = median_run(&guard->sides[side]);
		const struct run_cost *cheapest = guard->sides[side].runs.items;
		double share = percent(cheapest->total.period, median->total.period);

		/* Two runs do not show what is usual. */
		double least =
			guard->sides[side].runs.count > 2 ? SHORT_RUN_SHARE : SHORT_SIDE_SHARE;

		if (median->total.samples >= TELLING_SAMPLES && share < 100 * least)
			return refuse(
				cheapest->key.input, err,
				"a run costs only %.0f%% of the side's median, and may have ended early; record it again",
				share);
	}

	double share = percent(medians[SIDE_NEW]->total.period, medians[SIDE_OLD]->total.period);

	if (medians[SIDE_OLD]->total.samples >= TELLING_SAMPLES && share < 100 * SHORT_SIDE_SHARE)
		return refuse(
			medians[SIDE_NEW]->key.input, err,
			"it costs only %.1f%% of the old one, and may have ended early; if it did not, make it the baseline",
			share);
	return true;
}

bool guard_check_sides(const struct diff *diff, double percent, struct error *err)
{
	SCOPED(guard) guard = { diff,
				.tolerance = fmin(fmax(percent, LEAST_TOLERANCE), MOST_TOLERANCE) };
	size_t count = diff_input_count(diff);

	for (size_t i = 0; i < count; i++) {
		const struct diff_input *input = diff_input(diff, i);

		if (!check_recording(&guard, input, err))
			return false;
		add_costs(&guard, &guard.sides[input->side], input);
	}

	for (size_t i = 0; i < count; i++) {
		if (!check_against_other_side(&guard, diff_input(diff, i), err))
			return false;
	}
	return check_run_lengths(&guard, err);
}

static bool exceeds(const struct change *change, double most)
{
	return change_delta(change) - change->noise > most;
}

const char *guard_find_regression(const struct diff *diff, double percent)
{
	struct change total = diff_total(diff);
	double most = total.costs[SIDE_OLD] * percent / 100;

	struct frame_list ranking = diff_ranking(diff);

	vector_each(number, &ranking) {
		const struct diff_row *row = diff_row(diff, *number);

		if (exceeds(&row->change, most))
			return row->definition.func ?: UNKNOWN_NAME;
	}
	return exceeds(&total, most) ? "the total" : NULL;
}
