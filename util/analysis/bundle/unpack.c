// SPDX-License-Identifier: GPL-2.0-only
/* Unpacks what `pjit archive` wrote. */
#include <jansson.h>
#include <unistd.h>

#include "format/base/limits.h"
#include "format/io/libarchive.h"
#include "format/io/path.h"
#include "format/io/progress.h"
#include "format/io/temporary.h"
#include "util/analysis/bundle/members.h"

static la_ssize_t read_block(struct archive *archive, void *unpacker, const void **bytes)
{
	struct unpacker *u = unpacker;
	ZSTD_inBuffer *in = &u->compressed;
	ZSTD_outBuffer out = { u->block, CHUNK_SIZE, 0 };

	(void)archive;
	while (!out.pos && !u->damage && (in->pos < in->size || !u->is_at_frame_end)) {
		size_t from = in->pos, result = ZSTD_decompressStream(u->zstd, &out, in);

		u->is_at_frame_end = !result;
		if (ZSTD_isError(result))
			u->damage = ZSTD_getErrorName(result);
		else if (result && !out.pos && in->pos == in->size)
			u->damage = "it is cut short";
		window_touch(&u->window, u->input, u->input->data + from, in->pos - from);
	}
	progress_post("unpacking", in->pos, in->size);
	*bytes = u->block;
	return u->damage ? ARCHIVE_FATAL : (la_ssize_t)out.pos;
}

static bool read_manifest(const struct unpacker *u, struct search *search, struct error *err)
{
	SCOPED_FREE char *path = path_join(u->directory, MEMBER_MANIFEST);
	struct place place = whole_file(u->input->name);
	struct stat status;
	json_auto_t *manifest = !stat(path, &status) && (size_t)status.st_size <= LARGEST_MANIFEST
					? json_load_file(path, 0, NULL)
					: NULL;
	const char *format = json_string_value(json_object_get(manifest, "format"));
	json_int_t version = json_integer_value(json_object_get(manifest, "version"));
	json_t *replaced = json_object_get(manifest, "replaced");

	if (!format || strcmp(format, BUNDLE_FORMAT) != 0)
		return fail_at(err, FINDING_ARCHIVE, place,
			       "it does not begin with the " MEMBER_MANIFEST " of `pjit archive`");
	if (version != BUNDLE_VERSION)
		return fail_at(
			err, FINDING_NONE, place,
			"the archive has version %lld, and this pjit reads %d; use a newer one",
			(long long)version, BUNDLE_VERSION);
	for (size_t i = 0; i < json_array_size(replaced); i++)
		strings_add(&search->replaced, "%s",
			    json_string_value(json_array_get(replaced, i)) ?: "");
	return true;
}

/* The checksum comes after the end of the tar. */
static bool read_to_checksum(struct unpacker *u, struct error *err)
{
	const void *bytes;

	for (la_ssize_t size; (size = read_block(NULL, u, &bytes));) {
		if (size < 0)
			return unpacker_fail(u, err);
	}
	return true;
}

static bool unpack_all(struct unpacker *u, struct search *search, struct error *err)
{
	struct archive_entry *entry;
	bool has_manifest = false;

	if (libarchive.read_support_format_tar(u->reader) ||
	    libarchive.read_open(u->reader, u, NULL, read_block, NULL))
		return unpacker_fail(u, err);
	for (int status;
	     (status = libarchive.read_next_header(u->reader, &entry)) != ARCHIVE_EOF;) {
		/* It warns of a name that is not in the locale's encoding. */
		if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
			return unpacker_fail(u, err);
		if (!unpacker_spend(u, ENTRY_COST, err))
			return false;
		if (libarchive.entry_filetype(entry) == AE_IFDIR)
			continue;
		if (!unpack_member(u, entry, err) ||
		    (!has_manifest && !read_manifest(u, search, err)))
			return false;
		has_manifest = true;
	}
	return read_to_checksum(u, err) && (has_manifest || read_manifest(u, search, err));
}

static const char *member_path(struct unpacked_bundle *archive, const char *name)
{
	strings_add(&archive->paths, "%s/%s", archive->directory, name);
	return *vector_last(&archive->paths);
}

static const char *member_if_there(struct unpacked_bundle *archive, const char *name)
{
	const char *path = member_path(archive, name);

	return access(path, F_OK) ? NULL : path;
}

static void confine_to_archive(struct unpacked_bundle *archive, struct search *search)
{
	search->is_archive_only = true;
	search->archive = search->recording;
	search->recording = member_path(archive, MEMBER_RECORDING);
	/* With the slash, as not every recorded path has one. */
	search->symfs = member_path(archive, MEMBER_ROOT "/");
	search->cache = member_path(archive, MEMBER_CACHE);
	search->kallsyms = search->kallsyms ?: member_if_there(archive, MEMBER_KALLSYMS);
	search->vmlinux = search->vmlinux ?: member_if_there(archive, MEMBER_VMLINUX);
	strings_add(&search->jit_dirs, "%s/" MEMBER_JIT, archive->directory);
}

bool bundle_unpack(struct unpacked_bundle *archive, const struct input *input,
		   struct search *search, struct error *err)
{
	SCOPED_FREE char *prefix = path_join(temporary_root(), "pjit");

	archive->name = must_strdup(input->name);
	if (!libarchive_load(err))
		return false;
	archive->directory = temporary_directory(prefix, err);
	if (!archive->directory)
		return false;

	SCOPED(unpacker) u = { .input = input,
			       .directory = archive->directory,
			       .reader = libarchive.read_new(),
			       .zstd = ZSTD_createDStream(),
			       .compressed = { input->data, input->size, 0 },
			       .block = must_alloc(CHUNK_SIZE),
			       .chunk = must_alloc(CHUNK_SIZE) };

	if (!u.reader || !u.zstd)
		memory_exhausted();
	if (!unpack_all(&u, search, err))
		return false;
	confine_to_archive(archive, search);
	return true;
}

void unpacked_bundle_free(struct unpacked_bundle *archive)
{
	temporary_remove(archive->directory);
	temporary_remove(archive->cache);
	strings_free(&archive->paths);
	free(archive->name);
	*archive = (struct unpacked_bundle){ 0 };
}
