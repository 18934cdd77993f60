// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbols/source/transpiled.h"

#include <glob.h>
#include <jansson.h>
#include <unistd.h>

#include "format/base/strings.h"
#include "format/io/path.h"
#include "format/sourcemap/names.h"
#include "format/sourcemap/url.h"

/* A long type can stand between a function's name and its parameters. */
#define FARTHEST_NAME 2000

bool is_typescript_path(const char *path)
{
	return ends_with(path, ".ts") || ends_with(path, ".mts") || ends_with(path, ".cts") ||
	       ends_with(path, ".tsx") || ends_with(path, ".jsx");
}

static bool holds(struct cursor text, const char *word)
{
	return text.left && memmem(text.data, text.left, word, strlen(word));
}

bool source_may_have_function(const struct script_text *source, text_position position,
			      const char *func)
{
	const char *name = func + strlen(func);
	uint32_t offset;

	if (!script_text_offset(source, position, &offset))
		return false;
	while (name > func && is_word_byte(name[-1]))
		name--;
	if (script_text_is_top_level(source, position))
		return true;

	size_t start = offset - min_u64(offset, FARTHEST_NAME);
	struct cursor around =
		cursor_slice(source->bytes, start,
			     min_u64(source->bytes.left - start, (size_t)2 * FARTHEST_NAME));
	uint8_t first = byte_at(source->bytes, offset);

	/* A function begins at a token. Only the nameless ones that V8 makes up may not. */
	if ((*name && first <= ' ') ||
	    (is_word_byte(first) && is_word_byte(byte_at(source->bytes, offset - 1))))
		return false;
	/* A constructor has its class's name, a default export none, and a computed key any. */
	return holds(around, name) || holds(around, "constructor") || holds(around, "default") ||
	       byte_at(source->bytes, offset - 1) == ']';
}

static bool has_function(struct mapped_script *script, text_position position)
{
	struct namer namer = namer_for(&script->map, &script->text);
	SCOPED(buffer) name = { 0 };
	uint32_t offset;
	bool has = script_text_offset(&script->text, position, &offset) &&
		   namer_name(&namer, offset, &name);

	namer_free(&namer);
	return has;
}

/* An entry is a JSON object with the members "code" and "map". */
static bool read_entry(struct mapped_script *script, const struct input *entry,
		       text_position position)
{
	json_t *document = json_loadb((const char *)entry->data, entry->size, JSON_ALLOW_NUL, NULL);
	const json_t *code = json_object_get(document, "code");
	SCOPED_FREE char *map = json_dumps(json_object_get(document, "map"), JSON_COMPACT);
	struct error err;

	if (map && json_is_string(code)) {
		input_from_bytes(&script->input, entry->name, json_string_value(code),
				 json_string_length(code));
		script_text_index(&script->text, input_cursor(&script->input, false));
	}
	json_decref(document);
	if (!script->input.name ||
	    !source_map_parse(&script->map, cursor_over(map, strlen(map), false), entry->name,
			      &err) ||
	    script->map.sources.count != 1 || !script->map.sources.items->url)
		return false;

	SCOPED_FREE char *source = map_source_resolve(script->map.sources.items, script->path);

	return !strcmp(source, script->path) &&
	       source_map_fits(&script->map, &script->text, entry->name, &err) &&
	       has_function(script, position);
}

/* The cache has an entry for each version of the source. That of the recorded run is older than the
 * recording. */
static bool may_be_current(const char *entry, const char *source, const char *recording)
{
	struct stat of_entry, of_source, of_recording;

	if (stat(entry, &of_entry) || (recording && !stat(recording, &of_recording) &&
				       of_entry.st_mtime > of_recording.st_mtime + 1))
		return false;

	return !stat(source, &of_source) && of_entry.st_uid == geteuid() &&
	       of_entry.st_mtime >= of_source.st_mtime && of_entry.st_size <= (off_t)LARGEST_SCRIPT;
}

bool transpiled_find_in_tsx_cache(struct mapped_script *script, text_position position,
				  struct locator *locator)
{
	const struct search *search = locator_search(locator);
	/* Newer versions of tsx use the second directory. */
	SCOPED_FREE char *pattern =
		must_format("%s/tsx-{,cache-}%u/*", getenv("TMPDIR") ?: "/tmp", geteuid());
	bool is_found = false;
	glob_t entries;

	if (search->is_archive_only || *search->symfs || glob(pattern, GLOB_BRACE, NULL, &entries))
		return false;
	for (size_t i = entries.gl_pathc; i-- && !is_found;) {
		struct mapped_script found = { .path = must_strdup(script->path),
					       .base = must_strdup(script->path),
					       .map_file = must_strdup(entries.gl_pathv[i]),
					       .has_loader = true };
		SCOPED(input) entry = { 0 };
		struct error err;

		is_found = may_be_current(found.map_file, script->path, search->recording) &&
			   locator_read(locator, &entry, found.map_file, &err) &&
			   holds(input_cursor(&entry, false), path_name(script->path)) &&
			   read_entry(&found, &entry, position);
		/* What may be shared of the map is what may be shared of its source. */
		if (is_found) {
			free(found.map_file);
			found.map_file = must_strdup(script->map_file);
		}
		mapped_script_free(is_found ? script : &found);
		if (is_found)
			*script = found;
	}
	globfree(&entries);
	return is_found;
}
