// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/reduce/case.h"

#include "format/io/path.h"
#include "format/jit/dump.h"
#include "format/jit/resync.h"
#include "format/perf/order.h"

static bool is_pinned(const struct reduce_case *c, enum item_kind kind)
{
	if (kind == SECRET_UNWINDING || kind == SECRET_REGISTERS)
		return c->pins_unwinding;
	/* A line table is always written anew, as the bytes of the original would only be zeroed.
	 */
	return c->pins_names && kind != SECRET_LINE_TABLE &&
	       (kind == SECRET_SECTION ||
		(kind >= ITEM_FIRST_SECRET && kind < SECRET_FIRST_BYTES) ||
		(kind >= SECRET_FIRST_NAME && kind < SECRET_PIECE));
}

size_t case_add_item(struct reduce_case *c, enum item_kind kind, size_t parent,
		     const struct input *input, struct cursor bytes)
{
	vector_push(&c->items, (struct item){ .input = input,
					      .bytes = bytes.data,
					      .size = bytes.left,
					      .parent = parent,
					      .kind = kind,
					      .is_pinned = is_pinned(c, kind) });
	return c->items.count - 1;
}

bool case_has(const struct reduce_case *c, size_t item)
{
	while (item != NO_ITEM && !c->items.items[item].is_dropped)
		item = c->items.items[item].parent;
	return item == NO_ITEM;
}

struct perf_record case_record(const struct reduce_case *c, const struct item *item)
{
	struct cursor bytes = cursor_over(item->bytes, item->size, c->file->swap);
	struct perf_record record = { .input = item->input };

	record_frame(&bytes, &record);
	return record;
}

bool case_mmap(const struct reduce_case *c, size_t item, struct perf_mmap *map)
{
	if (c->items.items[item].kind != ITEM_RECORD || !case_has(c, item))
		return false;

	struct perf_record record = case_record(c, &c->items.items[item]);

	return (record.type == RECORD_MMAP || record.type == RECORD_MMAP2) &&
	       perf_mmap_parse(&record, map);
}

size_t case_trailer_size(struct reduce_case *c, const struct perf_record *record)
{
	const struct perf_event *event = perf_file_event_of(c->file, record);

	if (record->type >= RECORD_FIRST_USER_TYPE || !record_type_name(record->type))
		return 0;
	return perf_event_trailer_size(event ?: c->file->events.items[0]);
}

/* Damaged compression may be what the test is about, and expanding would lose it. */
bool case_was_expanded(const struct reduce_case *c)
{
	struct diagnostics *findings = c->file->diagnostics;

	if (!c->is_as_stored)
		return c->file->features[FEATURE_COMPRESSED].present;
	return c->file->is_compressed &&
	       !(findings && diagnostics_count(findings, FINDING_PERF_COMPRESSION));
}

bool case_cannot_rename(const struct reduce_case *c, const struct perf_record *record)
{
	return c->is_as_stored && record->type != RECORD_SAMPLE &&
	       (c->is_unreadable || record->size % sizeof(uint64_t));
}

static int compare_starts(const void *left, const void *right)
{
	const struct mapped_range *a = left, *b = right;

	return compare_u64(a->start, b->start);
}

static void index_mappings(struct reduce_case *c)
{
	uint64_t end = 0;

	vector_each(mmap, &c->file->mmaps)
		vector_push(&c->mapped,
			    (struct mapped_range){ mmap->map.start, perf_mmap_end(&mmap->map) });
	vector_sort(&c->mapped, compare_starts);
	vector_each(range, &c->mapped)
		range->end = end = max_u64(end, range->end);
}

/* A return address can be the end of its mapping. */
bool case_maps_address(const struct reduce_case *c, uint64_t addr)
{
	size_t count = vector_count_up_to(&c->mapped, start, addr);

	return count && addr <= c->mapped.items[count - 1].end;
}

struct load_by_index {
	uint64_t key;
	size_t item;
};

struct dump_splitter {
	struct reduce_case *c;
	struct case_listing *listing;
	TABLE(struct load_by_index) loads;
	size_t after_last_load;
};

/* Lines and unwinding data go with the next load, and a move with the load that it moves. */
static void add_jit_record(struct dump_splitter *s, const struct jit_record *record,
			   const struct jit_code *code)
{
	const struct load_by_index *moved =
		record->id == JIT_CODE_MOVE ? table_find(&s->loads, code->index) : NULL;
	size_t item = case_add_item(s->c, record->id == JIT_CODE_LOAD ? ITEM_LOAD : ITEM_JIT_RECORD,
				    moved ? moved->item : s->listing->item, &s->listing->jit->input,
				    cursor_over(record->bytes, record->size, false));

	if (record->id != JIT_CODE_LOAD)
		return;
	table_get(&s->loads, code->index)->item = item;
	for (size_t i = s->after_last_load; i < item; i++) {
		struct item *before = &s->c->items.items[i];
		uint32_t id = jit_record_at(s->listing->jit, before->bytes).id;

		if (!before->is_damage && (id == JIT_DEBUG_INFO || id == JIT_UNWINDING_INFO))
			before->parent = item;
	}
	s->after_last_load = item + 1;
}

static bool next_jit_record(struct cursor *records, struct jit_record *record,
			    struct jit_code *code)
{
	struct cursor rest = *records;

	if (!jit_record_frame(&rest, record) ||
	    (record->id <= JIT_CODE_MOVE && !jit_code_parse(record, code)) ||
	    (record->id >= JIT_RECORD_ID_END && !jit_chain_continues(rest)))
		return false;
	*records = rest;
	return true;
}

/* Damage is an item too, as it may be what the test is about. */
static void split_dump(struct reduce_case *c, struct case_listing *listing)
{
	struct dump_splitter s = { c, listing, .after_last_load = c->items.count };
	const struct input *input = &listing->jit->input;
	struct window window = { 0 };
	struct jit_listing probe = { .input = *input };
	struct cursor records;
	struct error ignored;
	uint64_t last_time = 0;

	listing->header_size = jit_dump_read_header(&probe, &records, &ignored)
				       ? input->size - records.left
				       : min_u64(input->size, JIT_HEADER_SIZE);
	records = cursor_from(input_cursor(input, listing->jit->swap), listing->header_size);
	while (records.left) {
		struct cursor damage = records;
		struct jit_record record;
		struct jit_code code = { 0 };

		if (next_jit_record(&records, &record, &code)) {
			window_touch(&window, input, record.bytes, record.size);
			add_jit_record(&s, &record, &code);
			last_time = max_u64(last_time, code.time);
			continue;
		}
		if (!jit_resync(&records, last_time))
			records.left = 0;
		damage.left -= records.left;
		case_add_item(c, ITEM_JIT_RECORD, listing->item, input, damage);
		vector_last(&c->items)->is_damage = true;
	}
	window_release(&window);
	table_free(&s.loads);
}

static void split_map(struct reduce_case *c, struct case_listing *listing)
{
	for (struct cursor rest = input_cursor(&listing->jit->input, false); rest.left;) {
		struct cursor line = rest;

		cursor_line(&rest);
		line.left -= rest.left;
		case_add_item(c, ITEM_LOAD, listing->item, &listing->jit->input, line);
	}
}

static struct case_listing *add_listing(struct reduce_case *c, const struct jit_log *source,
					int32_t pid)
{
	struct case_listing *listing = must_calloc(1, sizeof(*listing));

	listing->jit = &source->listing;
	listing->pid = pid;
	listing->item = case_add_item(c, ITEM_LISTING, NO_ITEM, NULL, (struct cursor){ 0 });
	(source->listing.is_map ? split_map : split_dump)(c, listing);
	listing->end = c->items.count;
	vector_push(&c->listings, listing);
	return listing;
}

/* Dumps of one name, as from two containers, go where each is looked for first: under its pid. */
static char *name_of_dump(const struct reduce_case *c, const struct case_listing *dump)
{
	const char *name = path_name(dump->jit->input.name);
	bool shares_name = false;
	size_t twins = 0;

	vector_each(other, &c->listings) {
		if (*other == dump || strcmp(path_name((*other)->jit->input.name), name) != 0)
			continue;
		shares_name = true;
		twins += (*other)->pid == dump->pid && (*other)->name;
	}
	if (twins)
		return must_format("%d-%zu/%s", dump->pid, twins, name);
	return shares_name ? must_format("%d/%s", dump->pid, name) : must_strdup(name);
}

struct process_files {
	int32_t key;
	const struct jit_log *dump;
};

struct loader {
	struct reduce_case *c;
	VECTOR(struct case_listing *) dumps; /* by the id of their source */
	TABLE(struct process_files) processes;
};

static void add_dumps(struct loader *loader)
{
	struct reduce_case *c = loader->c;

	struct jit_markers markers = jit_catalog_markers(c->catalog);

	vector_each(marker, &markers) {
		const struct jit_log *source = marker->log;

		if (!source || !source->listing.input.name)
			continue;
		table_get(&loader->processes, marker->mmap->map.pid)->dump = source;
		if (!*vector_slot(&loader->dumps, source->id))
			loader->dumps.items[source->id] = add_listing(c, source, source->owner_pid);
	}
	vector_each(dump, &c->listings)
		(*dump)->name = name_of_dump(c, *dump);
}

static void add_maps(struct loader *loader)
{
	vector_each(process, &loader->processes) {
		struct map_search search = { process->key, UINT64_MAX, .dump = process->dump };
		const struct jit_log *map = jit_catalog_find_map(loader->c->catalog, &search);

		if (map)
			add_listing(loader->c, map, process->key)->name =
				must_format("perf-%d.map", process->key);
	}
}

static void add_record(void *context, const struct perf_record *record)
{
	struct loader *loader = context;
	struct reduce_case *c = loader->c;
	const struct jit_marker *marker = jit_catalog_marker(c->catalog, record);
	const struct case_listing *dump =
		marker && marker->log ? *vector_slot(&loader->dumps, marker->log->id) : NULL;
	const struct perf_event *event = perf_file_event_of(c->file, record);
	struct perf_sample sample;

	if (record->type == RECORD_SAMPLE && event && perf_sample_parse(event, record, &sample))
		table_get(&loader->processes, sample.pid);
	case_add_item(c, record->type == RECORD_SAMPLE ? ITEM_SAMPLE : ITEM_RECORD,
		      dump ? dump->item : NO_ITEM, record->input,
		      cursor_over(record->bytes, record->size, false));
	vector_last(&c->items)->is_pinned = record->type == RECORD_HEADER_ATTR && c->file->is_pipe;
}

static void add_records_in_time_order(struct loader *loader)
{
	SCOPED(perf_order) order = { 0 };
	struct perf_record record;
	uint64_t time;

	perf_order_init(&order, loader->c->file);
	while (perf_order_next(&order, &record, &time)) {
		if (record.type != RECORD_FINISHED_ROUND)
			add_record(loader, &record);
	}
}

static void add_parsed_sections(struct reduce_case *c)
{
	c->first_build_id = c->items.count;
	for (size_t i = 0; i < c->file->build_ids.count; i++)
		case_add_item(c, ITEM_BUILD_ID, NO_ITEM, NULL, (struct cursor){ 0 });
	c->first_feature = c->items.count;
	for (unsigned feature = 0; feature < FEATURE_COUNT; feature++) {
		case_add_item(c, ITEM_FEATURE, NO_ITEM, NULL, (struct cursor){ 0 });
		vector_last(&c->items)->is_dropped = !c->file->features[feature].present;
	}
}

static void add_items(struct reduce_case *c)
{
	struct loader loader = { .c = c };
	struct cursor leftover = { 0 };

	add_dumps(&loader);
	c->first_record = c->items.count;
	if (c->is_as_stored)
		leftover = stored_take_records(c, add_record, &loader);
	else
		add_records_in_time_order(&loader);
	c->end_of_records = c->items.count;
	if (c->is_as_stored)
		stored_add_sections(c, leftover);
	else
		add_parsed_sections(c);
	vector_each(mmap, &c->file->mmaps)
		table_get(&loader.processes, mmap->map.pid);
	add_maps(&loader);
	vector_free(&loader.dumps);
	table_free(&loader.processes);
}

void case_load(struct reduce_case *c, const struct search *search)
{
	struct workers workers;

	workers_start(&workers, 1);
	c->locator = locator_new(search, NULL);
	c->catalog = jit_catalog_new(c->file, c->locator, &workers, 0);
	jit_catalog_start(c->catalog);
	add_items(c);
	workers_stop(&workers);
	index_mappings(c);
}

const struct case_listing *case_marked_dump(const struct reduce_case *c, const struct item *item)
{
	for (size_t i = 0; item->parent != NO_ITEM && i < c->listings.count; i++) {
		if (c->listings.items[i]->item == item->parent)
			return c->listings.items[i];
	}
	return NULL;
}

static bool check_input(const struct input *input, struct error *err)
{
	struct stat status;

	if (!input->mapped || stat(input->name, &status) || !S_ISREG(status.st_mode) ||
	    (uint64_t)status.st_size >= input->size)
		return true;
	return fail_at(err, FINDING_NONE, whole_file(input->name),
		       "it shrank while it was being read");
}

bool case_check_inputs(const struct reduce_case *c, struct error *err)
{
	for (size_t i = 0; i < c->file->stored_inputs; i++) {
		if (!check_input(c->file->inputs.items[i], err))
			return false;
	}
	vector_each(listing, &c->listings) {
		if (!check_input(&(*listing)->jit->input, err))
			return false;
	}
	return true;
}

void reduce_case_free(struct reduce_case *c)
{
	vector_each(binary, &c->binaries) {
		free((*binary)->recorded_path);
		free((*binary)->name);
		excerpt_free(&(*binary)->excerpt);
		free(*binary);
	}
	vector_free(&c->binaries);
	vector_each(listing, &c->listings) {
		free((*listing)->name);
		free((*listing)->new_name);
		free(*listing);
	}
	vector_free(&c->listings);
	jit_catalog_free(c->catalog);
	locator_free(c->locator);
	vector_free(&c->items);
	vector_free(&c->mapped);
	table_free(&c->new_pids);
	table_free(&c->secrets);
	pool_free(&c->names);
}
