// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbols/object/find_binary.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "format/io/path.h"
#include "format/perf/features.h"
#include "util/symbols/elf/plt.h"

void build_id_spellings(const struct build_id *id, struct strings *spellings)
{
	char text[BUILD_ID_TEXT_SIZE];

	build_id_text(id, text);
	for (size_t size = id->size; size; size -= min_u64(size, 4)) {
		if (!cursor_is_zeros(cursor_over(id->bytes + size, id->size - size, false)))
			break;
		strings_add(spellings, "%.*s", (int)(2 * size), text);
	}
}

char *object_recorded_path(const struct object *object)
{
	const struct search *search = object->objects->search;
	SCOPED_FREE char *path = path_without_deleted_mark(object->path);

	/* The kernel writes no such path. `pjit reduce` does, for a file beside the recording. */
	if (starts_with(path, "./")) {
		SCOPED_FREE char *directory = path_directory(search->recording);

		return path_join(directory, path + 2);
	}
	return must_format("%s%s", search->symfs, path);
}

char *inode_name(const struct object *object)
{
	const struct file_identity *file = &object->mapping.file;

	return must_format(".inode/%" PRIu64 "-%" PRIu64 "/%s", file->inode, file->generation,
			   path_name(object->path));
}

static void read_layout(struct object_file *file, const struct binary *elf)
{
	GElf_Phdr segment;
	GElf_Shdr header;

	for (int i = 0; gelf_getphdr(elf->elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD)
			vector_push(&file->segments,
				    (struct segment){ segment.p_offset, segment.p_filesz,
						      segment.p_vaddr, segment.p_memsz,
						      segment.p_flags & PF_X });
	}
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf->elf, section));) {
		const char *name =
			gelf_getshdr(section, &header) ? binary_section_name(elf, &header) : "";

		if (is_plt_section(name))
			vector_push(&file->plts,
				    (struct addr_range){ header.sh_addr,
							 header.sh_addr + header.sh_size });
		if (strcmp(name, ".text") != 0)
			continue;
		file->text = (struct segment){ header.sh_offset, header.sh_size, header.sh_addr,
					       header.sh_size, true };
		/* Old perfs wrote images without a program header. */
		if (!file->segments.count)
			vector_push(&file->segments, file->text);
	}
}

static void read_debuglink(struct object_file *file, const struct binary *elf)
{
	struct cursor whole =
		binary_section_bytes(elf, binary_section(elf, ".gnu_debuglink", NULL));
	struct cursor c = whole;
	const char *name = cursor_string(&c);

	c = cursor_from(whole, align_up(strlen(name) + 1, 4));
	file->debuglink_crc = cursor_u32(&c);
	if (!c.overrun && *name)
		file->debuglink = must_strdup(name);
}

/* Which failure to report: that of an unreadable file, then a wrong file, then a missing one. */
static int weight_of(const struct error *err)
{
	return is_unreadable(err) ? 2 : err->finding != FINDING_NONE;
}

static void note_failure(struct object_file *file, const struct error *err)
{
	/*
	 * A directory that cannot be entered hides the recorded path, but may hold no copy at all.
	 * So a later failure replaces an earlier one only if its file exists.
	 */
	if (file->failure &&
	    (weight_of(err) <= weight_of(file->failure) || access(err->file, F_OK)))
		return;
	file->failure = file->failure ?: must_alloc(sizeof(*err));
	*file->failure = *err;
}

static bool has_mapped_inode(const struct object *object, const struct binary *elf)
{
	const struct file_identity *was = &object->mapping.file;
	unsigned long generation = 0;

	return was->inode == elf->key.inode &&
	       (!was->generation || ioctl(elf->fd, FS_IOC_GETVERSION, &generation) ||
		(uint32_t)generation == (uint32_t)was->generation);
}

static uint64_t time_written(const struct stat *status)
{
	return (uint64_t)status->st_mtim.tv_sec * NS_PER_SECOND + status->st_mtim.tv_nsec;
}

/* `cp` writes over a file and keeps its inode. */
static bool is_newer_than_recording(const struct objects *objects, const struct binary *elf)
{
	const struct perf_file *file = objects->file;
	struct stat binary, recording;
	uint64_t offset;

	if (fstat(elf->fd, &binary))
		return false;
	if (file->last_time && perf_feature_wall_clock_offset(file, &offset))
		return time_written(&binary) > file->last_time + offset;
	return !stat(objects->search->recording, &recording) && S_ISREG(recording.st_mode) &&
	       time_written(&binary) > time_written(&recording);
}

static bool is_replaced(const struct object *object, const struct binary *elf, const char *path)
{
	const struct file_identity *was = &object->mapping.file;
	SCOPED_FREE char *recorded = object_recorded_path(object);

	if (object->shares_path || object->recorded_id.size)
		return object->shares_path;
	vector_each(listed, &object->objects->search->replaced) {
		if (!strcmp(*listed, object->path))
			return true;
	}
	/* A copy of the file has another inode anyway, so its inode shows nothing. */
	if (*object->objects->search->symfs || strcmp(path, recorded) != 0)
		return false;
	return ends_with(object->path, DELETED_MARK) ||
	       (was->inode && makedev(was->major, was->minor) == elf->key.device &&
		(!has_mapped_inode(object, elf) || is_newer_than_recording(object->objects, elf)));
}

static void adopt(struct object_file *file, const struct binary *elf, const char *path)
{
	file->entry = elf->header.e_entry;
	file->path = must_strdup(path);
	file->build_id = binary_build_id(elf);
	file->id_text = note_text(binary_build_id_note(elf));
	file->has_dwarf = binary_has_dwarf(elf);
	read_layout(file, elf);
	vector_shrink(&file->segments);
	read_debuglink(file, elf);
}

bool try_mapped_inode(struct object *object, const char *path)
{
	SCOPED(binary) elf = { 0 };
	struct error err;

	/* In an archive the file's name says which inode it was, so the inode is not checked. */
	if (!binary_open(&elf, object->objects->locator, path, &err) ||
	    (!object->objects->search->is_archive_only && !has_mapped_inode(object, &elf)))
		return false;
	adopt(&object->file, &elf, path);
	object->file.is_mapped_inode = true;
	object->file.is_replaced = !object->objects->search->is_archive_only &&
				   is_newer_than_recording(object->objects, &elf);
	return true;
}

bool try_binary(struct object *object, const char *path)
{
	struct object_file *file = &object->file;
	SCOPED(binary) elf = { 0 };
	struct error err;

	if (!binary_open(&elf, object->objects->locator, path, &err)) {
		note_failure(file, &err);
		return false;
	}

	struct build_id id = binary_build_id(&elf);
	char found[BUILD_ID_TEXT_SIZE], wanted[BUILD_ID_TEXT_SIZE];

	if (object->recorded_id.size && !build_id_matches(&object->recorded_id, &id)) {
		fail_at(&err, FINDING_BUILD_ID_MISMATCH, whole_file(path),
			"its build id is %s, but %s was recorded",
			id.size ? build_id_text(&id, found) : "missing",
			build_id_text(&object->recorded_id, wanted));
		note_failure(file, &err);
		return false;
	}
	file->is_replaced = object->kind->traits.is_program_file && is_replaced(object, &elf, path);
	adopt(file, &elf, path);
	return true;
}

bool try_binaries(struct object *object, const struct strings *paths)
{
	vector_each(path, paths) {
		if (try_binary(object, *path))
			return true;
	}
	return false;
}

void add_recorded_path(const struct object *object, struct strings *paths)
{
	if (object->path[0] != '[')
		vector_push(paths, object_recorded_path(object));
}

void add_paths_by_name(const struct object *object, struct strings *paths)
{
	SCOPED_FREE char *name = path_without_deleted_mark(path_name(object->path));

	vector_each(directory, &object->objects->search->debug_dirs) {
		strings_add(paths, "%s/%s", *directory, name);
		if (starts_with(name, "memfd:"))
			strings_add(paths, "%s/%s", *directory, name + strlen("memfd:"));
	}
}

void add_paths_by_id(const struct object *object, const char *cached_as, struct strings *paths)
{
	const struct search *search = object->objects->search;
	SCOPED(strings) spellings = { 0 };
	SCOPED(strings) roots = { 0 };

	if (!object->recorded_id.size)
		return;
	build_id_spellings(&object->recorded_id, &spellings);
	search_debug_roots(search, &roots);
	vector_each(id, &spellings) {
		/*
		 * perf's cache has a copy for each path, but the link by build id leads to only one
		 * of the copies.
		 */
		if (object->shares_id && search->cache && *object->path == '/')
			strings_add(paths, "%s%s/%s%s", search->cache, object->path, *id,
				    cached_as);
		paths_add_by_id(paths, search->cache, *id, cached_as);
		paths_add_by_id(paths, search->cache, *id, "");
		vector_each(root, &roots)
			paths_add_by_id(paths, *root, *id, "");
	}
	add_paths_by_name(object, paths);
}

bool warn_if_file_may_differ(const struct object *object)
{
	struct diagnostics *diagnostics = object->objects->diagnostics;
	const struct object_file *file = &object->file;

	if (file->is_replaced && object->shares_path)
		diagnose(
			diagnostics, FINDING_OBJECT_REPLACED, whole_file(object->path),
			"several files had this path, and the recording does not tell the build id of each");
	else if (file->is_replaced)
		diagnose(
			diagnostics, FINDING_OBJECT_REPLACED, whole_file(file->path),
			"it was replaced after it was mapped, and the recording has no build id for it");
	else if (file->has_ambiguous_id)
		diagnose(diagnostics, FINDING_BUILD_ID_SHARED, whole_file(object->path),
			 "another file has the same build id, and its names may be that one's");
	return file->is_replaced || file->has_ambiguous_id;
}

void object_file_free(struct object_file *file)
{
	if (file->memory_fd > 0)
		close(file->memory_fd);
	free(file->path);
	free(file->failure);
	free(file->id_text);
	free(file->debuglink);
	vector_free(&file->segments);
	vector_free(&file->plts);
}
