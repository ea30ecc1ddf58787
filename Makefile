EXTENSION = cobol_fdw
MODULE_big = cobol_fdw
PGFILEDESC = "cobol_fdw - foreign data wrapper for mainframe files"

# The checkout, so that "make -f" can build in another directory.
ROOT := $(patsubst %/,%,$(dir $(firstword $(MAKEFILE_LIST))))
objects_of = $(patsubst $(ROOT)/%.cpp,build/%.o,$(sort $(wildcard $(addprefix $(ROOT)/,$(1)))))

SERVER_OBJS := $(call objects_of,src/pg/*.cpp src/pg/*/*.cpp)
CORE_OBJS := $(filter-out $(SERVER_OBJS),$(call objects_of,src/*/*.cpp src/*/*/*.cpp))
OBJS = $(SERVER_OBJS) $(CORE_OBJS)
DATA = $(patsubst $(ROOT)/%,%,$(wildcard $(ROOT)/sql/*.sql))
EXTRA_CLEAN = build

# The test "setup" installs the extension and the helpers that the others use; "teardown" tidies up.
TESTS := $(sort $(basename $(notdir $(wildcard $(ROOT)/test/sql/*.sql))))
REGRESS = setup $(filter-out setup teardown,$(TESTS)) teardown
REGRESS_OPTS = --inputdir=$(ROOT)/test --encoding=UTF8 --no-locale

PKG_CONFIG ?= pkg-config
PACKAGES = icu-uc libhwy zlib libzstd
REMOTE_PACKAGES = libcurl expat json-c
CORE_LIBS := $(shell $(PKG_CONFIG) --libs $(PACKAGES) $(REMOTE_PACKAGES)) -lbz2
CORE_CXXFLAGS := -std=c++20 -I$(ROOT)/include -I$(ROOT) $(shell $(PKG_CONFIG) --cflags $(PACKAGES)) \
	-fPIC -fno-plt -fvisibility=hidden -ffp-contract=off -ftree-vectorize -Wall -Wextra $(if $(WERROR),-Werror) \
	$(if $(ASSERTIONS),,-DNDEBUG)
SHLIB_LINK = $(CORE_LIBS) -lstdc++ -lm -Wl,--version-script=$(ROOT)/src/pg/exports.map

# PGXS would compile JIT bitcode without our flags.
override with_llvm = no

PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

# Only src/pg is told where the server's headers are, so no other layer can include them.
$(SERVER_OBJS): LAYER_CXXFLAGS = -isystem $(includedir_server) $(filter-out -I$(includedir_server),$(CPPFLAGS))
build/src/storage/remote/%.o: LAYER_CXXFLAGS := $(shell $(PKG_CONFIG) --cflags $(REMOTE_PACKAGES))

COMPILE_CXX = $(CXX) $(CXXFLAGS) $(CORE_CXXFLAGS) $(LAYER_CXXFLAGS) $(EXTRA_CXXFLAGS)

build/%.o: $(ROOT)/%.cpp
	@mkdir -p $(@D)
	$(COMPILE_CXX) $(PRECOMPILED) -MMD -MP -c -o $@ $<

build/libcore.a: $(CORE_OBJS)
	rm -f $@ && $(AR) rcs $@ $^

-include $(ROOT)/test/programs.mk
-include $(shell find build -name '*.d' 2>/dev/null)
