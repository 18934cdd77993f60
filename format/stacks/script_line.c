// SPDX-License-Identifier: GPL-2.0-only
#include "format/stacks/script_line.h"

#include "format/base/strings.h"
#include "format/stacks/lines.h"

#define INLINED " (inlined)"
#define BLANKS " \t"
#define DIGITS "0123456789"
#define NANOSECOND_DIGITS 9

/* perf pads these fields, which tells a period from a thread's id or an address. */
#define PERIOD_WIDTH 10
#define ADDRESS_WIDTH 16

struct word {
	char *text;
	size_t length; /* 0 if there is none */
};

static struct word word_after(char *at)
{
	at += strspn(at, BLANKS);
	return (struct word){ at, strcspn(at, BLANKS) };
}

static struct word next_word(struct word word)
{
	return word_after(word.text + word.length);
}

static struct word word_before(const char *line, char *end)
{
	while (end > line && strchr(BLANKS, end[-1]))
		end--;

	char *start = end;

	while (start > line && !strchr(BLANKS, start[-1]))
		start--;
	return (struct word){ start, end - start };
}

static bool ends_in_colon(struct word word)
{
	return word.length > 1 && word.text[word.length - 1] == ':';
}

static bool parse_time(struct word word, uint64_t *time)
{
	size_t whole = strspn(word.text, DIGITS);
	uint64_t seconds, fraction;

	if (!ends_in_colon(word) || word.text[whole] != '.')
		return false;

	size_t digits = word.length - whole - 2;

	if (digits > NANOSECOND_DIGITS || !parse_digits(word.text, whole, &seconds) ||
	    !parse_digits(word.text + whole + 1, digits, &fraction))
		return false;
	while (digits++ < NANOSECOND_DIGITS)
		fraction *= 10;
	*time = seconds * NS_PER_SECOND + fraction;
	return true;
}

/* perf prints -1 for a thread that it does not know. */
static bool parse_id(const char *text, size_t length, uint32_t *id)
{
	uint64_t number = 0;

	if ((length != 2 || !starts_with(text, "-1")) &&
	    (!parse_digits(text, length, &number) || number > INT32_MAX))
		return false;
	*id = number;
	return true;
}

static bool parse_ids(struct word word, struct script_header *header)
{
	const char *slash = memchr(word.text, '/', word.length);
	size_t tid_at = slash ? slash + 1 - word.text : 0;

	return (!slash || parse_id(word.text, tid_at - 1, &header->pid)) &&
	       parse_id(word.text + tid_at, word.length - tid_at, &header->tid);
}

static bool is_cpu(struct word word)
{
	return word.length > 2 && *word.text == '[' && word.text[word.length - 1] == ']' &&
	       strspn(word.text + 1, DIGITS "-") == word.length - 2;
}

/* The letters of the field "misc", such as U for user space. */
static bool is_mode(struct word word)
{
	return word.length && word.length <= 3 && strspn(word.text, "KUHGgMESp") == word.length;
}

static size_t padded_width(struct word before, struct word word)
{
	return word.text + word.length - (before.text + before.length) - 1;
}

/* Whether a number after the time is a period, and not the sample's address. */
static bool is_period_after(struct word time, struct word number)
{
	struct word next = next_word(number);

	return ends_in_colon(next) || (padded_width(time, number) < ADDRESS_WIDTH &&
				       strspn(next.text, DIGITS "abcdef") == next.length);
}

/* A thread's name may hold blanks and numbers, so these fields are read from the right. */
static bool parse_thread(char *line, char *end, struct script_header *header)
{
	struct word word = word_before(line, end);

	struct word before = word_before(line, word.text);

	if (is_mode(word) && (is_cpu(before) || parse_ids(before, &(struct script_header){ 0 })))
		word = before;
	if (is_cpu(word))
		word = word_before(line, word.text);

	bool has_ids = parse_ids(word, header);

	if (has_ids)
		word = word_before(line, word.text);
	else if (!header->time)
		return false;
	if (word.length) {
		word.text[word.length] = 0;
		header->comm = line + strspn(line, BLANKS);
	}
	return true;
}

bool script_header_parse(char *line, struct script_header *header)
{
	struct word first = word_after(line), word = first;
	struct script_header other = { 0 };

	*header = (struct script_header){ .period = 1 };
	if (*line == '\t')
		return false;
	while (word.length && !parse_time(word, &header->time))
		word = next_word(word);

	char *thread_end = word.text;
	uint64_t period = 1;

	if (word.length) {
		/* The time marks the line as a header, even if it is 0. */
		header->time = header->time ?: 1;
		struct word time = word;

		word = next_word(time);
		header->has_period = parse_digits(word.text, word.length, &period) &&
				     is_period_after(time, word);
		word = header->has_period ? next_word(word) : word;
	} else {
		for (word = first; word.length && !ends_in_colon(word);)
			word = next_word(word);

		struct word number = word_before(line, word.text),
			    before = word_before(line, number.text);

		if (!word.length)
			return false;
		header->has_period =
			(is_cpu(before) || (parse_ids(before, &other) &&
					    padded_width(before, number) >= PERIOD_WIDTH)) &&
			parse_digits(number.text, number.length, &period);
		thread_end = header->has_period ? number.text : word.text;
	}
	if (!parse_thread(line, thread_end, header))
		return false;
	header->period = header->has_period ? period : 1;
	header->rest = word.text;
	if (ends_in_colon(word) && !starts_with(word.text, "PERF_RECORD_")) {
		header->rest = next_word(word).text;
		header->event = word.text;
		word.text[word.length - 1] = 0;
	}
	return true;
}

/* A path may hold parentheses too, as in "(/srv/app (deleted))". */
static const char *cut_object(char *text)
{
	char *open = last_parenthesized(text);

	if (!open || (open > text && open[-1] != ' ') ||
	    (!strchr("/[", open[1]) && strcmp(open, "(unknown)") != 0))
		return NULL;
	text[strlen(text) - 1] = 0;
	*(open > text ? open - 1 : text) = 0;
	return open + 1;
}

bool script_frame_parse(char *line, bool has_object, struct script_frame *frame)
{
	struct cursor rest = cursor_over(line, strlen(line), false);

	*frame = (struct script_frame){ 0 };
	cursor_skip_blanks(&rest);
	if (!cursor_hex(&rest, &frame->addr) || (rest.left ? cursor_u8(&rest) != ' ' : !has_object))
		return false;

	char *name = line + strlen(line) - rest.left, *plus;

	/* The sampled instruction follows the frame, if it was asked for. */
	char *instruction = has_object ? strstr(name, " ilen: ") ?: strstr(name, " insn: ") : NULL;

	if (instruction)
		*instruction = 0;
	frame->is_inlined = cut_ending(name, INLINED);
	frame->object = has_object ? cut_object(name) : NULL;
	if (frame->object &&
	    is_one_of(frame->object, (const char *[]){ "[unknown]", "unknown", NULL }))
		frame->object = NULL;
	if ((plus = strrchr(name, '+')) && starts_with(plus, "+0x")) {
		rest = cursor_over(plus + 1, strlen(plus + 1), false);
		frame->has_offset = cursor_hex(&rest, &frame->offset) && !rest.left;
		*plus = frame->has_offset ? 0 : '+';
	}
	frame->name = strcmp(name, "[unknown]") != 0 ? name : NULL;
	return true;
}

struct script_source script_source_parse(char *text)
{
	struct script_source source = { .is_inlined = cut_ending(text, INLINED) };
	char *colon = strrchr(text, ':');
	uint64_t line;

	if (!colon || !parse_digits(colon + 1, strlen(colon + 1), &line))
		return source;
	*colon = 0;
	source.line = line;
	source.file = line || (*text && strcmp(text, "??") != 0) ? text : NULL;
	return source;
}
