# Downloads and Rust's build output are kept outside the checkout, so a fresh clone reuses them.
export AUDITWIRE_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/auditwire
export CARGO_TARGET_DIR ?= $(AUDITWIRE_CACHE)/target

# Always the whole workspace: choosing a package changes features, and so rebuilds every dependency.
WORKSPACE := --workspace --locked
MVN := mvn --batch-mode --no-transfer-progress --file jvm/pom.xml
SCRIPTS = .ci/run $(shell find scripts tests -name '*.sh')

.DEFAULT_GOAL := help
# Suites start real servers, and run slower side by side than in turn.
.NOTPARALLEL:
.PHONY: help demo test build jar lint test-jvm test-rust tools

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-14s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

demo: jar ## Show a real Keycloak's events arriving; needs no cluster and no broker
	@scripts/install.sh keycloak
	@echo "Building the dispatcher. The first build takes some minutes."
	@cargo build $(WORKSPACE) --bin auditwire --bin demo
	@"$(CARGO_TARGET_DIR)/debug/demo"

test: lint test-jvm test-rust ## Run every linter and every suite, installing what they need

build: jar ## Build the programs and the listener
	cargo build $(WORKSPACE) --bins

jar: tools ## Build jvm/keycloak/target/auditwire-keycloak.jar
	@echo "Building the Keycloak listener."
	@$(MVN) --quiet -Dmaven.test.skip package

lint: tools ## Run rustfmt, shellcheck, helm lint and clippy
	cargo fmt --all --check
	shellcheck $(SCRIPTS)
	cargo clippy $(WORKSPACE) --all-targets -- -D warnings

test-jvm: tools ## Compile the Java modules with warnings denied, and test them
	$(MVN) verify

test-rust: build ## Run the unit tests, and the suites with real Keycloak and brokers
	scripts/install.sh keycloak postgres kafka rabbitmq
	cargo test $(WORKSPACE) --no-fail-fast

tools:
	@scripts/install.sh build
