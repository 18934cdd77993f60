// SPDX-License-Identifier: GPL-2.0-only
#include "util/model/code/kinds.h"

const char *const code_kind_names[] = {
	[CODE_NATIVE] = "native", [CODE_KERNEL] = "kernel", [CODE_JIT] = "jit"
};

const char *const role_names[] = {
	[ROLE_NONE] = "none",	    [ROLE_PROGRAM] = "program", [ROLE_INTERPRETER] = "interpreter",
	[ROLE_RUNTIME] = "runtime", [ROLE_GC] = "gc",		[ROLE_COMPILER] = "compiler",
};

const struct reason unnamed_reasons[UNNAMED_COUNT] = {
	[UNNAMED_UNMAPPED] = { "unmapped", "no code is mapped there",
			       "it is a guest's address or a stray one, records are missing, or perf attached after the main thread had ended" },
	[UNNAMED_GENERATED] = { "generated", "no jitdump or perf map lists the code",
				"see pjit-runtimes(7)" },
	[UNNAMED_KERNEL] = { "no-kernel-symbols", "the kernel's symbols are not here",
			     "give them with --kallsyms or --vmlinux" },
	[UNNAMED_NO_OBJECT] = { "no-object", "the recorded file is not here",
				"give its root with --symfs" },
	[UNNAMED_UNREADABLE] = { "unreadable", "the file or its debug file cannot be read",
				 "the warning about it says why" },
	[UNNAMED_STRIPPED] = { "stripped", "the file is stripped",
			       "install its debug package, or use --debug-dir or DEBUGINFOD_URLS" },
	[UNNAMED_NO_SYMBOL] = { "no-symbol", "no symbol covers the address",
				"it is padding, a stub or data" },
	[UNNAMED_NOT_ELF] = { "not-elf",
			      "the file is no ELF file, as with .NET's precompiled libraries",
			      "for .NET, record its jitdump, or run it with DOTNET_ReadyToRun=0" },
	[UNNAMED_UNSTATED] = { "unknown", "the profile has no name for the address",
			       "create the profile again on a machine with the binary's symbols" },
	[UNNAMED_CALLER] = { "caller-missing",
			     "the caller of a function without a frame is missing",
			     "record with --call-graph dwarf" },
	[UNNAMED_NATIVE_CALLER] = { "native-caller-missing",
				    "the native caller of a function without a frame is missing",
				    "record with --call-graph dwarf" },
	[UNNAMED_INTERPRETED] = { "interpreted",
				  "they are in or below an interpreted function, which has no name",
				  "see pjit-runtimes(7)" },
};

const char *tier_name(enum tier tier)
{
	static const char *const names[] = { NULL, "interpreted", "baseline", "mid-tier",
					     "optimized" };

	return names[tier];
}
