// SPDX-License-Identifier: GPL-2.0-only
/* The call paths under a row, as a debugger would list them, and then its calling functions. */
#include <inttypes.h>

#include "cmd/report/printer.h"
#include "format/io/path.h"
#include "util/symbols/naming/names.h"

/* After the first, a path is shown only if it has this share of its row, in percent. */
#define SMALLEST_PATH 2.0
/* Callers are listed for as long as more than this percentage of the row is unexplained. */
#define MOST_UNEXPLAINED 20.0
/* After this many callers, more are listed only until half of the row is explained. */
#define SHORT_LIST 8
#define PATH_INDENT "               "

/* A JIT name often ends in where the function is defined, which the frame's own line replaces. */
static const char *name_beside_line(struct printer *printer, const struct source *source)
{
	printer->value.size = 0;
	source_put_name(printer->code, source, &printer->value);

	const char *name = buffer_terminated(&printer->value);
	const char *file =
		source->at.file && source->at.line ? strstr(name, source->at.file) : NULL;

	if (file && file != name && file[-1] == ' ')
		printer->value.size = file - 1 - name;
	return buffer_terminated(&printer->value);
}

static void put_source(struct printer *printer, uint32_t frame, const struct source *source)
{
	const struct location *location = code_location(printer->code, frame);
	const struct function *function = code_function_at(printer->code, frame);
	struct buffer *b = printer->b;
	SCOPED(buffer) marks = { 0 };

	style(printer, DIM);
	if (location->marks & MARK_MISSING)
		buffer_printf(b, "%19s", "");
	else
		buffer_printf(b, " 0x%016" PRIx64, location->addr);
	style(printer, PLAIN);
	buffer_u8(b, ' ');
	line_add(printer, "", name_beside_line(printer, source), PIECE_NAME);
	if (source->at.file && (source->at.line || function->key.kind != CODE_JIT)) {
		SCOPED_FREE char *file = path_without_dot_dots(source->at.file);
		SCOPED_FREE char *place =
			source->at.line ? must_format("%s:%" PRIu32, file, source->at.line) : NULL;

		line_add(printer, DIM, " at ", PIECE_FIXED);
		line_add(printer, DIM, place ?: file, PIECE_NAME);
	} else if (function->key.dso) {
		line_add(printer, DIM, " (", PIECE_FIXED);
		line_add(printer, DIM, short_paths_get(printer->short_paths, function->key.dso),
			 PIECE_NAME);
		line_add(printer, DIM, ")", PIECE_FIXED);
	}
	if (source->is_inlined)
		line_add(printer, DIM, " (inlined)", PIECE_FIXED);
	marks_put(location->marks, "()", &marks);
	if (marks.size)
		line_add(printer, DIM, buffer_terminated(&marks), PIECE_FIXED);
	line_end(printer);
}

/* Counts the frames from `frame` on that are the runtime's way from one function of the program to
 * another. */
static size_t count_runtime_frames(const struct printer *printer, const struct call_path *path,
				   const uint32_t *frame)
{
	size_t count = 0, first = frame - path->frames.items;
	bool is_below_program = false;

	for (size_t i = 0; i < first; i++)
		is_below_program |= path->frames.items[i] != RECURSION &&
				    code_function_at(printer->code, path->frames.items[i])->role ==
					    ROLE_PROGRAM;
	while (printer->table->options->folds_platform && is_below_program &&
	       first + count < path->frames.count && frame[count] != RECURSION &&
	       code_function_at(printer->code, frame[count])->role == ROLE_RUNTIME)
		count++;
	return count >= SHORTEST_FOLD ? count : 0;
}

static void put_path(struct printer *printer, const struct call_path *path)
{
	struct buffer *b = printer->b;
	size_t number = 0;

	buffer_text(b, "       ");
	put_share(printer, path->total.period);
	buffer_text(b, "  ");
	vector_each(frame, &path->frames) {
		if (*frame == RECURSION) {
			buffer_printf(b,
				      PATH_INDENT "... recursion, up to %" PRIu32 " more frames\n",
				      path->most_folded);
			continue;
		}

		struct sources sources = code_sources(printer->code, *frame);
		size_t folded = count_runtime_frames(printer, path, frame);

		if (folded) {
			buffer_printf(b, PATH_INDENT "... %zu frames of the runtime\n", folded);
			number += folded;
			frame += folded - 1;
			continue;
		}
		vector_each(source, &sources) {
			buffer_printf(b, "%s#%zu", number ? PATH_INDENT : "", number);
			put_source(printer, *frame, source);
			number++;
		}
	}
	if (path->continues)
		buffer_text(b, PATH_INDENT "...\n");
	else if (stop_is_cut(path->stop) || stop_may_skip(path->stop))
		buffer_printf(b, PATH_INDENT "... %s: %s\n",
			      stop_is_cut(path->stop) ? "cut" : "not whole",
			      stop_reasons[path->stop].cause);
}

static void put_callers(struct printer *printer, const struct row *row,
			const struct call_paths *paths)
{
	struct buffer *b = printer->b;
	uint64_t rest = row->total.period;
	size_t count = 0;

	buffer_text(b, "  all of it by calling function:\n");
	vector_each(caller, &paths->callers) {
		struct projected frame = {
			.definition = caller->key,
			.function = 1 + code_location(printer->code, caller->location)->function
		};

		if (percent(rest, row->total.period) <=
		    (count < SHORT_LIST ? MOST_UNEXPLAINED : 50))
			break;
		printer->value.size = 0;
		projected_put_name(printer->code, &frame, true, &printer->value);
		projected_put_home(&frame, printer->short_paths, &printer->value);
		buffer_text(b, "  ");
		put_share(printer, caller->total.period);
		buffer_text(b, "  from ");
		line_add(printer, "", buffer_terminated(&printer->value), PIECE_NAME);
		line_end(printer);
		rest -= caller->total.period;
		count++;
	}
	if (count == paths->caller_count)
		return;
	buffer_text(b, "  ");
	put_share(printer, rest);
	buffer_printf(b, "  from %zu other%s\n", paths->caller_count - count,
		      plural(paths->caller_count - count));
}

void report_put_paths(struct printer *printer, const struct row *row,
		      const struct call_paths *paths)
{
	const struct call_path_options *options = &printer->table->options->paths;

	uint64_t rest = row->total.period;

	vector_each(path, paths) {
		if (path != paths->items && options->hide_light &&
		    percent(path->total.period, row->total.period) < SMALLEST_PATH)
			break;
		put_path(printer, path);
		rest -= path->total.period;
	}
	if (rest && paths->count) {
		buffer_text(printer->b, "       ");
		put_share(printer, rest);
		buffer_text(printer->b, "  by other paths\n");
	}
	if (paths->callers.count && percent(rest, row->total.period) > MOST_UNEXPLAINED)
		put_callers(printer, row, paths);
	buffer_u8(printer->b, '\n');
}
