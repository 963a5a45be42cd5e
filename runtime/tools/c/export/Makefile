# `make run LIBRARY=PATH` builds the program against that copy of the library.
NAMES = @NAMES@
FOLDERS = $(subst :, ,$(LD_LIBRARY_PATH)) /usr/local/lib
installed = $(wildcard $(FOLDERS:%=%/$(1)) $(shell $(CC) -print-file-name=$(1)))
first = $(abspath $(firstword $(2) $(foreach name,$(1),$(call installed,$(name)))))
PLACES = @PLACES@
LIBRARY ?= $(call first,$(NAMES),$(wildcard $(PLACES)))
OTHER_LIBRARIES ?= @OTHERS@

run: program
	./program

program: main.c support.c $(wildcard *.h)
	$(if $(LIBRARY),,$(error name the library, as in `make run LIBRARY=/usr/lib/libexample.so`))
	$(CC) $(CFLAGS) -fno-builtin -pthread -o $@ main.c support.c '$(LIBRARY)' -Wl,-rpath,"$$(dirname '$(LIBRARY)')" \
		$(foreach library,$(OTHER_LIBRARIES),$(library) -Xlinker -rpath=$(dir $(library)))

.PHONY: run program
