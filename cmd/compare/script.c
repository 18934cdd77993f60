// SPDX-License-Identifier: GPL-2.0-only
/*
 * The check in repro.sh and test.sh. It looks at one property of one frame, so that a perf with
 * this fault mended passes whatever else it gets wrong.
 */
#include "cmd/compare/shrink.h"

#include <inttypes.h>

#include "cmd/reduce/mail.h"
#include "format/io/path.h"

static const char find_plain_frame[] =
	"# Looks at frame number n.\n"
	"got=$(awk -v n=%zu '\n"
	"NF && ++at == n {\n"
	"\taddress = $1; sub(/^[ \\t]*[0-9a-f]+ /, \"\")\n"
	"\toffset = $0; sub(/.*\\+/, \"+\", offset); sub(/(@@.*)?\\+0x[0-9a-f]+$/, \"\"); name[++k] = $0\n"
	"}\n"
	"END { %s }' out)\n";

static const char find_frame[] =
	"# Looks at frame number n, with the functions that are inlined there (1 to k).\n"
	"got=$(awk -v n=%zu '\n"
	"/^  [^ ]/ {\n"
	"\tinlined = sub(/ \\(inlined\\)$/, \"\")\n"
	"\tif (at == n) { source[k] = substr($0, 3); if (inlined) inlines = inlines \" \" name[k] }\n"
	"\tnext\n"
	"}\n"
	"NF {\n"
	"\tif (!inlined || $1 != last) at++\n"
	"\tlast = $1; inlined = 0\n"
	"\tif (at != n) next\n"
	"\taddress = $1; sub(/^[ \\t]*[0-9a-f]+ /, \"\")\n"
	"\toffset = $0; sub(/.*\\+/, \"+\", offset); sub(/(@@.*)?\\+0x[0-9a-f]+$/, \"\"); name[++k] = $0\n"
	"}\n"
	"END { %s }' out)\n";

static const char conclude[] = "printf 'expected: %s\\ngot:      %s\\n' \"$expected\" \"$got\"\n"
			       "[ \"$got\" = \"$expected\" ] || exit 1\n";

struct question {
	struct buffer awk, answer;
};

static void question_free(struct question *q)
{
	buffer_free(&q->awk);
	buffer_free(&q->answer);
}

static void ask_name(struct question *q, struct physical_frame place)
{
	buffer_text(&q->awk, "print name[k]");
	buffer_text(&q->answer, holder_of(place)->name ?: UNKNOWN_NAME);
}

/* Old perfs print an offset in the file, which ends as the address does, except in JIT code. */
static void ask_address(struct question *q, const struct seen_frame *frame)
{
	if (frame->code) {
		buffer_text(&q->awk, "print offset");
		buffer_printf(&q->answer, "+0x%" PRIx64, frame->offset);
	} else {
		buffer_text(&q->awk, "address = \"00\" address; "
				     "print \"0x...\" substr(address, length(address) - 2)");
		buffer_printf(&q->answer, "0x...%03" PRIx64, frame->addr & 0xfff);
	}
}

static void ask_stack(struct question *q, const struct example *example,
		      struct physical_frame place)
{
	struct physical_frame other = reading_frame_number(&example->perf, example->at.depth);

	if (!place.count || !other.count) {
		buffer_text(&q->awk, "print (k ? \"a frame\" : \"no frame\")");
		buffer_text(&q->answer, place.count ? "a frame" : "no frame");
	} else if (strcmp(holder_of(place)->name ?: "", holder_of(other)->name ?: "") != 0) {
		ask_name(q, place);
	} else {
		ask_address(q, place.inner);
	}
}

static void ask(struct question *q, enum kind kind, const struct example *example)
{
	struct physical_frame place = reading_frame_number(&example->pjit, example->at.depth);
	const struct seen_frame *frame = example_pjit_frame(example);
	size_t number = frame ? frame - place.inner + 1 : 0;

	if (kinds[kind].subject == SUBJECT_STACK || !frame) {
		ask_stack(q, example, place);
	} else if (kinds[kind].subject == SUBJECT_ADDRESS) {
		ask_address(q, frame);
	} else if (kinds[kind].subject == SUBJECT_NAME) {
		ask_name(q, place);
	} else if (kinds[kind].subject == SUBJECT_INLINING) {
		buffer_text(&q->awk, "print \"inlined:\" inlines");
		buffer_text(&q->answer, "inlined:");
		for (size_t i = 0; i + 1 < place.count; i++)
			buffer_printf(&q->answer, " %s", place.inner[i].name ?: UNKNOWN_NAME);
	} else if (kinds[kind].subject == SUBJECT_LINE) {
		buffer_printf(&q->awk,
			      "s = source[%zu]; print \"line\", (sub(/.*:/, \"\", s) ? s + 0 : 0)",
			      number);
		buffer_printf(&q->answer, "line %" PRIu32, frame->line);
	} else {
		buffer_printf(
			&q->awk,
			"s = source[%zu]; sub(/:[0-9]+$/, \"\", s); sub(/.*\\//, \"\", s); print s",
			number);
		buffer_text(&q->answer, path_name(frame->file));
	}
}

static void put_run_check(struct buffer *b, const struct comparison *comparison, enum kind kind,
			  bool may_fail, const char *command)
{
	if (kind == KIND_HANG)
		buffer_printf(b, "timeout -s KILL %g ", comparison->options->time_limit);
	buffer_printf(b, "perf %s\nstatus=$?\n", command);
	if (kind == KIND_HANG)
		buffer_text(b, "[ $status != 127 ] || cannot 'there is no timeout'\n"
			       "[ $status != 137 ] || { echo 'it hangs'; exit 1; }\n");
	if (kind == KIND_CRASH)
		buffer_text(
			b,
			"[ $status -le 128 ] || [ $status -ge 160 ] || { echo 'it crashes'; exit 1; }\n");
	else
		mail_put_status_check(b, may_fail || kind == KIND_REFUSED, "");
	if (kind == KIND_REFUSED)
		buffer_text(b, "[ $status = 0 ] || { echo 'it fails'; exit 1; }\n");
	else if (kind == KIND_CRASH && !may_fail)
		buffer_text(b, "[ $status = 0 ] || broken \"perf exits $status\"\n");
}

void put_script_check(struct buffer *b, const struct comparison *comparison, enum kind kind,
		      bool may_fail)
{
	static const char inject[] = "inject -j -i perf.data -o injected.data";
	const struct example *example = comparison_example(comparison, kind);
	const char *input = comparison->has_dumps ? "injected.data" : "perf.data";
	enum subject subject = kinds[kind].subject;
	SCOPED(question) q = { 0 };
	SCOPED(buffer) script = { 0 };

	if (subject == SUBJECT_RUN && example->failure.is_inject) {
		put_run_check(b, comparison, kind, may_fail, inject);
		return;
	}
	if (comparison->has_dumps)
		buffer_printf(b, "perf %s || broken 'perf inject fails'\n", inject);
	buffer_printf(&script, "script -i %s --no-demangle --no-itrace --max-stack %s -F ", input,
		      PERF_MAX_STACK);
	if (subject == SUBJECT_RUN) {
		buffer_perf_fields(&script, comparison->fields);
		put_run_check(b, comparison, kind, may_fail, buffer_terminated(&script));
		return;
	}
	buffer_printf(b, "perf %s%s >out ||\n\tbroken 'perf script fails'\ncat out\n",
		      buffer_terminated(&script),
		      subject == SUBJECT_SAMPLES       ? "event"
		      : comparison->fields.omits_lines ? "ip,sym,symoff --no-inline"
						       : "ip,sym,symoff,srcline");
	if (subject == SUBJECT_SAMPLES) {
		buffer_text(b, "got=\"$(grep -c . out) samples\"\n");
		buffer_printf(&q.answer, "%" PRIu64 " samples", comparison->samples);
	} else {
		ask(&q, kind, example);
		buffer_text(b, "[ -s out ] || broken 'perf prints no sample'\n");
		if (subject >= SUBJECT_INLINING)
			buffer_text(b,
				    "grep -q ':[1-9]' out || command -v addr2line >/dev/null ||\n"
				    "\tcannot 'perf finds no lines without addr2line'\n");
		buffer_printf(b, comparison->fields.omits_lines ? find_plain_frame : find_frame,
			      example->at.depth + 1, buffer_terminated(&q.awk));
		b->size--;
		buffer_text(b, " || cannot 'awk fails'\n");
	}
	buffer_text(b, "expected=");
	mail_put_double_quoted(b, buffer_terminated(&q.answer));
	buffer_printf(b, "\n%s", conclude);
}
