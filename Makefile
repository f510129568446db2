# make             margind and marginctl, in build/bin; V=1 shows each command
# make deps        install the Debian packages for that; FOR="test lint bench" adds those groups
# make demo        a simulated discharge through the daemon
# make test        every test; make test-quick runs those that fit in a minute
# make install     under PREFIX (/usr/local) and DESTDIR; make deb builds a package instead
# make lint        formatting, clang-tidy, flake8 and mypy
# make bench       timings, in yardsticks
.DEFAULT_GOAL := all
.SECONDARY:
.DELETE_ON_ERROR:

BUILD ?= build
make_flag = $(findstring $(1),$(firstword -$(MAKEFLAGS)))

# `$(call making,TOOL) COMMAND` makes the target's folder, and says in one line what is being made.
ifneq ($(V),1)
.SILENT:
announce = $(if $(call make_flag,s),,printf '  %-5s %s\n' $(1) $@ &&)
endif
making = $(call announce,$(1)) mkdir -p $(@D) &&

include deploy/packages.mk

PYTHON ?= /usr/bin/python3
CFLAGS ?= -O3 -g
ifdef SANITIZE
CFLAGS := -O1 -g -fsanitize=$(SANITIZE) -fno-sanitize-recover=all
endif
LANGUAGE := -std=c11 -D_GNU_SOURCE -I.
WARNINGS := -Wall -Wextra -Wshadow -Wno-psabi $(if $(WERROR),-Werror)
# Complex products without the checks for infinities. Older clangs lack the option.
COMPLEX := $(shell $(CC) -fcx-limited-range -E -xc /dev/null >/dev/null 2>&1 && echo -fcx-limited-range)
ALL_CFLAGS = $(LANGUAGE) $(WARNINGS) -fPIC -fno-semantic-interposition -pthread \
	-fno-math-errno -fno-trapping-math $(COMPLEX) -ffp-contract=fast -fopenmp-simd \
	$(CPPFLAGS) $(CFLAGS)

SOLVER_LIBS := -llapacke -lopenblas -lm
PROTOCOL_LIBS := -ljansson -lsqlite3 -lzstd -lcsv
CLIENT_LIBS := -lzmq
DAEMON_LIBS := -lzmq -levent -levent_pthreads -lsystemd

MPI_SOURCE := solver/backends/mpi/module/transport.c
sources = $(filter-out $(MPI_SOURCE),$(sort $(shell find $(1) -name '*.c' 2>/dev/null)))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
LINK = $(call making,LINK) $(CC) $(ALL_CFLAGS) $(LDFLAGS) -Wl,--as-needed -o $@ \
	$(filter %.ld,$^) $(filter %.o,$^) $(filter %.a,$^)

# The block kernels are built once more for each instruction set, and chosen at run time.
KERNEL_FLAGS_avx2 := -mavx2 -mfma
KERNEL_FLAGS_avx512 := -mavx512f -mfma
KERNEL_SETS := $(if $(filter x86_64-%,$(shell $(CC) -dumpmachine)),avx2 avx512)
KERNEL_OBJECTS := $(KERNEL_SETS:%=$(BUILD)/obj/solver/blocks/kernels_%.o)

SOLVER_OBJECTS := $(call objects,$(call sources,solver)) $(KERNEL_OBJECTS)
DAEMON_OBJECTS := $(call objects,$(call sources,daemon))
SOLVER := $(BUILD)/lib/libmargin.a
PROTOCOL := $(BUILD)/lib/libmargin-protocol.a
CLIENT := $(BUILD)/lib/libmargin-client.a

.PHONY: all demo clean
all: $(BUILD)/bin/margind $(BUILD)/bin/marginctl

$(BUILD)/obj/%.o: %.c
	$(call making,CC) $(CC) $(ALL_CFLAGS) -MMD -MP -c $< -o $@

$(KERNEL_OBJECTS): $(BUILD)/obj/solver/blocks/kernels_%.o: solver/blocks/kernels.c
	$(call making,CC) $(CC) $(ALL_CFLAGS) $(KERNEL_FLAGS_$*) -DKERNELS_$* -MMD -MP -c $< -o $@

# The page's and the report's files are built in, with the plotting library from libjs-dygraphs.
DYGRAPHS ?= /usr/share/javascript/dygraphs
LANGUAGE += -DDYGRAPHS=\"$(DYGRAPHS)\"
$(call objects,protocol/web/embedded.c): $(wildcard protocol/web/*.js protocol/web/*.css \
	$(DYGRAPHS)/dygraph.min.js $(DYGRAPHS)/dygraph.css)
$(call objects,daemon/page/answers.c): $(wildcard daemon/page/web/*) protocol/web/panels.html
$(call objects,client/marginctl/output/report/html.c): protocol/web/panels.html \
	$(wildcard client/marginctl/output/report/report.*)

$(BUILD)/lib/%.a:
	$(call making,AR) rm -f $@ && $(AR) rcs $@ $^

$(SOLVER): $(SOLVER_OBJECTS)
$(PROTOCOL): $(call objects,$(call sources,protocol))
$(CLIENT): $(call objects,$(call sources,client/library))

$(BUILD)/bin/margind: $(DAEMON_OBJECTS) $(PROTOCOL) $(SOLVER)
	$(LINK) $(DAEMON_LIBS) $(PROTOCOL_LIBS) $(SOLVER_LIBS)

# Loading OpenBLAS and LAPACKE takes as long as a solve, so marginctl has them linked in where their
# archives are installed. See also client/marginctl/startup.c.
ARCHIVES := $(wildcard $(foreach name,liblapacke.a libopenblas.a libgfortran.so.5, \
	$(shell $(CC) -print-file-name=$(name))))
MARGINCTL_SOLVER_LIBS = $(if $(word 3,$(ARCHIVES)),$(ARCHIVES) \
	$(filter-out -llapacke -lopenblas,$(SOLVER_LIBS)),$(SOLVER_LIBS))
MARGINCTL_OBJECTS := $(call objects,$(call sources,client/marginctl))

$(BUILD)/bin/marginctl: $(MARGINCTL_OBJECTS) $(CLIENT) $(PROTOCOL) $(SOLVER)
	$(LINK) $(PROTOCOL_LIBS) $(MARGINCTL_SOLVER_LIBS) -ldl

EXAMPLES := $(patsubst client/examples/%.c,$(BUILD)/examples/%,$(wildcard client/examples/*.c))

$(EXAMPLES): $(BUILD)/examples/%: $(BUILD)/obj/client/examples/%.o $(CLIENT) $(PROTOCOL) $(SOLVER)
	$(LINK) $(CLIENT_LIBS) $(PROTOCOL_LIBS) $(SOLVER_LIBS)

demo: all
	@$(BUILD)/bin/marginctl demo

clean:
	rm -rf $(BUILD)

include solver/backends/modules.mk
include deploy/install.mk
include tests/tests.mk
include tests/solver/backends/backends.mk
include client/python/python.mk
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
