// SPDX-License-Identifier: GPL-2.0-only
#include "format/perf/features.h"

const char *perf_feature_take_string(struct cursor *c)
{
	struct cursor padded = cursor_take(c, cursor_u32(c));
	const char *text = cursor_string(&padded);

	return padded.overrun ? NULL : text;
}

const char *perf_feature_string(const struct perf_file *file, enum feature feature)
{
	struct cursor content = file->features[feature].content;

	return perf_feature_take_string(&content);
}

struct strings perf_feature_command_line(const struct perf_file *file)
{
	struct cursor c = file->features[FEATURE_CMDLINE].content;
	struct strings words = { 0 };
	const char *word;

	for (uint32_t left = cursor_u32(&c); left && (word = perf_feature_take_string(&c)); left--)
		vector_push(&words, must_strdup(word));
	return words;
}

bool perf_feature_asks_for_dwarf(const struct perf_file *file)
{
	SCOPED(strings) words = perf_feature_command_line(file);

	for (size_t i = 0; i < words.count && strcmp(words.items[i], "--") != 0; i++) {
		if (starts_with(words.items[i], "--call-graph=dwarf") ||
		    (i && starts_with(words.items[i], "dwarf") &&
		     !strcmp(words.items[i - 1], "--call-graph")))
			return true;
	}
	return false;
}

bool perf_feature_wall_clock_offset(const struct perf_file *file, uint64_t *offset)
{
	struct cursor c = file->features[FEATURE_CLOCK_DATA].content;
	uint32_t version = cursor_u32(&c);

	cursor_skip(&c, sizeof(uint32_t));
	*offset = cursor_u64(&c);
	*offset -= cursor_u64(&c);
	return version == 1 && !c.overrun;
}

uint64_t perf_feature_start_time(const struct perf_file *file)
{
	return cursor_u64_at(file->features[FEATURE_CLOCK_DATA].content, 2 * sizeof(uint32_t));
}

struct event_descriptions event_descriptions_in(struct cursor content)
{
	struct event_descriptions all = { .whole = content, .rest = content };

	all.count = cursor_u32(&all.rest);
	all.attr_size = cursor_u32(&all.rest);
	return all;
}

bool event_descriptions_next(struct event_descriptions *all, struct event_description *one)
{
	struct cursor *c = &all->rest;

	if (all->next == all->count)
		return false;
	one->index = all->next++;
	one->attr_offset = all->whole.left - c->left;
	one->attr_size = all->attr_size;
	cursor_skip(c, all->attr_size);

	uint32_t id_count = cursor_u32(c);

	one->name = perf_feature_take_string(c);
	one->first_id = cursor_u64_at(cursor_take_array(c, id_count, sizeof(uint64_t)), 0);
	return !c->overrun;
}

void perf_features_add_build_id(struct perf_file *file, const struct perf_record *record,
				bool has_machine)
{
	struct build_id_entry entry;

	if (!build_id_entry_parse(record->body, record->misc, has_machine, &entry))
		diagnose(file->diagnostics, FINDING_PERF_FEATURE, record_place(record),
			 "a build id entry is too short");
	else if (entry.stated_size > BUILD_ID_MAX)
		build_id_diagnose_size(file->diagnostics, record_place(record), entry.path,
				       entry.stated_size);
	else if (entry.id.size)
		vector_push(&file->build_ids, entry);
}

/*
 * The oldest entries have no machine field. If they are read as if they had that field, the
 * kernel's name loses its first four letters, which is how the layout is detected.
 */
static bool has_machine_field(struct cursor section)
{
	struct perf_record record;
	struct build_id_entry entry;

	while (record_frame(&section, &record) == FRAMING_OK) {
		if (build_id_entry_parse(record.body, record.misc, true, &entry) &&
		    !strcmp(entry.path, "nel.kallsyms]"))
			return false;
	}
	return true;
}

/* Early releases of perf 6.12 padded each entry by the size of its fixed part. */
static void skip_stray_zeros(const struct perf_file *file, struct cursor *section)
{
	const size_t stray_size = 36;
	struct cursor rest = *section, padding = cursor_take(&rest, stray_size);

	if (rest.overrun || !cursor_is_zeros(padding))
		return;
	diagnose(file->diagnostics, FINDING_BUILD_ID_ZEROS,
		 input_place(file->inputs.items[0], section->data),
		 "zeros follow a build id entry, and perf reads no entry after them");
	*section = rest;
}

void perf_features_read_build_ids(struct perf_file *file)
{
	struct cursor section = file->features[FEATURE_BUILD_ID].content;
	struct perf_record record = { .input = file->inputs.items[0] };
	bool has_machine = has_machine_field(section);

	while (record_frame(&section, &record) == FRAMING_OK) {
		perf_features_add_build_id(file, &record, has_machine);
		skip_stray_zeros(file, &section);
	}
	if (section.left)
		diagnose(file->diagnostics, FINDING_PERF_FEATURE,
			 input_place(record.input, section.data),
			 "a build id entry does not fit its section");
}

static void spread_branch_counters(struct perf_file *file)
{
	struct cursor c = file->features[FEATURE_GROUP_DESC].content;
	size_t done = 0;

	for (uint32_t groups = cursor_u32(&c); groups && !c.overrun; groups--) {
		perf_feature_take_string(&c);

		uint64_t leader = cursor_u32(&c);
		size_t end = min_u64(leader + cursor_u32(&c), file->events.count);
		bool any = false;

		for (size_t i = max_u64(leader, done); i < end; i++)
			any |= file->events.items[i]->has_branch_counters;
		for (size_t i = max_u64(leader, done); i < end; i++)
			file->events.items[i]->has_branch_counters = any;
		done = max_u64(done, end);
	}
}

void perf_features_name_events(struct perf_file *file)
{
	const struct perf_feature *feature = &file->features[FEATURE_EVENT_DESC];
	struct event_descriptions all = event_descriptions_in(feature->content);
	struct event_description one;

	while (event_descriptions_next(&all, &one)) {
		struct perf_event *event = perf_file_event_by_id(file, one.first_id);

		if (!event && one.index < file->events.count)
			event = file->events.items[one.index];
		if (event && !event->name && one.name && *one.name)
			event->name = must_strdup(one.name);
	}
	if (feature->content.left && all.rest.overrun)
		diagnose(file->diagnostics, FINDING_PERF_FEATURE, feature->place,
			 "the section that names the events is cut short");
	spread_branch_counters(file);
}
