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
			return fail(
				err,
				"'%s' is no sort key; there are comm, pid, tid, cpu, dso, sym, srcline, "
				"trace, and the fields of the recording's tracepoints",
				keys->items[i].name);
	}
	return true;
}

bool sort_labels_are_needed(const struct sort_keys *keys)
{
	return sort_keys_have(keys, SORT_CPU) || sort_keys_have(keys, SORT_TRACE) ||
	       sort_keys_have(keys, SORT_FIELD);
}

void sort_labels_add(const struct sort_keys *keys, struct session *session,
		     const struct sample *sample, struct buffer *labels)
{
	struct tracing *tracing = session_tracing(session);

	for (size_t i = 0; i < keys->count; i++) {
		const struct sort_key *key = &keys->items[i];

		if (key->kind < SORT_CPU)
			continue;
		buffer_string(labels, key->name);
		if (key->kind == SORT_CPU)
			buffer_printf(labels, "%" PRId32, sample->fields.cpu);
		else if (key->kind == SORT_TRACE)
			tracing_print(tracing, sample->event, &sample->fields, labels);
		else if (field_of(key, sample->event))
			tracing_print_field(tracing, sample->event, &sample->fields,
					    field_of(key, sample->event), labels);
		buffer_u8(labels, 0);
	}
}
