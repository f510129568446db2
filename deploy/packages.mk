# The goals that people type install the Debian packages that they lack. This happens while the
# makefile is read, because later rules name files from those packages. INSTALL_PACKAGES=no, or
# make -n, leaves the machine alone.
GOALS := $(or $(MAKECMDGOALS),all)
PACKAGE_GROUPS := $(if $(filter all demo install deb test bench bench-deadline bench-interface lint,$(GOALS)),build) \
	$(if $(filter test bench lint,$(GOALS)),test) $(filter bench lint,$(GOALS))
ONLY_ASKING := $(foreach flag,n q,$(findstring $(flag),$(firstword -$(MAKEFLAGS))))

ifneq ($(strip $(PACKAGE_GROUPS)),)
ifeq ($(strip $(ONLY_ASKING) $(filter no,$(INSTALL_PACKAGES))),)
$(shell deploy/install-packages $(PACKAGE_GROUPS) >&2)
ifneq ($(.SHELLSTATUS),0)
$(error could not install the packages in deploy/packages; INSTALL_PACKAGES=no goes on without them)
endif
endif
endif
