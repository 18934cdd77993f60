// SPDX-License-Identifier: GPL-2.0-only
#include "util/dwarf/debug_file.h"

#include <libdeflate.h>
#include <zstd.h>

#include "format/base/limits.h"
#include "format/io/path.h"

#define COMPRESSION_ZSTD 2 /* older elf.h lacks the name */

struct inflation {
	Elf_Scn *section;
	struct cursor packed;
	uint32_t method;
	uint8_t *bytes;
	size_t size;
	bool ok;
};

static bool is_unused(const char *name, enum debug_use use)
{
	if (!starts_with(name, ".debug_") && !starts_with(name, ".zdebug_"))
		return false;
	if (use == USE_FRAMES || ends_with(name, "debug_frame"))
		return use != USE_FRAMES || !ends_with(name, "debug_frame");
	/* These describe variables and macros, and are among the largest. */
	return starts_with(name, ".debug_loc") || starts_with(name, ".debug_mac") ||
	       starts_with(name, ".debug_pub") || starts_with(name, ".debug_gnu_pub") ||
	       !strcmp(name, ".debug_names");
}

void debug_file_hide(Elf_Scn *section)
{
	GElf_Shdr header;

	if (gelf_getshdr(section, &header)) {
		header.sh_type = SHT_NOBITS;
		gelf_update_shdr(section, &header);
	}
}

static void inflate_one(void *context, size_t index)
{
	struct inflation *job = (struct inflation *)context + index;

	if (job->method == COMPRESSION_ZSTD) {
		job->ok = ZSTD_decompress(job->bytes, job->size, job->packed.data,
					  job->packed.left) == job->size;
	} else if (job->method == ELFCOMPRESS_ZLIB) {
		struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();

		if (!inflater)
			memory_exhausted();
		job->ok = libdeflate_zlib_decompress(inflater, job->packed.data, job->packed.left,
						     job->bytes, job->size,
						     NULL) == LIBDEFLATE_SUCCESS;
		libdeflate_free_decompressor(inflater);
	}
}

static bool plan_inflation(struct debug_file *file, Elf_Scn *section, struct inflation *job)
{
	size_t header_size = gelf_fsize(file->elf.elf, ELF_T_CHDR, 1, EV_CURRENT);
	GElf_Chdr header;

	if (!gelf_getchdr(section, &header))
		return false;
	*job = (struct inflation){
		.section = section,
		.method = header.ch_type,
		.size = header.ch_size,
		.packed = cursor_from(binary_section_bytes(&file->elf, section), header_size),
	};
	if (header.ch_size > min_u64(limit_expansion(job->packed.left), LIMIT_DEBUG_SECTION_SIZE))
		return false;
	/* One more byte ends a string that the section leaves open. */
	job->bytes = must_alloc(job->size + 1);
	job->bytes[job->size] = 0;
	vector_push(&file->inflated, job->bytes);
	return true;
}

static bool replace_bytes(Elf_Data *data, const struct inflation *job)
{
	if (!data)
		return false;
	data->d_buf = job->bytes;
	data->d_size = job->size;
	data->d_type = ELF_T_BYTE;
	return true;
}

/* libdw 0.188 takes a section's translated data, and 0.194 its raw data. */
static bool install(const struct inflation *job)
{
	GElf_Shdr header;

	if (!job->ok || !replace_bytes(elf_getdata(job->section, NULL), job) ||
	    !replace_bytes(elf_rawdata(job->section, NULL), job) ||
	    !gelf_getshdr(job->section, &header))
		return false;
	header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
	return gelf_update_shdr(job->section, &header);
}

static int compare_sizes(const void *left, const void *right)
{
	return compare_u64(((const struct inflation *)right)->size,
			   ((const struct inflation *)left)->size);
}

bool debug_file_open(struct debug_file *file, const char *path, enum debug_use use,
		     const struct debug_context *context, struct error *err)
{
	VECTOR(struct inflation) jobs = { 0 };
	struct inflation job;
	GElf_Shdr header;
	bool ok = true;

	if (!binary_open(&file->elf, context->locator, path, err))
		return false;
	for (Elf_Scn *section = NULL; ok && (section = elf_nextscn(file->elf.elf, section));) {
		const char *name = gelf_getshdr(section, &header)
					   ? binary_section_name(&file->elf, &header)
					   : "";

		if (is_unused(name, use))
			debug_file_hide(section);
		else if (starts_with(name, ".debug_") && header.sh_type != SHT_NOBITS &&
			 header.sh_flags & SHF_COMPRESSED &&
			 (ok = plan_inflation(file, section, &job)))
			vector_push(&jobs, job);
	}
	vector_sort(&jobs, compare_sizes);
	workers_for_each(context->workers, jobs.count, inflate_one, jobs.items);
	vector_each(done, &jobs)
		ok = ok && install(done);
	vector_free(&jobs);
	return ok || fail_at(err, FINDING_NONE, whole_file(path),
			     "a compressed debug section is damaged, or of an unknown kind");
}

/* Keeps libdw from opening whatever they name. */
static void hide_supplement_links(const struct binary *file)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		/* libdw takes the name with several prefixes and suffixes. */
		if (gelf_getshdr(section, &header) &&
		    strstr(binary_section_name(file, &header), "gnu_debugaltlink"))
			debug_file_hide(section);
	}
}

bool debug_file_begin(struct debug_file *file, const char *path, struct error *err)
{
	hide_supplement_links(&file->elf);
	/* libdw finds the directory for .dwo files through the descriptor. */
	file->dwarf = dwarf_begin_elf(file->elf.elf, DWARF_C_READ, NULL);
	binary_detach(&file->elf);
	return file->dwarf ||
	       fail_at(err, FINDING_NONE, whole_file(path), "libdw: %s", dwarf_errmsg(-1));
}

void debug_file_free(struct debug_file *file)
{
	dwarf_end(file->dwarf);
	binary_free(&file->elf);
	vector_each(bytes, &file->inflated)
		free(*bytes);
	vector_free(&file->inflated);
	file->dwarf = NULL;
}
