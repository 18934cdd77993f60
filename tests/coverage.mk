# SPDX-License-Identifier: GPL-2.0-only
# Line coverage of cmd/, util/ and format/: by the tests, and by the corpus of each fuzz target.

COVERAGE := $(abspath $(BUILD))/coverage
COVERED = CC=clang BUILD=$(COVERAGE) PROGRAM=$(COVERAGE)/pjit SANITIZER=coverage \
	CFLAGS='-O0 -fprofile-instr-generate -fcoverage-mapping'

# $(1): the profiles' name. $(2): programs. $(3): the sources that count.
line_coverage = llvm-profdata merge -sparse --failure-mode=all -o $(COVERAGE)/$(1).profdata \
		$(COVERAGE)/$(1)-*.profraw && \
	llvm-cov report -instr-profile $(COVERAGE)/$(1).profdata $(2) $(3) >$(COVERAGE)/$(1).txt && \
	awk '/^TOTAL/ { print "$(1): " $$8 - $$9 " of " $$8 " lines, " $$10 }' $(COVERAGE)/$(1).txt

AIM_perf_data := format/perf
AIM_jitdump := $(filter-out %/perf_map.c,$(wildcard format/jit/*.[ch])) format/image
AIM_perf_map := format/jit/perf_map.[ch] format/jit/code.h
AIM_text_dump := format/text/dump*.c format/text/printer*.c
AIM_text_build := format/text/build*.c format/text/assembler*.c
AIM_symbols := $(addprefix util/symbols/elf/,dynamic.c eh_frame.c folded.c names.c plt.c symbols.c)
AIM_go_table := util/symbols/elf/go_table.c
AIM_dwarf_tables := $(addprefix util/symbols/dwarf/,package.c line_table.c split_ranges.c)
AIM_names := util/symbols/runtime util/symbols/elf/demangle.c util/symbols/elf/overloads.c util/analysis/query/fit.c
AIM_expression := util/symbols/cfi/expression.c util/symbols/cfi/state.h
AIM_source_map := format/sourcemap util/symbols/source/map*.c
AIM_pprof := format/pprof util/analysis/import
AIM_stack_text := format/stacks format/pprof/builder.c util/analysis/import/cpuprofile.c
AIM_packed := util/analysis/bundle/packed.c
AIM_android := format/perf/simpleperf.c format/io/zip.c
AIM_inject := cmd/inject util/replay/process
AIM_report := util/replay util/model util/analysis/query cmd/report cmd/script
AIM_export := cmd/export
AIM_check := cmd/check
AIM_reduce := cmd/reduce
AIM_archive := cmd/archive
AIM_unpack := util/analysis/bundle/unpack.c
AIM_perf_text := cmd/compare/perf_text.c cmd/compare/reading.c

.PHONY: coverage fuzz-coverage

coverage: packages-fuzz
	@rm -f $(COVERAGE)/tests-*.profraw
	@LLVM_PROFILE_FILE=$(COVERAGE)/tests-%4m.profraw $(MAKE) $(SUBMAKE_FLAGS) $(COVERED) check SPEED=all
	@$(call line_coverage,tests,$(COVERAGE)/pjit -object $(COVERAGE)/unit-tests,cmd util format)

fuzz-coverage: packages-fuzz
	@$(MAKE) -s $(SUBMAKE_FLAGS) $(COVERED) $(COVERAGE)/fuzzer
	@$(MAKE) $(SUBMAKE_FLAGS) $(FUZZ_TARGETS:%=fuzz-coverage-%)

fuzz-coverage-%: always
	@rm -f $(COVERAGE)/$*-*.profraw
	@LLVM_PROFILE_FILE=$(COVERAGE)/$*-%m.profraw FUZZ_TARGET=$* $(COVERAGE)/fuzzer \
		$(FUZZ)/corpus/$*/* $(FUZZ)/seeds/$*/* 2>$(COVERAGE)/$*.log
	@$(call line_coverage,$*,$(COVERAGE)/fuzzer,$(AIM_$*))
