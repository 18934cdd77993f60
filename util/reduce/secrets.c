// SPDX-License-Identifier: GPL-2.0-only
/* Copies of records without their private parts. */
#include "util/reduce/case.h"

#include "format/jit/lines.h"

#define FEATURE_STRING_SIZE 64
#define LOAD_AT_NAME 56

/* 0 while the candidate has the secret; then a number for its stand-in. */
static size_t hidden_as(struct reduce_case *c, enum item_kind kind, const void *identity)
{
	struct secret *secret = table_get(&c->secrets, (__typeof__(secret->key)){ identity, kind });

	if (!secret->number) {
		secret->number = ++c->secret_counts[kind];
		secret->item = c->items.count;
		vector_push(&c->items,
			    (struct item){ .bytes = identity, .owner = NO_ITEM, .kind = kind });
	}
	return case_has(c, secret->item) ? 0 : secret->number;
}

/* Equal names get equal stand-ins. */
static const char *scrub_name(struct reduce_case *c, enum item_kind kind, const char *name)
{
	const char *kept = pool_string(&c->names, name);
	size_t number = *name ? hidden_as(c, kind, kept) : 0;
	const char *stem = kind == SECRET_PATH	   ? "/file"
			   : kind == SECRET_THREAD ? "thread"
						   : "function";

	if (!number)
		return kept;

	SCOPED_FREE char *stand_in = must_format("%s%zu", stem, number);

	return pool_string(&c->names, stand_in);
}

const char *scrub_path(struct reduce_case *c, const char *path)
{
	/* The kernel's own names, which say how memory is to be read. */
	if (!strcmp(path, "//anon") || (path[0] == '[' && !strchr(path, ':')))
		return path;
	return scrub_name(c, SECRET_PATH, path);
}

void copy_record_renamed(struct reduce_case *c, const struct perf_record *record, const char *name,
			 const char *new_name, struct buffer *b)
{
	const struct perf_event *event = perf_file_event_of(c->file, record);
	size_t before = (const uint8_t *)name - record->bytes;
	size_t trailer = perf_event_trailer_size(event ?: c->file->events.items[0]);

	trailer = min_u64(trailer, record->size - before - strlen(name) - 1);
	buffer_bytes(b, record->bytes, before);
	record_put_name(b, new_name);
	buffer_bytes(b, record->bytes + record->size - trailer, trailer);
	record_end(b, 0);
}

/* Clears `part` of the record `original` in its copy. */
static void clear(struct reduce_case *c, enum item_kind kind, const uint8_t *original,
		  struct cursor part, uint8_t *copy)
{
	if (!cursor_is_zeros(part) && hidden_as(c, kind, original))
		memset(copy + (part.data - original), 0, part.left);
}

static void scrub_sample(struct reduce_case *c, const struct perf_record *record, uint8_t *copy)
{
	const struct perf_event *event = perf_file_event_of(c->file, record);
	struct perf_sample sample;

	if (!event || !perf_sample_parse(event, record, &sample)) {
		clear(c, SECRET_SAMPLE_DATA, record->bytes, record->body, copy);
		return;
	}
	if (event->sample_type & SAMPLE_STACK_USER) {
		/* Between its two sizes: what lies past the valid bytes is stale, not blank. */
		size_t start = sample.user_state_start + sample.regs_user.values.left +
			       (event->sample_type & SAMPLE_REGS_USER ? 16 : 8);

		if (start < sample.user_state_end)
			clear(c, SECRET_STACK, record->bytes,
			      cursor_slice(record->body, start, sample.user_state_end - 8 - start),
			      copy);
	}
	clear(c, SECRET_SAMPLE_DATA, record->bytes, sample.regs_user.values, copy);
	clear(c, SECRET_SAMPLE_DATA, record->bytes, sample.regs_intr.values, copy);
	clear(c, SECRET_SAMPLE_DATA, record->bytes, sample.raw, copy);
	clear(c, SECRET_SAMPLE_DATA, record->bytes, sample.aux, copy);
}

void scrub_record(struct reduce_case *c, const struct perf_record *record, struct buffer *b)
{
	struct perf_mmap map;
	struct perf_comm comm;
	struct perf_ksymbol symbol;

	if ((record->type == RECORD_MMAP || record->type == RECORD_MMAP2) &&
	    perf_mmap_parse(record, &map)) {
		copy_record_renamed(c, record, map.path, scrub_path(c, map.path), b);
	} else if (record->type == RECORD_COMM && perf_comm_parse(record, &comm)) {
		copy_record_renamed(c, record, comm.name, scrub_name(c, SECRET_THREAD, comm.name),
				    b);
	} else if (record->type == RECORD_KSYMBOL && perf_ksymbol_parse(record, &symbol)) {
		copy_record_renamed(c, record, symbol.name,
				    scrub_name(c, SECRET_FUNCTION, symbol.name), b);
	} else {
		buffer_bytes(b, record->bytes, record->size);
		if (record->type == RECORD_SAMPLE)
			scrub_sample(c, record, b->data);
	}
}

void scrub_feature(struct reduce_case *c, unsigned feature, struct buffer *b)
{
	struct cursor content = c->file->features[feature].content;
	bool is_host = feature == FEATURE_HOSTNAME;

	if ((!is_host && feature != FEATURE_CMDLINE) ||
	    !hidden_as(c, is_host ? SECRET_HOST : SECRET_COMMAND_LINE, content.data)) {
		buffer_bytes(b, content.data, content.left);
		return;
	}
	if (!is_host)
		buffer_u32(b, 1);
	buffer_u32(b, FEATURE_STRING_SIZE);

	size_t start = b->size;

	buffer_string(b, is_host ? "host" : "perf");
	buffer_pad(b, start, FEATURE_STRING_SIZE);
}

static void scrub_load(struct reduce_case *c, const struct jit_code *code, struct buffer *b)
{
	buffer_bytes(b, code->record, LOAD_AT_NAME);
	buffer_string(b, scrub_name(c, SECRET_FUNCTION, code->name));
	if (!cursor_is_zeros(cursor_over(code->bytes, code->size, false)) &&
	    hidden_as(c, SECRET_CODE, code->record))
		buffer_zeros(b, code->size);
	else
		buffer_bytes(b, code->bytes, code->size);
}

/* False if the record must stay as it is. */
static bool scrub_lines(struct reduce_case *c, const struct case_listing *listing, size_t item,
			struct buffer *b)
{
	struct item lines_item = c->items.items[item], load_item = c->items.items[lines_item.owner];
	struct jit_record record = jit_record_at(listing->jit, lines_item.bytes);
	struct jit_code code = { .load_addr = cursor_u64_at(record.body, 0) };
	SCOPED(jit_lines) lines = { 0 };
	SCOPED(buffer) path = { 0 };

	if (load_item.kind == ITEM_LOAD) {
		struct jit_record load = jit_record_at(listing->jit, load_item.bytes);

		if (!jit_code_parse(&load, &code))
			return false;
	}
	/* The record as written may hold names that no reader would find. */
	if (!hidden_as(c, SECRET_LINE_TABLE, record.bytes))
		return false;
	code.listing = listing->jit;
	code.debug_record = record.bytes;
	jit_lines_read_raw(&lines, &code);
	buffer_bytes(b, record.bytes, JIT_RECORD_HEADER_SIZE);
	buffer_u64(b, cursor_u64_at(record.body, 0));
	buffer_u64(b, lines.rows.count);
	vector_each(row, &lines.rows) {
		path.size = 0;
		buffer_file_name(&path, &row->file);
		buffer_u64(b, code.load_addr + row->offset);
		buffer_u32(b, row->line);
		buffer_u32(b, 0);
		buffer_string(b, scrub_name(c, SECRET_PATH, buffer_terminated(&path)));
	}
	return true;
}

static void scrub_map_line(struct reduce_case *c, struct cursor whole, struct buffer *b)
{
	struct cursor rest = whole, name = cursor_line(&rest);
	uint64_t ignored;

	for (int i = 0; i < 2; i++) {
		struct cursor after = name;

		if (cursor_hex(&after, &ignored) && cursor_skip_blanks(&after))
			name = after;
	}

	SCOPED_FREE char *text = must_strndup((const char *)name.data, name.left);

	buffer_bytes(b, whole.data, name.data - whole.data);
	buffer_text(b, scrub_name(c, SECRET_FUNCTION, text));
	buffer_bytes(b, name.data + name.left, whole.left - (name.data + name.left - whole.data));
}

void scrub_jit_item(struct reduce_case *c, const struct case_listing *listing, size_t number,
		    struct buffer *b)
{
	struct item item = c->items.items[number];
	struct jit_code code;

	if (listing->jit->is_map) {
		scrub_map_line(c, cursor_over(item.bytes, item.size, false), b);
		return;
	}

	struct jit_record record = jit_record_at(listing->jit, item.bytes);

	if (item.kind == ITEM_LOAD && jit_code_parse(&record, &code)) {
		scrub_load(c, &code, b);
	} else if (item.is_damage || record.id != JIT_DEBUG_INFO ||
		   !scrub_lines(c, listing, number, b)) {
		buffer_bytes(b, item.bytes, item.size);
		return;
	}
	buffer_set_uint(b, sizeof(uint32_t), b->size, sizeof(uint32_t));
}
