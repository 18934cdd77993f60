// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/export/firefox_tables.h"

#include "format/base/escape.h"
#include "format/io/path.h"
#include "util/model/stack/labels.h"
#include "util/symbols/naming/names.h"
#include "util/symbols/runtime/runtime.h"

const struct category_look firefox_categories[FIREFOX_CATEGORY_COUNT] = {
	[FIREFOX_NATIVE] = { "native", "blue" },
	[FIREFOX_INLINED] = { "inlined", "lightblue" },
	[FIREFOX_KERNEL] = { "kernel", "orange" },
	[FIREFOX_UNNAMED] = { "unnamed",
			      "grey" }, /* the first grey one is the profiler's default */
	[FIREFOX_JIT + TIER_UNKNOWN] = { "JIT", "yellow" },
	[FIREFOX_JIT + TIER_INTERPRETED] = { "interpreted", "magenta" },
	[FIREFOX_JIT + TIER_BASELINE] = { "baseline", "purple" },
	[FIREFOX_JIT + TIER_MIDDLE] = { "mid-tier", "brown" },
	[FIREFOX_JIT + TIER_OPTIMIZED] = { "optimized", "green" },
	[FIREFOX_RUNTIME] = { "runtime", "darkgray" },
	[FIREFOX_GC] = { "GC", "red" },
	[FIREFOX_COMPILER] = { "compiler", "lightred" },
	[FIREFOX_BLOCKED] = { "blocked", "transparent" },
	[FIREFOX_RUNNABLE] = { "runnable", "lightgreen" },
};

enum firefox_category firefox_wait_of(const struct firefox *firefox, const struct entry_key *entry)
{
	const char *state =
		labels_find(profile_labels(firefox->exporter->profile, entry->labels), "state");
	enum firefox_category category = state ? FIREFOX_BLOCKED : FIREFOX_CATEGORY_COUNT;

	while (category < FIREFOX_CATEGORY_COUNT &&
	       strcmp(state, firefox_categories[category].name) != 0)
		category++;
	return category;
}

static void list_native_names(struct firefox *firefox)
{
	for (uint32_t location = 0; location < code_location_count(firefox->code); location++) {
		const struct function_key *holder = &code_function_at(firefox->code, location)->key;
		struct sources sources = code_sources(firefox->code, location);

		for (size_t i = 0; holder->kind != CODE_JIT && i < sources.count; i++) {
			const char *file =
				code_definition(firefox->code, sources.items[i].definition)
					->at.file;
			struct native_name *known = table_get(
				&firefox->native_names,
				(struct native_name_key){ sources.items[i].name, holder->dso });

			known->file = known->file ?: file;
			known->is_in_several_files |= file && file != known->file;
		}
	}
}

/* The profiler sums functions by name, so static functions of one name need their files in it. */
static bool is_in_several_files(struct firefox *firefox, struct native_name_key name)
{
	if (!firefox->native_names.count)
		list_native_names(firefox);
	return table_get(&firefox->native_names, name)->is_in_several_files;
}

static uint32_t func_of(struct firefox *firefox, uint32_t location, const struct source *source)
{
	const struct function_key *holder = &code_function_at(firefox->code, location)->key;
	struct func_key key = { .object = holder->dso ? short_path(holder->dso) : NULL };
	struct buffer *text = &firefox->text;

	text->size = 0;
	if (source->name)
		source_put_name(firefox->code, source, text);
	else if (source->is_inlined || !key.object)
		buffer_text(text, source->is_inlined ? UNKNOWN_INLINED : UNKNOWN_NAME);
	else
		buffer_printf(text, *key.object == '[' ? "%s" : "[%s]", key.object);

	const char *place =
		holder->kind == CODE_JIT ? jit_name_place(buffer_terminated(text)) : NULL;
	struct position home = code_definition(firefox->code, source->definition)->at;

	if (holder->kind != CODE_JIT && source->name && home.file &&
	    is_in_several_files(firefox, (struct native_name_key){ source->name, holder->dso }))
		buffer_printf(text, " [%s]", home.file);
	if (holder->kind != CODE_JIT && key.object && home.file)
		key.at = (struct position){ home.file,
					    code_first_line(firefox->code, source->definition), 0 };
	if (place && home.file) {
		key = (struct func_key){ .at = home };
		text->size = place - (const char *)text->data;
	}
	marks_put(code_location(firefox->code, location)->marks, "[]", text);
	key.name = pool_string(&firefox->names, buffer_terminated(text));
	return table_number(&firefox->funcs, key);
}

/* Returns a function number for each of the location's sources. */
static const uint32_t *funcs_at(struct firefox *firefox, uint32_t location)
{
	uint32_t *first = vector_slot(&firefox->first_funcs, location);
	struct sources sources = code_sources(firefox->code, location);

	if (!*first) {
		*first = firefox->source_funcs.count + 1;
		vector_each(source, &sources)
			vector_push(&firefox->source_funcs, func_of(firefox, location, source));
	}
	return firefox->source_funcs.items + *first - 1;
}

/*
 * As in a sample's category, all that the garbage collector or the compiler calls gets its
 * category.
 */
static enum firefox_category category_of_frame(const struct function *function,
					       const struct source *source,
					       enum firefox_category caller)
{
	if (function->key.kind == CODE_KERNEL)
		return FIREFOX_KERNEL;
	if (function->role == ROLE_PROGRAM)
		return FIREFOX_JIT + function->tier;
	if (caller == FIREFOX_GC || caller == FIREFOX_COMPILER)
		return caller;
	if (function->role == ROLE_GC || function->role == ROLE_COMPILER)
		return function->role == ROLE_GC ? FIREFOX_GC : FIREFOX_COMPILER;
	if (function->role != ROLE_NONE)
		return function->role == ROLE_RUNTIME ? FIREFOX_RUNTIME
						      : FIREFOX_JIT + TIER_INTERPRETED;
	return !source->name	    ? FIREFOX_UNNAMED
	       : source->is_inlined ? FIREFOX_INLINED
				    : FIREFOX_NATIVE;
}

/* The innermost frame has the sample's category, even if the frames that told it are hidden. */
static enum firefox_category category_of_sample(const struct entry_key *entry,
						enum firefox_category own)
{
	switch (entry->category) {
	case CATEGORY_JIT:
		return FIREFOX_JIT + entry->tier;
	case CATEGORY_INTERPRETER:
		return FIREFOX_JIT + TIER_INTERPRETED;
	case CATEGORY_GC:
		return FIREFOX_GC;
	case CATEGORY_COMPILER:
		return FIREFOX_COMPILER;
	case CATEGORY_RUNTIME:
		return FIREFOX_RUNTIME;
	case CATEGORY_KERNEL:
		return FIREFOX_KERNEL;
	case CATEGORY_NATIVE:
		return own == FIREFOX_INLINED || own == FIREFOX_UNNAMED ? own : FIREFOX_NATIVE;
	default:
		return FIREFOX_UNNAMED;
	}
}

static uint32_t add_row(struct tables *tables, uint32_t prefix, struct frame_key frame)
{
	frame.func = table_number(&tables->funcs, frame.func);

	struct stack_row_key key = { prefix, table_number(&tables->frames, frame) };

	return table_number(&tables->stacks, key) + 1;
}

uint32_t firefox_add_stack(struct firefox *firefox, const struct entry_key *entry)
{
	struct frame_list stack =
		profile_stack(firefox->exporter->profile, &firefox->path, entry->stack);
	enum firefox_category category = FIREFOX_UNNAMED, wait = firefox_wait_of(firefox, entry);
	uint32_t row = 0;

	for (size_t at = stack.count; at--;) {
		const struct function *function = code_function_at(firefox->code, stack.items[at]);
		struct sources sources = code_sources(firefox->code, stack.items[at]);
		const uint32_t *funcs = funcs_at(firefox, stack.items[at]);

		for (size_t i = sources.count; i--;) {
			const struct source *source = &sources.items[i];

			category = category_of_frame(function, source, category);
			if (!at && !i && wait == FIREFOX_CATEGORY_COUNT)
				category = category_of_sample(entry, category);
			row = add_row(&firefox->tables, row,
				      (struct frame_key){ funcs[i], source->at.line,
							  source->at.column, category });
		}
	}
	if (wait == FIREFOX_CATEGORY_COUNT)
		return row;

	struct func_key func = { .name = wait == FIREFOX_BLOCKED ? "[blocked]" : "[runnable]" };

	return add_row(&firefox->tables, row,
		       (struct frame_key){ table_number(&firefox->funcs, func), .category = wait });
}

void firefox_tables_free(struct tables *tables)
{
	vector_free(&tables->waits);
	pool_free(&tables->strings);
	table_free(&tables->objects);
	table_free(&tables->funcs);
	table_free(&tables->frames);
	table_free(&tables->stacks);
}
