// SPDX-License-Identifier: GPL-2.0-only
/* Writes a candidate's files. */
#include "cmd/reduce/candidate.h"

#include "format/io/path.h"
#include "format/io/temporary.h"
#include "format/perf/raw_zstd.h"

/* Fits the smallest buffer that perf expands into. */
#define COMPRESSED_CHUNK 4096
#define COMPRESSION_FEATURE_SIZE 20

#define MMAP_AT_PGOFF 32

static void candidate_free(struct candidate *k)
{
	window_release(&k->window);
	buffer_free(&k->copy);
	for (unsigned feature = 0; feature < FEATURE_COUNT; feature++)
		buffer_free(&k->features[feature]);
	arena_free(&k->events);
	pool_free(&k->paths);
	perf_writer_free(&k->writer);
	output_free(&k->out);
	buffer_free(&k->plain);
}

static bool commit(struct candidate *k, struct error *err)
{
	k->size.bytes += output_position(&k->out);

	bool ok = output_commit(&k->out, err);

	output_free(&k->out);
	return ok;
}

static bool write_listing(struct candidate *k, const struct case_listing *listing,
			  struct error *err)
{
	struct reduce_case *c = k->c;
	SCOPED_FREE char *path = path_join(k->directory, case_listing_name(c, listing));
	SCOPED_FREE char *parent = path_directory(path);

	/* An empty map stands in for a dropped map, so that a test cannot find the original. */
	if (!case_has(c, listing->item) && !case_leaves_map_in_tmp(c, listing))
		return true;
	temporary_lock();
	mkdir(parent, 0700); /* if this fails, so does the next step */
	temporary_unlock();
	if (!output_create(&k->out, path, err))
		return false;
	k->copy.size = 0;
	k->copy.swap = listing->jit->swap;
	scrub_jit_header(c, listing, &k->copy);
	if (c->form.has_new_pids)
		change_jit_header_pid(c, listing, &k->copy);
	output_write(&k->out, k->copy.data, k->copy.size);
	for (size_t i = listing->item + 1; i < listing->end; i++) {
		struct item item = c->items.items[i];

		if (!case_has(c, i))
			continue;
		window_touch(&k->window, item.input, item.bytes, item.size);
		k->size.loads += item.kind == ITEM_LOAD;
		k->copy.size = 0;
		if (c->form.hides_secrets)
			scrub_jit_item(c, listing, i, &k->copy);
		else
			buffer_bytes(&k->copy, item.bytes, item.size);
		if (c->form.has_new_pids)
			change_jit_item_pids(c, listing, &item, &k->copy);
		output_write(&k->out, k->copy.data, k->copy.size);
	}
	return commit(k, err);
}

static void emit(struct candidate *k, const struct perf_record *record)
{
	if (k->c->is_as_stored)
		output_write(&k->out, record->bytes, record->size);
	else
		perf_writer_record(&k->writer, record);
}

/* As perf does: one zstd frame that never ends. */
static void flush_compressed(struct candidate *k)
{
	SCOPED(buffer) packed = { .swap = k->c->file->swap };

	for (struct cursor rest = cursor_over(k->plain.data, k->plain.size, false); rest.left;) {
		packed.size = 0;
		record_begin(&packed, RECORD_COMPRESSED, 0);
		raw_zstd_put_block(&packed,
				   cursor_take(&rest, min_u64(rest.left, COMPRESSED_CHUNK)),
				   !k->has_zstd_frame);
		k->has_zstd_frame = true;
		record_end(&packed, 0);

		struct perf_record record = record_in_buffer(&packed);

		emit(k, &record);
	}
	k->plain.size = 0;
}

static void put_record(struct candidate *k, const struct perf_record *record)
{
	bool compresses = k->c->form.is_compressed && record->type < RECORD_FIRST_USER_TYPE;

	if (compresses)
		buffer_bytes(&k->plain, record->bytes, record->size);
	if (k->plain.size >= (compresses ? MIB / 16 : 1))
		flush_compressed(k);
	if (!compresses)
		emit(k, record);
}

/* How the recording refers to a file beside it. */
static const char *path_of_own(struct candidate *k, const char *name)
{
	bool is_hidden = secret_is_hidden(k->c, SECRET_OWN_PATH, k->c);
	SCOPED_FREE char *path = path_join(is_hidden ? "." : k->final_directory, name);

	return pool_string(&k->paths, path);
}

void candidate_copy_build_id(struct candidate *k, const struct perf_record *record)
{
	struct build_id_entry entry;
	bool is_whole = build_id_entry_parse(record->body, record->misc, true, &entry);
	const struct case_binary *binary = is_whole ? case_binary_at(k->c, entry.path) : NULL;

	k->copy.size = 0;
	if (binary && !case_binary_keeps_id(k->c, binary) && entry.stated_size <= BUILD_ID_MAX)
		return;
	if (binary)
		copy_build_id_as(k->c, record, &entry,
				 path_of_own(k, case_binary_name(k->c, binary)), &k->copy);
	else if (is_whole && k->c->form.hides_secrets)
		copy_build_id_as(k->c, record, &entry, scrub_path(k->c, entry.path), &k->copy);
	else
		scrub_bytes_into(k->c, SECRET_RECORD,
				 cursor_over(record->bytes, record->size, false),
				 RECORD_HEADER_SIZE, &k->copy);
}

static void write_build_id_record(struct candidate *k, const struct perf_record *record)
{
	candidate_copy_build_id(k, record);
	if (!k->copy.size)
		return;

	struct perf_record copy = record_in_buffer(&k->copy);

	put_record(k, &copy);
	k->size.records++;
}

static void write_record(struct candidate *k, size_t number)
{
	struct item item = k->c->items.items[number];
	const struct case_listing *dump = case_marked_dump(k->c, &item);
	struct perf_record record = case_record(k->c, &item);
	struct perf_mmap map;
	bool is_mmap = case_mmap(k->c, number, &map);
	const struct case_binary *binary = is_mmap ? case_binary_at(k->c, map.path) : NULL;

	window_touch(&k->window, item.input, item.bytes, item.size);
	if (record.type == RECORD_HEADER_BUILD_ID && k->c->is_as_stored) {
		write_build_id_record(k, &record);
		return;
	}
	k->copy.size = 0;
	if (dump && is_mmap)
		copy_mmap_as(k->c, &record, &map, path_of_own(k, case_listing_name(k->c, dump)),
			     true, &k->copy);
	else if (is_mmap && !strcmp(k->final_directory, ".") &&
		 jit_catalog_marker(k->c->catalog, &record))
		/* A dump that is no part of the case would lead perf inject out of it. */
		copy_mmap_as(k->c, &record, &map, "./gone", false, &k->copy);
	else if (binary)
		copy_mmap_as(k->c, &record, &map, path_of_own(k, case_binary_name(k->c, binary)),
			     map.build_id.size && case_binary_keeps_id(k->c, binary), &k->copy);
	else if (k->c->form.hides_secrets)
		scrub_record(k->c, &record, &k->copy);
	else if (k->c->form.has_new_pids)
		buffer_bytes(&k->copy, record.bytes, record.size);
	if (binary && !dump && k->c->form.is_for_assembler)
		buffer_set_uint(&k->copy, MMAP_AT_PGOFF,
				excerpt_assembled_offset(&binary->excerpt, map.pgoff,
							 map.prot & MMAP_PROT_EXEC),
				sizeof(uint64_t));
	if (k->c->form.has_new_pids)
		change_record_pids(k->c, &record, &k->copy);
	if (k->copy.size)
		record = record_in_buffer(&k->copy);
	put_record(k, &record);
	k->size.samples += item.kind == ITEM_SAMPLE;
	k->size.records += item.kind == ITEM_RECORD;
}

void candidate_write_records(struct candidate *k)
{
	for (size_t i = k->c->first_record; i < k->c->end_of_records; i++) {
		if (case_has(k->c, i))
			write_record(k, i);
	}
	flush_compressed(k);
}

static void choose_features(struct candidate *k)
{
	for (unsigned number = 0; number < FEATURE_COUNT; number++) {
		struct perf_feature *feature = &k->view.features[number];
		struct buffer *copy = &k->features[number];

		feature->present = case_has(k->c, k->c->first_feature + number);
		if (!feature->present || !k->c->form.hides_secrets)
			continue;
		copy->swap = k->view.swap;
		scrub_feature(k->c, number, feature->content, copy);
		feature->content = cursor_over(copy->data, copy->size, copy->swap);
	}
	/* Needed for reading, whatever the test says. */
	struct perf_feature *compression = &k->view.features[FEATURE_COMPRESSED];

	*compression = k->c->file->features[FEATURE_COMPRESSED];
	compression->content.left = min_u64(compression->content.left, COMPRESSION_FEATURE_SIZE);
}

static void scrub_events(struct candidate *k)
{
	struct perf_event **events = arena_copy(&k->events, k->view.events.items,
						k->view.events.count * sizeof(*events));

	k->view.events.items = events;
	vector_each(event, &k->view.events) {
		k->copy.size = 0;
		scrub_attr(k->c, (*event)->attr, &k->copy);
		*event = arena_copy(&k->events, *event, sizeof(**event));
		(*event)->attr.data = arena_copy(&k->events, k->copy.data, k->copy.size);
	}
}

static void write_build_id(struct candidate *k, struct build_id_entry entry)
{
	const struct case_binary *binary = case_binary_at(k->c, entry.path);

	if (binary && !case_binary_keeps_id(k->c, binary))
		return;
	if (secret_is_hidden(k->c, SECRET_FILE_ID, entry.path))
		memset(entry.id.bytes, 1, entry.id.size);
	entry.path = binary ? path_of_own(k, case_binary_name(k->c, binary))
			    : scrub_path(k->c, entry.path);
	perf_writer_build_id(&k->writer, &entry);
}

static bool write_normalized(struct candidate *k, const char *path, struct error *err)
{
	struct reduce_case *c = k->c;

	k->view = *c->file;
	choose_features(k);
	if (c->form.hides_secrets)
		scrub_events(k);
	k->writer = perf_writer_for(&k->view, &k->out);
	k->writer.is_compressed = c->form.is_compressed;
	/* To the writer a created file is a stream, which gets the pipe format. */
	if (!(c->file->is_pipe ? output_create(&k->out, path, err)
			       : output_open(&k->out, path, MODE_PRIVATE, err)) ||
	    !perf_writer_begin(&k->writer, err))
		return false;
	for (size_t i = 0; i < c->file->build_ids.count; i++) {
		if (case_has(c, c->first_build_id + i))
			write_build_id(k, c->file->build_ids.items[i]);
	}
	candidate_write_records(k);
	perf_writer_end(&k->writer);
	return commit(k, err);
}

static bool write_recording(struct candidate *k, struct error *err)
{
	SCOPED_FREE char *path = path_join(k->directory, "perf.data");

	k->copy.swap = k->c->file->swap;
	if (!k->c->is_as_stored)
		return write_normalized(k, path, err);
	if (!output_open(&k->out, path, MODE_PRIVATE, err))
		return false;
	candidate_write_stored(k);
	return commit(k, err);
}

bool case_write(struct reduce_case *c, const char *directory, const char *final_directory,
		struct reduce_size *size, struct error *err)
{
	SCOPED(candidate) k = { .c = c,
				.directory = directory,
				.final_directory = final_directory };

	vector_each(listing, &c->listings) {
		if (!write_listing(&k, *listing, err))
			return false;
	}
	vector_each(binary, &c->binaries) {
		SCOPED_FREE char *path = path_join(directory, case_binary_name(c, *binary));

		if (case_binary_at(c, (*binary)->recorded_path) &&
		    !case_write_binary(c, *binary, path, err))
			return false;
	}
	if (!write_recording(&k, err) || !case_check_inputs(c, err))
		return false;
	*size = k.size;
	return true;
}
