# `make demo` and `make test` install all that they need: Debian packages through apt, the rest in .venv.

PYTHON ?= python3
BIN := .venv/bin
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)

GUEST_PACKAGES := debian-archive-keyring e2fsprogs gcc kmod libc6-dev mmdebstrap mount openssh-client \
	python3-venv qemu-system-x86 uidmap zstd
# The tests compile a kernel as User-Mode Linux.
TEST_PACKAGES := $(GUEST_PACKAGES) bc bison ca-certificates flex git gpg gpg-agent libelf-dev make patch xz-utils
# For compiling the patched kernel, and the workloads' own tools.
STUDY_PACKAGES := $(TEST_PACKAGES) cpio debhelper libssl-dev maven perl rsync
# For the test machine that is like a server, and for packaging its kernel.
SERVER_PACKAGES := cpio debhelper fdisk libssl-dev mtools nbdkit ovmf rsync
FULL_PACKAGES := $(TEST_PACKAGES) busybox-static cpio debhelper kmod libssl-dev \
	libvirt-daemon libvirt-daemon-driver-qemu maven perl qemu-utils rsync $(SERVER_PACKAGES)
# Ubuntu 24.04 has no such packages, and the tests that need them are then skipped.
VAGRANT_PACKAGES := vagrant vagrant-libvirt
KERNEL_PACKAGES := bc bison ca-certificates flex gcc git libc6-dev libelf-dev make patch xz-utils
# The tests check the files of `advise` with systemd's tools, and compile the tables with LaTeX.
# Without systemd-sysv, the machine keeps its init.
CHECKERS := systemd texlive-latex-recommended
NIGHTLY ?= nightly/debian.yml

# Images are built through sudo only where the machine forbids user namespaces, as Ubuntu 24.04 does.
export MEMSHIFT_SUDO ?= 1

# With a second argument, it does without the packages if apt cannot install them.
define install_packages
	@missing=$$(for package in $(1); do \
		dpkg-query -Wf '$${db:Status-Status}' $$package 2>/dev/null | grep -qx installed || echo $$package; \
	done); \
	if [ -n "$$missing" ]; then \
		echo "Installing" $$missing; \
		$(SUDO) apt-get -qq update || echo "Some package lists could not be updated."; \
		$(if $(2),apt-get -qq install --simulate $$missing > /dev/null || { echo "Going on without them."; exit 0; };) \
		$(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends $$missing; \
	fi
endef

PROFILE ?= quick
OUT ?= results/papers-$(PROFILE)
BOARD ?= results/leaderboard
TUNING ?= results/tuning
WHERE = $(if $(TARGET),--target "$(TARGET)") $(if $(INVENTORY),--inventory "$(INVENTORY)")

.PHONY: nightly regressions kernel-packages reproduce figures leaderboard store-leaderboard reference docs study-packages
.PHONY: lint-python lint-playbooks compiled bench schemas demo test test-full test-server lint pins guest-packages test-packages full-packages

demo: compiled
	$(BIN)/memshift run wake-up --policy stock,low,oracle,partition,ample --repeats 3 --out results/demo --replace

reproduce: .venv/installed study-packages
	$(BIN)/memshift reproduce $(PAPER) --profile "$(PROFILE)" --out "$(OUT)" $(WHERE) \
		$(if $(EXPERIMENT),--experiment "$(EXPERIMENT)")

# Without a run of your own, it draws the reference results.
figures: .venv/installed
	$(BIN)/memshift figures $(if $(or $(wildcard $(OUT)),$(filter-out file,$(origin OUT) $(origin PROFILE))),"$(OUT)",results/reference --out results/figures)

leaderboard: .venv/installed study-packages
	$(BIN)/memshift leaderboard --out "$(BOARD)" $(WHERE)

# The page shows the tuning, so that is stored first.
store-leaderboard: .venv/installed
	$(if $(wildcard $(TUNING)/contest.json),$(BIN)/memshift reference "$(TUNING)")
	$(BIN)/memshift reference "$(BOARD)"
	$(BIN)/python docs/tables.py

reference: .venv/installed
	$(BIN)/memshift reference "$(OUT)"
	$(if $(wildcard $(BOARD)/contest.json),$(MAKE) store-leaderboard)

docs: .venv/installed
	$(BIN)/python docs/tables.py

nightly: .venv/installed kernel-packages
	$(BIN)/memshift nightly "$(NIGHTLY)" $(if $(ACCEPT),--accept "$(ACCEPT)")

test: lint compiled test-packages
	$(BIN)/pytest -n 2 --dist loadgroup -m "not slow"

test-full: lint compiled full-packages
	$(BIN)/pytest -n 2 --dist loadgroup

test-server: .venv/installed-dev compiled
	$(call install_packages,$(TEST_PACKAGES) $(SERVER_PACKAGES))
	$(BIN)/pytest -m server

lint: .venv/installed-dev
	@$(MAKE) --no-print-directory -j 2 --output-sync lint-python lint-playbooks

lint-python:
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

lint-playbooks:
	PATH="$(CURDIR)/$(BIN):$$PATH" ansible-lint --offline -q playbooks

bench: compiled test-packages
	$(if $(filter page,$(or $(ONLY),page)),$(call install_packages,chromium))
	$(BIN)/python -m benchmarks --store results/reference/measurements/benchmarks.csv $(ONLY); \
		status=$$?; $(BIN)/python docs/tables.py && exit $$status

regressions: compiled test-packages
	$(BIN)/python -m benchmarks.regressions $(ONLY); \
		status=$$?; $(BIN)/python docs/tables.py && exit $$status

schemas: .venv/installed
	$(BIN)/memshift schema schemas

pins: | guest-packages
	rm -rf .venv && $(PYTHON) -m venv .venv && $(BIN)/pip install -q -e '.[dev]'
	{ head -n 1 constraints.txt; $(BIN)/pip freeze --exclude-editable; } > constraints.new
	mv constraints.new constraints.txt

.venv/installed: pyproject.toml constraints.txt | guest-packages
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("memshift needs Python 3.11 or later: set PYTHON=")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -c constraints.txt -e .
	@touch $@

# As pip does for a wheel. Under PYTHONDONTWRITEBYTECODE every command would compile the sources anew.
compiled: .venv/installed
	@$(BIN)/python -m compileall -q src

.venv/installed-dev: .venv/installed
	$(BIN)/pip install -q -c constraints.txt -e '.[dev]'
	@touch $@

guest-packages:
	$(call install_packages,$(GUEST_PACKAGES))

kernel-packages:
	$(call install_packages,$(KERNEL_PACKAGES))

test-packages:
	$(call install_packages,$(TEST_PACKAGES) $(CHECKERS))

study-packages:
	$(call install_packages,$(STUDY_PACKAGES))

full-packages:
	$(call install_packages,$(FULL_PACKAGES) $(CHECKERS))
	$(call install_packages,$(VAGRANT_PACKAGES),optional)
