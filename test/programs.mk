# Programs that test the layers below src/pg. They need no server.

# One program for each folder of test/unit, such as build/unit/copybook.
UNIT_LAYERS := $(notdir $(patsubst %/,%,$(wildcard $(ROOT)/test/unit/*/)))
UNIT_PROGRAMS := $(addprefix build/unit/,$(UNIT_LAYERS))

# Tests are quicker to compile than to optimize.
build/test/unit/%.o: LAYER_CXXFLAGS = -O0 -g1

define unit_program
build/unit/$(1): $$(call objects_of,test/unit/$(1)/*.cpp) build/libcore.a
	@mkdir -p $$(@D)
	$$(CXX) $$(EXTRA_CXXFLAGS) -o $$@ $$(filter %.o,$$^) build/libcore.a $$(CORE_LIBS) -lgtest_main -lgtest -lrapidcheck -pthread
endef
$(foreach layer,$(UNIT_LAYERS),$(eval $(call unit_program,$(layer))))

# The tests of storage see its bytes through a reader of records.
build/unit/storage: build/test/unit/records/support.o

.PHONY: unit-programs
unit-programs: $(UNIT_PROGRAMS)

# PRECOMPILE=1 has GCC parse the standard library once for each set of flags. It would hide a
# missing include, which clang-tidy still finds.
ifdef PRECOMPILE
UNIT_OBJS := $(call objects_of,test/unit/*/*.cpp)
$(OBJS) $(UNIT_OBJS): PRECOMPILED = -include build/standard.hpp
$(CORE_OBJS): build/standard.hpp.gch/core
$(SERVER_OBJS): build/standard.hpp.gch/server
$(UNIT_OBJS): build/standard.hpp.gch/unit

build/standard.hpp: $(ROOT)/test/standard.hpp
	mkdir -p $@.gch && cp $< $@

build/standard.hpp.gch/%: build/standard.hpp
	$(COMPILE_CXX) -x c++-header -o build/$*.gch $< && mv build/$*.gch $@
endif

# One fuzzer for each file of test/fuzz, such as build/fuzz/scan, on one build of the layers.
FUZZERS := $(basename $(notdir $(wildcard $(ROOT)/test/fuzz/*.cpp)))
FUZZ_OBJS := $(patsubst build/%,%,$(CORE_OBJS) $(call objects_of,test/fuzz/support/*.cpp))
FUZZ_CXX ?= clang++
FUZZ_IGNORED := $(ROOT)/test/fuzz/ignore.txt
SANITIZED := -O1 -UNDEBUG -gline-tables-only -D_GLIBCXX_ASSERTIONS -fno-sanitize-recover=all \
	-fsanitize=fuzzer-no-link,address,undefined \
	-fsanitize-ignorelist=$(FUZZ_IGNORED) -fsanitize-coverage-ignorelist=$(FUZZ_IGNORED)
COUNTED := -O0 -fprofile-instr-generate -fcoverage-mapping

# The arguments are a folder, and the flags for all that is built in it.
define fuzzers
$(1)/%: COMPILE = $$(FUZZ_CXX) $$(filter-out -W% -ftree-vectorize,$$(CORE_CXXFLAGS)) $(2) $$(FUZZ_CXXFLAGS)

$(1)/standard.pch: $$(ROOT)/test/standard.hpp
	@mkdir -p $$(@D)
	$$(COMPILE) -fpch-instantiate-templates -x c++-header -o $$@ $$<

$(1)/%.o: $$(ROOT)/%.cpp $(1)/standard.pch
	@mkdir -p $$(@D)
	$$(COMPILE) -include-pch $(1)/standard.pch -MMD -MP -c -o $$@ $$<

$$(addprefix $(1)/,$$(FUZZERS)): $(1)/%: $(1)/test/fuzz/%.o $$(addprefix $(1)/,$$(FUZZ_OBJS))
	$$(COMPILE) -fsanitize=fuzzer -o $$@ $$^ $$(CORE_LIBS)
endef
$(eval $(call fuzzers,build/fuzz,$(SANITIZED)))
$(eval $(call fuzzers,build/coverage,$(COUNTED)))
