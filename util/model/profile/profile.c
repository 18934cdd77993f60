// SPDX-License-Identifier: GPL-2.0-only
#include "util/model/profile/private.h"

struct profile *profile_new(bool keeps_timeline)
{
	struct profile *profile = must_calloc(1, sizeof(*profile));

	profile->code = code_new();
	profile->keeps_timeline = keeps_timeline;
	pool_intern_string(&profile->labels, "");

	return profile;
}

void profile_free(struct profile *profile)
{
	if (!profile)
		return;
	if (!profile->is_subset) {
		code_merger_free(profile->merger);
		code_free(profile->code);
		table_free(&profile->threads);
		pool_free(&profile->labels);
	}
	vector_free(&profile->columns);
	profile_forget_entries(profile);
	vector_free(&profile->timeline);
	free(profile);
}

struct code *profile_edit_code(struct profile *profile)
{
	return profile->code;
}

struct provenance *profile_edit_provenance(struct profile *profile)
{
	return &profile->provenance;
}

uint32_t profile_add_column(struct profile *profile, const char *name, const char *weight,
			    bool is_time)
{
	vector_push(&profile->columns,
		    (struct column){ code_string(profile->code, name),
				     code_string(profile->code, weight), .is_time = is_time });
	return profile->columns.count - 1;
}

struct column *profile_edit_column(struct profile *profile, uint32_t number)
{
	return &profile->columns.items[number];
}

static uint32_t entry_for(struct profile *profile, const struct entry_key *key)
{
	uint32_t *first = &vector_cover(&profile->first_entries, key->stack)[key->stack];

	if (!*first) {
		vector_push(&profile->entries, (struct entry){ .key = *key });
		*first = profile->entries.count;
	}
	if (!memcmp(&profile->entries.items[*first - 1].key, key, sizeof(*key)))
		return *first - 1;
	return table_number(&profile->entries, *key);
}

void profile_add(struct profile *profile, const struct named_sample *sample)
{
	struct provenance *provenance = &profile->provenance;
	const struct buffer *labels = &sample->labels;

	if (!sample->weights.count)
		return;

	struct entry_key key = {
		.blamed = sample->stack.blamed,
		.stack = stack_tree_add(&profile->stacks,
					&profile->last_stacks[thread_slot(sample->tid)],
					frame_list_of(&sample->stack.frames)),
		.thread = table_number(
			&profile->threads,
			(struct profile_thread){ sample->comm, sample->pid, sample->tid }),
		.labels = labels->size ? pool_intern(&profile->labels, labels->data, labels->size)
				       : 0,
		.stop = sample->stack.stop,
		.category = sample->stack.category,
		.tier = sample->stack.tier,
		.is_joined = sample->stack.is_joined,
	};

	if (sample->time && (!provenance->first_time || sample->time < provenance->first_time))
		provenance->first_time = sample->time;
	provenance->last_time = max_u64(provenance->last_time, sample->time);
	vector_each(weight, &sample->weights) {
		struct total total = { weight->samples, weight->period };

		key.column = weight->column;

		uint32_t entry = entry_for(profile, &key);

		total_add(&profile->entries.items[entry].total, total);
		profile->entries.items[entry].longest =
			max_u64(profile->entries.items[entry].longest, weight->longest);
		total_add(&profile->columns.items[weight->column].total, total);
		profile->columns.items[weight->column].is_reweighed |= sample->is_reweighed;
		if (profile->keeps_timeline)
			vector_push(&profile->timeline,
				    (struct moment){ sample->time, weight->period, entry });
	}
}

void profile_replace_stacks(struct profile *profile, struct stack_tree *tree,
			    const uint32_t *stacks)
{
	stack_tree_free(&profile->stacks);
	profile->stacks = *tree;
	*tree = (struct stack_tree){ 0 };
	for (size_t i = 0; i < profile->entries.count; i++)
		profile->entries.items[i].key.stack = stacks[i];
}

struct profile *profile_subset(const struct profile *base, struct stack_tree *tree,
			       const uint32_t *stacks)
{
	struct profile *subset = must_alloc(sizeof(*subset));

	*subset = (struct profile){ .code = base->code,
				    .provenance = base->provenance,
				    .threads = base->threads,
				    .labels = base->labels,
				    .stacks = *tree,
				    .is_subset = true };
	*tree = (struct stack_tree){ 0 };
	vector_each(column, &base->columns) {
		vector_push(&subset->columns, *column);
		vector_last(&subset->columns)->total = (struct total){ 0 };
	}
	for (size_t i = 0; i < base->entries.count; i++) {
		struct entry entry = base->entries.items[i];

		if (stacks[i] == ENTRY_DROPPED)
			continue;
		entry.key.stack = stacks[i];
		vector_push(&subset->entries, entry);
		total_add(&subset->columns.items[entry.key.column].total, entry.total);
	}
	return subset;
}

void profile_set_only_frame(struct profile *profile, size_t entry, uint32_t location)
{
	profile->entries.items[entry].key.stack =
		stack_tree_child(&profile->stacks, EMPTY_STACK, location);
}

void profile_forget_entries(struct profile *profile)
{
	stack_tree_free(&profile->stacks);
	for (size_t i = 0; i < THREAD_SLOTS; i++)
		stack_path_free(&profile->last_stacks[i]);
	vector_free(&profile->first_entries);
	table_free(&profile->entries);
}

const struct code *profile_code(const struct profile *profile)
{
	return profile->code;
}

const struct provenance *profile_provenance(const struct profile *profile)
{
	return &profile->provenance;
}

const struct stack_tree *profile_tree(const struct profile *profile)
{
	return &profile->stacks;
}

uint32_t profile_leaf(const struct profile *profile, uint32_t stack)
{
	return stack == EMPTY_STACK ? NO_LEAF : profile->stacks.nodes.items[stack].frame;
}

struct entries profile_entries(const struct profile *profile)
{
	return (struct entries){ profile->entries.items, profile->entries.count };
}

struct moments profile_timeline(const struct profile *profile)
{
	return (struct moments){ profile->timeline.items, profile->timeline.count };
}

size_t profile_column_count(const struct profile *profile)
{
	return profile->columns.count;
}

const struct column *profile_column(const struct profile *profile, uint32_t number)
{
	return &profile->columns.items[number];
}

const struct profile_thread *profile_thread(const struct profile *profile, uint32_t number)
{
	return &profile->threads.items[number].key;
}

struct cursor profile_labels(const struct profile *profile, uint32_t number)
{
	const struct pooled *labels = &profile->labels.entries.items[number];

	return cursor_over(labels->bytes, labels->size, false);
}
