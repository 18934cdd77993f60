// SPDX-License-Identifier: GPL-2.0-only
#include "util/analysis/load/load.h"

#include "format/perf/features.h"
#include "util/analysis/query/sort_fields.h"
#include "util/model/stack/labels.h"
#include "util/symbols/runtime/runtime.h"

struct loader {
	const struct load_request *request;
	struct chosen chosen;
};

static bool wants(const struct load_request *request, const char *key)
{
	return request->keys && sort_keys_have(request->keys, key);
}

static void label(void *context, struct session *session, const struct sample *sample,
		  struct buffer *labels)
{
	const struct loader *loader = context;
	const struct load_request *request = loader->request;
	const char *host = wants(request, "host")
				   ? perf_feature_string(session_file(session), FEATURE_HOSTNAME)
				   : NULL;

	if (loader->chosen.weigher)
		weigher_add_labels(loader->chosen.weigher,
				   request->keys && sort_keys_have(request->keys, "waker"), labels);
	if (wants(request, "input"))
		labels_add(labels, "input", session_file(session)->name);
	if (host)
		labels_add(labels, "host", host);
	if (request->keys)
		sort_keys_add_labels(request->keys, session, sample, labels);
}

static bool has_label(const struct profile *profile, const char *key)
{
	struct entries entries = profile_entries(profile);

	vector_each(entry, &entries) {
		if (labels_find(profile_labels(profile, entry->key.labels), key))
			return true;
	}
	return !entries.count;
}

/* With a plugin any sort key is taken for a label, also one that is mistyped. */
static void warn_of_missing_labels(const struct profile *profile, const struct sort_keys *keys,
				   struct session *session)
{
	for (size_t i = 0; profile_entries(profile).count && i < keys->count; i++) {
		if (keys->items[i].type == &sort_by_label &&
		    !has_label(profile, keys->items[i].name))
			diagnose(
				session_diagnostics(session), FINDING_NO_MATCH,
				whole_file(session_file(session)->name),
				"'%s' is no sort key, and no plugin has given a sample such a label",
				keys->items[i].name);
	}
}

struct profile *load_recording(struct session *session, const struct load_request *request,
			       struct error *err)
{
	struct loader loader = { .request = request };
	bool has_labels = request->choices->weight || wants(request, "input") ||
			  wants(request, "host") ||
			  (request->keys && sort_keys_need_records(request->keys));

	chosen_init(&loader.chosen, request->choices, session_diagnostics(session),
		    session_file(session)->name);

	struct collect_options options = {
		.filter = filter_tool(loader.chosen.filter),
		.stages = loader.chosen.stages,
		/* A location that a stage has made cannot be given its lines later. */
		.detail = request->needs_some_lines && loader.chosen.patterns ? DETAIL_LINES
									      : request->detail,
		.keeps_timeline = request->keeps_timeline,
		.label = has_labels ? label : NULL,
		.context = &loader,
	};

	if (loader.chosen.weigher)
		weigher_set_options(loader.chosen.weigher, &options);

	struct profile *profile = collect_profile(session, &options, err);

	chosen_free(&loader.chosen);
	if (profile && request->keys)
		warn_of_missing_labels(profile, request->keys, session);
	return profile;
}

struct merger {
	struct stage stage;
	const struct load_request *request;
	const struct provenance *from;
	uint64_t time_shift;
	uint64_t earlier_runs;
	struct buffer labels;
};

void load_add_origin(const struct load_request *request, const struct provenance *origin,
		     struct buffer *labels)
{
	struct cursor own = cursor_over(labels->data, labels->size, false);
	bool has_input = labels_find(own, "input"), has_host = labels_find(own, "host");

	if (!has_input && (request->keeps_origins || wants(request, "input")))
		labels_add(labels, "input", origin->name);
	/* Label an unknown host too, or a later merge would fill in that of its first input. */
	if (!has_host && (request->keeps_origins || wants(request, "host")))
		labels_add(labels, "host", origin->host ?: UNKNOWN_NAME);
}

/* An input that is a merge itself has numbers already, which go on from those before it. */
static void number_input(struct merger *merger, struct named_sample *sample)
{
	struct buffer old = sample->labels;
	struct cursor labels = cursor_over(old.data, old.size, false);
	uint64_t number = labels_input_number(labels) ?: 1;

	sample->labels = merger->labels;
	sample->labels.size = 0;
	for (const char *key, *value; labels_next(&labels, &key, &value);) {
		if (strcmp(key, LABEL_INPUT_NUMBER) != 0)
			labels_add(&sample->labels, key, value);
	}
	labels_add_number(&sample->labels, LABEL_INPUT_NUMBER, merger->earlier_runs + number);
	merger->labels = old;
}

static bool adapt(struct stage *stage, struct code *code, struct named_sample *sample,
		  struct error *err)
{
	struct merger *merger = container_of(stage, struct merger, stage);
	const struct load_request *request = merger->request;

	(void)code, (void)err;
	if (!request->keeps_ids)
		sample->pid = sample->tid = 0;
	load_add_origin(request, merger->from, &sample->labels);
	if (request->numbers_inputs)
		number_input(merger, sample);
	sample->time += sample->time ? merger->time_shift : 0;
	return true;
}

bool load_merge(struct profile *merged, const struct profile *one,
		const struct load_request *request, struct error *err)
{
	struct provenance *own = profile_edit_provenance(merged);
	struct merger merger = { { .apply = adapt },
				 request,
				 .from = profile_provenance(one),
				 .earlier_runs = own->runs };
	uint64_t first = own->first_time, last = own->last_time;

	/* Each input has a clock of its own, so on a timeline they all start together. */
	merger.time_shift = first && merger.from->first_time ? first - merger.from->first_time : 0;
	bool ok = profile_merge(merged, one, jit_name_for_all_runs, &merger.stage, err);

	buffer_free(&merger.labels);
	if (!ok)
		return false;
	if (first) {
		own->first_time = first;
		own->last_time = max_u64(last, merger.from->last_time + merger.time_shift);
	}
	return true;
}

bool load_resolve_label_keys(const struct profile *profile, struct sort_keys *keys,
			     struct error *err)
{
	for (size_t i = 0; keys && i < keys->count; i++) {
		if (keys->items[i].type != &sort_by_field)
			continue;
		if (!has_label(profile, keys->items[i].name))
			return sort_keys_refuse(keys->items[i].name, err);
		sort_key_take_for_label(&keys->items[i]);
	}
	return true;
}
