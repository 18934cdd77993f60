// SPDX-License-Identifier: GPL-2.0-only
#include "util/analysis/query/sort_keys.h"

#include <inttypes.h>

#include "format/perf/data_source.h"
#include "format/trace/tracing.h"
#include "util/analysis/query/projection.h"
#include "util/model/stack/category.h"
#include "util/replay/session/address.h"

#define CACHE_LINE_MASK (~UINT64_C(63))

/* Keys that look at an entry of a profile. */

static void put_comm(const struct profile *profile, const struct entry_key *entry, struct buffer *b)
{
	buffer_text(b, profile_thread(profile, entry->thread)->comm ?: UNKNOWN_NAME);
}

static void put_pid(const struct profile *profile, const struct entry_key *entry, struct buffer *b)
{
	buffer_printf(b, "%" PRId32, profile_thread(profile, entry->thread)->pid);
}

static void put_tid(const struct profile *profile, const struct entry_key *entry, struct buffer *b)
{
	buffer_printf(b, "%" PRId32, profile_thread(profile, entry->thread)->tid);
}

static void put_category(const struct profile *profile, const struct entry_key *entry,
			 struct buffer *b)
{
	(void)profile;
	buffer_text(b, category_names[entry->category]);
}

/* Keys that look at one function at a location. */

static void put_tier(const struct code *code, const struct location *location,
		     const struct source *source, struct buffer *b)
{
	(void)source;
	buffer_text(b, tier_name(code_function(code, location->function)->tier) ?: UNKNOWN_NAME);
}

static void put_dso(const struct shown_frame *shown, struct buffer *b)
{
	short_paths_put(shown->for_people, shown->frame->dso, b);
}

static void put_name(const struct shown_frame *shown, bool as_func, struct buffer *b)
{
	const struct projected *frame = shown->frame;

	if (shown->stand_in)
		buffer_text(b, shown->stand_in);
	else if (shown->for_people)
		projected_put_name(shown->code, frame, as_func, b);
	else
		buffer_text(b, (as_func ? frame->definition.func : frame->name) ?: UNKNOWN_NAME);
}

static void put_sym(const struct shown_frame *shown, struct buffer *b)
{
	put_name(shown, false, b);
}

static void put_symoff(const struct shown_frame *shown, struct buffer *b)
{
	put_name(shown, false, b);
	if (shown->frame->name)
		buffer_printf(b, "+0x%" PRIx32, shown->frame->offset);
}

static void put_func(const struct shown_frame *shown, struct buffer *b)
{
	put_name(shown, true, b);
	if (shown->for_people)
		projected_put_home(shown->frame, shown->for_people, b);
}

static void put_srcfile(const struct shown_frame *shown, struct buffer *b)
{
	short_paths_put(shown->for_people, shown->frame->file, b);
}

static void put_srcline(const struct shown_frame *shown, struct buffer *b)
{
	/* A line that is unknown should not put all such functions into one row. */
	if (shown->for_people && shown->frame->stands_for_line) {
		put_func(shown, b);
		return;
	}
	/* A row such as [gc] stands for no code, and so does not lack a line. */
	if (shown->for_people && !shown->frame->file && shown->frame->definition.func &&
	    !shown->frame->definition.dso)
		return;
	put_srcfile(shown, b);
	if (shown->frame->line)
		buffer_printf(b, ":%" PRIu32, shown->frame->line);
}

/* Keys that look at a sample's record. */

static void put_cpu(const struct keyed_sample *keyed, struct buffer *b)
{
	buffer_printf(b, "%" PRId32, keyed->sample->fields.cpu);
}

/* The start of the time slice, as perf shows it, and as --time takes it. */
static void put_time(const struct keyed_sample *keyed, struct buffer *b)
{
	uint64_t quantum = keyed->keys->time_quantum ?: NS_PER_SECOND / 10;
	uint64_t time = keyed->sample->fields.time / quantum * quantum;
	bool is_coarse = quantum % 1000 == 0;

	buffer_decimal(b, time / NS_PER_SECOND, 0, 0);
	buffer_u8(b, '.');
	buffer_decimal(b, time % NS_PER_SECOND / (is_coarse ? 1000 : 1), is_coarse ? 6 : 9, '0');
}

static void put_trace(const struct keyed_sample *keyed, struct buffer *b)
{
	tracing_print(session_tracing(keyed->session), keyed->sample->event, &keyed->sample->fields,
		      b);
}

const char *sort_key_field_in(const struct sort_key *key, const struct perf_event *event)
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

static void put_field(const struct keyed_sample *keyed, struct buffer *b)
{
	const struct sample *sample = keyed->sample;
	const char *field = sort_key_field_in(keyed->key, sample->event);

	if (field)
		tracing_print_shown_field(session_tracing(keyed->session), sample->event,
					  &sample->fields, field, b);
}

/* Appends the symbol at a memory access's address, or with `as_dso` its object. */
static void put_accessed(const struct keyed_sample *keyed, uint64_t mask, bool as_dso,
			 struct buffer *b)
{
	const struct sample *sample = keyed->sample;
	uint64_t addr = sample->fields.addr & mask;
	SCOPED(buffer) scratch = { 0 };

	if (!(sample->event->sample_type & SAMPLE_ADDR)) {
		buffer_text(b, UNKNOWN_NAME);
		return;
	}

	struct address_name name = session_name_address(keyed->session, sample, addr, &scratch);

	if (as_dso)
		buffer_text(b, name.dso ?: UNKNOWN_NAME);
	else if (name.symbol)
		buffer_printf(b, "%s+0x%" PRIx64, name.symbol, name.offset);
	else
		buffer_printf(b, "0x%016" PRIx64, addr);
}

static void put_data_symbol(const struct keyed_sample *keyed, struct buffer *b)
{
	put_accessed(keyed, UINT64_MAX, false, b);
}

static void put_data_dso(const struct keyed_sample *keyed, struct buffer *b)
{
	put_accessed(keyed, UINT64_MAX, true, b);
}

static void put_cache_line(const struct keyed_sample *keyed, struct buffer *b)
{
	put_accessed(keyed, CACHE_LINE_MASK, false, b);
}

static void put_physical(const struct keyed_sample *keyed, struct buffer *b)
{
	buffer_printf(b, "0x%016" PRIx64, keyed->sample->fields.phys_addr);
}

static void put_data_page_size(const struct keyed_sample *keyed, struct buffer *b)
{
	page_size_put(b, keyed->sample->fields.data_page_size);
}

static void put_code_page_size(const struct keyed_sample *keyed, struct buffer *b)
{
	page_size_put(b, keyed->sample->fields.code_page_size);
}

static void put_data_source(const struct keyed_sample *keyed, struct buffer *b)
{
	if (keyed->sample->event->sample_type & SAMPLE_DATA_SRC)
		data_source_put_part(b, keyed->sample->fields.data_src, keyed->key->type->argument);
	else
		buffer_text(b, "N/A");
	b->size -= b->data[b->size - 1] == ' ';
}

enum weight_part {
	WEIGHT_ACCESS,
	WEIGHT_INSTRUCTION,
	WEIGHT_RETIRE,
};

static void put_weight(const struct keyed_sample *keyed, struct buffer *b)
{
	struct perf_weights weights =
		perf_sample_weights(keyed->sample->event, &keyed->sample->fields);
	const uint64_t parts[] = { [WEIGHT_ACCESS] = weights.weight,
				   [WEIGHT_INSTRUCTION] = weights.instruction_latency,
				   [WEIGHT_RETIRE] = weights.retire_latency };

	buffer_decimal(b, parts[keyed->key->type->argument], 0, 0);
}

/* To add a key, add a row here and describe it in Documentation/pjit-report.1. */
// clang-format off
static const struct sort_key_type types[] = {
	{ "comm", KEY_BEATS_FIELD | KEY_IGNORES_STACK, .of_entry = put_comm },
	{ "pid", KEY_BEATS_FIELD | KEY_IGNORES_STACK | KEY_IS_NUMBER | KEY_NEEDS_IDS, .of_entry = put_pid, .alias = "tgid" },
	{ "tid", KEY_BEATS_FIELD | KEY_IGNORES_STACK | KEY_IS_NUMBER | KEY_NEEDS_IDS, .of_entry = put_tid },
	{ "dso", KEY_BEATS_FIELD, .aspects = BY_DSO, .of_frame = put_dso },
	{ "sym", KEY_BEATS_FIELD | KEY_NAMES_FUNCTION, .aspects = BY_SYMBOL, .of_frame = put_sym, .alias = "symbol" },
	{ "srcline", KEY_BEATS_FIELD | KEY_NEEDS_LINES | KEY_IS_SOURCE_PATH, .aspects = BY_LINE, .of_frame = put_srcline },
	{ "cpu", KEY_BEATS_FIELD | KEY_IS_NUMBER, .of_record = put_cpu },
	{ "trace", KEY_BEATS_FIELD, .of_record = put_trace },
	{ "category", KEY_IGNORES_STACK, .of_entry = put_category },
	{ "symoff", KEY_NAMES_FUNCTION, .aspects = BY_SYMBOL | BY_OFFSET, .of_frame = put_symoff },
	{ "tier", .of_source = put_tier },
	{ "func", KEY_NEEDS_LINES | KEY_NAMES_FUNCTION, .aspects = BY_FUNC, .of_frame = put_func },
	{ "srcfile", KEY_NEEDS_LINES | KEY_IS_SOURCE_PATH, .aspects = BY_FILE, .of_frame = put_srcfile },
	{ "time", KEY_ORDERS_ROWS, .of_record = put_time },
	/* Loading an input sets these labels. */
	{ .name = "state" },
	{ .name = "waker" },
	{ .name = "syscall" },
	{ .name = "error" },
	{ .name = "input" },
	{ .name = "host" },

	{ "symbol_daddr", KEY_NEEDS_ACCESSES, .of_record = put_data_symbol },
	{ "dso_daddr", KEY_NEEDS_ACCESSES | KEY_IS_PATH, .of_record = put_data_dso },
	{ "dcacheline", KEY_NEEDS_ACCESSES, .of_record = put_cache_line },
	{ "phys_daddr", KEY_NEEDS_ACCESSES, .of_record = put_physical },
	{ "data_page_size", KEY_NEEDS_ACCESSES, .of_record = put_data_page_size },
	{ "code_page_size", KEY_NEEDS_ACCESSES, .of_record = put_code_page_size },
	{ "mem", KEY_NEEDS_ACCESSES, .of_record = put_data_source, .argument = DATA_LEVEL },
	{ "snoop", KEY_NEEDS_ACCESSES, .of_record = put_data_source, .argument = DATA_SNOOP },
	{ "tlb", KEY_NEEDS_ACCESSES, .of_record = put_data_source, .argument = DATA_TLB },
	{ "locked", KEY_NEEDS_ACCESSES, .of_record = put_data_source, .argument = DATA_LOCK },
	{ "blocked", KEY_NEEDS_ACCESSES, .of_record = put_data_source, .argument = DATA_BLOCK },
	{ "weight", KEY_NEEDS_ACCESSES, .of_record = put_weight, .argument = WEIGHT_ACCESS, .alias = "local_weight" },
	{ "ins_lat", KEY_NEEDS_ACCESSES, .of_record = put_weight, .argument = WEIGHT_INSTRUCTION, .alias = "local_ins_lat" },
	{ "local_p_stage_cyc", KEY_NEEDS_ACCESSES, .of_record = put_weight, .argument = WEIGHT_RETIRE, .alias = "local_retire_lat" },
};
// clang-format on

const struct sort_key_type sort_by_field = { "field", .of_record = put_field };
const struct sort_key_type sort_by_label = { .name = "label" };

static const struct sort_key_type *type_named(const char *name)
{
	for (const struct sort_key_type *type = types; type < types + ARRAY_SIZE(types); type++) {
		if (!strcmp(name, type->name) || (type->alias && !strcmp(name, type->alias)))
			return type;
	}
	return &sort_by_field;
}

struct sort_key sort_key_named(const char *word)
{
	struct sort_key key = { .type = type_named(word) };
	const char *name = word + (starts_with(word, FIELD_PREFIX) ? strlen(FIELD_PREFIX) : 0);

	snprintf(key.name, sizeof(key.name), "%s", key.type->aspects ? key.type->name : name);
	/* A field's label must not be taken for that of the key with its name. */
	snprintf(key.label, sizeof(key.label), "%s",
		 type_named(name) == key.type ? key.name : word);
	return key;
}

void sort_key_take_for_label(struct sort_key *key)
{
	key->type = &sort_by_label;
	memcpy(key->label, key->name, sizeof(key->label));
}

bool sort_keys_parse(struct sort_keys *keys, const char *list, struct error *err)
{
	SCOPED_FREE char *copy = must_strdup(list);

	keys->count = 0;
	for (char *rest = copy, *word; (word = strsep(&rest, ", "));) {
		/* Each event has a table of its own anyway, and that is ordered by its shares. */
		if (!*word || !strcmp(word, "event") || !strcmp(word, "overhead"))
			continue;
		if (keys->count == MOST_SORT_KEYS)
			return fail(err, "at most %d keys can be given", MOST_SORT_KEYS);
		keys->items[keys->count++] = sort_key_named(word);
	}
	return *list || fail(err, "no key is given");
}

const struct sort_key *sort_keys_with(const struct sort_keys *keys, uint32_t flags)
{
	for (size_t i = 0; i < keys->count; i++) {
		if (keys->items[i].type->flags & flags)
			return &keys->items[i];
	}
	return NULL;
}

bool sort_keys_have(const struct sort_keys *keys, const char *name)
{
	for (size_t i = 0; i < keys->count; i++) {
		if (!strcmp(keys->items[i].type->name, name))
			return true;
	}
	return false;
}

bool sort_keys_need_records(const struct sort_keys *keys)
{
	for (size_t i = 0; i < keys->count; i++) {
		if (keys->items[i].type->of_record)
			return true;
	}
	return false;
}

void sort_keys_add_labels(const struct sort_keys *keys, struct session *session,
			  const struct sample *sample, struct buffer *labels)
{
	for (const struct sort_key *key = keys->items; key < keys->items + keys->count; key++) {
		if (!key->type->of_record)
			continue;
		buffer_string(labels, key->label);
		key->type->of_record(&(struct keyed_sample){ keys, key, session, sample }, labels);
		buffer_u8(labels, 0);
	}
}

bool sort_keys_refuse(const char *name, struct error *err)
{
	// clang-format off
	static const char *const only_perfs[] = {
		"parent", "socket", "cgroup", "cgroup_id", "symbol_size", "dso_size", "transaction",
		"addr", "type", "typeoff", "typecln", "simd", "latency", "parallelism",
		"comm_nodigit", "dso_from", "dso_to", "symbol_from", "symbol_to", "srcline_from",
		"srcline_to", "addr_from", "addr_to", "mispredict", "abort", "in_tx", "cycles",
		"symbol_iaddr", "overhead_guest_sys", "overhead_guest_us", "weight1", "weight2",
		"weight3", NULL,
	};
	// clang-format on
	SCOPED(buffer) names = { 0 };

	if (is_one_of(name, only_perfs))
		return fail(err, "pjit does not have perf's key '%s'", name);
	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		if (!(types[i].flags & KEY_NEEDS_ACCESSES))
			buffer_printf(&names, "%s, ", types[i].name);
	}
	return fail(
		err,
		"'%s' is no sort key; there are %sthose of memory accesses, and the fields of the recording's tracepoints or the labels of a profile",
		name, buffer_terminated(&names));
}
