// SPDX-License-Identifier: GPL-2.0-only
#include "util/query/sort_labels.h"

#include <inttypes.h>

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

static bool any_event_has(struct session *session, const struct sort_key *key)
{
	vector_each(event, &session_file(session)->events) {
		const char *wanted = field_of(key, *event), *name;

		for (size_t i = 0;
		     wanted && (name = tracing_field_name(session_tracing(session), *event, i));
		     i++) {
			if (!strcmp(name, wanted))
				return true;
		}
	}
	return false;
}

bool sort_labels_check(const struct sort_keys *keys, struct session *session, struct error *err)
{
	for (size_t i = 0; i < keys->count; i++) {
		if (keys->items[i].kind == SORT_FIELD && !any_event_has(session, &keys->items[i]))
			return sort_keys_refuse(keys->items[i].name, err);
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
	       sort_keys_have(keys, SORT_TRACE) || sort_keys_have(keys, SORT_FIELD);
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

void sort_labels_add(const struct sort_keys *keys, struct session *session,
		     const struct sample *sample, struct buffer *labels)
{
	struct tracing *tracing = session_tracing(session);

	for (size_t i = 0; i < keys->count; i++) {
		const struct sort_key *key = &keys->items[i];

		if (key->kind != SORT_CPU && key->kind != SORT_TIME && key->kind < SORT_TRACE)
			continue;
		buffer_string(labels, key->name);
		if (key->kind == SORT_CPU)
			buffer_printf(labels, "%" PRId32, sample->fields.cpu);
		else if (key->kind == SORT_TIME)
			put_slice(sample->fields.time, keys->time_quantum ?: NS_PER_SECOND / 10,
				  labels);
		else if (key->kind == SORT_TRACE)
			tracing_print(tracing, sample->event, &sample->fields, labels);
		else if (field_of(key, sample->event))
			tracing_print_shown_field(tracing, sample->event, &sample->fields,
						  field_of(key, sample->event), labels);
		buffer_u8(labels, 0);
	}
}
