// SPDX-License-Identifier: GPL-2.0-only
/* Says what an anonymized result still gives away. */
#include "util/reduce/case.h"

#include "format/text/perf_layout.h"

static void list_secrets(const struct reduce_case *c, struct reduce_status *status)
{
	static const char *const phrases[ITEM_KIND_END] = {
		[SECRET_STACK] = "stack copies",
		[SECRET_SAMPLE_DATA] = "samples' registers and raw data",
		[SECRET_CODE] = "functions' code bytes",
		[SECRET_LINE_TABLE] = "line tables, with their file names",
		[SECRET_PATH] = "the path",
		[SECRET_FUNCTION] = "the function name",
		[SECRET_THREAD] = "the thread name",
		[SECRET_HOST] = "the host name",
		[SECRET_COMMAND_LINE] = "the command line",
	};
	size_t counts[ITEM_KIND_END] = { 0 };

	vector_each(item, &c->items) {
		if (item->kind < ITEM_FIRST_SECRET || item->is_dropped)
			continue;
		if (item->kind < SECRET_PATH)
			counts[item->kind]++;
		else if (item->kind < SECRET_HOST)
			vector_push(&status->kept, must_format("%s %s", phrases[item->kind],
							       (const char *)item->bytes));
		else
			vector_push(&status->kept, must_strdup(phrases[item->kind]));
	}
	for (size_t kind = 0; kind < ITEM_KIND_END; kind++) {
		if (counts[kind])
			vector_push(&status->kept,
				    must_format("%s (%zu)", phrases[kind], counts[kind]));
	}
}

/* Those that are scrubbed, or hold nothing but ids, times and counts. */
static bool is_harmless(const struct perf_record *record)
{
	struct perf_mmap map;
	struct perf_comm comm;
	struct perf_ksymbol symbol;

	switch (record->type) {
	case RECORD_MMAP:
	case RECORD_MMAP2:
		return perf_mmap_parse(record, &map);
	case RECORD_COMM:
		return perf_comm_parse(record, &comm);
	case RECORD_KSYMBOL:
		return perf_ksymbol_parse(record, &symbol);
	case RECORD_CGROUP:
	case RECORD_TEXT_POKE:
		return false;
	default:
		return perf_record_has_event(record->type) || record->type == RECORD_ID_INDEX ||
		       record->type == RECORD_TIME_CONV || record->type == RECORD_FINISHED_INIT;
	}
}

static void list_records(const struct reduce_case *c, struct reduce_status *status)
{
	size_t counts[RECORD_TYPE_END] = { 0 };

	for (size_t i = c->first_record; i < c->end_of_records; i++) {
		if (!case_has(c, i))
			continue;

		struct perf_record record = case_record(c, &c->items.items[i]);

		counts[record_type_name(record.type) ? record.type : 0] += !is_harmless(&record);
	}
	for (uint32_t type = 0; type < RECORD_TYPE_END; type++) {
		if (counts[type])
			vector_push(&status->kept,
				    must_format("%s records, unchanged (%zu)",
						record_type_name(type) ?: "unknown", counts[type]));
	}
}

static void list_features(const struct reduce_case *c, struct reduce_status *status)
{
	for (unsigned feature = 0; feature < FEATURE_COUNT; feature++) {
		const struct value_name *name = perf_feature_names;

		if (!case_has(c, c->first_feature + feature) || feature == FEATURE_HOSTNAME ||
		    feature == FEATURE_CMDLINE)
			continue;
		while (name->name && name->value != feature)
			name++;
		vector_push(&status->kept, must_format("feature %u (%s), unchanged", feature,
						       name->name ?: "unknown"));
	}
}

static void list_dump(const struct reduce_case *c, const struct case_listing *listing,
		      struct reduce_status *status)
{
	size_t opaque = 0;

	if (listing->jit->is_map || !case_has(c, listing->item))
		return;
	for (size_t i = listing->item + 1; i < listing->end; i++) {
		const struct item *item = &c->items.items[i];

		if (case_has(c, i) &&
		    (item->is_damage ||
		     jit_record_at(listing->jit, item->bytes).id >= JIT_RECORD_ID_END))
			opaque += item->size;
	}
	if (opaque)
		vector_push(&status->kept,
			    must_format("%zu damaged or unknown bytes of %s, unchanged", opaque,
					listing->name));
	vector_push(&status->kept,
		    must_format("the result's own path, in the marker of %s", listing->name));
}

void case_list_kept(const struct reduce_case *c, struct reduce_status *status)
{
	list_secrets(c, status);
	list_records(c, status);
	list_features(c, status);
	vector_each(listing, &c->listings)
		list_dump(c, *listing, status);
}
