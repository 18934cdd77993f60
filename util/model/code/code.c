// SPDX-License-Identifier: GPL-2.0-only
#include "util/model/code/code.h"

#include "format/base/pool.h"
#include "format/base/table.h"

struct code {
	struct pool strings;
	TABLE(struct { struct module key; }) modules;
	VECTOR(struct definition) definitions;
	/*
	 * The first lines, by definition. They are kept outside struct definition, so that a
	 * function which an edit of its file has moved still compares equal.
	 */
	struct numbers first_lines;
	struct pool positions;
	TABLE(struct function) functions;
	/* The number plus 1 of each JIT function, by the number of its name in `strings`. A dump
	 * has thousands, and this spares them a second hash. */
	struct numbers jit_functions;
	const char *jit_dso;
	VECTOR(struct location) locations;
	VECTOR(struct location_flags) flags;
	struct numbers function_numbers; /* by location too, as most walks want no more */
	struct arena sources;
	struct line_finder *line_finder;
	bool lacks_files;
	unsigned marks;
};

struct code *code_new(void)
{
	struct code *code = must_calloc(1, sizeof(*code));

	vector_slot(&code->definitions, 0);
	code->jit_dso = code_string(code, JIT_DSO);
	return code;
}

void code_free(struct code *code)
{
	if (!code)
		return;
	code_set_line_finder(code, NULL);
	pool_free(&code->strings);
	table_free(&code->modules);
	vector_free(&code->definitions);
	vector_free(&code->first_lines);
	pool_free(&code->positions);
	vector_free(&code->jit_functions);
	table_free(&code->functions);
	vector_free(&code->locations);
	vector_free(&code->flags);
	vector_free(&code->function_numbers);
	arena_free(&code->sources);
	free(code);
}

const char *code_string(struct code *code, const char *text)
{
	return text ? pool_string(&code->strings, text) : NULL;
}

uint32_t code_add_module(struct code *code, const struct module *module)
{
	return table_number(&code->modules, *module);
}

void code_set_first_line(struct code *code, uint32_t definition, uint32_t line)
{
	if (line && !code_first_line(code, definition))
		*vector_slot(&code->first_lines, definition) = line;
}

uint32_t code_first_line(const struct code *code, uint32_t definition)
{
	return code->definitions.items[definition].at.line
		       ?: definition < code->first_lines.count ? code->first_lines.items[definition]
							       : 0;
}

uint32_t code_add_definition(struct code *code, const struct definition *definition)
{
	/* The argument may point into the vector, which the push can move. */
	struct definition copy = *definition;

	vector_push(&code->definitions, copy);
	return code->definitions.count - 1;
}

const struct position *code_position(struct code *code, struct position position)
{
	uint32_t number = pool_intern(&code->positions, &position, sizeof(position));

	return code->positions.entries.items[number].bytes;
}

static uint32_t add_jit_function(struct code *code, const char *name)
{
	uint32_t string = pool_intern_string(&code->strings, name);
	uint32_t *known = vector_slot(&code->jit_functions, string);

	if (!*known) {
		vector_push(&code->functions,
			    (struct function){ .key = { pool_text(&code->strings, string),
							.dso = code->jit_dso, .kind = CODE_JIT } });
		*known = code->functions.count;
	}
	return *known - 1;
}

struct function *code_edit_function(struct code *code, uint32_t number)
{
	return &code->functions.items[number];
}

struct definition *code_edit_definition(struct code *code, uint32_t number)
{
	return &code->definitions.items[number];
}

struct function *code_add_function(struct code *code, const struct function_key *key,
				   uint32_t *number)
{
	*number = key->kind == CODE_JIT && key->name ? add_jit_function(code, key->name)
						     : table_number(&code->functions, *key);
	return &code->functions.items[*number];
}

const struct source *code_keep_sources(struct code *code, const struct source *sources,
				       size_t count)
{
	return arena_copy(&code->sources, sources, count * sizeof(*sources));
}

struct location_flags function_flags(const struct function *function)
{
	const struct function_key *key = &function->key;

	return (struct location_flags){ key->kind,
					function->tier,
					function->role,
					key->name != NULL,
					key->dso != NULL,
					key->why_unnamed == UNNAMED_GENERATED,
					function->is_root,
					function->works_for_caller,
					.lacks_file = function_lacks_file(key) };
}

void marks_put(unsigned marks, const char *brackets, struct buffer *b)
{
	static const char *const words[] = { "joined", "inferred", "uncertain" };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (marks >> i & 1)
			buffer_printf(b, " %c%s%c", brackets[0], words[i], brackets[1]);
	}
}

uint32_t code_add_location(struct code *code, const struct location *location)
{
	/* The argument may point into the vector, which the push can move. */
	struct location copy = *location;

	vector_push(&code->locations, copy);
	vector_push(&code->function_numbers, copy.function);
	vector_push(&code->flags, function_flags(&code->functions.items[copy.function]));
	vector_last(&code->flags)->is_joined = (copy.marks & MARK_JOINED) != 0;
	vector_last(&code->flags)->fills_gap = (copy.marks & MARKS_OF_GAPS) != 0;
	code->marks |= copy.marks;
	code->lacks_files |= vector_last(&code->flags)->lacks_file;
	return code->locations.count - 1;
}

void code_mark_uncertain(struct code *code, uint32_t location)
{
	code->locations.items[location].marks |= MARK_UNCERTAIN;
	code->marks |= MARK_UNCERTAIN;
}

void code_set_sources(struct code *code, uint32_t number, struct sources sources,
		      enum detail detail)
{
	struct location *location = &code->locations.items[number];
	size_t count = min_u64(sources.count, UINT16_MAX);
	const struct source *outermost = sources.items + sources.count - count;

	location->sources = code_keep_sources(code, outermost, count);
	location->source_count = count;
	location->detail = detail;
}

void code_set_line_finder(struct code *code, struct line_finder *finder)
{
	if (code->line_finder)
		code->line_finder->free(code->line_finder);
	code->line_finder = finder;
}

void code_need_lines(const struct code *code, uint32_t location)
{
	if (code->line_finder && code->locations.items[location].detail < DETAIL_LINES)
		code->line_finder->find(code->line_finder, location);
}

const struct module *code_module(const struct code *code, uint32_t number)
{
	return &code->modules.items[number].key;
}

const struct definition *code_definition(const struct code *code, uint32_t number)
{
	return &code->definitions.items[number];
}

const struct function *code_function(const struct code *code, uint32_t number)
{
	return &code->functions.items[number];
}

const struct location *code_location(const struct code *code, uint32_t number)
{
	return &code->locations.items[number];
}

const struct function *code_function_at(const struct code *code, uint32_t location)
{
	return &code->functions.items[code->function_numbers.items[location]];
}

uint32_t code_function_number(const struct code *code, uint32_t location)
{
	return code->function_numbers.items[location];
}

const char *code_dso_at(const struct code *code, uint32_t location)
{
	struct location_flags flags = code->flags.items[location];

	return flags.kind == CODE_JIT && flags.has_name ? code->jit_dso
							: code_function_at(code, location)->key.dso;
}

const struct location_flags *code_location_flags(const struct code *code)
{
	return code->flags.items;
}

struct sources code_sources(const struct code *code, uint32_t number)
{
	const struct location *location = &code->locations.items[number];

	return (struct sources){ location->sources, location->source_count };
}

const char *code_source_file(const struct code *code, const struct source *source)
{
	return source->at.file ?: code->definitions.items[source->definition].at.file;
}

bool code_lacks_files(const struct code *code)
{
	return code->lacks_files;
}

unsigned code_marks(const struct code *code)
{
	return code->marks;
}

size_t code_location_count(const struct code *code)
{
	return code->locations.count;
}

size_t code_function_count(const struct code *code)
{
	return code->functions.count;
}

struct source code_holder(const struct code *code, uint32_t location)
{
	const struct function *function = code_function_at(code, location);

	return (struct source){ function->key.name, .definition = function->definition };
}
