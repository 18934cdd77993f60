// SPDX-License-Identifier: GPL-2.0-only
/* Packs the files of a case into lines for repro.sh. */
#include "cmd/reduce/mail.h"

#include <dirent.h>
#include <resolv.h>

#include "format/io/gzip.h"
#include "format/io/path.h"

#define BLOCK_SIZE 4096
#define SMALLEST_GAP 16 /* blocks of zeros that are skipped, not packed */
#define BYTES_A_LINE 54
#define GZIP_LEVEL 9

static const char unpacker[] =
	"# unpack FILE BLOCK: what lies between the pieces of a file is zeros.\n"
	"unpack() {\n"
	"\tmkdir -p \"$(dirname \"$1\")\" && base64 -d >piece.gz && gzip -df piece.gz &&\n"
	"\t\tdd if=piece of=\"$1\" bs=4096 seek=\"$2\" 2>/dev/null || cannot \"$1 does not unpack\"\n"
	"}\n";

static void put_piece(struct buffer *b, const char *name, size_t block, struct cursor bytes)
{
	SCOPED(buffer) packed = { 0 };
	char line[2 * BYTES_A_LINE];

	buffer_gzip(&packed, bytes.data, bytes.left, GZIP_LEVEL);
	buffer_text(b, "unpack ");
	buffer_shell_word(b, name);
	buffer_printf(b, " %zu <<'END'\n", block);
	for (size_t at = 0; at < packed.size; at += BYTES_A_LINE) {
		b64_ntop(packed.data + at, min_u64(packed.size - at, BYTES_A_LINE), line,
			 sizeof(line));
		buffer_printf(b, "%s\n", line);
	}
	buffer_text(b, "END\n");
}

static void put_file(struct buffer *b, const char *name, struct cursor whole)
{
	size_t blocks = (whole.left + BLOCK_SIZE - 1) / BLOCK_SIZE, first = 0, last = 0;

	/* The first and the last block always go in, as they give the file its size. */
	for (size_t block = 1; block < blocks; block++) {
		if (block + 1 < blocks &&
		    cursor_is_zeros(cursor_slice(whole, block * BLOCK_SIZE, BLOCK_SIZE)))
			continue;
		if (block - last > SMALLEST_GAP) {
			put_piece(b, name, first,
				  cursor_slice(whole, first * BLOCK_SIZE,
					       (last + 1 - first) * BLOCK_SIZE));
			first = block;
		}
		last = block;
	}
	put_piece(b, name, first, cursor_from(whole, first * BLOCK_SIZE));
}

static int is_listed(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

/* `name` is a file or a directory within `root`. */
static bool put_tree(struct buffer *b, const char *root, const char *name, struct error *err)
{
	SCOPED_FREE char *path = path_join(root, name);
	SCOPED_FREE struct dirent **entries = NULL;
	SCOPED(input) input = { 0 };
	int count = scandir(path, &entries, is_listed, alphasort);
	bool ok = true;

	if (count < 0 && (ok = input_open(&input, path, err)))
		put_file(b, name, input_cursor(&input, false));
	for (int i = 0; i < count; i++) {
		SCOPED_FREE char *inner =
			must_format("%s%s%s", name, *name ? "/" : "", entries[i]->d_name);

		ok = ok && put_tree(b, root, inner, err);
		free(entries[i]);
	}
	return ok;
}

bool mail_pack(struct buffer *b, const char *directory, struct error *err)
{
	buffer_text(b, unpacker);
	return put_tree(b, directory, "", err);
}
