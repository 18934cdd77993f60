// SPDX-License-Identifier: GPL-2.0-only
/* From symbols and JIT names to the functions and definitions of a code table. */
#include "format/io/path.h"
#include "util/replay/symbolize/private.h"
#include "util/symbols/elf/demangle.h"
#include "util/symbols/naming/native.h"
#include "util/symbols/runtime/runtime.h"

uint32_t symbolizer_module(struct symbolizer *symbolizer, struct object *object)
{
	uint32_t *known = &vector_slot(&symbolizer->by_object, object_number(object))->module;

	if (!*known) {
		struct module module = object_module(object);

		module.path = code_string(symbolizer->code, module.path);
		module.build_id = code_string(symbolizer->code, module.build_id);
		*known = 1 + code_add_module(symbolizer->code, &module);
	}
	return *known - 1;
}

static const char *take_text(struct symbolizer *symbolizer)
{
	const char *text = code_string(symbolizer->code, buffer_terminated(&symbolizer->text));

	symbolizer->text.size = 0;
	return text;
}

/* `name` must be a string of the code table. */
static struct definition define_jit(struct symbolizer *symbolizer, const char *name,
				    struct jit_description *description)
{
	struct code *code = symbolizer->code;
	struct original_position original;

	jit_name_describe(name, description, &symbolizer->description);

	struct definition definition = {
		description->func == name ? name : code_string(code, description->func),
		code_string(code, JIT_DSO),
		{ code_string(code, description->file), description->line, description->column },
	};

	if (symbolizer->maps && description->file && description->column &&
	    source_maps_function(symbolizer->maps, description->file, description->line,
				 description->column, &original)) {
		definition.func = code_string(code, original.name) ?: definition.func;
		definition.at = (struct position){ code_string(code, original.file), original.line,
						   original.column };
	}
	return definition;
}

/* Returns the source file of the first instruction of the frame's function, or NULL. */
static const char *first_file(struct symbolizer *symbolizer, const struct frame *frame)
{
	struct source_frames found = { 0 };
	struct object_symbol symbol;

	if (object_symbol(frame->object, frame->offset, &symbol))
		object_sources(frame->object, symbolizer->home_reader, symbol.start, true, &found);

	const char *file =
		found.count ? code_string(symbolizer->code, vector_last(&found)->file) : NULL;

	vector_free(&found);
	return file;
}

static void describe_jit(struct symbolizer *symbolizer, const struct frame *frame,
			 struct function *function)
{
	struct jit_description description;
	struct definition definition = define_jit(symbolizer, function->key.name, &description);

	if (description.file_is_in_first_line_entry)
		definition.at.file = first_file(symbolizer, frame);
	function->definition = code_add_definition(symbolizer->code, &definition);
	function->tier = description.tier;
	function->role = description.role;
	function->is_root = description.is_root;
}

static uint32_t add_jit_function(struct symbolizer *symbolizer, const char *name)
{
	uint32_t number;

	/* LLVM lists a function by its symbol. Only the parameters tell overloads apart. */
	if (is_mangled(name) && !symbolizer->options.no_demangle) {
		buffer_symbol_signature(&symbolizer->text, name);
		name = take_text(symbolizer);
	}
	if (symbolizer->options.merge_tiers) {
		jit_name_tier(name, &symbolizer->text);
		name = take_text(symbolizer);
	}
	code_add_function(symbolizer->code, &(struct function_key){ name, .kind = CODE_JIT },
			  &number);
	return number;
}

/*
 * Adds all functions of a listing, and counts how often each was compiled. Returns an allocated
 * array with the function number of each code.
 */
static uint32_t *add_listed_functions(struct symbolizer *symbolizer,
				      const struct jit_listing *listing)
{
	uint32_t *functions = must_calloc(listing->codes.count, sizeof(*functions));
	VECTOR(uint16_t) versions = { 0 };

	for (size_t i = 0; i < listing->codes.count; i++) {
		const struct jit_code *code = &listing->codes.items[i];
		uint16_t *count = vector_slot(
			&versions, functions[i] = add_jit_function(symbolizer, code->name));
		struct function *function = code_edit_function(symbolizer->code, functions[i]);

		if (!*count && symbolizer->maps)
			source_maps_check(symbolizer->maps, code->name);
		if (!code->is_move && *count < UINT16_MAX &&
		    !(*count == 1 && jit_name_is_of_one_block(code->name)))
			++*count;
		function->versions = max_u64(function->versions, *count);
	}
	vector_free(&versions);
	return functions;
}

static const char *func_of_native(struct symbolizer *symbolizer, const char *name)
{
	size_t length = native_func_length(name);

	if (!name[length])
		return name;
	buffer_bytes(&symbolizer->text, name, length);
	return take_text(symbolizer);
}

static void describe_native(struct symbolizer *symbolizer, struct function *function)
{
	const struct function_key *key = &function->key;
	struct definition definition = { key->name ? func_of_native(symbolizer, key->name) : NULL,
					 .dso = key->dso };

	function->definition = code_add_definition(symbolizer->code, &definition);
	if (!key->dso || key->kind != CODE_NATIVE)
		return;
	if (key->raw_name)
		buffer_symbol_name(&symbolizer->text, key->raw_name, true);
	function->role = runtime_role_of_native(
		key->raw_name ? buffer_terminated(&symbolizer->text) : NULL, key->dso);
	function->works_for_caller = is_system_library(key->dso);
	symbolizer->text.size = 0;
}

/* `object` and `symbol` may be NULL, and a symbol may have no name. */
static uint32_t add_native_function(struct symbolizer *symbolizer, struct object *object,
				    const struct object_symbol *symbol)
{
	struct code *code = symbolizer->code;
	struct function_key key = { .why_unnamed = UNNAMED_UNMAPPED,
				    .start = symbol ? symbol->start : 0 };
	bool is_named = symbol && symbol->name;
	uint32_t number;

	if (object) {
		key.kind = object_traits(object)->code;
		key.dso = code_string(code, object_dso(object));
		key.build_id = code_module(code, symbolizer_module(symbolizer, object))->build_id;
		key.why_unnamed = is_named ? 0 : object_why_unnamed(object);
	}
	if (is_named) {
		object_put_name(object, symbol, !symbolizer->options.no_demangle,
				&symbolizer->text);
		key.name = take_text(symbolizer);
		key.raw_name = code_string(code, symbol->name);
	}

	struct function *function = code_add_function(code, &key, &number);

	if (!function->definition) {
		describe_native(symbolizer, function);
		function->is_root = is_named && object_is_root(object, symbol);
	}
	return number;
}

static uint32_t find_function(struct symbolizer *symbolizer, const struct frame *frame,
			      const struct frame_lookup *lookup, uint32_t *offset)
{
	struct object *object = frame->object;
	const struct jit_listing *listing = object ? object_listing(object) : NULL;
	struct object_symbol symbol = lookup->symbol;
	bool has_symbol = lookup->has_symbol;

	if (listing) {
		uint32_t **functions =
			&vector_slot(&symbolizer->by_object, object_number(object))->functions;

		*functions = *functions ?: add_listed_functions(symbolizer, listing);
		*offset = frame_recorded_offset(frame);
		return (*functions)[frame->offset >> JIT_OFFSET_BITS];
	}

	struct known_symbol *known =
		table_get(&symbolizer->symbols,
			  (struct symbol_key){ object, has_symbol ? symbol.start : UINT64_MAX });

	*offset = has_symbol && symbol.name ? frame_recorded_offset(frame) - symbol.start : 0;
	if (!known->function && has_symbol && symbol.name &&
	    object_traits(object)->code == CODE_JIT)
		known->function = 1 + add_jit_function(symbolizer, symbol.name);
	else if (!known->function)
		known->function =
			1 + add_native_function(symbolizer, object, has_symbol ? &symbol : NULL);
	return known->function - 1;
}

uint32_t symbolizer_function(struct symbolizer *symbolizer, const struct frame *frame,
			     const struct frame_lookup *lookup, uint32_t *offset)
{
	uint32_t number = find_function(symbolizer, frame, lookup, offset);
	struct function *function = code_edit_function(symbolizer->code, number);

	if (!function->definition)
		describe_jit(symbolizer, frame, function);
	return number;
}

static uint32_t add_missing_function(struct symbolizer *symbolizer, uint32_t caller,
				     enum why_unnamed why)
{
	struct code *code = symbolizer->code;
	const char *func = code_definition(code, code_function(code, caller)->definition)->func;
	uint32_t number;

	buffer_printf(&symbolizer->text, "[unknown, called by %s]", func ?: UNKNOWN_NAME);

	const char *name = take_text(symbolizer);
	struct function *function = code_add_function(
		code, &(struct function_key){ name, .why_unnamed = why }, &number);

	/* Like memcpy(), it leaves the sample's category to the callers that are known. */
	function->works_for_caller = true;
	if (!function->definition)
		function->definition =
			code_add_definition(code, &(struct definition){ .func = name });
	return number;
}

uint32_t symbolizer_missing_function(struct symbolizer *symbolizer, uint32_t caller,
				     enum why_unnamed why)
{
	struct missing_function *known =
		table_get(&symbolizer->missing_functions, (struct missing_key){ caller, why });

	known->function = known->function ?: 1 + add_missing_function(symbolizer, caller, why);
	return known->function - 1;
}

void symbolizer_prefetch_function(struct symbolizer *symbolizer, uint32_t number, unsigned step)
{
	const struct frame *frame = frame_at(symbolizer->frames, number);
	const uint32_t *functions =
		step && frame->object
			? vector_slot(&symbolizer->by_object, object_number(frame->object))
				  ->functions
			: NULL;
	const struct function *function =
		functions ? code_function(symbolizer->code,
					  functions[frame->offset >> JIT_OFFSET_BITS])
			  : NULL;

	if (!function) {
		__builtin_prefetch(frame);
	} else if (step == 1) {
		__builtin_prefetch(function);
		__builtin_prefetch(&function->definition);
	} else if (!function->definition) {
		__builtin_prefetch(function->key.name);
	}
}

static void define_source(struct symbolizer *symbolizer, struct object *object,
			  const struct function *holder, struct known_source *known, bool is_shown)
{
	const struct source_key *key = &known->key;
	struct definition definition = { .dso = key->dso, .at.file = key->home };
	struct jit_description description;

	known->shown = key->name;
	if (key->name && holder->key.kind == CODE_JIT) {
		definition = define_jit(symbolizer, key->name, &description);
	} else if (key->name) {
		if (!is_shown) {
			object_put_name(object, &(struct object_symbol){ .name = key->name },
					!symbolizer->options.no_demangle, &symbolizer->text);
			known->shown = take_text(symbolizer);
		}
		definition.func = func_of_native(symbolizer, known->shown);
	}
	known->definition = code_add_definition(symbolizer->code, &definition);
	code_set_first_line(symbolizer->code, known->definition, key->home_line);
	if (key->home_line && definition.func)
		vector_push(&symbolizer->declarations,
			    (struct declaration){ known->definition, key->home_line,
						  key->home_column });
}

const char *symbolizer_file(struct symbolizer *symbolizer, const char *path, enum code_kind kind)
{
	struct code *code = symbolizer->code;

	if (!path || kind == CODE_JIT)
		return code_string(code, path);

	const char *spelling = code_string(code, path);
	const struct known_file *known = table_find(&symbolizer->files, spelling);

	if (known)
		return known->chosen;

	SCOPED_FREE char *direct = path_without_dot_dots(path);
	struct known_file *first = table_get(&symbolizer->files, code_string(code, direct));
	const char *chosen = first->chosen = first->chosen ?: spelling;

	return table_get(&symbolizer->files, spelling)->chosen = chosen;
}

struct source symbolizer_source(struct symbolizer *symbolizer, struct object *object,
				const struct function *holder, const struct source_frame *found)
{
	struct code *code = symbolizer->code;
	bool is_holder = !found->is_inlined && holder->key.name;
	/* A lambda and a function in assembler have lines, but no declaration. */
	const char *home = found->home
				   ?: holder->key.kind != CODE_JIT && found->name ? found->file
										  : NULL;

	/* Only DWARF can add to what a function's name tells. */
	if (is_holder && (!home || holder->key.kind == CODE_JIT))
		return (struct source){ holder->key.name, .definition = holder->definition };

	struct known_source *known = table_get(
		&symbolizer->known_sources,
		(struct source_key){ is_holder ? holder->key.name : code_string(code, found->name),
				     holder->key.dso,
				     symbolizer_file(symbolizer, home, holder->key.kind),
				     found->home_line, found->home_column });

	if (!known->definition)
		define_source(symbolizer, object, holder, known, is_holder);
	if (is_holder)
		code_set_first_line(code, holder->definition, found->home_line);
	return (struct source){ known->shown, .definition = known->definition,
				.is_inlined = found->is_inlined };
}
