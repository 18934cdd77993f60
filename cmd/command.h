// SPDX-License-Identifier: GPL-2.0-only
/*
 * A command: its options, and what it runs. A new one needs cmd/NAME/command.c, a declaration
 * below, and a line in main.c.
 */
#pragma once

#include "cmd/options.h"
#include "format/base/strings.h"

enum exit_status {
	STATUS_DONE,
	STATUS_FAILED,
	STATUS_USAGE,
	STATUS_FOUND, /* what the command looks for */
};

struct command {
	const char *name;
	const char *usage; /* what follows the name */
	const char *summary;
	const char *description;
	const struct option_spec *const *option_groups; /* up to a NULL */
	size_t most_operands;
	bool wraps_command; /* its first operand begins another command line, with its own options
			     */
	enum exit_status (*run)(void);
};

/* The words of the command line that are no options. */
extern struct strings operands;

#define OPTION_GROUPS(...) ((const struct option_spec *const[]){ __VA_ARGS__, NULL })

extern const struct command command_buildid_list, command_diff, command_export, command_inject,
	command_report, command_script;
extern const struct command command_annotate, command_archive, command_browse, command_build,
	command_check, command_compare, command_dump, command_record, command_reduce;

/* Says what is wrong with the running command's arguments, and returns STATUS_USAGE. */
PRINTF_LIKE(1, 2) enum exit_status usage_error(const char *format, ...);
