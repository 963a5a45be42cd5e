// Uses the library in the way that its argument names, and prints what it gets.
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "shapes.h"

// Memory that ends where nothing can be read.
static void *at_edge(size_t size) {
    char *pages = mmap(NULL, 2 << 16, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages + (1 << 16), 1 << 16, PROT_NONE);
    return pages + (1 << 16) - size;
}

static void inputs(void) {
    static int many[2000] = {[1999] = 5};
    Buffer buffer = buffer_new(device_new());
    add_numbers(3, (int[]){1, -2, 3});
    add_numbers(2000, many);
    add_numbers(2, NULL);
    add_numbers(-1, at_edge(0));
    add_vertices(2, (Vertex[]){{1, 2, {3, -4}, buffer}, {5, 6, {7, 8}, buffer}});
    add_bytes("abcdef", 2);
    add_lines(2, (const char *[]){"one", "three"});
    add_blob(&(Blob){(const uint8_t *)"hello", 5});
    add_nodes(&(Node){1, &(Node){2, NULL}});
    draw(3, "xyz");
    bind_indices(1);
    draw(3, (void *)8192);
    set_argument(sizeof buffer, &buffer);
    set_argument(1, "a");
    add_if(0, at_edge(0));
    add_if(1, &(int){9});
    release_with((void (*)(void *))-1);
    remember(many);
    printf("%d %d %d\n", total(), is_remembered(many), is_remembered(&buffer));
}

static void outputs(void) {
    static float many[2000] = {[1999] = 2};
    uint32_t count = 0;
    int items[4], *two = at_edge(2 * sizeof *two);
    char text[32];
    list_items(&count, (count = 3, items));
    list_items(&count, (count = 2, two));
    list_items(&count, NULL);
    describe(sizeof text, text);
    printf("%u %d %s\n", count, two[1], text);
    fetch(text, sizeof text);
    fetch(at_edge(3), 3);
    scale((float[]){1, 2}, 2);
    scale(many, 2000);
    run_batch(&(Batch){2, (int[]){4, 5}, two});
    query(TEXT, items);
    query(WHOLE, at_edge(sizeof(int)));
    printf("%g %d %d %d\n", many[1999], two[1], count_inline(&(uint32_t){8}), count_in_sub(&(uint32_t){8}));
}

static void unions(void) {
    Payload payload;
    printf("%d %g\n", number_whole((Number){.whole = 42}), floats_swap((Floats){{1, 2}}).parts[0]);
    printf("%d\n", widen(-1));
    get_property(WHOLE, &payload);
    set_property(&(Property){WHOLE, payload});
    get_property(BUFFER, &payload);
    set_property(&(Property){BUFFER, payload});
    set_property(&(Property){TEXT, {.text = "four"}});
    Packed packed = packed_next((Packed){1.5f, 0xabcdef, 7, -2, 1ULL << 59});
    printf("%d %x %d %d\n", total(), packed.index, packed.bias, spaced_sum((Spaced){2, 3ULL << 32}));
}

static void chains(void) {
    static Extra links[500];
    char name[16];
    for (int i = 0; i < 500; i++) links[i] = (Extra){{EXTRA, i < 499 ? &links[i + 1] : NULL}, i};
    add_chain(&(Root){ROOT, &(Header){PRIVATE, links}});
    Limits limits = {LIMITS, &(Extra){{EXTRA}, -99}, -99, sizeof name, name};
    get_limits(&(Root){ROOT, &limits, -99});
    printf("%d %d %s\n", total(), limits.most, name);
}

static void handles(void) {
    Device device = device_new();
    Buffer buffers[4];
    Set sets[2];
    buffer_destroy(device, buffer_new(device));
    buffers_new(device, 4, buffers);
    buffers_new(device, 3, buffers);
    buffer_label(buffers[0], 3, "first");
    buffer_label(buffers[1], -1, "second");
    object_name(device, &(Naming){BUFFER, (uint64_t)buffers[2], "third"});
    printf("%d\n", buffer_size(buffers[2]));
    buffers_delete(2, buffers);
    Pool pool = pool_new(device);
    sets_new(device, &(Request){pool, 2}, sets);
    pool_reset(device, pool);
    sets_new(device, &(Request){pool, 1}, sets);
    printf("%d\n", set_is_valid(sets[0]));
    device_close(device);
}

static void files(void) {
    File file = file_open(1), none = file_open(0);
    file_close(file, 0);
    printf("%d %d %d\n", file, file_is_open(file), file_is_open(none));
    file_close(file, 1);
    file_is_open(file_open(1));
}

static void gaps(void) {
    Node circle = {1, &circle};
    add_unseen(&(Blob){(const uint8_t *)"hello", 5}, NULL);
    add_unseen(&(Blob){0}, &circle.value);
    add_sized(&(Sized){0});
    get_blob();
    add_nodes(&circle);
    add_chain(&(Root){ROOT, &(Header){77, &(Extra){{EXTRA}, 6}}});
    set_property(&(Property){9});
}

int main(int count, char **arguments) {
    struct { const char *name; void (*run)(void); } cases[] = {
        {"inputs", inputs},   {"outputs", outputs}, {"unions", unions}, {"chains", chains},
        {"handles", handles}, {"files", files},     {"gaps", gaps},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        if (count == 2 && !strcmp(arguments[1], cases[i].name)) return cases[i].run(), 0;
    return 2;
}
