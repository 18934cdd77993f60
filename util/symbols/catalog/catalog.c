// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbols/catalog/catalog.h"

#include <errno.h>
#include <unistd.h>

#include "format/base/table.h"
#include "format/io/path.h"
#include "format/jit/dump.h"
#include "format/jit/perf_map.h"
#include "format/perf/features.h"
#include "util/symbols/catalog/clock.h"
#include "util/symbols/catalog/lives.h"
#include "util/symbols/catalog/paths.h"
#include "util/symbols/catalog/sniffer.h"
#include "util/symbols/runtime/runtime.h"
#include "util/symbols/runtime/sources.h"

struct log_slot {
	struct file_key key;
	struct jit_log *log;
};

/* Every address range that one process mapped at any time. */
struct process_memory {
	int32_t key;
	struct range_map ranges;
};

struct jit_catalog {
	struct perf_file *file;
	struct locator *locator;
	const struct search *search;
	struct workers *workers;
	int32_t line_bias; /* or JIT_BIAS_DETECT */
	bool expects_inlining;

	struct lives lives;
	pthread_mutex_t lock; /* for `logs`, to which any thread may add a perf map */
	TABLE(struct log_slot) logs;
	TABLE(struct jit_marker) markers;
	TABLE(struct process_memory) memory; /* filled once two processes claim one dump */
};

struct jit_catalog *jit_catalog_new(struct perf_file *file, struct locator *locator,
				    struct workers *workers, int32_t line_bias)
{
	struct jit_catalog *catalog = must_alloc(sizeof(*catalog));

	*catalog = (struct jit_catalog){ file,
					 locator,
					 locator_search(locator),
					 workers,
					 .line_bias = line_bias,
					 .lock = PTHREAD_MUTEX_INITIALIZER };
	return catalog;
}

void jit_catalog_expect_inlining(struct jit_catalog *catalog)
{
	catalog->expects_inlining = true;
}

static void index_inlined(struct task *task)
{
	jit_prepare_inlined(&container_of(task, struct jit_log, indexing)->listing);
}

static void read_listing(struct task *task)
{
	struct jit_log *log = container_of(task, struct jit_log, reading);
	struct jit_listing *listing = &log->listing;
	struct error err;

	log->is_usable = locator_read(log->locator, &listing->input, log->path, &err) &&
			 (listing->is_map || jit_dump_read(listing, log->line_bias, &err));
	if (!log->is_usable)
		diagnose_error(listing->diagnostics, FINDING_JIT_MISSING, &err);
	else if (listing->is_map)
		perf_map_read(listing);
	log->is_snapshot = listing->is_map && runtime_map_is_snapshot(listing);
	if (log->is_usable && log->indexing.run)
		task_submit(log->workers, &log->indexing);
}

/* Returns the log for this file, which is the same for every path to it. Does not read the file. */
static struct jit_log *log_at(struct jit_catalog *catalog, const char *path, bool is_map)
{
	struct file_key key = { 0 };

	file_key_of(path, &key);
	key.device ^= is_map ? UINT64_MAX : 0;

	struct log_slot *slot = table_get(&catalog->logs, key);

	if (!slot->log) {
		slot->log = must_calloc(1, sizeof(*slot->log));
		slot->log->id = catalog->logs.count - 1;
		slot->log->reading.run = read_listing;
		slot->log->indexing.run =
			catalog->expects_inlining && !is_map ? index_inlined : NULL;
		slot->log->coverage_task.run = jit_log_cover;
		slot->log->workers = catalog->workers;
		slot->log->line_bias = catalog->line_bias;
		slot->log->inode = key.inode;
		slot->log->path = must_strdup(path + (starts_with(path, "./") ? 2 : 0));
		slot->log->listing.is_map = is_map;
		slot->log->lacks_load_times = is_map;
		slot->log->locator = catalog->locator;
		slot->log->listing.diagnostics = catalog->file->diagnostics;
	}
	return slot->log;
}

static struct jit_log *read_log(const struct jit_catalog *catalog, struct jit_log *log)
{
	task_wait_helping(catalog->workers, &log->reading);
	return log;
}

void jit_catalog_prefetch_dump(void *context, const struct perf_mmap *map)
{
	struct jit_catalog *catalog = context;

	if (!is_marker_by_name(map))
		return;

	SCOPED_FREE char *path = path_without_deleted_mark(map->path);
	SCOPED(strings) candidates = { 0 };

	jit_paths_of(catalog->search, map->pid, path, &candidates);
	if (candidates.count)
		task_submit(catalog->workers,
			    &log_at(catalog, candidates.items[0], false)->reading);
}

/*
 * Reports a missing file that may be in a directory which this user cannot enter. Returns whether
 * it did.
 */
static bool explain_if_hidden(const struct jit_catalog *catalog, const char *path)
{
	struct error err;

	if (catalog->search->is_archive_only || !access(path, F_OK) || errno != EACCES)
		return false;
	fail_errno(&err, path, "open");
	diagnose_error(catalog->file->diagnostics, FINDING_FILE_DENIED, &err);
	return true;
}

static void add_marker(struct jit_catalog *catalog, const struct timed_mmap *mmap)
{
	struct jit_marker *marker = table_get(&catalog->markers, mmap->record);
	SCOPED_FREE char *path = path_without_deleted_mark(mmap->map.path);

	marker->mmap = mmap;
	marker->life = life_at(&catalog->lives, mmap->map.pid, mmap->time);
	jit_paths_of(catalog->search, mmap->map.pid, path, &marker->candidates);
	if (marker->candidates.count)
		marker->log = log_at(catalog, marker->candidates.items[0], false);
	else if (!explain_if_hidden(catalog, path))
		diagnose(catalog->file->diagnostics, FINDING_JIT_MISSING, whole_file(path),
			 "process %d wrote this dump, but it cannot be found", mmap->map.pid);
}

static void choose(struct jit_catalog *catalog, struct jit_marker *marker, size_t choice)
{
	marker->choice = choice;
	marker->log = NULL;
	if (choice < marker->candidates.count)
		marker->log =
			read_log(catalog, log_at(catalog, marker->candidates.items[choice], false));
}

static bool fits_in_time(const struct jit_catalog *catalog, const struct jit_marker *marker)
{
	return marker->log->is_usable && jit_clock_choose(catalog->file, &marker->log->listing,
							  marker->mmap->time) != JIT_CLOCK_NONE;
}

/* A dump from an earlier run can have the same name, above all jit-1.dump. */
static void pass_over_stale(struct jit_catalog *catalog, struct jit_marker *marker)
{
	while (marker->log && !fits_in_time(catalog, marker))
		choose(catalog, marker, marker->choice + 1);
	if (!marker->log)
		choose(catalog, marker, 0);
}

static const struct range_map *memory_of(struct jit_catalog *catalog, int32_t pid)
{
	if (!catalog->memory.count) {
		vector_each(timed, &catalog->file->mmaps)
			range_map_set(&table_get(&catalog->memory, timed->map.pid)->ranges,
				      timed->map.start, perf_mmap_end(&timed->map), timed);
	}
	return &table_get(&catalog->memory, pid)->ranges;
}

static bool has_memory_for(struct jit_catalog *catalog, const struct jit_marker *marker)
{
	const struct jit_listing *listing = &marker->log->listing;

	return listing->codes.count && range_map_get(memory_of(catalog, marker->mmap->map.pid),
						     vector_last(&listing->codes)->addr);
}

static uint64_t time_to_first_load(const struct jit_marker *marker)
{
	const struct jit_listing *listing = &marker->log->listing;

	/* A load before the marker wraps to a huge number, and so is the worst fit. */
	return listing->codes.count ? listing->codes.items[0].time - marker->mmap->time : 0;
}

/*
 * For two markers with a reused pid: whether the dump's last load came before the process of
 * `later` began.
 */
static bool ends_before(const struct jit_catalog *catalog, const struct jit_marker *earlier,
			const struct jit_marker *later)
{
	const struct jit_listing *listing = &earlier->log->listing;
	enum jit_clock clock = jit_clock_choose(catalog->file, listing, earlier->mmap->time);

	return listing->codes.count && clock != JIT_CLOCK_NONE &&
	       jit_clock_convert(catalog->file, clock, vector_last(&listing->codes)->time) <
		       later->life;
}

/* Positive if the file that both markers lead to is more likely `a`'s than `b`'s. */
static int compare_claims(struct jit_catalog *catalog, const struct jit_marker *a,
			  const struct jit_marker *b)
{
	uint64_t inode = a->log->inode;

	if (a->mmap->map.pid == b->mmap->map.pid)
		return (a->life < b->life ? ends_before(catalog, a, b)
					  : !ends_before(catalog, b, a))
			       ? 1
			       : -1;

	return compare_u64(a->mmap->map.file.inode == inode, b->mmap->map.file.inode == inode)
		       ?: compare_u64(has_memory_for(catalog, a), has_memory_for(catalog, b))
		       ?: compare_u64(time_to_first_load(b), time_to_first_load(a));
}

static bool announce_one_file(const struct jit_marker *first, const struct jit_marker *second)
{
	const struct perf_mmap *a = &first->mmap->map, *b = &second->mmap->map;

	if (a->pid == b->pid)
		return first->life == second->life;
	return !strcmp(a->path, b->path) && a->file.inode == b->file.inode &&
	       a->file.major == b->file.major && a->file.minor == b->file.minor;
}

static void give_way(struct jit_catalog *catalog, struct jit_marker *marker)
{
	const struct jit_log *log = marker->log;

	choose(catalog, marker, marker->choice + 1);
	if (!marker->log)
		diagnose(catalog->file->diagnostics, FINDING_JIT_NOT_ITS_OWN, whole_file(log->path),
			 "process %d wrote another dump of this name", marker->mmap->map.pid);
}

/* Two containers can both have written jit-1.dump. Returns whether a choice changed. */
static bool assign_dumps(struct jit_catalog *catalog)
{
	VECTOR(struct jit_marker *) holders = { 0 };
	bool changed = false;

	vector_each(marker, &catalog->markers) {
		struct jit_log *log = marker->log;
		struct jit_marker *holder = log ? *vector_slot(&holders, log->id) : NULL;

		if (log && !holder)
			holders.items[log->id] = marker;
		if (!holder || announce_one_file(holder, marker))
			continue;

		int order = compare_claims(catalog, marker, holder);
		bool holder_has_more = holder->choice + 1 < holder->candidates.count;
		bool marker_has_more = marker->choice + 1 < marker->candidates.count;

		/* On a tie, a marker that has another candidate file moves on to that file. */
		if (order > 0 || (!order && holder_has_more)) {
			give_way(catalog, holder);
			holders.items[log->id] = NULL;
		}
		if (order < 0 || (!order && (marker_has_more || !holder_has_more)))
			give_way(catalog, marker);
		changed = true;
	}
	vector_free(&holders);
	return changed;
}

static void note_use(const struct jit_catalog *catalog, enum file_role role, int32_t pid,
		     const char *name, const struct jit_log *log)
{
	locator_use(catalog->locator, (struct used_file){ role, pid, name, log->path,
							  .content = &log->listing.input });
}

void jit_catalog_start(struct jit_catalog *catalog)
{
	SCOPED(sniffer) sniffer = { .search = catalog->search };

	lives_read(&catalog->lives, catalog->file);
	vector_each(timed, &catalog->file->mmaps) {
		if (sniffer_is_marker(&sniffer, &timed->map))
			add_marker(catalog, timed);
	}
	vector_each(slot, &catalog->logs)
		read_log(catalog, slot->log);
	vector_each(marker, &catalog->markers)
		pass_over_stale(catalog, marker);
	while (assign_dumps(catalog))
		continue;
	vector_each(marker, &catalog->markers) {
		if (marker->log && !marker->log->owner_pid)
			marker->log->owner_pid = marker->mmap->map.pid;
		if (marker->log && marker->log->listing.input.name) {
			SCOPED_FREE char *name = path_without_deleted_mark(marker->mmap->map.path);

			note_use(catalog, FILE_DUMP, marker->mmap->map.pid, name, marker->log);
		}
	}
}

struct jit_markers jit_catalog_markers(const struct jit_catalog *catalog)
{
	return (struct jit_markers){ catalog->markers.items, catalog->markers.count };
}

const struct jit_marker *jit_catalog_marker(const struct jit_catalog *catalog,
					    const struct perf_record *record)
{
	return table_find(&catalog->markers, record_key_of(record));
}

struct jit_log *jit_catalog_log(struct jit_catalog *catalog, size_t id)
{
	pthread_mutex_lock(&catalog->lock);

	struct jit_log *log = id < catalog->logs.count ? catalog->logs.items[id].log : NULL;

	pthread_mutex_unlock(&catalog->lock);
	return log;
}

void jit_catalog_free(struct jit_catalog *catalog)
{
	if (!catalog)
		return;
	vector_each(slot, &catalog->logs) {
		jit_listing_free(&slot->log->listing);
		range_map_free(&slot->log->coverage);
		free(slot->log->path);
		free(slot->log);
	}
	vector_each(marker, &catalog->markers)
		strings_free(&marker->candidates);
	vector_each(memory, &catalog->memory)
		range_map_free(&memory->ranges);
	lives_free(&catalog->lives);
	table_free(&catalog->memory);
	table_free(&catalog->logs);
	table_free(&catalog->markers);
	free(catalog);
}

struct jit_log *jit_catalog_dump_for(const struct jit_catalog *catalog,
				     const struct perf_record *record)
{
	const struct jit_marker *marker = table_find(&catalog->markers, record_key_of(record));

	return marker && marker->log && marker->log->is_usable ? marker->log : NULL;
}

bool jit_catalog_has_resolved(const struct jit_catalog *catalog, const struct perf_record *record)
{
	const struct jit_marker *marker = table_find(&catalog->markers, record_key_of(record));

	return marker && (marker->log ? marker->log->is_usable : marker->candidates.count);
}

static bool is_older_than(const struct jit_catalog *catalog, const struct jit_log *log,
			  uint64_t life)
{
	const uint64_t slack = 5 * NS_PER_SECOND; /* some file systems round their times */
	struct stat status;
	uint64_t offset;

	return life && perf_feature_wall_clock_offset(catalog->file, &offset) &&
	       !stat(log->path, &status) &&
	       (uint64_t)status.st_mtime * NS_PER_SECOND + slack < life + offset;
}

/* False if the map was most likely written by another process that had the same pid. */
static bool may_use_map(const struct jit_catalog *catalog, const struct jit_log *log, int32_t pid,
			uint64_t time)
{
	uint64_t life = life_at(&catalog->lives, pid, time);
	enum authorship authorship = life_authorship(&catalog->lives, pid, life);

	if (authorship == AUTHOR_OTHER)
		return false;
	if (authorship != AUTHOR_SOLE)
		diagnose(catalog->file->diagnostics, FINDING_JIT_PID_REUSED, whole_file(log->path),
			 "several programs had pid %d, and the map is taken for the last one's",
			 pid);
	else if (is_older_than(catalog, log, life))
		diagnose(catalog->file->diagnostics, FINDING_JIT_PID_REUSED, whole_file(log->path),
			 "it was written before process %d began, so its names may be another's",
			 pid);
	return authorship != AUTHOR_OVERWRITTEN;
}

static struct jit_log *find_map(struct jit_catalog *catalog, int32_t pid, uint64_t time,
				const struct jit_log *dump)
{
	SCOPED(strings) candidates = { 0 };

	jit_paths_of_map(catalog->search, pid, dump, &candidates);
	vector_each(candidate, &candidates) {
		struct jit_log *log = log_at(catalog, *candidate, true);

		task_wait(catalog->workers, &log->reading);

		if (!log->is_usable)
			continue;
		note_use(catalog, FILE_PERF_MAP, pid, NULL, log);
		if (!may_use_map(catalog, log, pid, time))
			return NULL;
		log->owner_pid = log->owner_pid ?: pid;
		return log;
	}
	return NULL;
}

struct jit_log *jit_catalog_find_map(struct jit_catalog *catalog, struct map_search *search)
{
	if (search->is_done)
		return search->log;
	pthread_mutex_lock(&catalog->lock);
	if (!search->is_done)
		search->log = find_map(catalog, search->pid, search->time, search->dump);
	search->is_done = true;
	pthread_mutex_unlock(&catalog->lock);
	return search->log;
}
