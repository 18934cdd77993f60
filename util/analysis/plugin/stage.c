// SPDX-License-Identifier: GPL-2.0-only
/* Shows a plugin each sample, or each distinct stack, and carries out what it asks for. */
#include "format/base/table.h"
#include "util/analysis/plugin/private.h"
#include "util/model/code/derive.h"
#include "util/model/stack/category.h"

/*
 * What a stack-only plugin did with a stack. The key is the stack's hash, as 128 bits do not
 * collide in practice.
 */
struct outcome {
	XXH128_hash_t key;
	uint32_t frames; /* in `kept`, plus 1; 0 if they stay */
	uint32_t labels; /* in `kept` */
	uint32_t kernel_count;
	bool drops;
};

struct given_name {
	struct given_key {
		uint32_t location;
		int32_t pid;
	} key;
	uint32_t named; /* the location that takes its place, plus 1; 0 until it is asked for */
};

struct plugin_stage {
	struct stage stage;
	struct plugin *plugin;
	struct diagnostics *diagnostics;
	const char *input;
	struct visit visit;
	TABLE(struct outcome) outcomes;
	/*
	 * By innermost location, plus 1: the greatest depth to which the plugin has read such a
	 * stack. The plugin cannot tell apart stacks that agree to that depth.
	 */
	struct numbers depths;
	struct pool kept;
	TABLE(struct given_name) given_names;
	bool has_named, has_left_unnamed; /* of generated code */
};

static uint32_t ask_for_name(struct plugin_stage *self, uint32_t location, int32_t pid)
{
	struct plugin *plugin = self->plugin;
	struct code *code = self->visit.code;
	const struct pjit_frame *frames = visit_frames_at(&self->visit, location);
	struct sources sources = code_sources(code, location);
	bool is_generated = code_function_at(code, location)->key.why_unnamed == UNNAMED_GENERATED;

	/* DWARF may know what no symbol does. */
	if (vector_last(&sources)->name)
		return location;

	const char *name = plugin->callbacks.name_address(&plugin->host, plugin->data, pid,
							  &frames[sources.count - 1]);

	self->has_named |= is_generated && name && *name;
	self->has_left_unnamed |= is_generated && !(name && *name);
	if (!name || !*name)
		return location;

	struct source source =
		code_rename_source(code, *vector_last(&sources), code_string(code, name));

	return code_derive_location(code, location, (struct sources){ &source, 1 });
}

static void name_addresses(struct plugin_stage *self, struct named_sample *sample)
{
	const struct code *code = self->visit.code;
	bool has_changed = false;

	vector_each(frame, &sample->stack.frames) {
		if (likely(code_function_at(code, *frame)->key.name))
			continue;

		struct given_name *given =
			table_get(&self->given_names, (struct given_key){ *frame, sample->pid });

		given->named = given->named ?: 1 + ask_for_name(self, *frame, sample->pid);
		has_changed |= *frame != given->named - 1;
		*frame = given->named - 1;
	}
	if (has_changed)
		stack_set_category(&sample->stack, code);
}

static struct pjit_sample describe(const struct named_sample *sample, bool is_stack_only)
{
	struct pjit_sample described = { sizeof(described),
					 -1,
					 -1,
					 -1,
					 .category = category_names[sample->stack.category],
					 .stop = stop_reasons[sample->stack.stop].id };

	if (is_stack_only)
		return described;
	described.cpu = sample->supplier->cpu;
	described.pid = sample->pid;
	described.tid = sample->tid;
	described.time = sample->time;
	described.weight = sample->weights.items->period;
	described.count = sample->weights.items->samples;
	described.event = sample->supplier->event_name(sample->supplier, sample);
	described.comm = sample->comm;
	return described;
}

/* Changes the frames, and leaves the rest of what the plugin asks for in the visit. */
static bool call(struct plugin_stage *self, struct named_sample *sample, struct error *err)
{
	struct plugin *plugin = self->plugin;
	struct visit *visit = &self->visit;
	struct pjit_sample described = describe(sample, !self->stage.needs_record);

	visit->frames.count = visit->locations_opened = visit->labels.size = 0;
	visit->drops = visit->sets_weight = false;
	plugin->visit = visit;

	int result = plugin->callbacks.sample(&plugin->host, plugin->data, &described);

	plugin->visit = NULL;
	strings_free(&visit->fields);
	edits_apply(&visit->edits, visit->code, &sample->stack);
	return plugin_succeeded(plugin, "sample", result, err);
}

static bool show_sample(struct plugin_stage *self, struct named_sample *sample, struct error *err)
{
	const struct visit *visit = &self->visit;

	if (!call(self, sample, err))
		return false;
	buffer_bytes(&sample->labels, visit->labels.data, visit->labels.size);
	sample->is_reweighed |= visit->sets_weight;
	if (visit->sets_weight)
		sample->weights.items->period = visit->weight;
	if (visit->drops)
		sample->weights.count = 0;
	return true;
}

/* Hashes the stack's innermost `depth` locations, and whether it has any more than those. */
static XXH128_hash_t hash_of(const struct stack *stack, uint32_t depth)
{
	uint64_t rest = (stack->stop * CATEGORY_COUNT + stack->category) * 2 +
			(stack->frames.count <= depth);

	return XXH3_128bits_withSeed(stack->frames.items,
				     min_u64(stack->frames.count, depth) * sizeof(uint32_t),
				     hash_seed + rest);
}

static bool learn_outcome(struct plugin_stage *self, struct named_sample *sample, uint32_t *depth,
			  struct outcome **learnt, struct error *err)
{
	struct stack *stack = &sample->stack;
	const struct visit *visit = &self->visit;
	struct stack before = *stack;

	if (!call(self, sample, err))
		return false;

	/* A changed stack is in a list of its own, and the old list is as it was. */
	bool is_changed = stack->frames.items != before.frames.items;

	*depth = is_changed ? UINT32_MAX : max_u64(*depth, visit->locations_opened);

	struct outcome *outcome = *learnt = table_get(&self->outcomes, hash_of(&before, *depth));

	if (is_changed)
		outcome->frames = 1 + pool_intern(&self->kept, stack->frames.items,
						  stack->frames.count * sizeof(uint32_t));
	outcome->labels = pool_intern(&self->kept, visit->labels.data, visit->labels.size);
	outcome->kernel_count = stack->kernel_count;
	outcome->drops = visit->drops;
	return true;
}

static bool show_stack(struct plugin_stage *self, struct named_sample *sample, struct error *err)
{
	struct stack *stack = &sample->stack;
	uint32_t *depth =
		vector_slot(&self->depths, stack->frames.count ? stack->frames.items[0] + 1 : 0);
	struct outcome *outcome = table_find(&self->outcomes, hash_of(stack, *depth));

	if (!outcome) {
		if (!learn_outcome(self, sample, depth, &outcome, err))
			return false;
	} else if (outcome->frames) {
		struct pooled frames = self->kept.entries.items[outcome->frames - 1];

		stack->frames.count = frames.size / sizeof(uint32_t);
		vector_reserve(&stack->frames, stack->frames.count);
		memcpy(stack->frames.items, frames.bytes, frames.size);
		stack->kernel_count = outcome->kernel_count;
	}

	struct pooled labels = self->kept.entries.items[outcome->labels];

	buffer_bytes(&sample->labels, labels.bytes, labels.size);
	if (outcome->drops)
		sample->weights.count = 0;
	return true;
}

static bool apply(struct stage *stage, struct code *code, struct named_sample *sample,
		  struct error *err)
{
	struct plugin_stage *self = container_of(stage, struct plugin_stage, stage);
	struct plugin *plugin = self->plugin;

	self->visit.code = code;
	self->visit.sample = sample;
	if (plugin->callbacks.name_address)
		name_addresses(self, sample);
	if (!plugin_succeeded(plugin, "name_address", 0, err))
		return false;
	return !plugin->callbacks.sample ||
	       (stage->needs_record ? show_sample : show_stack)(self, sample, err);
}

static bool finish(struct stage *stage, const struct code *code, struct error *err)
{
	const struct plugin_stage *self = container_of(stage, struct plugin_stage, stage);

	(void)code;
	if (self->has_named && !self->has_left_unnamed)
		diagnostics_withdraw(self->diagnostics, FINDING_JIT_UNNAMED, self->input);
	return plugin_succeeded(self->plugin, "start", 0, err);
}

struct stage *plugin_stages_new(struct plugins *plugins, struct diagnostics *diagnostics,
				const char *input, struct stage *filters)
{
	struct stage *first = NULL;
	struct error later; /* a plugin that cannot start fails again at its first sample */

	(void)!plugins_start(plugins, &later);
	vector_each(plugin, plugins) {
		const struct pjit_plugin *callbacks = &(*plugin)->callbacks;
		struct plugin_stage *self = must_alloc(sizeof(*self));

		*self = (struct plugin_stage){
			{ apply, .needs_sampled_lines = callbacks->sample, .finish = finish,
			  .needs_record = callbacks->sample &&
					  !(callbacks->flags & PJIT_PLUGIN_STACK_ONLY) },
			*plugin,
			diagnostics,
			.input = input
		};
		if (filters && callbacks->flags & PJIT_PLUGIN_IS_VIEW) {
			/* A location that a filter has made cannot be given its lines later. */
			filters->needs = DETAIL_LINES;
			first = stages_chain(first, filters);
			filters = NULL;
		}
		first = stages_chain(first, &self->stage);
	}
	return stages_chain(first, filters);
}

void plugin_stages_free(struct stage *first, const struct plugins *plugins)
{
	for (size_t i = 0; first && i < plugins->count; i++) {
		while (first->apply != apply)
			first = first->next;

		struct plugin_stage *self = container_of(first, struct plugin_stage, stage);

		first = first->next;
		vector_free(&self->visit.frames);
		vector_free(&self->visit.by_location);
		arena_free(&self->visit.arena);
		edits_free(&self->visit.edits);
		buffer_free(&self->visit.labels);
		table_free(&self->outcomes);
		vector_free(&self->depths);
		pool_free(&self->kept);
		table_free(&self->given_names);
		free(self);
	}
}
