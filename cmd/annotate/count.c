// SPDX-License-Identifier: GPL-2.0-only
/* The pass that finds the function on each stack. It keeps nothing of other frames. */
#include "cmd/annotate/annotation.h"
#include "format/perf/hybrid.h"
#include "util/analysis/weight/weigher.h"
#include "util/symbols/naming/names.h"
#include "util/symbols/naming/nearest.h"
#include "util/symbols/naming/owner.h"
#include "util/symbols/naming/resolve.h"

struct cached_pc {
	uint32_t pc; /* plus 1; 0 if the location is in another function */
	bool is_known;
};

struct counter {
	struct annotation *a;
	struct stage first_stage;
	struct numbers as_recorded;	     /* the sample's locations before any stage */
	struct numbers events;		     /* by the recording's index */
	VECTOR(struct cached_pc) cached_pcs; /* by location */
	struct numbers hit;
	VECTOR(uint64_t) self; /* by location, while the hottest function is sought */
};

static void counter_free(struct counter *c)
{
	vector_free(&c->as_recorded);
	vector_free(&c->events);
	vector_free(&c->cached_pcs);
	vector_free(&c->hit);
	vector_free(&c->self);
}

size_t annotation_inlined_depth(const struct annotation *a, uint32_t location)
{
	struct sources sources = code_sources(a->code, location);

	for (size_t depth = sources.count; depth; depth--) {
		const struct source *source = &sources.items[depth - 1];

		if (source->is_inlined &&
		    source_is_named(a->code, code_function_at(a->code, location), source,
				    a->function))
			return depth;
	}
	return 0;
}

static bool remember_frames(struct stage *stage, struct code *code, struct named_sample *sample,
			    struct error *err)
{
	struct counter *c = container_of(stage, struct counter, first_stage);

	(void)code, (void)err;
	c->as_recorded.count = 0;
	vector_each(location, &sample->stack.frames)
		vector_push(&c->as_recorded, *location);
	return true;
}

/* A stage may have put a changed copy in a location's place, or have made one up. */
static const struct frame *frame_behind(const struct counter *c, uint32_t *location)
{
	const struct annotation *a = c->a;
	const struct frame *own = symbolizer_frame(a->symbolizer, *location);
	const struct location *copy = code_location(a->code, *location);

	if (own)
		return own;
	vector_each(number, &c->as_recorded) {
		const struct location *original = code_location(a->code, *number);

		if (original->addr == copy->addr && original->module == copy->module &&
		    original->is_return == copy->is_return)
			return symbolizer_frame(a->symbolizer, *location = *number);
	}
	return NULL;
}

/* Code that has moved is still the version that was loaded. */
static uint64_t start_of_load(const struct object *object, uint64_t start)
{
	const struct jit_code *code = object_jit_code(object, start);

	if (!code || !code->is_move)
		return start;
	vector_each(load, &code->listing->codes) {
		if (!load->is_move && load->bytes == code->bytes)
			return (uint64_t)(load - code->listing->codes.items) << JIT_OFFSET_BITS;
	}
	return start;
}

static uint32_t add_pc(struct annotation *a, const struct frame *frame, uint32_t location)
{
	struct object_symbol symbol;

	if (!object_symbol(frame->object, frame->offset, &symbol))
		symbol = (struct object_symbol){ 0 };

	uint64_t offset = frame->offset - symbol.start;
	/* An object's code without symbols is one version, with a start that no symbol has. */
	uint64_t start = symbol.size ? symbol.start = start_of_load(frame->object, symbol.start)
				     : UINT64_MAX;
	uint32_t number = table_number(&a->versions, (struct version_key){ frame->object, start });
	struct version *version = &a->versions.items[number];
	size_t known = a->pcs.count;
	uint32_t pc = table_number(&a->pcs, (struct pc_key){ offset, number, frame->is_return });

	if (!version->pcs.count) {
		version->symbol = symbol;
		version->run_addr = lookup_addr(frame->addr, frame->is_return) - offset;
		version->location = location;
		version->only_inlines_it = !location_is_in(a->code, location, a->function) &&
					   annotation_inlined_depth(a, location);
	}
	if (pc == known)
		vector_push(&version->pcs, pc);
	return pc;
}

static uint32_t pc_at(struct counter *c, uint32_t location)
{
	struct annotation *a = c->a;
	struct cached_pc *cached_pc = vector_slot(&c->cached_pcs, location);

	if (likely(cached_pc->is_known))
		return cached_pc->pc;
	cached_pc->is_known = true;
	if (!location_is_in(a->code, location, a->function) &&
	    !annotation_inlined_depth(a, location))
		return 0;

	const struct frame *frame = frame_behind(c, &location);

	if (frame && frame->object)
		cached_pc->pc = 1 + add_pc(a, frame, location);
	return cached_pc->pc;
}

static void note_frame(struct annotation *a, const struct named_sample *sample, size_t index,
		       uint32_t pc)
{
	struct pc_key key = a->pcs.items[pc].key;
	struct version *version = &a->versions.items[key.version];

	if (!version->is_sampled) {
		version->is_sampled = true;
		version->pid = sample->pid;
		version->first_time = sample->time;
	}
	version->last_time = max_u64(version->last_time, sample->time);
	if (!index || !key.is_return)
		return;

	uint32_t called = sample->stack.frames.items[index - 1];
	struct callee *callee = table_get(
		&a->callees, (struct callee_key){ pc, code_location(a->code, called)->function });

	callee->location = called;
	callee->samples++;
}

static void add_caller(struct numbers *hit, uint32_t pc)
{
	const size_t first = offsetof(struct hit, callers) / sizeof(uint32_t);
	size_t at = hit->count;

	while (at > first && hit->items[at - 1] > pc)
		at--;
	if (at == first || hit->items[at - 1] != pc)
		numbers_insert(hit, at, pc);
}

static bool count_sample(void *context, const struct named_sample *sample, struct cursor note,
			 struct error *err)
{
	struct counter *c = context;
	struct annotation *a = c->a;
	bool is_hit = false;

	(void)note, (void)err;
	if (!a->function) {
		/* Periods of different events cannot be added, so their samples are counted. */
		if (sample->stack.frames.count && sample->weights.count)
			*vector_slot(&c->self, sample->stack.frames.items[0]) +=
				a->events.count == 1 ? sample->weights.items->period : 1;
		return true;
	}
	c->hit.count = 0;
	*vector_slot(&c->hit, offsetof(struct hit, leaf) / sizeof(uint32_t)) = 0;
	for (size_t i = 0; i < sample->stack.frames.count; i++) {
		uint32_t pc = pc_at(c, sample->stack.frames.items[i]);

		if (!pc)
			continue;
		is_hit = true;
		note_frame(a, sample, i, pc - 1);
		if (i)
			add_caller(&c->hit, pc - 1);
		else
			((struct hit *)c->hit.items)->leaf = pc;
	}
	vector_each(weight, &sample->weights) {
		struct total total = { weight->samples, weight->period };
		uint32_t event = c->events.items[weight->column];

		total_add(&a->events.items[event].all, total);
		if (!is_hit)
			continue;
		((struct hit *)c->hit.items)->event = event;
		total_add(&a->events.items[event].in_function, total);
		total_add(vector_slot(&a->hit_totals, pool_intern(&a->hits, c->hit.items,
								  c->hit.count * sizeof(uint32_t))),
			  total);
	}
	return true;
}

/*
 * As in a profile, the variants of an event on a hybrid CPU count as one event, and so do all
 * events when the weight is a time.
 */
static void plan_events(struct counter *c)
{
	struct annotation *a = c->a;
	const char *weight = a->options->weight;

	vector_each(event, &session_file(a->session)->events) {
		SCOPED_FREE char *common = hybrid_common_name((*event)->name);
		struct column column = { weight_is_time(weight) ? weight : common ?: (*event)->name, weight,
					 .is_time = weight ? weight_is_time(weight) : perf_event_is_clock(*event) };

		vector_push(&c->events,
			    table_number(&a->events, code_string(a->code, column.name)));
		a->events.items[*vector_last(&c->events)].unit = column_unit(&column);
	}
}

/* Adds the function's unsampled versions from each dump that has a sampled version. */
static void add_unsampled_versions(struct annotation *a)
{
	TABLE(struct { struct object *key; }) logs = { 0 };

	vector_each(version, &a->versions) {
		if (object_listing(version->key.object))
			table_get(&logs, version->key.object);
	}
	vector_each(log, &logs) {
		const struct jit_listing *listing = object_listing(log->key);

		for (uint64_t i = 0; i < listing->codes.count; i++) {
			struct version_key key = { log->key, i << JIT_OFFSET_BITS };
			const struct jit_code *code = &listing->codes.items[i];

			if (code->is_move || !code->size || table_find(&a->versions, key))
				continue;

			uint32_t location = symbolizer_locate_offset(a->symbolizer, log->key,
								     key.start, DETAIL_FUNCTION);

			if (location_is_in(a->code, location, a->function))
				*table_get(&a->versions, key) =
					(struct version){ key,
							  { code->name, key.start,
							    .size = code->size },
							  code->addr,
							  .location = location };
		}
	}
	table_free(&logs);
}

static bool choose_event(struct annotation *a, struct error *err)
{
	SCOPED(buffer) nearest = { 0 };

	for (a->event = 0; a->event < a->events.count; a->event++) {
		if (a->events.items[a->event].in_function.samples)
			return true;
	}
	code_put_nearest_names(a->code, a->function, &nearest);
	return fail_at(err, FINDING_NONE, whole_file(session_file(a->session)->name),
		       "no sample is in or below '%.100s'%s", a->function,
		       nearest.size ? buffer_terminated(&nearest)
				    : "; `pjit report` lists the functions");
}

/* The name of the function with the most time of its own, or NULL if none has a name. Allocates. */
static char *hottest_name(const struct counter *c)
{
	const struct code *code = c->a->code;
	TABLE(struct {
		struct definition key;
		uint64_t period;
	}) all = { 0 };
	size_t top = 0;

	for (uint32_t location = 0; location < c->self.count; location++) {
		const struct function *holder = code_function_at(code, location);
		struct sources sources = code_sources(code, location);
		/* A JIT inlines the program's own functions, and a C++ compiler mostly the
		 * library's. */
		bool takes_inlined =
			holder->key.kind == CODE_JIT && sources.count && sources.items->name;
		uint32_t definition = !sources.count  ? holder->definition
				      : takes_inlined ? sources.items->definition
						      : vector_last(&sources)->definition;

		if (c->self.items[location] && holder->key.name && holder->key.dso &&
		    !function_is_interpreted_frame(holder))
			table_get(&all, *code_definition(code, definition))->period +=
				c->self.items[location];
	}
	for (size_t i = 1; i < all.count; i++)
		top = all.items[i].period > all.items[top].period ? i : top;

	char *name = all.count && all.items[top].key.func
			     ? code_unique_name(code, &all.items[top].key)
			     : NULL;

	table_free(&all);
	return name;
}

/* Forgets what an earlier pass has counted, and makes another. */
static bool make_pass(struct counter *c, struct tool *filter, struct stream **stream,
		      struct error *err)
{
	struct annotation *a = c->a;
	struct error later;

	vector_each(version, &a->versions)
		vector_free(&version->pcs);
	table_free(&a->versions);
	table_free(&a->pcs);
	table_free(&a->callees);
	pool_free(&a->hits);
	a->hit_totals.count = c->cached_pcs.count = 0;
	vector_each(event, &a->events)
		event->all = event->in_function = (struct total){ 0 };
	stream_free(*stream);
	*stream = stream_new(a->session,
			     &(struct stream_options){ a->code, DETAIL_INLINED,
						       c->first_stage.next ? &c->first_stage : NULL,
						       .receive = count_sample, .context = c });
	a->symbolizer = stream_symbolizer(*stream);

	bool ok = session_run(a->session, tool_chain(filter, stream_tool(*stream)), err);

	return stream_drain(*stream, ok ? err : &later) && ok;
}

bool annotation_count(struct annotation *a, struct tool *filter, struct stage *stages,
		      struct stream **stream, struct error *err)
{
	SCOPED(counter) c = { a, .first_stage = { .apply = remember_frames, .next = stages } };
	const char *given = a->options->function, *input = session_file(a->session)->name;
	struct tool *last_filter = filter;

	while (last_filter && last_filter->next)
		last_filter = last_filter->next;
	*stream = NULL;
	a->function = given ? must_strdup(given) : NULL;
	plan_events(&c);
	if (!make_pass(&c, filter, stream, err))
		return false;

	/* Only now are all names known. If another than the given one is meant, it takes a new
	 * pass. */
	free(a->function);
	a->function = given ? code_resolve_name(a->code, given, input, err) : hottest_name(&c);
	if (!a->function)
		return !given && fail_at(err, FINDING_NONE, whole_file(input),
					 "no sample is in a function with a name");
	if (!given || strcmp(a->function, given) != 0) {
		if (a->options->has_plugins)
			return fail_at(err, FINDING_NONE, whole_file(input),
				       "with a plugin, give the function's whole name: '%.300s'",
				       a->function);
		/* The first pass has chained its stream to the filters. */
		if (last_filter)
			last_filter->next = NULL;
		if (!make_pass(&c, filter, stream, err))
			return false;
	}
	if (!choose_event(a, err))
		return false;
	add_unsampled_versions(a);
	return true;
}
