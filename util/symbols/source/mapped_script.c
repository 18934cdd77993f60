// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbols/source/mapped_script.h"

#include "format/io/path.h"
#include "format/sourcemap/url.h"
#include "util/symbols/source/stripped_map.h"
#include "util/symbols/source/transpiled.h"

/* Where an archive has Deno's cache, so that it is found whatever $DENO_DIR is then. */
#define PACKED_DENO_DIR "/.deno"

struct loader {
	struct mapped_script *script;
	const char *path;
	struct locator *locator;
	struct diagnostics *diagnostics;
};

static bool read_recorded(const struct loader *l, const char *path, struct input *input)
{
	SCOPED_FREE char *here = path_join(locator_search(l->locator)->symfs, path);
	struct error err;

	if (locator_read(l->locator, input, here, &err))
		return true;
	if (is_unreadable(&err))
		diagnose_error(l->diagnostics, FINDING_NONE, &err);
	return false;
}

static void use(const struct loader *l, enum file_role role, const char *name,
		const struct input *input)
{
	locator_use(l->locator,
		    (struct used_file){ .role = role, .name = name, .path = input->name });
}

static bool read_map(const struct loader *l, struct cursor bytes, const char *name)
{
	struct mapped_script *script = l->script;
	struct error err;

	script_text_index(&script->text, input_cursor(&script->input, false));
	if (!source_map_parse(&script->map, bytes, name, &err) ||
	    !source_map_fits(&script->map, &script->text, name, &err)) {
		diagnose_error(l->diagnostics, FINDING_SOURCE_MAP, &err);
		return false;
	}
	return true;
}

static bool read_inline_map(const struct loader *l, struct cursor url)
{
	const char *name = l->script->input.name;
	SCOPED(buffer) bytes = { 0 };

	if (!url_decode_data(url, &bytes)) {
		diagnose(l->diagnostics, FINDING_SOURCE_MAP, whole_file(name),
			 "the data: URL of its map is damaged");
		return false;
	}
	l->script->base = must_strdup(l->path);
	l->script->map_file = path_join(locator_search(l->locator)->symfs, l->path);
	return read_map(l, cursor_over(bytes.data, bytes.size, false), name);
}

static bool read_map_file(const struct loader *l, struct cursor comment)
{
	SCOPED_FREE char *url =
		must_strndup(comment.left ? (const char *)comment.data : "", comment.left);
	SCOPED(strings) paths = { 0 };
	SCOPED(input) input = { 0 };

	url[strcspn(url, "?")] = 0;

	char *named = *url ? url_to_path(url, l->path) : NULL;

	if (named)
		vector_push(&paths, named);
	strings_add(&paths, "%s.map", l->path);
	vector_each(path, &paths) {
		if (!read_recorded(l, *path, &input))
			continue;
		if (!read_map(l, input_cursor(&input, false), input.name))
			return false;
		l->script->base = must_strdup(*path);
		l->script->map_file = must_strdup(input.name);
		use(l, FILE_SOURCE_MAP, *path, &input);
		return true;
	}
	if (*url)
		diagnose(l->diagnostics, FINDING_SOURCE_MAP_MISSING,
			 whole_file(l->script->input.name), "its source map, %s, is not here", url);
	return false;
}

static struct cursor map_url(const struct mapped_script *script)
{
	return source_mapping_url(input_cursor(&script->input, false));
}

static bool load_beside(const struct loader *l)
{
	struct mapped_script *script = l->script;

	if (!read_recorded(l, l->path, &script->input) || script->input.size > LARGEST_SCRIPT)
		return false;

	struct cursor url = map_url(script);

	if (!(url_is_data(url) ? read_inline_map(l, url) : read_map_file(l, url)))
		return false;
	use(l, FILE_SCRIPT, l->path, &script->input);
	return true;
}

static void add_deno_directories(const struct search *search, struct strings *directories)
{
	const char *named = getenv("DENO_DIR"), *cache = getenv("XDG_CACHE_HOME");
	const char *home = getenv("HOME");

	if (*search->symfs)
		strings_add(directories, PACKED_DENO_DIR);
	if (search->is_archive_only)
		return;
	if (named && *named) {
		SCOPED_FREE char *real = *named == '/' ? NULL : realpath(named, NULL);

		strings_add(directories, "%s", real ?: named);
	} else if (cache && *cache == '/') {
		strings_add(directories, "%s/deno", cache);
	} else if (home) {
		strings_add(directories, "%s/.cache/deno", home);
	}
}

static char *path_in_deno_cache(const char *directory, const char *path)
{
	return must_format("%s/gen/file%s.js", directory, path);
}

static bool read_from_deno(const struct loader *l)
{
	SCOPED(strings) directories = { 0 };

	add_deno_directories(locator_search(l->locator), &directories);
	vector_each(directory, &directories) {
		SCOPED_FREE char *path = path_in_deno_cache(*directory, l->path);

		if (read_recorded(l, path, &l->script->input))
			return true;
	}
	return false;
}

/*
 * Deno's cache is keyed by path alone, so it may hold the output for an older version of the
 * source.
 */
static bool matches_source(const struct loader *l)
{
	const struct source_map *map = &l->script->map;
	SCOPED(input) source = { 0 };

	if (map->sources.count != 1 || !map->sources.items[0].content.data ||
	    !read_recorded(l, l->path, &source))
		return true;

	struct cursor then = map->sources.items[0].content, now = input_cursor(&source, false);

	cursor_skip_byte_order_mark(&then);
	cursor_skip_byte_order_mark(&now);
	if (then.left == now.left && !memcmp(then.data, now.data, now.left))
		return true;
	diagnose(l->diagnostics, FINDING_SOURCE_MAP_STALE, whole_file(l->script->input.name),
		 "it was compiled from another text than %s has now", source.name);
	return false;
}

static bool load_from_deno(const struct loader *l)
{
	SCOPED_FREE char *packed = path_in_deno_cache(PACKED_DENO_DIR, l->path);

	if (l->script->input.size > LARGEST_SCRIPT || !read_inline_map(l, map_url(l->script)) ||
	    !matches_source(l))
		return false;
	use(l, FILE_SCRIPT, packed, &l->script->input);
	return true;
}

static bool load_stripped(const struct loader *l)
{
	SCOPED_FREE char *path = must_format("%s" STRIPPED_MAP_SUFFIX, l->path);
	struct mapped_script *script = l->script;
	struct error err;

	if (!*locator_search(l->locator)->symfs || !read_recorded(l, path, &script->input))
		return false;
	if (!source_map_parse(&script->map, input_cursor(&script->input, false), script->input.name,
			      &err)) {
		diagnose_error(l->diagnostics, FINDING_SOURCE_MAP, &err);
		source_map_free(&script->map);
		input_free(&script->input);
		return false;
	}
	stripped_map_read(script);
	script->base = must_strdup(l->path);
	script->map_file = must_strdup(script->input.name);
	if (script->is_stale)
		diagnose(l->diagnostics, FINDING_SOURCE_MAP_STALE, whole_file(l->path),
			 "it had changed between the recording and `pjit archive`");
	return true;
}

bool mapped_script_load(struct mapped_script *script, const char *path, enum deno_guess deno,
			struct locator *locator, struct diagnostics *diagnostics)
{
	struct loader l = { script, path, locator, diagnostics };

	*script = (struct mapped_script){ .path = must_strdup(path) };
	if (load_stripped(&l))
		return true;
	if (deno == DENO_NO || !is_typescript_path(path))
		return load_beside(&l);
	if (read_from_deno(&l))
		return load_from_deno(&l);
	if (deno == DENO_PERHAPS)
		return load_beside(&l);
	diagnose(diagnostics, FINDING_DENO_CACHE, whole_file(path),
		 "Deno's cache lacks it, so its lines are those of the compiled text");
	return false;
}

bool mapped_script_load_text(struct mapped_script *script, const char *path,
			     struct locator *locator)
{
	SCOPED_FREE char *here = path_join(locator_search(locator)->symfs, path);
	struct error err;

	*script = (struct mapped_script){ .path = must_strdup(path) };
	if (!locator_read(locator, &script->input, here, &err) ||
	    script->input.size > LARGEST_SCRIPT)
		return false;
	script_text_index(&script->text, input_cursor(&script->input, false));
	script->base = must_strdup(path);
	script->map_file = must_strdup(here);
	return true;
}

uint64_t mapped_script_hash(const struct mapped_script *script, uint64_t seed)
{
	const struct source_map *map = &script->map;
	uint64_t hash =
		XXH3_64bits_withSeed(script->input.data, script->input.size,
				     seed + script->is_stale + 2 * (uint64_t)script->is_transpiled);

	vector_each(source, &map->sources) {
		SCOPED_FREE char *path =
			source->url ? map_source_resolve(source, script->base) : must_strdup("");

		hash = XXH3_64bits_withSeed(path, strlen(path), hash);
		hash = XXH3_64bits_withSeed(source->content.data, source->content.left, hash);
	}
	vector_each(name, &map->names)
		hash = XXH3_64bits_withSeed(*name, strlen(*name), hash);
	return XXH3_64bits_withSeed(map->segments.items,
				    map->segments.count * sizeof(*map->segments.items), hash);
}

void mapped_script_free(struct mapped_script *script)
{
	source_map_free(&script->map);
	script_text_free(&script->text);
	input_free(&script->input);
	table_free(&script->functions);
	free(script->base);
	free(script->path);
	free(script->map_file);
	*script = (struct mapped_script){ 0 };
}
