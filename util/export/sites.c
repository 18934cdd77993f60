// SPDX-License-Identifier: GPL-2.0-only
#include "util/export/sites.h"

#include "format/io/path.h"

const char *const category_names[CATEGORY_COUNT] = {
	[CATEGORY_NATIVE] = "native",
	[CATEGORY_INLINED] = "inlined",
	[CATEGORY_KERNEL] = "kernel",
	[CATEGORY_UNKNOWN] = "unnamed",
	[CATEGORY_JIT + TIER_UNKNOWN] = "JIT",
	[CATEGORY_JIT + TIER_INTERPRETED] = "interpreted",
	[CATEGORY_JIT + TIER_BASELINE] = "baseline",
	[CATEGORY_JIT + TIER_MIDDLE] = "mid-tier",
	[CATEGORY_JIT + TIER_OPTIMIZED] = "optimized",
};

static uint32_t intern_run(struct sites *sites, uint32_t frame, struct site_path *run)
{
	struct sources sources = frame_sources(sites->symbolizer, frame, sites->with_places);
	const struct function *function = function_of(sites->symbolizer, frame);

	run->count = 0;
	for (size_t i = sources.count; i--;) {
		const struct source_frame *source = &sources.items[i];
		struct label_key label = {
			.name = source->name,
			.dso = sites->with_places || !source->name ? function->dso : NULL,
			.kind = function->kind,
			.is_inlined = source->is_inlined,
		};
		const struct label *interned = table_get(&sites->labels, label);
		struct site_key key = {
			.file = sites->with_places ? source->file : NULL,
			.line = sites->with_places ? source->line : 0,
			.label = interned - sites->labels.items,
		};
		const struct site *site = table_get(&sites->all, key);

		vector_push(run, site - sites->all.items);
	}
	return pool_intern(&sites->runs, run->items, run->count * sizeof(*run->items));
}

void sites_fill(struct sites *sites, const struct profile *profile)
{
	struct site_path run = { 0 };

	/* A filter, or the unwinder, may have made frames that no stack has. */
	vector_each(stack, &profile->stacks.entries) {
		const uint32_t *frames = stack->bytes;

		for (size_t i = 0; i < stack->size / sizeof(*frames); i++)
			*vector_slot(&sites->run_by_frame, frames[i]) = true;
	}
	vector_each(slot, &sites->run_by_frame) {
		if (*slot)
			*slot = intern_run(sites, slot - sites->run_by_frame.items, &run);
	}
	vector_free(&run);
}

void sites_free(struct sites *sites)
{
	table_free(&sites->labels);
	table_free(&sites->all);
	pool_free(&sites->runs);
	vector_free(&sites->run_by_frame);
}

void sites_expand(const struct sites *sites, struct stack stack, struct site_path *path)
{
	path->count = 0;
	for (size_t i = stack.count; i--;) {
		const struct pooled *run =
			&sites->runs.entries.items[sites->run_by_frame.items[stack.frames[i]]];
		const uint32_t *numbers = run->bytes;

		for (size_t j = 0; j < run->size / sizeof(*numbers); j++)
			vector_push(path, numbers[j]);
	}
}

int sites_compare(const struct sites *sites, struct stack a, struct stack b)
{
	const uint32_t *runs = sites->run_by_frame.items;

	for (size_t i = a.count, j = b.count; i-- && j--;) {
		if (a.frames[i] != b.frames[j] && runs[a.frames[i]] != runs[b.frames[j]])
			return compare_u64(runs[a.frames[i]], runs[b.frames[j]]);
	}
	return compare_u64(a.count, b.count);
}

void label_name(const struct label *label, struct buffer *b)
{
	const char *object = label->key.dso ? short_path(label->key.dso) : UNKNOWN_NAME;

	if (label->key.name)
		buffer_text(b, label->key.name);
	else
		buffer_printf(b, *object == '[' ? "%s" : "[%s]", object);
}

enum category label_category(const struct label *label)
{
	if (label->key.kind == CODE_KERNEL)
		return CATEGORY_KERNEL;
	if (!label->key.name)
		return CATEGORY_UNKNOWN;
	if (label->key.kind == CODE_JIT)
		return CATEGORY_JIT + jit_name_tier(label->key.name, NULL);
	return label->key.is_inlined ? CATEGORY_INLINED : CATEGORY_NATIVE;
}
