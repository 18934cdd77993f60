// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/recording.h"
#include "format/base/escape.h"
#include "format/base/pool.h"
#include "format/io/path.h"

static const struct option_spec own_options[] = {
	INPUT_OPTION,
	FORCE_OPTION,
	{ 0 },
};

static void add_line(struct pool *lines, const struct build_id *id, const char *path)
{
	SCOPED(buffer) line = { 0 };
	char text[BUILD_ID_TEXT_SIZE];

	buffer_printf(&line, "%s ", build_id_text(id, text));
	buffer_visible(&line, starts_with(path, KERNEL_PATH) ? KERNEL_PATH : path);
	buffer_u8(&line, '\n');
	pool_intern(lines, line.data, line.size);
}

static bool list_ids(const struct perf_file *file, struct error *err)
{
	SCOPED(output) out = { 0 };
	SCOPED(pool) lines = { 0 };

	vector_each(entry, &file->build_ids)
		add_line(&lines, &entry->id, entry->path);
	vector_each(timed, &file->mmaps) {
		if (timed->map.build_id.size)
			add_line(&lines, &timed->map.build_id, timed->map.path);
	}
	if (!open_results(&out, "-", err))
		return false;
	vector_each(line, &lines.entries)
		output_write(&out, line->bytes, line->size);
	return output_commit(&out, err);
}

static enum exit_status run(void)
{
	SCOPED(perf_file) file = { .lends_records = true };
	struct error err;

	return conclude(open_perf_file(&file, &err) && list_ids(&file, &err), &err);
}

const struct command command_buildid_list = {
	.name = "buildid-list",
	.usage = "[-i IN]",
	.summary = "list the build ids that a recording holds",
	.description = "Prints a line of \"HEX PATH\" for each build id, at its recorded length.",
	.option_groups = OPTION_GROUPS(own_options, message_options),
	.run = run,
};
