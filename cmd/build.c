// SPDX-License-Identifier: GPL-2.0-only
#include <unistd.h>

#include "cmd/messages.h"
#include "format/io/path.h"
#include "format/text/text.h"

static const char *input_path, *output_path;

static const struct option_spec own_options[] = {
	{ 'i', "input", "TEXT", "the text to read; - is a pipe", option_text, &input_path },
	{ 'o', "output", "FILE", "the file to write; - is a pipe", option_text, &output_path },
	{ 0 },
};

static enum exit_status run(void)
{
	SCOPED(input) text = { 0 };
	struct error err;

	if (!input_path || !output_path)
		return usage_error("name the text with -i and the output with -o; - is a pipe");

	bool is_piped = !strcmp(output_path, "-");

	if (is_piped && isatty(STDOUT_FILENO))
		return usage_error("the output is not for a terminal; name a file with -o");
	if (!is_piped && path_is_same_file(strcmp(input_path, "-") != 0 ? input_path : "/dev/stdin",
					   output_path))
		return usage_error("the output would replace the text; name another file with -o");
	return conclude(input_open_stream(&text, input_path, &err) &&
				text_build(&text, output_path, &err),
			&err);
}

const struct command command_build = {
	.name = "build",
	.usage = "-i TEXT -o OUT",
	.summary = "make a recording or a jitdump from text",
	.description =
		"Reads the text of `pjit dump`, or a few lines written by hand; see pjit-text(5).\n"
		"Sizes, offsets, padding and trailers are filled in unless they are given.",
	.option_groups = OPTION_GROUPS(own_options, message_options),
	.run = run,
};
