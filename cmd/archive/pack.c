// SPDX-License-Identifier: GPL-2.0-only
/* zstd is driven here, not by libarchive, whose filter writes no checksum before 3.7. */
#include <zstd.h>

#include "cmd/archive/plan.h"
#include "format/base/limits.h"
#include "format/io/libarchive.h"
#include "format/io/progress.h"

struct packer {
	struct archive *tar;
	ZSTD_CStream *zstd;
	struct output *out;
	uint64_t packed;
	uint64_t entries; /* files and directories; at least as many as there will be */
};

static void packer_free(struct packer *packer)
{
	libarchive.write_fail(packer->tar); /* or it would finish an archive that has failed */
	libarchive.write_free(packer->tar);
	ZSTD_freeCStream(packer->zstd);
}

static void compress(struct packer *packer, const void *bytes, size_t size, ZSTD_EndDirective end)
{
	struct buffer *b = &packer->out->buffer;
	ZSTD_inBuffer in = { bytes, size, 0 };
	size_t pending;

	do {
		size_t room = ZSTD_CStreamOutSize();
		ZSTD_outBuffer out = { buffer_extend(b, room), room, 0 };

		pending = ZSTD_compressStream2(packer->zstd, &out, &in, end);
		if (ZSTD_isError(pending))
			memory_exhausted();
		b->size -= room - out.pos;
		output_drain(packer->out);
	} while (in.pos < in.size || (end == ZSTD_e_end && pending));
}

static la_ssize_t write_block(struct archive *archive, void *packer, const void *bytes, size_t size)
{
	(void)archive;
	compress(packer, bytes, size, ZSTD_e_continue);
	return (la_ssize_t)size;
}

static bool fail_to_pack(const struct packer *packer, struct error *err)
{
	return fail_at(err, FINDING_NONE, whole_file(packer->out->name), "cannot pack: %s",
		       libarchive.error_string(packer->tar) ?: "libarchive gives no reason");
}

static bool put_header(struct packer *packer, const struct bundle_member *member, size_t size,
		       struct error *err)
{
	struct archive_entry *entry = libarchive.entry_new();

	if (!entry)
		memory_exhausted();
	for (const char *part = member->name; part; part = strchr(part + 1, '/'))
		packer->entries++;
	libarchive.entry_copy_pathname(entry, member->name);
	libarchive.entry_set_mode(entry, AE_IFREG | MODE_PRIVATE);
	libarchive.entry_set_size(entry, (la_int64_t)size);
	if (member->link)
		libarchive.entry_copy_hardlink(entry, member->link);

	int status = libarchive.write_header(packer->tar, entry);

	libarchive.entry_free(entry);
	return status == ARCHIVE_OK || fail_to_pack(packer, err);
}

static bool put_member(struct packer *packer, const struct bundle_member *member, struct error *err)
{
	SCOPED(input) own = { 0 };
	const struct input *input = member->input ?: &own;
	struct window window = { 0 };

	if (member->link)
		return put_header(packer, member, 0, err);
	if ((!member->input && !input_open(&own, member->path, err)) ||
	    !put_header(packer, member, input->size, err))
		return false;
	for (struct cursor rest = input_cursor(input, false); rest.left;) {
		struct cursor chunk = cursor_take(&rest, min_u64(rest.left, MIB));

		window_touch(&window, input, chunk.data, chunk.left);
		if (libarchive.write_data(packer->tar, chunk.data, chunk.left) !=
		    (la_ssize_t)chunk.left)
			return fail_to_pack(packer, err);
		if (!output_check(packer->out, err))
			return false;
		progress_post("packing", packer->packed += chunk.left, 0);
	}
	window_release(&window);
	return true;
}

/* A reader refuses what expands too far. zstd skips these frames, which only add to the size. */
static void add_padding(struct packer *packer)
{
	struct buffer *b = &packer->out->buffer;
	uint64_t cost = packer->packed + packer->entries * ENTRY_COST;
	const uint32_t size = 4096;

	b->swap = HOST_IS_BIG_ENDIAN;
	while (cost > limit_expansion(output_position(packer->out))) {
		buffer_u32(b, ZSTD_MAGIC_SKIPPABLE_START);
		buffer_u32(b, size);
		buffer_zeros(b, size);
		output_drain(packer->out);
	}
}

bool bundle_pack(const struct bundle_plan *plan, struct output *out, struct error *err)
{
	if (!libarchive_load(err))
		return false;

	SCOPED(packer) packer = { libarchive.write_new(), ZSTD_createCStream(), .out = out };

	if (!packer.tar || !packer.zstd)
		memory_exhausted();
	ZSTD_CCtx_setParameter(packer.zstd, ZSTD_c_checksumFlag, 1);
	/* GNU's format takes names of any length and any bytes. */
	if (libarchive.write_set_format_gnutar(packer.tar) ||
	    libarchive.write_open(packer.tar, &packer, NULL, write_block, NULL))
		return fail_to_pack(&packer, err);
	vector_each(member, &plan->members) {
		if (!put_member(&packer, member, err))
			return false;
	}
	if (libarchive.write_close(packer.tar))
		return fail_to_pack(&packer, err);
	compress(&packer, NULL, 0, ZSTD_e_end);
	add_padding(&packer);
	return true;
}
