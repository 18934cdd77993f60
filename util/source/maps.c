// SPDX-License-Identifier: GPL-2.0-only
#include "util/source/maps.h"

#include "format/base/pool.h"
#include "format/base/table.h"
#include "format/sourcemap/names.h"
#include "format/sourcemap/url.h"
#include "util/source/mapped_script.h"

struct known_script {
	struct mapped_script mapped;
	struct namer namer;
	VECTOR(const char *) files; /* by source; NULL until one is asked for */
	bool is_stale;
};

struct script_entry {
	struct script_key {
		uint32_t name, deno;
	} key;
	bool is_tried;
	struct known_script *script; /* NULL if it has no map */
};

struct original_file {
	uint32_t key;
	struct cursor content;
	bool is_disputed; /* two maps hold different texts under this name */
};

struct source_maps {
	struct locator *locator;
	struct diagnostics *diagnostics;
	enum deno_guess deno;
	struct pool strings; /* keys are numbers of these */
	TABLE(struct script_entry) scripts;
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
	if (!script)
		return;
	namer_free(&script->namer);
	mapped_script_free(&script->mapped);
	vector_free(&script->files);
	free(script);
}

void source_maps_free(struct source_maps *maps)
{
	if (!maps)
		return;
	vector_each(entry, &maps->scripts)
		known_script_free(entry->script);
	table_free(&maps->scripts);
	table_free(&maps->files);
	pool_free(&maps->strings);
	free(maps);
}

void source_maps_expect_deno(struct source_maps *maps, bool is_deno)
{
	maps->deno = is_deno ? DENO_YES : DENO_NO;
}

static struct known_script *load_script(struct source_maps *maps, const char *name)
{
	SCOPED_FREE char *path = script_path(name);

	if (!path)
		return NULL;

	struct known_script *script = must_calloc(1, sizeof(*script));

	if (!mapped_script_load(&script->mapped, path, maps->deno, maps->locator,
				maps->diagnostics)) {
		known_script_free(script);
		return NULL;
	}
	script->namer = namer_for(&script->mapped.map, &script->mapped.text);
	return script;
}

static struct known_script *usable_script(struct source_maps *maps, const char *name)
{
	struct script_key key = { pool_intern_string(&maps->strings, name), maps->deno };
	struct script_entry *entry = table_get(&maps->scripts, key);

	if (!entry->is_tried) {
		entry->is_tried = true;
		entry->script = load_script(maps, name);
	}
	return entry->script && !entry->script->is_stale ? entry->script : NULL;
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
		file->content = content;
	else if (content.data && (content.left != file->content.left ||
				  memcmp(content.data, file->content.data, content.left)))
		file->is_disputed = true;
	return *known = pool_text(&maps->strings, file->key);
}

static bool give_up_on(struct source_maps *maps, struct known_script *script, const char *what,
		       uint32_t line, uint32_t column)
{
	script->is_stale = true;
	diagnose(
		maps->diagnostics, FINDING_SOURCE_MAP_STALE, whole_file(script->mapped.input.name),
		"it has changed: the recording has %s at line %u, column %u, and the script has none",
		what, line, column);
	return false;
}

/* With `function`, the position is that of a function, whose name is added there. */
static bool look_up(struct source_maps *maps, const char *name, uint32_t line, uint32_t column,
		    struct original_position *out, struct buffer *function)
{
	struct known_script *script = line && column ? usable_script(maps, name) : NULL;
	uint32_t offset;

	if (!script)
		return false;

	text_position position = position_at(line - 1, column - 1);

	/* Node leaves the byte order mark in a CommonJS script, where it takes a column. */
	if (script->mapped.text.has_mark && *name == '/' && line == 1 && column > 1)
		position--;
	if (!script_text_offset(&script->mapped.text, position, &offset))
		return give_up_on(maps, script, "code", line, column);
	if (function && !namer_name(&script->namer, offset, function))
		return give_up_on(maps, script, "a function", line, column);

	const struct segment *segment = source_map_find(&script->mapped.map, position);

	if (!segment)
		return false;
	*out = (struct original_position){ .file = file_of(maps, script, segment->source),
					   .line = position_line(segment->original) + 1,
					   .column = position_column(segment->original) + 1 };
	return true;
}

bool source_maps_position(struct source_maps *maps, const char *script, uint32_t line,
			  uint32_t column, struct original_position *out)
{
	return look_up(maps, script, line, column, out, NULL);
}

bool source_maps_function(struct source_maps *maps, const char *script, uint32_t line,
			  uint32_t column, struct original_position *out)
{
	SCOPED(buffer) name = { 0 };

	if (!look_up(maps, script, line, column, out, &name))
		return false;
	/*
	 * The function at 1:1 is the script's top level. In a bundle that is no part of the source
	 * file that happens to come first.
	 */
	if (line == 1 && column == 1 && usable_script(maps, script)->mapped.map.sources.count > 1)
		return false;
	if (name.size)
		out->name = pool_string(&maps->strings, buffer_terminated(&name));
	return true;
}

bool source_maps_content(struct source_maps *maps, const char *file, struct cursor *content)
{
	const struct original_file *found =
		table_find(&maps->files, pool_intern_string(&maps->strings, file));

	if (!found || !found->content.data || found->is_disputed)
		return false;
	*content = found->content;
	return true;
}
