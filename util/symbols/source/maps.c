// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbols/source/maps.h"

#include "format/base/pool.h"
#include "format/base/table.h"
#include "format/sourcemap/names.h"
#include "format/sourcemap/url.h"
#include "util/symbols/runtime/runtime.h"
#include "util/symbols/source/mapped_script.h"
#include "util/symbols/source/transpiled.h"

struct known_script {
	struct mapped_script mapped;
	struct namer namer;
	/*
	 * Positions that may be two offsets from Node 26, and not a line and a column. Finding no
	 * function at one of them does not make the script stale.
	 */
	TABLE(struct { text_position key; }) offset_pairs;
	VECTOR(const char *) files; /* by source; NULL until one is asked for */
};

struct script_entry {
	struct script_key {
		uint32_t name, deno;
	} key;
	bool is_tried;
	struct known_script *script; /* NULL if it has no map */
	/*
	 * For TypeScript without a map: its own text, until a function shows that another one ran.
	 */
	struct known_script *source;
	bool is_source_tried;
};

struct original_file {
	uint32_t key;
	struct cursor content;
	const char *map_file; /* which holds the content */
	bool is_disputed;     /* two maps hold different texts under this name */
};

struct source_maps {
	struct locator *locator;
	struct diagnostics *diagnostics;
	enum deno_guess deno;
	struct pool strings;		    /* keys are numbers of these */
	TABLE(struct script_entry) scripts; /* by path or URL */
	VECTOR(struct known_script *) loaded;
	struct buffer description;
	TABLE(struct original_file) files;
};

struct source_maps *source_maps_new(struct locator *locator, struct diagnostics *diagnostics)
{
	struct source_maps *maps = must_alloc(sizeof(*maps));

	*maps = (struct source_maps){ .locator = locator, .diagnostics = diagnostics };
	return maps;
}

static void known_script_free(struct known_script *script)
{
	namer_free(&script->namer);
	mapped_script_free(&script->mapped);
	vector_free(&script->files);
	table_free(&script->offset_pairs);
	free(script);
}

void source_maps_free(struct source_maps *maps)
{
	if (!maps)
		return;
	vector_each(script, &maps->loaded)
		known_script_free(*script);
	vector_each(entry, &maps->scripts) {
		if (entry->source)
			known_script_free(entry->source);
	}
	buffer_free(&maps->description);
	vector_free(&maps->loaded);
	table_free(&maps->scripts);
	table_free(&maps->files);
	pool_free(&maps->strings);
	free(maps);
}

void source_maps_expect_deno(struct source_maps *maps, bool is_deno)
{
	maps->deno = is_deno ? DENO_YES : DENO_NO;
}

static struct known_script *load_script(struct source_maps *maps, const char *path,
					enum deno_guess deno)
{
	struct known_script *script = must_calloc(1, sizeof(*script));

	if (!mapped_script_load(&script->mapped, path, deno, maps->locator, maps->diagnostics)) {
		known_script_free(script);
		return NULL;
	}
	script->namer = namer_for(&script->mapped.map, &script->mapped.text);
	vector_push(&maps->loaded, script);
	return script;
}

static struct script_entry *entry_of(struct source_maps *maps, const char *name)
{
	return table_get(
		&maps->scripts,
		(struct script_key){ pool_intern_string(&maps->strings, name), maps->deno });
}

/* NULL if it has no map. */
static struct known_script *script_named(struct source_maps *maps, const char *name)
{
	struct script_entry *entry = entry_of(maps, name);

	if (entry->is_tried)
		return entry->script;
	entry->is_tried = true;

	SCOPED_FREE char *path = script_path(name);
	struct known_script *script = NULL;

	/*
	 * Deno names a script by its URL. An image from `pjit inject` has the plain path, with
	 * lines that are mapped already, so Deno's cache must not count for that.
	 */
	if (path && *name != '/' && maps->deno != DENO_NO && is_typescript_path(path))
		script = load_script(maps, path, maps->deno);
	else if (path)
		script = strcmp(path, name) ? script_named(maps, path)
					    : load_script(maps, path, DENO_NO);

	return entry_of(maps, name)->script = script;
}

static struct known_script *usable_script(struct source_maps *maps, const char *name)
{
	struct known_script *script = script_named(maps, name);

	return script && !script->mapped.is_stale ? script : NULL;
}

bool source_maps_is_stale(struct source_maps *maps, const char *script)
{
	return script_named(maps, script) && !usable_script(maps, script);
}

const struct mapped_script *source_maps_script(const struct source_maps *maps, size_t index)
{
	return index < maps->loaded.count ? &maps->loaded.items[index]->mapped : NULL;
}

static const char *file_of(struct source_maps *maps, struct known_script *script, uint32_t number)
{
	const char **known = vector_slot(&script->files, number);

	if (*known)
		return *known;

	const struct map_source *source = &script->mapped.map.sources.items[number];
	SCOPED_FREE char *path = map_source_resolve(source, script->mapped.base);
	struct original_file *file =
		table_get(&maps->files, pool_intern_string(&maps->strings, path));
	struct cursor content = source->content;

	if (!file->content.data)
		*file = (struct original_file){ file->key, content,
						.map_file = script->mapped.map_file };
	else if (content.data && (content.left != file->content.left ||
				  memcmp(content.data, file->content.data, content.left)))
		file->is_disputed = true;
	return *known = pool_text(&maps->strings, file->key);
}

static bool give_up_on(struct source_maps *maps, struct known_script *script, const char *what,
		       uint32_t line, uint32_t column)
{
	script->mapped.is_stale = true;
	diagnose(
		maps->diagnostics, FINDING_SOURCE_MAP_STALE, whole_file(script->mapped.input.name),
		"it has changed: the recording has %s at line %u, column %u, and the script has none",
		what, line, column);
	return false;
}

/* False if the script has no function at that offset, which lies at `position`. */
static bool name_function(struct source_maps *maps, struct known_script *script,
			  text_position position, uint32_t offset)
{
	SCOPED(buffer) name = { 0 };

	if (table_find(&script->mapped.functions, position) ||
	    script_text_is_top_level(&script->mapped.text, position))
		return true;
	if (!namer_name(&script->namer, offset, &name))
		return false;
	table_get(&script->mapped.functions, position)->name =
		name.size ? pool_string(&maps->strings, buffer_terminated(&name)) : NULL;
	return true;
}

static text_position position_in(const struct known_script *script, const char *name, uint32_t line,
				 uint32_t column)
{
	/* Node leaves the byte order mark in a CommonJS script, where it takes a column. */
	return position_at(line - 1, column - 1) -
	       (script->mapped.text.has_mark && *name == '/' && line == 1 && column > 1);
}

static bool look_up(struct source_maps *maps, const char *name, uint32_t line, uint32_t column,
		    struct original_position *out, bool is_function)
{
	struct known_script *script = name && line && column ? usable_script(maps, name) : NULL;
	uint32_t offset;

	if (!script)
		return false;

	text_position position = position_in(script, name, line, column);

	if (script->mapped.is_transpiled) {
		/* A function's column still sets it apart from others without a name. */
		*out = (struct original_position){ pool_string(&maps->strings, script->mapped.path),
						   .column = is_function ? column : 0 };
		return true;
	}
	if (is_function && table_find(&script->offset_pairs, position) &&
	    !(script_text_offset(&script->mapped.text, position, &offset) &&
	      name_function(maps, script, position, offset)))
		return false;
	if (!script->mapped.is_stripped) {
		if (!script_text_offset(&script->mapped.text, position, &offset))
			return give_up_on(maps, script, "code", line, column);
		if (is_function && !name_function(maps, script, position, offset))
			return give_up_on(maps, script, "a function", line, column);
	}

	const struct named_function *function =
		is_function ? table_find(&script->mapped.functions, position) : NULL;
	const struct segment *segment = source_map_find(&script->mapped.map, position);

	if (!segment)
		return false;
	*out = (struct original_position){ .file = file_of(maps, script, segment->source),
					   .line = position_line(segment->original) + 1,
					   .column = position_column(segment->original) + 1,
					   .name = function ? function->name : NULL };
	return true;
}

/* Returns the script if the function shows that a TypeScript file did not run as it is. */
static struct known_script *check_typescript(struct source_maps *maps,
					     const struct jit_description *function)
{
	struct script_entry *entry = entry_of(maps, function->file);

	if (!entry->is_source_tried) {
		SCOPED_FREE char *path = script_path(function->file);
		struct known_script *source = must_calloc(1, sizeof(*source));

		if (path && is_typescript_path(path) &&
		    mapped_script_load_text(&source->mapped, path, maps->locator))
			entry->source = source;
		else
			known_script_free(source);
		entry->is_source_tried = true;
	}

	struct known_script *script = entry->source;

	if (!script || source_may_have_function(&script->mapped.text,
						position_in(script, function->file, function->line,
							    function->column),
						function->func))
		return NULL;
	entry->source = NULL;
	entry->script = script;
	script->mapped.is_transpiled = script->mapped.has_loader = true;
	vector_push(&maps->loaded, script);
	return script;
}

bool source_maps_check(struct source_maps *maps, const char *jit_name)
{
	struct jit_description function;
	struct original_position original;
	uint32_t offset;

	if (!jit_name_place(jit_name))
		return false;
	jit_name_describe(jit_name, &function, &maps->description);

	struct known_script *script =
		function.line && function.file ? script_named(maps, function.file) : NULL;

	/* For a top level or a class from its compile cache, Node 26 gives two offsets as the line
	 * and column. */
	bool may_be_offsets = function.tier == TIER_INTERPRETED &&
			      function.line < function.column &&
			      (function.line > 1 || jit_func_is_anonymous(function.func));

	if (script && may_be_offsets && !script->mapped.is_stripped)
		table_get(&script->offset_pairs,
			  position_in(script, function.file, function.line, function.column));
	if (!script && !may_be_offsets && function.line && function.file &&
	    (script = check_typescript(maps, &function))) {
		if (transpiled_find_in_tsx_cache(
			    &script->mapped, position_at(function.line - 1, function.column - 1),
			    maps->locator))
			script->namer = namer_for(&script->mapped.map, &script->mapped.text);
		else
			diagnose(
				maps->diagnostics, FINDING_SCRIPT_TRANSPILED,
				whole_file(script->mapped.path),
				"a loader has transpiled it, or it has changed: it has no function at line %u, column %u",
				function.line, function.column);
	}
	if (!script)
		return false;
	source_maps_function(maps, function.file, function.line, function.column, &original);
	if (!script->mapped.is_stale && !script->mapped.is_stripped &&
	    !jit_func_is_anonymous(function.func) &&
	    script_text_offset(&script->mapped.text,
			       position_in(script, function.file, function.line, function.column),
			       &offset) &&
	    namer_contradicts(&script->namer, offset, function.func))
		give_up_on(maps, script, function.func, function.line, function.column);
	return true;
}

bool source_maps_position(struct source_maps *maps, const char *script, uint32_t line,
			  uint32_t column, struct original_position *out)
{
	return look_up(maps, script, line, column, out, false);
}

bool source_maps_function(struct source_maps *maps, const char *script, uint32_t line,
			  uint32_t column, struct original_position *out)
{
	if (!look_up(maps, script, line, column, out, true))
		return false;
	const struct known_script *known = usable_script(maps, script);

	/* The top level of a bundle is no part of the source file that happens to come first. */
	return known->mapped.map.sources.count <= 1 ||
	       !script_text_is_top_level(&known->mapped.text,
					 position_in(known, script, line, column));
}

const char *source_maps_content(struct source_maps *maps, const char *file, struct cursor *content)
{
	const struct original_file *found =
		table_find(&maps->files, pool_intern_string(&maps->strings, file));

	if (!found || !found->content.data || found->is_disputed)
		return NULL;
	*content = found->content;
	return found->map_file;
}
