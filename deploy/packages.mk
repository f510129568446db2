# make demo, make test and make deps install the Debian packages that they lack. This happens while
# the makefile is read, because later rules name files from those packages. INSTALL_PACKAGES=no, or
# make -n, leaves the machine alone.
PACKAGE_GROUPS := $(if $(filter demo test deps,$(MAKECMDGOALS)),build) \
	$(filter test,$(MAKECMDGOALS)) $(if $(filter deps,$(MAKECMDGOALS)),$(FOR))

ifeq ($(call make_flag,n)$(call make_flag,q)$(filter no,$(INSTALL_PACKAGES)),)
ifneq ($(strip $(PACKAGE_GROUPS)),)
$(shell deploy/install-packages $(PACKAGE_GROUPS) >&2)
ifneq ($(.SHELLSTATUS),0)
$(error could not install the packages in deploy/packages; INSTALL_PACKAGES=no goes on without them)
endif
else ifeq ($(wildcard $(BUILD)/bin/marginctl),)
$(shell deploy/install-packages --only-tell build >&2)
endif
endif

.PHONY: deps
deps:
	@:
