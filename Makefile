# For tools that expect make, such as PGXN's client. The build itself is meson's.

PG_CONFIG ?= pg_config

# A directory for each PostgreSQL, so that no server gets a library that was built for another.
BUILD := build/make$(subst /,-,$(shell $(PG_CONFIG) --bindir))

all: configure
	meson compile -C $(BUILD)

install: all
	meson install -C $(BUILD) --no-rebuild

clean:
	rm -rf $(BUILD)

configure:
	test -f $(BUILD)/build.ninja || meson setup $(BUILD) -Dpg_config=$(PG_CONFIG)

.PHONY: all install clean configure
