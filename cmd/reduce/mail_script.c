// SPDX-License-Identifier: GPL-2.0-only
/* What repro.sh and test.sh have around a case's files and its check. */
#include "cmd/reduce/mail.h"

#include <dirent.h>

static const char script_start[] =
	"#\n"
	"# Exits 1 while the fault shows, 0 if perf is right, and 2 if it cannot tell.\n"
	"# $PERF names the perf to try; the default is the one in PATH.\n"
	"cannot() { echo \"cannot run: $*\" >&2; exit 2; }\n"
	"broken() { echo \"cannot tell: $*\" >&2; exit 2; }\n"
	"PERF=$(command -v \"${PERF:-perf}\") || cannot 'there is no perf'\n"
	"case $PERF in /*) ;; *) PERF=$PWD/$PERF ;; esac\n";

static const char choose_perf[] = "mkdir .bin && cat >.bin/perf <<'END' && chmod +x .bin/perf\n"
				  "#!/bin/sh\n"
				  "PATH=${PATH#*.bin:} exec \"$CHOSEN_PERF\" \"$@\"\n"
				  "END\n"
				  "export PERF CHOSEN_PERF=\"$PERF\" PATH=\"$dir/.bin:$PATH\"\n"
				  "perf version || cannot \"$PERF does not start\"\n\n";

static const char enter_directory[] =
	"dir=$(mktemp -d) || cannot 'no scratch directory'\n"
	"case $dir in /*) ;; *) dir=$PWD/$dir ;; esac\n"
	"%s"
	"trap 'rm -rf \"$dir\"%s' EXIT\n"
	"trap 'broken interrupted' HUP INT TERM\n"
	"cd \"$dir\" || cannot 'no scratch directory'\n"
	"\n"
	"# perf is to find no cache, no configuration and no server.\n"
	"unset PERF_BUILDID_DIR PERF_CONFIG DEBUGINFOD_URLS\n"
	"export HOME=\"$dir\" PERF_CONFIG_NOSYSTEM=1 LC_ALL=C\n\n";

static const char install_maps[] =
	"\n# perf looks for a perf map only in /tmp.\n"
	"for map in perf-*.map; do\n"
	"\tif (set -C && cat \"$map\" >\"/tmp/$map\") 2>/dev/null; then maps=\"$maps /tmp/$map\"; fi\n"
	"done\n\n";

static int is_perf_map(const struct dirent *entry)
{
	return ends_with(entry->d_name, ".map");
}

static bool has_perf_map(const char *directory)
{
	SCOPED_FREE struct dirent **entries = NULL;
	int count = scandir(directory, &entries, is_perf_map, NULL);

	for (int i = 0; i < count; i++)
		free(entries[i]);
	return count > 0;
}

static void put_directory(struct buffer *b, const struct mail *mail)
{
	bool has_maps = has_perf_map(mail->finished->portable);

	buffer_printf(b, enter_directory, has_maps ? "maps=\n" : "", has_maps ? " $maps" : "");
}

static void put_check(struct buffer *b, const struct mail *mail)
{
	vector_each(path, &mail->status->outside) {
		buffer_text(b, "set -- ");
		mail_put_double_quoted(b, *path);
		buffer_text(b, "\n[ -r \"$1\" ] || cannot \"$1 is missing\"\n");
	}
	buffer_text(b, has_perf_map(mail->finished->portable) ? install_maps : "\n");
	buffer_bytes(b, mail->check.data, mail->check.size);
}

bool mail_write_script(const struct mail *mail, struct error *err)
{
	SCOPED(buffer) b = { 0 };

	buffer_text(&b, "#!/bin/sh\n# ");
	buffer_bytes(&b, mail->subject.data, mail->subject.size);
	buffer_printf(&b, "\n%s", script_start);
	put_directory(&b, mail);
	buffer_text(&b, choose_perf);
	buffer_bytes(&b, mail->packed.data, mail->packed.size);
	put_check(&b, mail);
	buffer_text(&b, "echo 'perf is right'\n");
	return mail_write(mail->finished->result, MAIL_SCRIPT, MODE_PROGRAM, &b, err);
}

bool mail_write_test(const struct mail *mail, struct error *err)
{
	const struct buffer *inputs = &mail->finished->test_inputs;
	SCOPED(buffer) b = { 0 };

	/* perf's test suite takes the second line for the test's name. */
	buffer_text(&b, "#!/bin/bash\n# Regression test: ");
	buffer_bytes(&b, mail->subject.data, mail->subject.size);
	buffer_text(&b, "\n# SPDX-License-"
			"Identifier: GPL-2.0\n");
	if (mail->cause) {
		SCOPED_FREE char *sentence = must_format("The cause: %s.", mail->cause);

		buffer_text(&b, "#\n");
		mail_put_paragraph(&b, "# ", sentence);
	}
	buffer_text(&b, mail->findings.count ? "#\n# What is unusual in the files:\n" : "");
	vector_each(finding, &mail->findings)
		mail_put_paragraph(&b, "#   ", *finding);
	buffer_text(&b, "\ncannot() { echo \"Skipped: $*\"; exit 2; }\n"
			"broken() { echo \"Failed: $*\"; exit 1; }\n\n"
			"command -v perf >/dev/null || cannot 'there is no perf'\n");
	put_directory(&b, mail);
	buffer_bytes(&b, inputs->data, inputs->size);
	put_check(&b, mail);
	return mail_write(mail->finished->result, MAIL_TEST, MODE_PROGRAM, &b, err);
}

void mail_put_status_check(struct buffer *b, bool may_fail, const char *indent)
{
	buffer_printf(b,
		      "%s[ \"$status\" -le 128 ] || [ \"$status\" -ge 160 ] ||\n"
		      "%s\tbroken \"perf ends by signal $((status - 128))\"\n",
		      indent, indent);
	if (!may_fail)
		buffer_printf(b, "%s[ \"$status\" = 0 ] || broken \"perf exits $status\"\n",
			      indent);
}

void mail_put_double_quoted(struct buffer *b, const char *text)
{
	buffer_u8(b, '"');
	for (; *text; text++) {
		if (strchr("$`\"\\", *text))
			buffer_u8(b, '\\');
		buffer_u8(b, *text);
	}
	buffer_u8(b, '"');
}
