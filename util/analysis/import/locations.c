// SPDX-License-Identifier: GPL-2.0-only
/* Mappings, functions and locations: as their notes have them, or else as their names suggest. */
#include "format/base/strings.h"
#include "format/io/path.h"
#include "format/jit/code.h"
#include "util/analysis/import/private.h"
#include "util/symbols/naming/native.h"
#include "util/symbols/runtime/runtime.h"

static const struct pprof_function no_function = { "", "", .file = "" };

static const struct pprof_function *function_at(const struct importer *im, uint32_t index)
{
	return index == PPROF_NONE ? &no_function : &im->file.functions.items[index];
}

static struct position noted_position(struct importer *im, const struct pprof_note *note,
				      unsigned field)
{
	return (struct position){ import_noted_text(im, note, field), note->fields[field + 1],
				  note->fields[field + 2] };
}

/* An unknown word, which a later release may have written, counts as the first of `words`. */
#define noted_word(im, note, field, words)                                                   \
	(import_word(import_noted_text((im), (note), (field)), (words), ARRAY_SIZE(words)) % \
	 ARRAY_SIZE(words))

static uint32_t add_definition(struct importer *im, struct definition definition)
{
	struct known_definition *known = table_get(&im->known_definitions, definition);

	return known->number = known->number ?: code_add_definition(im->code, &definition);
}

static struct definition define_jit(struct importer *im, const char *name,
				    struct jit_description *named)
{
	jit_name_describe(name, named, &im->text);
	return (struct definition){ code_string(im->code, named->func),
				    code_string(im->code, JIT_DSO),
				    { code_string(im->code, named->file), named->line,
				      named->column } };
}

static struct source noted_source(struct importer *im, const struct pprof_note *note)
{
	const char *name = import_noted_text(im, note, NOTE_SYM);
	struct definition definition = { import_noted_text(im, note, NOTE_FUNC) ?: name,
					 import_noted_text(im, note, NOTE_DEFINING_DSO),
					 noted_position(im, note, NOTE_DEFINED_AT) };
	struct jit_description named;

	if (im->options.no_source_maps && name && definition.dso &&
	    !strcmp(definition.dso, JIT_DSO))
		definition = define_jit(im, name, &named);
	return (struct source){ name, .definition = add_definition(im, definition) };
}

/* Sets all but the key, unless an equal function came before. */
static uint32_t add_function(struct importer *im, struct function function)
{
	uint32_t number;

	if (im->options.merge_tiers && function.key.kind == CODE_JIT && function.key.name) {
		im->text.size = 0;
		jit_name_tier(function.key.name, &im->text);
		function.key.name = code_string(im->code, buffer_terminated(&im->text));
		function.tier = jit_name_tier(function.key.name, NULL);
		function.versions = 0; /* the file lacks the tiers that have no sample */
	}

	struct function *added = code_add_function(im->code, &function.key, &number);

	if (!added->definition) {
		function.key = added->key;
		*added = function;
	}
	return number;
}

static uint32_t noted_holder(struct importer *im, uint64_t id)
{
	if (id - 1 >= im->file.functions.count)
		import_fault(im, FINDING_PPROF,
			     "a note refers to a function that it does not have");

	uint32_t *known = vector_slot(&im->holders, im->is_sound ? id : 0);

	if (*known)
		return *known - 1;

	const struct pprof_function *from = function_at(im, im->is_sound ? id - 1 : PPROF_NONE);
	struct pprof_note note = import_note(im, from->note);
	struct source source = noted_source(im, &note);
	size_t why = import_reason(import_noted_text(im, &note, NOTE_WHY_UNNAMED), unnamed_reasons,
				   UNNAMED_COUNT);
	struct function function = {
		.key = { .name = source.name,
			 .raw_name = import_string(im, from->system_name),
			 .dso = import_noted_text(im, &note, NOTE_DSO),
			 .build_id = import_noted_text(im, &note, NOTE_BUILD_ID),
			 .start = note.fields[NOTE_START],
			 .kind = noted_word(im, &note, NOTE_KIND, code_kind_names),
			 .why_unnamed = why < UNNAMED_COUNT ? why
					: source.name	    ? 0
							    : UNNAMED_UNSTATED },
		.definition = source.definition,
		.versions = min_u64(note.fields[NOTE_VERSIONS], UINT16_MAX),
		.tier = import_tier(import_noted_text(im, &note, NOTE_TIER)),
		.role = noted_word(im, &note, NOTE_ROLE, role_names),
		.is_root = note.fields[NOTE_IS_ROOT],
		.works_for_caller = note.fields[NOTE_WORKS_FOR_CALLER],
	};

	*known = 1 + add_function(im, function);
	return *known - 1;
}

static struct module noted_module(struct importer *im, const struct pprof_mapping *mapping,
				  uint64_t *base)
{
	struct pprof_note note = import_note(im, mapping->note);

	*base = note.fields[NOTE_BASE];
	return (struct module){
		.path = import_string(im, mapping->file) ?: code_string(im->code, ""),
		.build_id = import_noted_text(im, &note, NOTE_MODULE_BUILD_ID),
		.code_offset = note.fields[NOTE_CODE_OFFSET],
		.code_size = note.fields[NOTE_CODE_SIZE],
		.kind = noted_word(im, &note, NOTE_MODULE_KIND, code_kind_names),
		.is_program_file = note.fields[NOTE_IS_PROGRAM_FILE] != 0,
	};
}

static enum code_kind kind_of_file(const char *path)
{
	const char *name = path_name(path);

	if (!strcmp(path, JIT_DSO) || starts_with(name, "jitted-") || is_dump_or_map_name(name))
		return CODE_JIT;
	return starts_with(path, "[kernel") || ends_with(name, ".ko") || strstr(name, ".ko.")
		       ? CODE_KERNEL
		       : CODE_NATIVE;
}

static struct module plain_module(struct importer *im, const struct pprof_mapping *mapping,
				  uint64_t *base)
{
	const char *path = import_string(im, mapping->file) ?: code_string(im->code, "");
	enum code_kind kind = kind_of_file(path);
	bool is_file = kind == CODE_NATIVE && *path && *path != '[' && !starts_with(path, "//");

	*base = kind == CODE_JIT ? 0 : mapping->start - mapping->file_offset;
	return (struct module){
		.path = path,
		.build_id = import_string(im, mapping->build_id)
				    ?: code_string(im->code, is_file ? "" : NULL),
		.code_offset = mapping->start - *base,
		.code_size = mapping->limit - mapping->start,
		.kind = kind,
		.is_program_file = is_file,
	};
}

static const char *dso_of(struct importer *im, const struct module *module)
{
	return module->kind == CODE_JIT ? code_string(im->code, JIT_DSO)
	       : *module->path		? module->path
					: NULL;
}

static struct source plain_source(struct importer *im, const struct pprof_function *from,
				  const struct module *module)
{
	const char *name = import_string(im, *from->name ? from->name : from->system_name);
	struct definition definition = {
		.dso = dso_of(im, module),
		.at = { .file = import_string(im, from->file), .line = from->start_line },
	};
	struct jit_description named;

	if (!name || !strcmp(name, UNKNOWN_NAME) || !strcmp(name, UNKNOWN_INLINED))
		return (struct source){ .definition = add_definition(
						im, (struct definition){ .dso = definition.dso }) };
	if (module->kind == CODE_JIT) {
		definition = define_jit(im, name, &named);
	} else {
		im->text.size = 0;
		buffer_bytes(&im->text, name, native_func_length(name));
		definition.func = code_string(im->code, buffer_terminated(&im->text));
	}
	return (struct source){ name, .definition = add_definition(im, definition) };
}

static uint32_t plain_holder(struct importer *im, const struct pprof_location *location,
			     const struct module *module)
{
	const struct pprof_function *from = function_at(
		im, location->lines.count ? vector_last(&location->lines)->function : PPROF_NONE);
	struct source source = plain_source(im, from, module);
	struct function function = {
		.key = { source.name, source.name ? import_string(im, from->system_name) : NULL,
			 dso_of(im, module), module->build_id, .kind = module->kind,
			 .why_unnamed = source.name ? 0 : UNNAMED_UNSTATED },
		.definition = source.definition,
	};
	struct jit_description named;

	if (module->kind == CODE_JIT && source.name) {
		jit_name_describe(source.name, &named, &im->text);
		function.tier = named.tier;
		function.role = named.role;
	} else if (module->kind == CODE_NATIVE && function.key.dso) {
		function.role = runtime_role_of_native(source.name, function.key.dso);
		function.works_for_caller = is_system_library(function.key.dso);
	}
	return add_function(im, function);
}

static struct source import_line(struct importer *im, const struct pprof_line *line,
				 const struct module *module)
{
	const struct pprof_function *from = function_at(im, line->function);
	struct pprof_note note = import_note(im, from->note);
	struct source source =
		im->file.has_notes ? noted_source(im, &note) : plain_source(im, from, module);

	source.at = (struct position){ import_string(im, from->file), line->line, line->column };
	code_set_first_line(im->code, source.definition, from->start_line);
	if (!line->note.left)
		return source;
	note = import_note(im, line->note);

	struct position generated = noted_position(im, &note, NOTE_GENERATED);

	if (generated.file && im->options.no_source_maps)
		source.at = generated;
	else if (generated.file)
		source.generated = code_position(im->code, generated);
	return source;
}

static void add_sources(struct importer *im, const struct pprof_location *from,
			const struct module *module, uint32_t location)
{
	struct source holder = code_holder(im->code, location);
	size_t count = from->lines.count;

	im->sources.count = 0;
	for (size_t i = im->options.no_inline && count ? count - 1 : 0; i < count; i++) {
		struct source source = import_line(im, &from->lines.items[i], module);

		source.is_inlined = i + 1 < count;
		if (!source.is_inlined && holder.name && module->kind == CODE_JIT)
			source.name = holder.name; /* which may have lost its tier */
		vector_push(&im->sources, source);
	}
	if (!count)
		vector_push(&im->sources, holder);
	code_set_sources(im->code, location,
			 (struct sources){ im->sources.items, im->sources.count }, DETAIL_LINES);
}

static uint32_t add_location(struct importer *im, const struct pprof_location *from, bool is_joined)
{
	struct pprof_note note = import_note(im, from->note);
	struct module module = { .path = "" };
	struct location location = {
		.module = NO_MODULE,
		.offset = note.fields[NOTE_OFFSET],
		.is_return = note.fields[NOTE_IS_RETURN],
		.marks = (is_joined || note.fields[NOTE_IS_JOINED] ? MARK_JOINED : 0) |
			 (note.fields[NOTE_IS_INFERRED] ? MARK_INFERRED : 0) |
			 (note.fields[NOTE_IS_UNCERTAIN] ? MARK_UNCERTAIN : 0),
	};

	location.addr = from->addr + location.is_return;
	if (from->mapping != PPROF_NONE) {
		module = (im->file.has_notes ? noted_module : plain_module)(
			im, &im->file.mappings.items[from->mapping], &location.base);
		location.module = code_add_module(im->code, &module);
	}
	location.function = im->file.has_notes ? noted_holder(im, note.fields[NOTE_HOLDER])
					       : plain_holder(im, from, &module);
	if (function_is_missing_caller(code_function(im->code, location.function)))
		location.marks |= MARK_MISSING;

	uint32_t number = code_add_location(im->code, &location);

	add_sources(im, from, &module, number);
	return number;
}

uint32_t import_location(struct importer *im, uint32_t index, bool is_joined)
{
	uint32_t *known = vector_slot(&im->locations, 2 * (size_t)index + is_joined);

	*known = *known ?: 1 + add_location(im, &im->file.locations.items[index], is_joined);
	return *known - 1;
}
