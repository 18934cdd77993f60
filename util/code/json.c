// SPDX-License-Identifier: GPL-2.0-only
#include "util/code/json.h"

void location_put_json(struct jsonw *w, const struct code *code, uint32_t number)
{
	const struct location *location = code_location(code, number);
	struct sources sources = code_sources(code, number);

	vector_each(source, &sources) {
		jsonw_object(w, NULL);
		jsonw_address(w, "addr", location->addr);
		jsonw_text(w, "sym", source->name);
		jsonw_text(w, "dso", code_function(code, location->function)->key.dso);
		jsonw_text(w, "file", source->file);
		if (source->line)
			jsonw_number(w, "line", source->line);
		if (source->is_inlined)
			jsonw_bool(w, "inlined", true);
		if (location->is_joined)
			jsonw_bool(w, "joined", true);
		jsonw_end_object(w);
	}
}
