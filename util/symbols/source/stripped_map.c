// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbols/source/stripped_map.h"

#include <jansson.h>

#include "format/sourcemap/writer.h"

/* ECMA-426 reserves names with "x_" for extensions. pjit-archive(1) describes these. */
#define KEY_FUNCTIONS "x_pjit_functions"
#define KEY_BYTE_ORDER_MARK "x_pjit_byte_order_mark"
#define KEY_STALE "x_pjit_stale"
#define KEY_TRANSPILED "x_pjit_transpiled"

void stripped_map_write(const struct mapped_script *script, struct buffer *out)
{
	struct jsonw w = { .out = out, .is_compact = true };

	jsonw_object(&w, NULL);
	/* A map may name any line, but no real line number exceeds the size of `input`. */
	source_map_put_positions(&w, &script->map, script->base, script->input.size);
	jsonw_bool(&w, KEY_BYTE_ORDER_MARK, script->text.has_mark);
	jsonw_bool(&w, KEY_STALE, script->is_stale);
	if (script->is_transpiled)
		jsonw_bool(&w, KEY_TRANSPILED, true);
	jsonw_list(&w, KEY_FUNCTIONS);
	vector_each(function, &script->functions) {
		if (!function->name)
			continue;
		jsonw_list(&w, NULL);
		jsonw_number(&w, NULL, position_line(function->key));
		jsonw_number(&w, NULL, position_column(function->key));
		jsonw_text(&w, NULL, function->name);
		jsonw_end_list(&w);
	}
	jsonw_end_list(&w);
	jsonw_end_line(&w);
}

void stripped_map_read(struct mapped_script *script)
{
	const json_t *document = script->map.document;
	const json_t *functions = json_object_get(document, KEY_FUNCTIONS);

	script->is_stripped = true;
	script->is_transpiled = json_is_true(json_object_get(document, KEY_TRANSPILED));
	script->text.has_mark = json_is_true(json_object_get(document, KEY_BYTE_ORDER_MARK));
	script->is_stale = json_is_true(json_object_get(document, KEY_STALE));
	for (size_t i = 0; i < json_array_size(functions); i++) {
		const json_t *entry = json_array_get(functions, i);
		text_position position = position_at(json_integer_value(json_array_get(entry, 0)),
						     json_integer_value(json_array_get(entry, 1)));

		table_get(&script->functions, position)->name =
			json_string_value(json_array_get(entry, 2));
	}
}
