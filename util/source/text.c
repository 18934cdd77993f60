// SPDX-License-Identifier: GPL-2.0-only
#include "util/source/text.h"

#include <unistd.h>

#include "format/io/path.h"
#include "format/sourcemap/script.h"
#include "format/sourcemap/url.h"
#include "util/locate/debuginfod.h"

/* Compilers end a line at LF, CRLF or a lone CR. JavaScript has two more line breaks. */
static void split_lines(struct source_text *text, struct cursor bytes, bool is_script)
{
	skip_byte_order_mark(&bytes);
	while (bytes.left) {
		struct cursor rest = bytes;

		while (rest.left &&
		       !(line_break_size(rest) && (is_script || byte_at(rest, 0) < 0x80)))
			cursor_skip(&rest, 1);
		vector_push(&text->lines, cursor_take(&bytes, bytes.left - rest.left));
		cursor_skip(&bytes, line_break_size(bytes));
	}
}

static bool is_script(const char *path)
{
	static const char *const endings[] = { ".js", ".mjs", ".cjs", ".jsx",
					       ".ts", ".mts", ".cts", ".tsx" };

	for (size_t i = 0; i < ARRAY_SIZE(endings); i++) {
		if (ends_with(path, endings[i]))
			return true;
	}
	return false;
}

/* A binary file, or one in UTF-16, soon has a NUL. */
static bool is_text(const struct input *input)
{
	return input->size <= LARGEST_SCRIPT && !memchr(input->data, 0, min_u64(input->size, 4096));
}

static bool read_text(struct source_text *text, struct locator *locator, const char *path,
		      enum source_origin origin)
{
	struct error ignored;
	struct stat status;
	int fd = locator_open(locator, path, &status, &ignored);

	if (fd < 0)
		return false;
	bool ok = input_map(&text->input, path, fd, status.st_size, &ignored);

	close(fd);
	if (!ok || !is_text(&text->input)) {
		input_free(&text->input);
		return false;
	}
	text->origin = origin;
	if (origin != SOURCE_FETCHED)
		text->modified = status.st_mtim;
	return true;
}

/* "/build/app/src/a.c" may be DIR/build/app/src/a.c, DIR/app/src/a.c, DIR/src/a.c or DIR/a.c. */
static bool read_from_directories(struct source_text *text, struct locator *locator,
				  const char *rooted)
{
	for (const char *end = rooted; end; end = strchr(end + 1, '/')) {
		vector_each(directory, &locator_search(locator)->source_dirs) {
			SCOPED_FREE char *path = path_join(*directory, end);

			if (read_text(text, locator, path, SOURCE_IN_DIRECTORY))
				return true;
		}
	}
	return false;
}

static bool read_from_anywhere(struct source_text *text, struct locator *locator, const char *path,
			       const char *rooted, const struct source_request *request)
{
	const struct search *search = locator_search(locator);
	SCOPED_FREE char *below = path_join(search->symfs, rooted);

	if ((*search->symfs && read_text(text, locator, below, SOURCE_AS_RECORDED)) ||
	    (!search->is_sealed && read_text(text, locator, path, SOURCE_AS_RECORDED)) ||
	    read_from_directories(text, locator, rooted))
		return true;

	SCOPED_FREE char *fetched = request->build_id
					    ? debuginfod_fetch_source(search, request->diagnostics,
								      request->build_id, path)
					    : NULL;

	return fetched && read_text(text, locator, fetched, SOURCE_FETCHED);
}

/* An archive keeps no times. Its manifest lists the sources that were newer when it was packed. */
static bool is_newer(const struct source_text *text, const struct search *search,
		     const char *rooted, const char *compiled)
{
	struct stat status;

	vector_each(listed, &search->replaced) {
		if (text->origin == SOURCE_AS_RECORDED && !strcmp(*listed, rooted))
			return true;
	}
	if (search->is_sealed || !compiled || stat(compiled, &status))
		return false;
	return text->modified.tv_sec != status.st_mtim.tv_sec
		       ? text->modified.tv_sec > status.st_mtim.tv_sec
		       : text->modified.tv_nsec > status.st_mtim.tv_nsec;
}

bool source_text_find(struct source_text *text, struct locator *locator,
		      struct source_request request)
{
	struct cursor content;

	*text = (struct source_text){ .origin = SOURCE_IN_MAP };
	if (request.maps && source_maps_content(request.maps, request.file, &content)) {
		split_lines(text, content, true);
		return true;
	}
	SCOPED_FREE char *decoded =
		starts_with(request.file, "file:") ? script_path(request.file) : NULL;
	const char *path = decoded ?: request.file;
	SCOPED_FREE char *rooted = rooted_path(path);

	if (!read_from_anywhere(text, locator, path, rooted, &request))
		return false;

	/* If the file at the recorded path has changed, prefer a copy in a --source-dir. */
	const struct search *search = locator_search(locator);
	bool is_stale = is_newer(text, search, rooted, request.compiled);
	struct source_text named = { 0 };

	if (is_stale && text->origin == SOURCE_AS_RECORDED &&
	    read_from_directories(&named, locator, rooted)) {
		source_text_free(text);
		*text = named;
		is_stale = is_newer(text, search, rooted, request.compiled);
	}
	split_lines(text, input_cursor(&text->input, false), is_script(path));

	text->is_stale = is_stale;
	if (is_stale)
		diagnose(request.diagnostics, FINDING_SOURCE_CHANGED, whole_file(text->input.name),
			 "it is newer than %s", path_name(request.compiled ?: "its code"));
	locator_use(locator, (struct used_file){ .role = FILE_SOURCE,
						 .is_replaced = is_stale,
						 .name = rooted,
						 .path = text->input.name });
	return true;
}

void source_text_free(struct source_text *text)
{
	vector_free(&text->lines);
	input_free(&text->input);
}
