// SPDX-License-Identifier: GPL-2.0-only
/* Sets a recording up for perf. It changes as few bytes as it can, as a change may hide a fault. */
#include "cmd/compare/perf_run.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "cmd/reduce/reduce.h"
#include "format/io/output.h"
#include "format/io/path.h"
#include "format/io/temporary.h"
#include "format/jit/dump.h"

#define COPY "perf.data"

static bool link_to(const struct perf_workdir *workdir, const char *name, const char *target,
		    struct error *err)
{
	SCOPED_FREE char *path = path_join(workdir->directory, name);
	SCOPED_FREE char *parent = path_directory(path);
	SCOPED_FREE char *absolute = realpath(target, NULL);

	if (!absolute)
		return true;
	temporary_lock();
	mkdir(parent, 0700); /* if this fails, so does the next step */

	bool ok = !symlink(absolute, path) || errno == EEXIST || fail_errno(err, path, "create");

	temporary_unlock();
	return ok;
}

/* Whether perf or pjit may write a file of this name in the work directory. Such a name must not be
 * a link, or the write would change the link's target. */
static bool may_be_written(const char *name)
{
	return *name == '.' || starts_with(name, "jitted-") || ends_with(name, ".data");
}

bool workdir_add_local_files(const struct perf_workdir *workdir, const struct perf_file *file,
			     struct error *err)
{
	SCOPED_FREE char *directory = path_directory(workdir->search->recording);

	if (workdir->search->is_archive_only || *workdir->search->symfs)
		return true;
	vector_each(timed, &file->mmaps) {
		const char *path = timed->map.path, *name = path_name(path);

		if (!starts_with(path, "./") || name != path + strlen("./") || !*name ||
		    may_be_written(name))
			continue;

		SCOPED_FREE char *target = path_join(directory, name);

		if (!link_to(workdir, name, target, err))
			return false;
	}
	return true;
}

bool workdir_add_symfs(const struct perf_workdir *workdir, struct error *err)
{
	const struct search *search = workdir->search;
	DIR *root = *search->symfs ? opendir(search->symfs) : NULL;
	bool ok = !root || !search->cache || link_to(workdir, ".debug", search->cache, err);

	for (const struct dirent *entry; root && ok && (entry = readdir(root));) {
		SCOPED_FREE char *target = path_join(search->symfs, entry->d_name);

		if (!may_be_written(entry->d_name))
			ok = link_to(workdir, entry->d_name, target, err);
	}
	if (root)
		closedir(root);
	return ok;
}

/* Each dump gets a directory of its own. The marker of a missing dump no longer announces it. */
static char *new_path_of(const struct jit_marker *marker)
{
	if (!marker->log)
		return must_strdup("./gone");
	return must_format("%" PRIu32 "/%s", marker->log->id, path_name(marker->mmap->map.path));
}

/* Where the marker's path is in the stored file; 0 if it is not, as in a compressed record. */
static uint64_t offset_of_path(const struct perf_file *file, const struct jit_marker *marker)
{
	const struct input *stored = file->inputs.items[0];
	uint64_t offset = marker->mmap->record.offset - stored->origin;
	struct cursor rest = cursor_from(input_cursor(stored, file->swap), offset);
	struct perf_record record = { .input = stored };
	struct perf_mmap map;

	if (record_frame(&rest, &record) != FRAMING_OK ||
	    record_key_of(&record).input != marker->mmap->record.input ||
	    (record.type != RECORD_MMAP && record.type != RECORD_MMAP2) ||
	    !perf_mmap_parse(&record, &map) || strcmp(map.path, marker->mmap->map.path) != 0)
		return 0;
	return (const uint8_t *)map.path - stored->data;
}

static bool can_patch(const struct perf_file *file, struct jit_markers markers)
{
	vector_each(marker, &markers) {
		const char *path = marker->mmap->map.path;
		SCOPED_FREE char *new_path = new_path_of(marker);

		if (file->is_directory || !offset_of_path(file, marker) ||
		    strlen(new_path) >= align_up(strlen(path) + 1, 8))
			return false;
	}
	return true;
}

static bool copy_patched(const struct perf_workdir *workdir, const struct perf_file *file,
			 struct jit_markers markers, struct error *err)
{
	const struct input *stored = file->inputs.items[0];
	SCOPED_FREE char *path = path_join(workdir->directory, COPY);
	SCOPED(output) out = { 0 };
	struct window window = { 0 };

	if (!output_open(&out, path, MODE_PRIVATE, err))
		return false;
	for (struct cursor rest = input_cursor(stored, false); rest.left;) {
		struct cursor chunk = cursor_take(&rest, min_u64(rest.left, MIB));

		window_touch(&window, stored, chunk.data, chunk.left);
		output_write(&out, chunk.data, chunk.left);
	}
	window_release(&window);
	for (size_t i = 0; workdir->has_dumps && i < markers.count; i++) {
		const struct jit_marker *marker = &markers.items[i];
		SCOPED_FREE char *new_path = new_path_of(marker);

		output_patch(&out, offset_of_path(file, marker), new_path, strlen(new_path) + 1);
		if (marker->log && !link_to(workdir, new_path, marker->log->path, err))
			return false;
	}
	return output_commit(&out, err);
}

bool workdir_add_recording(struct perf_workdir *workdir, struct perf_file *file,
			   struct jit_markers markers, struct error *err)
{
	const char *path = workdir->search->recording;
	struct stat status;

	if (!workdir->has_dumps && strcmp(path, "-") != 0 && !stat(path, &status) &&
	    (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode))) {
		workdir->recording = realpath(path, NULL);
		return workdir->recording || fail_errno(err, path, "find");
	}
	workdir->recording = must_strdup(COPY);
	if (!workdir->has_dumps || can_patch(file, markers))
		return copy_patched(workdir, file, markers, err);
	return reduce_copy_whole(file, workdir->search, workdir->directory, ".", err);
}
