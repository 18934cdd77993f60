// SPDX-License-Identifier: GPL-2.0-only
#include "util/object/find_binary.h"

#include <errno.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "format/io/path.h"
#include "util/elf/plt.h"

#define DELETED " (deleted)"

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
	size_t length =
		strlen(object->path) - (ends_with(object->path, DELETED) ? strlen(DELETED) : 0);

	return must_format("%s%.*s", object->objects->search->symfs, (int)length, object->path);
}

static void read_layout(struct object_file *file, const struct binary *elf)
{
	GElf_Phdr segment;
	GElf_Shdr header;

	for (int i = 0; gelf_getphdr(elf->elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD)
			vector_push(&file->segments,
				    (struct segment){ segment.p_offset, segment.p_filesz,
						      segment.p_vaddr });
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
		file->text = (struct segment){ header.sh_offset, header.sh_size, header.sh_addr };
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

/* The first failure is kept, but a wrong build says more than any other. */
static void note_failure(struct object_file *file, const struct error *err)
{
	if (file->failure && (file->failure->finding || !err->finding))
		return;
	file->failure = file->failure ?: must_alloc(sizeof(*err));
	*file->failure = *err;
}

/* All that is left to go by when the recording has no id. */
static bool is_replaced(const struct object *object, const struct binary *elf)
{
	const struct file_identity *was = &object->mapping.file;
	unsigned long generation = 0;

	vector_each(path, &object->objects->search->replaced) {
		if (!strcmp(*path, object->path))
			return true;
	}
	if (*object->objects->search->symfs || !was->inode ||
	    makedev(was->major, was->minor) != elf->status.st_dev)
		return false;
	return was->inode != elf->status.st_ino ||
	       (was->generation && !ioctl(elf->fd, FS_IOC_GETVERSION, &generation) &&
		(uint32_t)generation != (uint32_t)was->generation);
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
	file->is_replaced = object->kind->traits.is_program_file && !object->recorded_id.size &&
			    is_replaced(object, &elf);
	file->entry = elf.header.e_entry;
	file->path = must_strdup(path);
	file->build_id = id;
	file->id_text = note_text(binary_build_id_note(&elf));
	file->has_dwarf = binary_has_dwarf(&elf);
	read_layout(file, &elf);
	read_debuglink(file, &elf);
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
		paths_add_by_id(paths, search->cache, *id, cached_as);
		paths_add_by_id(paths, search->cache, *id, "");
		vector_each(root, &roots)
			paths_add_by_id(paths, *root, *id, "");
	}
	vector_each(directory, &search->debug_dirs)
		strings_add(paths, "%s/%s", *directory, path_name(object->path));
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
