# The calls to MPI are a module of their own, which only --backend mpi loads. It is built where an
# MPI's compiler and header are found; MPI=no leaves it out, and MPICC names the compiler.
ifndef MPICC
MPICC := $(shell for cc in mpicc mpicc.mpich mpicc.openmpi; do \
	$$cc -E -include mpi.h -x c /dev/null >/dev/null 2>&1 && echo $$cc && break; done)
endif
MPI ?= $(if $(MPICC),yes,no)
MPI_MODULE := $(BUILD)/lib/margind/mpi.so

$(MPI_MODULE): $(MPI_SOURCE) solver/backends/mpi/transport.h
	@mkdir -p $(@D)
	$(or $(MPICC),mpicc) $(LANGUAGE) $(WARNINGS) -O2 -g -fPIC -shared -Wl,--as-needed -o $@ $<

.PHONY: install-mpi uninstall-mpi
ifeq ($(MPI),yes)
all: $(MPI_MODULE)
install: install-mpi
endif
uninstall: uninstall-mpi

install-mpi: $(MPI_MODULE)
	$(call install_module,$<)
	sed 's|/usr/bin/margind|$(BINDIR)/margind|; s|/etc/margind/|$(SYSCONFDIR)/margind/|' \
		deploy/margind-mpi.conf | \
		install -Dm644 /dev/stdin "$(DESTDIR)$(DATADIR)/doc/margind/examples/margind-mpi.conf"

uninstall-mpi:
	$(call uninstall_module,$(MPI_MODULE))

tidy/$(MPI_SOURCE): CPPFLAGS += $(patsubst -I%,-isystem %,$(filter -I%,$(shell $(MPICC) -show)))
