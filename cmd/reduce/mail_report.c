// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/reduce/mail.h"

#include "format/base/escape.h"
#include "format/io/output.h"
#include "format/perf/features.h"

#define HIDDEN "..."
#define MAIL_WIDTH 76

/* Lists of words, each between spaces. */
#define OPTIONS_WITH_VALUES                                                               \
	" -e -F -c -k -m -j -D -o -p -t -u -G -C -r --event --freq --count --clockid "    \
	"--mmap-pages --branch-filter --delay --output --pid --tid --uid --cgroup --cpu " \
	"--call-graph --filter --control --vmlinux --max-size --affinity --buildid-dir --realtime "
#define OPTIONS_WITH_PLAIN_VALUES                                                                 \
	" -e -F -c -k -m -j -D -z --event --freq --count --clockid --mmap-pages --branch-filter " \
	"--delay --call-graph --compression-level --threads --user-regs --intr-regs "
#define PLAIN_WORDS                                                                               \
	" cpu clock task cycles instructions page faults cache misses branches branch dummy ref " \
	"context switches mono monotonic raw CLOCK MONOTONIC max fp dwarf lbr defer any call "    \
	"core atom period freq u k uk p pp ppp P S up upp uppp uP K M "

static bool is_among(const char *list, const char *word, size_t length)
{
	SCOPED_FREE char *spaced = must_format(" %.*s ", (int)length, word);

	return !memchr(word, ' ', length) && strstr(list, spaced);
}

/* Numbers, and words that perf itself defines. */
static bool is_plain_value(const char *value)
{
	while (*value) {
		size_t length = strcspn(value, "0123456789-_,:/={}");

		if (length && !is_among(PLAIN_WORDS, value, length))
			return false;
		value += length ?: 1;
	}
	return true;
}

static void put_value(struct buffer *b, const char *option, size_t length, const char *value)
{
	if (is_among(OPTIONS_WITH_PLAIN_VALUES, option, length) && is_plain_value(value))
		buffer_shell_word(b, value);
	else
		buffer_text(b, HIDDEN);
}

/* Returns the length of the option's name at *name, if the next word is its value. */
static size_t put_option(struct buffer *b, const char *word, char name[3], const char **option)
{
	size_t length = 2 + strspn(word + 2, "abcdefghijklmnopqrstuvwxyz0123456789-");

	*option = word;
	if (word[1] != '-') {
		/* Letters can be run together, up to one that takes a value. */
		length = 1 + strspn(word + 1, "abdgnqsvBINPRTW");
		name[1] = word[length];
		length += word[length] != 0;
		*option = name;
	}

	size_t option_length = *option == name ? strlen(name) : length;
	const char *value = word + length + (word[length] == '=');

	buffer_printf(b, "%.*s", (int)(value - word), word);
	if (*value)
		put_value(b, *option, option_length, value);
	return !word[length] && is_among(OPTIONS_WITH_VALUES, *option, option_length)
		       ? option_length
		       : 0;
}

void mail_put_record_command(struct buffer *b, const struct strings *words, bool is_anonymized)
{
	const char *option = NULL;
	size_t waiting = 0;
	char name[3] = "-";

	buffer_text(b, "perf");
	for (size_t i = 1; i < words->count; i++) {
		const char *word = words->items[i];

		buffer_u8(b, ' ');
		if (!is_anonymized) {
			SCOPED(buffer) quoted = { 0 };

			buffer_shell_word(&quoted, word);
			buffer_visible(b, buffer_terminated(&quoted));
		} else if (waiting) {
			put_value(b, option, waiting, word);
			waiting = 0;
		} else if (!strcmp(word, "record")) {
			buffer_text(b, word);
		} else if (word[0] == '-' && word[1] && strcmp(word, "--") != 0 &&
			   is_plain_text(word, strlen(word))) {
			waiting = put_option(b, word, name, &option);
		} else {
			buffer_text(b, "-- PROGRAM");
			break;
		}
	}
}

/* After the numbers, a version may have any text that the builder of perf chose. */
static void put_version(struct buffer *b, const char *version, bool is_anonymized)
{
	size_t length = version && is_anonymized ? strspn(version, "0123456789.") : SIZE_MAX;

	while (version && is_anonymized && length && version[length - 1] == '.')
		length--;

	SCOPED_FREE char *shown = must_strndup(version ?: "", length);

	buffer_visible(b, *shown ? shown : "(version not recorded)");
}

void mail_put_origin(struct buffer *b, const struct perf_file *file, bool is_anonymized)
{
	const char *machine = plain_machine_name(file);
	SCOPED(strings) words = perf_feature_command_line(file);

	if (perf_feature_string(file, FEATURE_VERSION)) {
		buffer_text(b, "Recorded by: perf ");
		put_version(b, perf_feature_string(file, FEATURE_VERSION), is_anonymized);
		buffer_u8(b, '\n');
	}
	if (perf_feature_string(file, FEATURE_OSRELEASE)) {
		buffer_text(b, "Kernel:      Linux ");
		put_version(b, perf_feature_string(file, FEATURE_OSRELEASE), is_anonymized);
		buffer_printf(b, "%s%s\n", machine ? " on " : "", machine ?: "");
	}
	if (words.count) {
		buffer_text(b, "Command:     ");
		mail_put_record_command(b, &words, is_anonymized);
		buffer_u8(b, '\n');
	}
}

/* A perf that has the fault for another reason must not pass for one that is right. */
static void put_verdicts(struct buffer *b, const struct mail *mail)
{
	static const char *const labels[] = { "Not with:   ", "Seen with:  ", "Cannot tell:" };

	for (size_t i = 0; i < mail->perfs->all.count; i++) {
		int status = mail->status->script_statuses.items[i];
		bool has_other_cause =
			status == SCRIPT_PERF_IS_RIGHT && mail->has_fault[i] && i != mail->chosen;

		bool is_lost = status != SCRIPT_FAULT_SHOWS && i == mail->chosen;

		buffer_printf(b, "%s perf ",
			      has_other_cause ? "Other cause:"
					      : labels[is_lost ? SCRIPT_FAULT_SHOWS : status]);
		buffer_visible(b, mail->perfs->all.items[i].version ?: "(none was found)");
		buffer_text(b, is_lost ? ", but " MAIL_SCRIPT " does not show it" : "");
		buffer_text(b, has_other_cause ? " fails on the whole recording, not on this case\n"
					       : "\n");
	}
}

static void put_instructions(struct buffer *b, const struct reduce_status *status)
{
	buffer_text(b, "\nThe script " MAIL_SCRIPT
		       " holds the case, and needs a shell, base tools and\n"
		       "perf ($PERF, else from PATH). It exits 1 while the fault shows, 0 if perf\n"
		       "is right, and 2 if it cannot tell.\n");
	if (!status->test_obstacle)
		buffer_text(b,
			    MAIL_TEST " is the same case as a test for tools/perf/tests/shell.\n");
	if (status->outside.count)
		buffer_text(b, "The case also needs these files of the recorded machine:\n");
	vector_each(path, &status->outside)
		mail_put_indented(b, *path);
}

bool mail_write_report(const struct mail *mail, struct error *err)
{
	SCOPED(buffer) b = { 0 };

	buffer_bytes(&b, mail->subject.data, mail->subject.size);
	buffer_text(&b, "\n\n");
	put_verdicts(&b, mail);
	mail_put_origin(&b, mail->original, mail->status->is_anonymized);
	buffer_u8(&b, '\n');
	buffer_bytes(&b, mail->outcome.data, mail->outcome.size);
	if (mail->cause) {
		buffer_text(&b, "\nKnown cause:\n");
		mail_put_paragraph(&b, "    ", mail->cause);
	}
	buffer_text(&b, mail->finished->contents.count ? "\nThe case:\n" : "");
	vector_each(list, &mail->finished->contents)
		mail_put_paragraph(&b, "    ", *list);
	buffer_text(&b, mail->findings.count ? "\nWhat is unusual in the files:\n" : "");
	vector_each(finding, &mail->findings)
		mail_put_paragraph(&b, "    ", *finding);
	put_instructions(&b, mail->status);
	return mail_write(mail->finished->result, MAIL_REPORT, MODE_SHARED, &b, err);
}

void mail_put_paragraph(struct buffer *b, const char *prefix, const char *text)
{
	SCOPED(buffer) visible = { 0 };
	size_t room = MAIL_WIDTH - strlen(prefix);

	buffer_visible(&visible, text);
	for (text = buffer_terminated(&visible); *text; text += strspn(text, " ")) {
		const char *blank = strlen(text) > room ? memrchr(text, ' ', room + 1) : NULL;
		size_t length = blank		      ? (size_t)(blank - text)
				: strlen(text) > room ? strcspn(text, " ")
						      : strlen(text);

		buffer_printf(b, "%s%.*s\n", prefix, (int)length, text);
		text += length;
	}
}

void mail_put_indented(struct buffer *b, const char *text)
{
	for (struct cursor rest = cursor_over(text, strlen(text), false); rest.left;) {
		struct cursor line = cursor_line(&rest);
		SCOPED_FREE char *copy = must_strndup((const char *)line.data, line.left);

		for (char *tab = copy; (tab = strchr(tab, '\t'));)
			*tab = ' ';
		buffer_text(b, *copy ? "    " : "");
		buffer_visible(b, copy);
		buffer_u8(b, '\n');
	}
}
