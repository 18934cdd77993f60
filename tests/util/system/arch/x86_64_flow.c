// SPDX-License-Identifier: GPL-2.0-only
/* The bytes are from the GNU assembler. */
#include <criterion/criterion.h>
#include <string.h>

#include "util/system/arch/x86_64_flow.h"

#define NOT_FRAMELESS INT32_MIN

struct text_reader {
	struct code_reader reader;
	const char *code;
	size_t size;
};

static size_t read_text(const struct code_reader *reader, uint64_t offset, void *bytes, size_t size)
{
	const struct text_reader *text = container_of(reader, struct text_reader, reader);

	if (offset >= text->size)
		return 0;
	size = min_u64(size, text->size - offset);
	memcpy(bytes, text->code + offset, size);
	return size;
}

static int32_t distance_in(const char *code, size_t size, bool is_builtin)
{
	struct text_reader text = { { read_text, is_builtin }, code, size };
	int32_t distance;

	return x86_64_is_frameless_at(&text.reader, 0, 100, &distance) ? distance : NOT_FRAMELESS;
}

#define DISTANCE(code) distance_in(code, sizeof(code) - 1, false)
#define DISTANCE_IN_BUILTIN(code) distance_in(code, sizeof(code) - 1, true)

Test(x86_64_flow, finds_the_return_address)
{
	cr_expect_eq(DISTANCE("\xc3"), 0);
	cr_expect_eq(DISTANCE("\x5b\x41\x5d\xc3"), 16);		    /* pop %rbx; pop %r13; ret */
	cr_expect_eq(DISTANCE("\x48\x83\xc4\x18\xc2\x08\x00"), 24); /* add $24, %rsp; ret $8 */
	cr_expect_eq(DISTANCE("\x31\xc0\x55\x48\x89\xe5"), 0); /* xor; push %rbp; mov %rsp, %rbp */
	cr_expect_eq(DISTANCE("\x74\x02\xff\xe1\x58\xc3"),
		     8);				   /* je 1f; jmp *%rcx; 1: pop %rax; ret */
	cr_expect_eq(DISTANCE("\x74\x02\xeb\xfc\xc3"), 0); /* 1: je 2f; jmp 1b; 2: ret */
}

Test(x86_64_flow, gives_up_where_there_may_be_a_frame)
{
	cr_expect_eq(DISTANCE("\x5d\xc3"), NOT_FRAMELESS);	   /* pop %rbp; ret */
	cr_expect_eq(DISTANCE("\xc9\xc3"), NOT_FRAMELESS);	   /* leave; ret */
	cr_expect_eq(DISTANCE("\x48\x89\xec\xc3"), NOT_FRAMELESS); /* mov %rbp, %rsp; ret */
	cr_expect_eq(DISTANCE("\xff\xd0\xc3"), NOT_FRAMELESS);	   /* call *%rax; ret */
	cr_expect_eq(DISTANCE("\xeb\xfe"), NOT_FRAMELESS);	   /* 1: jmp 1b */
	cr_expect_eq(DISTANCE("\x48\xb8\xc3\xc3"), NOT_FRAMELESS); /* movabs, cut off */
}

Test(x86_64_flow, takes_a_jump_out_of_a_builtin_for_a_tail_call)
{
	/* An argument is dropped: pop %rax; pop %rdx; push %rax; jmp .+100 */
	cr_expect_eq(DISTANCE_IN_BUILTIN("\x58\x5a\x50\xeb\x62"), 0);
	cr_expect_eq(DISTANCE("\x58\x5a\x50\xeb\x62"), NOT_FRAMELESS);
	cr_expect_eq(DISTANCE_IN_BUILTIN("\x90"), NOT_FRAMELESS); /* the code only ends */
	/* An argument goes under the return address: pop %rax; push %rdx; push %rax; jmp .+100 */
	cr_expect_eq(DISTANCE_IN_BUILTIN("\x58\x52\x50\xeb\x62"), 0);
	/* mov (%r15,%rbx,8), %rcx; jmp *%rcx */
	cr_expect_eq(DISTANCE_IN_BUILTIN("\x49\x8b\x0c\xdf\xff\xe1"), 0);
	cr_expect_eq(DISTANCE("\x49\x8b\x0c\xdf\xff\xe1"), NOT_FRAMELESS);
	/* pop %rbp; jmp *%rcx */
	cr_expect_eq(DISTANCE_IN_BUILTIN("\x5d\xff\xe1"), NOT_FRAMELESS);
	/* add %r10, %rcx; jmp *%rcx */
	cr_expect_eq(DISTANCE_IN_BUILTIN("\x4c\x01\xd1\xff\xe1"), NOT_FRAMELESS);
	/* jmp *%r9, and jmp *(%rcx) */
	cr_expect_eq(DISTANCE_IN_BUILTIN("\x41\xff\xe1"), NOT_FRAMELESS);
	cr_expect_eq(DISTANCE_IN_BUILTIN("\xff\x21"), NOT_FRAMELESS);
}

Test(x86_64_flow, steps_over_each_form_of_instruction)
{
	cr_expect_eq(
		DISTANCE(
			"\x48\xb8\x5d\x5d\x5d\x5d\x5d\x5d\x5d\x5d"     /* movabs $N, %rax */
			"\x66\x41\xf7\xc0\x5d\x5d"		       /* test $N, %r8w */
			"\xf7\xd8"				       /* neg %eax */
			"\xc7\x84\x88\x5d\x5d\x5d\x5d\x5d\x5d\x5d\x5d" /* movl $N, N(%rax,%rcx,4) */
			"\x8b\x05\x5d\x5d\x5d\x5d"		       /* mov N(%rip), %eax */
			"\x66\x0f\x3a\x0b\xc1\x5d"		       /* roundsd */
			"\xc5\xf8\x77"				       /* vzeroupper */
			"\xc4\xe2\x7d\x58\x40\x5d"     /* vpbroadcastd N(%rax), %ymm0 */
			"\x62\xf1\xfe\x48\x6f\x40\x5d" /* vmovdqu64 N(%rax), %zmm0 */
			"\xc3"),
		0);
}
