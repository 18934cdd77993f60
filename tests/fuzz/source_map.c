// SPDX-License-Identifier: GPL-2.0-only
/* The input is a script, then a NUL and the map that lies beside it. */
#include "format/sourcemap/names.h"
#include "tests/fuzz/targets.h"
#include "util/symbols/source/mapped_script.h"

static void ask_everywhere(const struct mapped_script *script)
{
	SCOPED(namer) namer = namer_for(&script->map, &script->text);
	SCOPED(buffer) name = { 0 };

	vector_each(landmark, &script->text.landmarks) {
		uint32_t offset;

		if (script_text_offset(&script->text, landmark->position, &offset))
			promise(script_text_position(&script->text, offset) == landmark->position);
	}
	for (uint32_t offset = 0; offset < script->text.bytes.left; offset++) {
		text_position position = script_text_position(&script->text, offset);
		const struct segment *segment = source_map_find(&script->map, position);

		promise(!segment || segment->source < script->map.sources.count);
		name.size = 0;
		promise(namer_name(&namer, offset, &name) || !name.size);
	}
	vector_each(source, &script->map.sources) {
		if (source->url)
			free(map_source_resolve(source, script->base));
	}
}

void fuzz_source_map(const uint8_t *data, size_t size)
{
	const uint8_t *end = size ? memchr(data, 0, size) : NULL;
	struct search search = { .symfs = ".", .recording = "perf.data", .is_archive_only = true };
	struct locator *locator = locator_new(&search, NULL);
	SCOPED(diagnostics) diagnostics = DIAGNOSTICS_INIT;
	SCOPED(mapped_script) script = { 0 };

	put_file("a.js", data, end ? (size_t)(end - data) : size);
	if (end)
		put_file("a.js.map", end + 1, data + size - end - 1);
	if (mapped_script_load(&script, "/a.js", DENO_PERHAPS, locator, &diagnostics))
		ask_everywhere(&script);
	else if (end)
		promise(diagnostics.findings.count);
	locator_free(locator);
	remove_tree("a.js");
	remove_tree("a.js.map");
}
