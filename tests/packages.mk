# SPDX-License-Identifier: GPL-2.0-only
# Every Debian and Ubuntu package that the project needs, by purpose.
# COMMAND=PACKAGE is not needed if COMMAND is on PATH. A/B is the first one that the system offers.

PACKAGES_BUILD := gcc libc6-dev pkg-config=pkgconf libelf-dev libdw-dev libtraceevent-dev \
	libzstd-dev libdeflate-dev zlib1g-dev liblzma-dev libxxhash-dev libjansson-dev libarchive-dev \
	libprotobuf-c-dev libcapstone-dev libutf8proc-dev libseccomp-dev libncurses-dev \
	libiberty-dev libdebuginfod-dev
PACKAGES_DEMO := $(PACKAGES_BUILD) zstd
PACKAGES_CHECK := $(PACKAGES_DEMO) libcriterion-dev python3 g++ binutils elfutils xz-utils tmux \
	perf=linux-perf/linux-tools-generic node=nodejs

# Too heavy for `make check`, whose tests skip where these are missing.
PACKAGES_FULL := $(PACKAGES_CHECK) clang llvm lld mold gdb dwz libc6-dbg rustc=rustc go=golang-go \
	gcc-aarch64-linux-gnu libc6-dev-arm64-cross gcc-i686-linux-gnu libc6-dev-i386-cross qemu-user \
	gdb-multiarch bolt-16 gdc ocamlopt=ocaml-nox \
	javac=default-jdk-headless debuginfod chromium firefox-esr=firefox-esr/firefox libdevel-nytprof-perl npm=npm zsh dpkg-dev git \
	erl=erlang-base php=php-cli musl-tools shellcheck

PACKAGES_DEB := $(PACKAGES_BUILD) dpkg-dev javac=default-jdk-headless
PACKAGES_LINT := $(PACKAGES_BUILD) libcriterion-dev python3 binutils clang clang-format clang-tidy mandoc \
	javac=default-jdk-headless \
	node=nodejs npm=npm \
	perf=linux-perf/linux-tools-generic
PACKAGES_FUZZ := $(PACKAGES_DEMO) python3 clang llvm libclang-rt-dev
PACKAGES_BENCH := $(PACKAGES_BUILD) chromium python3 python3-dbg libc6-dbg time binutils zstd \
	g++ javac=default-jdk-headless \
	perf=linux-perf/linux-tools-generic node=nodejs npm=npm

.PHONY: npm-tools other-perfs always

# As in `make packages-build`.
packages-%: always
	@tests/tools/install-packages $(or $(PACKAGES_$(shell echo $* | tr a-z A-Z)),$(error no list $@))

# Newer perfs, unpacked from other Debian suites: 6.12 and 7.2 at the time of writing.
FETCHED_PERFS := $(TOOLS)/perf-bookworm-backports/perf $(TOOLS)/perf-sid/perf
other-perfs: $(FETCHED_PERFS)

$(TOOLS)/perf-%/perf:
	tests/tools/get-perf $* $(@D)

# $(call from_conda_forge,NAME,PACKAGES,VARIABLE) installs them as $(TOOLS)/NAME.
define from_conda_forge
	@command -v micromamba >/dev/null || \
		{ echo "Name your own $(1) with $(3)=PATH, or install micromamba to fetch it." >&2; exit 1; }
	@echo "Fetching $(1) into $(TOOLS)/$(1)"
	@micromamba create -qy -p $(abspath $(TOOLS)/$(1)) -c conda-forge $(2) >/dev/null
endef

$(TOOLS)/samply/bin/samply:
	$(call from_conda_forge,samply,samply,SAMPLY)

# Its libdebuginfod is a stub, which would hide the system's. Its iconv.h would hide the C library's.
$(TOOLS)/elfutils/lib/pkgconfig/libdw.pc:
	$(call from_conda_forge,elfutils,elfutils=0.194,ELFUTILS)
	@rm -f $(TOOLS)/elfutils/lib/libdebuginfod* $(TOOLS)/elfutils/include/iconv.h

# The runtimes that Debian lacks, or has too old. Set a variable to test with your own.
export NODE24 ?= $(TOOLS)/node24/bin/node
export NODE26 ?= $(TOOLS)/node26/bin/node
export DENO ?= $(TOOLS)/deno/bin/deno
export BUN ?= $(TOOLS)/bun/node_modules/@oven/bun-linux-x64/bin/bun
export RUBY ?= $(TOOLS)/ruby/bin/ruby
export CPYTHON ?= $(TOOLS)/python/bin/python3
export DOTNET ?= $(TOOLS)/dotnet/lib/dotnet/dotnet
export JULIA ?= $(TOOLS)/julia/bin/julia
export NEW_GO ?= $(TOOLS)/go/bin/go
export JAVA8 ?= $(TOOLS)/java8/bin/java
export JVMTI_AGENT ?= $(TOOLS)/jvmti/libperf-jvmti.so

.PHONY: runtimes
runtimes: $(NODE24) $(NODE26) $(DENO) $(BUN) $(RUBY) $(CPYTHON) $(DOTNET) $(JULIA) $(NEW_GO) $(JAVA8) \
	$(JVMTI_AGENT)

$(TOOLS)/node24/bin/node:
	$(call from_conda_forge,node24,nodejs=24,NODE24)

$(TOOLS)/node26/bin/node:
	$(call from_conda_forge,node26,nodejs=26,NODE26)

$(TOOLS)/deno/bin/deno:
	$(call from_conda_forge,deno,deno=2.8,DENO)

# conda-forge's Bun 1.3 aborts when it is asked for a dump.
$(TOOLS)/bun/node_modules/@oven/bun-linux-x64/bin/bun:
	npm install --silent --ignore-scripts --prefix $(TOOLS)/bun @oven/bun-linux-x64@1.5.0

$(TOOLS)/ruby/bin/ruby:
	$(call from_conda_forge,ruby,ruby=4.0,RUBY)

$(TOOLS)/python/bin/python3:
	$(call from_conda_forge,python,python=3.14,CPYTHON)

$(TOOLS)/dotnet/lib/dotnet/dotnet:
	$(call from_conda_forge,dotnet,dotnet-sdk=10,DOTNET)

$(TOOLS)/julia/bin/julia:
	$(call from_conda_forge,julia,julia=1.12,JULIA)

# Go has changed its table of functions since Debian's 1.19.
$(TOOLS)/go/bin/go:
	$(call from_conda_forge,go,go-nocgo=1.26,NEW_GO)

$(TOOLS)/java8/bin/java:
	$(call from_conda_forge,java8,openjdk=8,JAVA8)

$(TOOLS)/jvmti/libperf-jvmti.so:
	tests/tools/get-jvmti-agent $(@D)

# Writers of source maps.
export JS_COMPILERS ?= $(TOOLS)/compilers-js
$(JS_COMPILERS)/node_modules/.bin/tsx:
	npm install --silent --ignore-scripts --prefix $(JS_COMPILERS) \
		esbuild@0.25 typescript@5.9 tsx@4.20

# Consumers of pjit's output that only npm has: the Firefox Profiler's importer, and a collapser.
export NPM_TOOLS ?= $(TOOLS)/npm
npm-tools: $(NPM_TOOLS)/node_modules/.bin/profiler-cli $(JS_COMPILERS)/node_modules/.bin/tsx

$(NPM_TOOLS)/node_modules/.bin/profiler-cli:
	npm install --silent --ignore-scripts --prefix $(NPM_TOOLS) \
		@firefox-devtools/profiler-cli@0.10 stackvis@0.5.0
