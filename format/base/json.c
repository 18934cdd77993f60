// SPDX-License-Identifier: GPL-2.0-only
#include "format/base/json.h"

#include "format/base/escape.h"

struct buffer *jsonw_value(struct jsonw *w, const char *key)
{
	if (w->needs_comma)
		buffer_bytes(w->out, ", ", w->is_compact ? 1 : 2);
	w->needs_comma = true;
	if (key) {
		buffer_json(w->out, key);
		buffer_text(w->out, ": ");
	}
	return w->out;
}

static void begin(struct jsonw *w, const char *key, char bracket)
{
	buffer_u8(jsonw_value(w, key), bracket);
	w->needs_comma = false;
}

static void end(struct jsonw *w, char bracket)
{
	buffer_u8(w->out, bracket);
	w->needs_comma = true;
}

void jsonw_object(struct jsonw *w, const char *key)
{
	begin(w, key, '{');
}

void jsonw_end_object(struct jsonw *w)
{
	end(w, '}');
}

void jsonw_list(struct jsonw *w, const char *key)
{
	begin(w, key, '[');
}

void jsonw_end_list(struct jsonw *w)
{
	end(w, ']');
}

void jsonw_end_line(struct jsonw *w)
{
	buffer_text(w->out, "}\n");
	w->needs_comma = false;
}

void jsonw_text(struct jsonw *w, const char *key, const char *text)
{
	if (text)
		buffer_json(jsonw_value(w, key), text);
	else if (!key)
		jsonw_null(w, NULL);
}

void jsonw_number(struct jsonw *w, const char *key, uint64_t number)
{
	buffer_decimal(jsonw_value(w, key), number, 0, 0);
}

void jsonw_signed(struct jsonw *w, const char *key, int64_t number)
{
	buffer_text(jsonw_value(w, key), number < 0 ? "-" : "");
	buffer_decimal(w->out, number < 0 ? -(uint64_t)number : (uint64_t)number, 0, 0);
}

void jsonw_bool(struct jsonw *w, const char *key, bool value)
{
	buffer_text(jsonw_value(w, key), value ? "true" : "false");
}

void jsonw_null(struct jsonw *w, const char *key)
{
	buffer_text(jsonw_value(w, key), "null");
}

void jsonw_address(struct jsonw *w, const char *key, uint64_t addr)
{
	buffer_text(jsonw_value(w, key), "\"0x");
	buffer_hex(w->out, addr, 0, 0);
	buffer_u8(w->out, '"');
}
