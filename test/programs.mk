# Programs that test the layers below src/pg. They need no server.

# One program for each folder of test/unit, such as build/unit/copybook.
UNIT_LAYERS := $(notdir $(patsubst %/,%,$(wildcard $(ROOT)/test/unit/*/)))
UNIT_PROGRAMS := $(addprefix build/unit/,$(UNIT_LAYERS))

# Tests are quicker to compile than to optimize.
build/test/unit/%.o: LAYER_CXXFLAGS = -O0 -g1

define unit_program
build/unit/$(1): $$(call objects_of,test/unit/$(1)/*.cpp) build/libcore.a
	@mkdir -p $$(@D)
	$$(CXX) $$(EXTRA_CXXFLAGS) -o $$@ $$^ $$(CORE_LIBS) -lgtest_main -lgtest -lrapidcheck -pthread
endef
$(foreach layer,$(UNIT_LAYERS),$(eval $(call unit_program,$(layer))))

.PHONY: unit-programs
unit-programs: $(UNIT_PROGRAMS)
