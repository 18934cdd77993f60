// SPDX-License-Identifier: GPL-2.0-only
#include "util/query/sort_labels.h"

#include <inttypes.h>
#include <stdio.h>

#include "format/base/strings.h"
#include "format/perf/data_source.h"
#include "util/session/address.h"

#define CACHE_LINE_MASK (~UINT64_C(63))

/* The field that a key names in this event, as FIELD or EVENT.FIELD; or NULL. */
static const char *field_of(const struct sort_key *key, const struct perf_event *event)
{
	const char *dot = strrchr(key->name, '.');

	if (!dot)
		return key->name;

	/* The event may be named with or without its system. */
	const char *bare = strchr(event->name, ':') ? strchr(event->name, ':') + 1 : event->name;
	const char *name = strchr(key->name, ':') ? event->name : bare;
	size_t length = dot - key->name;

	return strlen(name) == length && !strncmp(name, key->name, length) ? dot + 1 : NULL;
}

static bool event_has(struct session *session, const struct perf_event *event,
		      const struct sort_key *key)
{
	const char *wanted = field_of(key, event), *name;

	for (size_t i = 0;
	     wanted && (name = tracing_field_name(session_tracing(session), event, i)); i++) {
		if (!strcmp(name, wanted))
			return true;
	}
	return false;
}

static bool any_event_has(struct session *session, const struct sort_key *key)
{
	vector_each(event, &session_file(session)->events) {
		if (event_has(session, *event, key))
			return true;
	}
	return false;
}

char *sort_labels_prefer_fields(const char *list, struct session *session)
{
	static const char *const basic[] = { "comm",	"pid", "tid",	"dso",	 "sym", "symbol",
					     "srcline", "cpu", "trace", "event", NULL };
	SCOPED(buffer) marked = { 0 };

	while (*list) {
		struct sort_key key = { .kind = SORT_FIELD };
		size_t length = strcspn(list, "+, ") ?: 1;

		snprintf(key.name, sizeof(key.name), "%.*s", (int)length, list);
		if (!is_one_of(key.name, basic) && any_event_has(session, &key))
			buffer_text(&marked, FIELD_PREFIX);
		buffer_bytes(&marked, list, length);
		list += length;
	}
	return must_strdup(buffer_terminated(&marked));
}

static bool has_accesses(const struct perf_file *file)
{
	vector_each(event, &file->events) {
		if ((*event)->sample_type &
		    (SAMPLE_ADDR | SAMPLE_DATA_SRC | SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT |
		     SAMPLE_PHYS_ADDR | SAMPLE_DATA_PAGE_SIZE | SAMPLE_CODE_PAGE_SIZE))
			return true;
	}
	return false;
}

bool sort_labels_check(const struct sort_keys *keys, struct session *session, struct error *err)
{
	for (size_t i = 0; i < keys->count; i++) {
		if (keys->items[i].kind == SORT_FIELD && !any_event_has(session, &keys->items[i]))
			return sort_keys_refuse(keys->items[i].name, err);
		if (keys->items[i].kind == SORT_ACCESS && !has_accesses(session_file(session)))
			return fail(
				err,
				"'%s' needs samples of memory accesses; use: perf mem record, or perf record -d",
				keys->items[i].name);
	}
	return true;
}

void sort_labels_allow_any(struct sort_keys *keys, struct session *session)
{
	for (size_t i = 0; i < keys->count; i++) {
		if (keys->items[i].kind == SORT_FIELD && !any_event_has(session, &keys->items[i]))
			keys->items[i].kind = SORT_LABEL;
	}
}

bool sort_labels_are_needed(const struct sort_keys *keys)
{
	return sort_keys_have(keys, SORT_CPU) || sort_keys_have(keys, SORT_TIME) ||
	       sort_keys_have(keys, SORT_ACCESS) || sort_keys_have(keys, SORT_TRACE) ||
	       sort_keys_have(keys, SORT_FIELD);
}

/* The start of the slice, as perf shows it, and as --time takes it. */
static void put_slice(uint64_t time, uint64_t quantum, struct buffer *b)
{
	bool is_coarse = quantum % 1000 == 0;

	time -= time % quantum;
	buffer_decimal(b, time / NS_PER_SECOND, 0, 0);
	buffer_u8(b, '.');
	buffer_decimal(b, time % NS_PER_SECOND / (is_coarse ? 1000 : 1), is_coarse ? 6 : 9, '0');
}

static void put_data_address(const char *key, struct session *session, const struct sample *sample,
			     struct buffer *b)
{
	uint64_t addr =
		sample->fields.addr & (strcmp(key, "dcacheline") ? UINT64_MAX : CACHE_LINE_MASK);
	SCOPED(buffer) scratch = { 0 };

	if (!(sample->event->sample_type & SAMPLE_ADDR)) {
		buffer_text(b, UNKNOWN_NAME);
		return;
	}

	struct address_name name = session_name_address(session, sample, addr, &scratch);

	if (!strcmp(key, "dso_daddr"))
		buffer_text(b, name.dso ?: UNKNOWN_NAME);
	else if (name.symbol)
		buffer_printf(b, "%s+0x%" PRIx64, name.symbol, name.offset);
	else
		buffer_printf(b, "0x%016" PRIx64, addr);
}

static void put_access(const char *key, struct session *session, const struct sample *sample,
		       struct buffer *b)
{
	static const char *const parts[] = {
		[DATA_OPERATION] = "", "mem", "snoop", "tlb", "locked", "blocked"
	};
	const struct perf_sample *fields = &sample->fields;
	struct perf_weights weights = perf_sample_weights(sample->event, fields);

	for (size_t part = DATA_LEVEL; part < ARRAY_SIZE(parts); part++) {
		if (strcmp(key, parts[part]) != 0)
			continue;
		if (sample->event->sample_type & SAMPLE_DATA_SRC)
			data_source_put_part(b, fields->data_src, part);
		else
			buffer_text(b, "N/A");
		b->size -= b->data[b->size - 1] == ' ';
		return;
	}
	if (ends_with(key, "weight"))
		buffer_decimal(b, weights.weight, 0, 0);
	else if (ends_with(key, "ins_lat"))
		buffer_decimal(b, weights.instruction_latency, 0, 0);
	else if (starts_with(key, "local_"))
		buffer_decimal(b, weights.retire_latency, 0, 0);
	else if (ends_with(key, "page_size"))
		page_size_put(b, *key == 'd' ? fields->data_page_size : fields->code_page_size);
	else if (!strcmp(key, "phys_daddr"))
		buffer_printf(b, "0x%016" PRIx64, fields->phys_addr);
	else
		put_data_address(key, session, sample, b);
}

void sort_labels_add(const struct sort_keys *keys, struct session *session,
		     const struct sample *sample, struct buffer *labels)
{
	struct tracing *tracing = session_tracing(session);

	for (size_t i = 0; i < keys->count; i++) {
		const struct sort_key *key = &keys->items[i];

		if (key->kind != SORT_CPU && key->kind != SORT_TIME && key->kind < SORT_ACCESS)
			continue;
		buffer_string(labels, key->name);
		if (key->kind == SORT_CPU)
			buffer_printf(labels, "%" PRId32, sample->fields.cpu);
		else if (key->kind == SORT_TIME)
			put_slice(sample->fields.time, keys->time_quantum ?: NS_PER_SECOND / 10,
				  labels);
		else if (key->kind == SORT_ACCESS)
			put_access(key->name, session, sample, labels);
		else if (key->kind == SORT_TRACE)
			tracing_print(tracing, sample->event, &sample->fields, labels);
		else if (field_of(key, sample->event))
			tracing_print_shown_field(tracing, sample->event, &sample->fields,
						  field_of(key, sample->event), labels);
		buffer_u8(labels, 0);
	}
}
