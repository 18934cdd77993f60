// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbolize/symbolizer.h"

#include "util/elf/demangle.h"
#include "util/runtime/runtime.h"

/* A chain of frame pointers goes on into the C library, which keeps none, and then into noise. */
#define MOST_FRAMES_PAST_ROOT 3

const char jit_dso[] = "[jit]";

static bool is_root_name(const char *name)
{
	static const char *const roots[] = {
		"_start",
		"__libc_start_main",
		"__libc_start_call_main",
		"main",
		"start_thread",
		"thread_start",
		"clone",
		"clone3",
		"__clone",
		"__clone3",
		"_dl_start_user",
		"runtime.goexit",
		"runtime.goexit.abi0",
		"kthread",
		"cpu_startup_entry",
	};

	for (size_t i = 0; i < ARRAY_SIZE(roots); i++) {
		if (!strcmp(name, roots[i]))
			return true;
	}
	return false;
}

const char *symbolizer_shown_name(struct symbolizer *symbolizer, const char *symbol)
{
	if (!symbol)
		return NULL;

	struct shown_name *shown =
		table_get(&symbolizer->shown_names, pool_string(&symbolizer->strings, symbol));

	if (!shown->name) {
		symbolizer->text.size = 0;
		buffer_symbol_name(&symbolizer->text, symbol, !symbolizer->options.no_demangle);
		shown->name =
			pool_string(&symbolizer->strings, buffer_terminated(&symbolizer->text));
	}
	return shown->name;
}

static uint32_t jit_function(void *context, const char *name)
{
	struct symbolizer *symbolizer = context;

	if (symbolizer->options.merge_tiers) {
		symbolizer->text.size = 0;
		jit_name_tier(name, &symbolizer->text);
		name = buffer_terminated(&symbolizer->text);
	}

	uint32_t number = pool_intern_string(&symbolizer->strings, name);

	name = pool_text(&symbolizer->strings, number);

	struct function *function = table_get_hinted(&symbolizer->functions,
						     vector_slot(&symbolizer->jit_hints, number),
						     (struct function_key){ NULL, name });

	function->name = function->raw_name = name;
	function->dso = jit_dso;
	function->kind = CODE_JIT;
	return function - symbolizer->functions.items;
}

void symbolizer_start(struct symbolizer *symbolizer, const struct jit_catalog *catalog)
{
	jit_names_start(&symbolizer->jit_names, catalog, jit_function, symbolizer);
}

static const char *dso_name(const struct object *object)
{
	return object->kind == OBJECT_KERNEL || object->kind == OBJECT_KSYMBOL ? KERNEL_PATH
									       : object->path;
}

static uint32_t native_function(struct symbolizer *symbolizer, struct object *object,
				const char *symbol, const void *identity)
{
	struct function *function =
		table_get(&symbolizer->functions, (struct function_key){ object, identity });
	uint32_t number = function - symbolizer->functions.items;

	if (!object || function->dso)
		return number;
	function->raw_name = symbol;
	function->name = symbolizer_shown_name(symbolizer, symbol);
	function->dso = pool_string(&symbolizer->strings, dso_name(object));
	function->kind = object_is_kernel(object)	    ? CODE_KERNEL
			 : object->kind == OBJECT_JIT_IMAGE ? CODE_JIT
							    : CODE_NATIVE;
	function->is_root = symbol && is_root_name(function->name);
	return number;
}

/* Sets *start to the function's run-time address. */
static uint32_t find_function(struct symbolizer *symbolizer, const struct frame *frame,
			      uint64_t *start)
{
	const struct jit_code *code = frame_code(frame);
	struct object *object = frame_object(frame);
	uint64_t elf_addr = 0;
	uint32_t number;

	if (code) {
		*start = code->addr;
		return jit_names_find(&symbolizer->jit_names, code, &number)
			       ? number
			       : jit_function(symbolizer, code->name);
	}
	if (!object)
		return native_function(symbolizer, NULL, NULL, NULL);
	if (object->kind == OBJECT_KSYMBOL) {
		*start = frame_region(frame)->base;
		return native_function(symbolizer, object, object->path, object);
	}

	const struct symbol *symbol =
		frame_elf_addr(frame, &elf_addr)
			? symbols_find(&object_symbols(object)->names.table, elf_addr)
			: NULL;

	if (!symbol)
		return native_function(symbolizer, object, NULL, NULL);
	*start = frame_lookup_addr(frame) - (elf_addr - symbol->addr);
	if (object->kind == OBJECT_JIT_IMAGE)
		return jit_function(symbolizer, symbol->name);
	return native_function(symbolizer, object, symbol->name, symbol);
}

const struct frame_names *symbolizer_name_frame(struct symbolizer *symbolizer, uint32_t number)
{
	jit_names_wait(&symbolizer->jit_names);

	const struct frame *frame = frame_at(symbolizer->frames, number);
	uint64_t start = frame->key.addr;
	uint32_t function = find_function(symbolizer, frame, &start);
	struct frame_names *names = vector_slot(&symbolizer->by_frame, number);

	names->function = function + 1;
	names->offset = frame->key.addr - start;
	return names;
}

bool function_is_named(const struct function *function, const char *name)
{
	if (!function->name)
		return !strcmp(name, UNKNOWN_NAME);
	return !strcmp(function->name, name) || !strcmp(function->raw_name, name) ||
	       (function->kind == CODE_JIT && jit_name_abbreviates(function->name, name));
}

enum stop stack_stop(struct symbolizer *symbolizer, struct stack stack)
{
	if (stack.stop == STOP_ROOT || stack.stop == STOP_NO_CALL_CHAIN)
		return stack.stop;
	for (size_t past = 0; past < stack.count && past <= MOST_FRAMES_PAST_ROOT; past++) {
		uint32_t frame = stack.frames[stack.count - 1 - past];

		if (frame_code(frame_at(symbolizer->frames, frame)))
			break;

		const struct function *function = function_of(symbolizer, frame);

		if (function->is_root)
			return STOP_ROOT;
		/* A named caller shows that this was no root after all; but kthread has two. */
		if (function->name && function->kind != CODE_KERNEL)
			break;
	}
	return stack.stop;
}

void symbolizer_free(struct symbolizer *symbolizer)
{
	table_free(&symbolizer->functions);
	jit_names_free(&symbolizer->jit_names);
	vector_free(&symbolizer->jit_hints);
	vector_free(&symbolizer->by_frame);
	table_free(&symbolizer->shown_names);
	pool_free(&symbolizer->strings);
	arena_free(&symbolizer->arena);
	buffer_free(&symbolizer->text);
	vector_free(&symbolizer->found);
	lookup_queue_free(&symbolizer->lookups);
	jit_reader_free(&symbolizer->reader);
	window_set_free(&symbolizer->windows);
	perf_image_biases_free(&symbolizer->biases);
}
