// One case for each thing that a trace could lack without anybody noticing.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engine.h"

static Engine engine;
static char self[4096];
static int zeros[8];

static void child(void) { engine_add(engine_new(), 1); }

// Each way to start a program, with an empty environment. Long lists go on over the stack.
static void start(int way) {
    char *arguments[] = {self, "child", NULL}, *none[] = {NULL}, command[4200];
    char *own[] = {"LD_PRELOAD=libm.so.6", "MINE=it's", NULL};
    pid_t process;
    snprintf(command, sizeof command, "'%s' child", self);
    clearenv();
    switch (way) {
    case 0: execve(self, arguments, none);
    case 1: execvpe(self, arguments, own);
    case 2: fexecve(open(self, O_RDONLY), arguments, none);
    case 3: execv(self, arguments);
    case 4: execvp(self, arguments);
    case 5: execl(self, self, "child", NULL);
    case 6: execlp(self, self, "child", "a", "b", "c", "d", "e", "f", "g", NULL);
    case 7: execle(self, self, "child", "a", "b", "c", "d", "e", "f", "g", NULL, own);
    case 8: execveat(AT_FDCWD, self, arguments, none, 0);
    case 9: posix_spawn(&process, self, NULL, NULL, arguments, none), wait(NULL); break;
    case 10: posix_spawnp(&process, self, NULL, NULL, arguments, own), wait(NULL); break;
    case 11: system(command); break;
    case 12: pclose(popen(command, "w")); break;
    default: child();
    }
}

static void starts_children(void) {
    printf("%d\n", execl("missing", "missing", NULL)), fflush(stdout);
    for (int way = 0; way < 14; way++) {
        if (!fork()) start(way), exit(0);
        wait(NULL);
    }
}

static void add_in_version(void *handle, const char *version) {
    void (*add)(Engine, int) = dlvsym(handle, "engine_add", version);
    add ? add(engine, 1) : (void)puts(dlerror() ? "none" : "no error");
}

static void takes_versions(void) {
    add_in_version(RTLD_DEFAULT, "ENGINE_2");
    add_in_version(dlopen(NULL, RTLD_NOW), "ENGINE_2");
    add_in_version(RTLD_NEXT, "ENGINE_3");
}

static void opens_apart(void) { printf("%d\n", !dlmopen(LM_ID_NEWLM, "libm.so.6", RTLD_NOW)); }
static void writes_to_a_result(void) { *engine_total(engine) = 7; }
static void reads_a_result(void) { printf("%d\n", *engine_peek(engine)); }
static void calls_a_method(void) { engine_methods().twice(engine); }
static void passes_a_wild_text(void) { engine_find((const char *)8192); }
static void passes_wild_numbers(void) { engine_add_all(engine, 1, (const int *)8192); }

static void gets_a_name(void) {
    Info info;
    memset(&info, '#', sizeof info);
    engine_info(&info);
    puts(info.name);
}

// The C library gives the program the block that it has just taken back.
static void reuses_an_address(void) {
    void *token = engine_token();
    engine_keep(token);
    engine_free(token);
    void *own = malloc(1000);
    printf("%d\n", own == token);
    engine_keep(own);
}

static void lends_a_pool(void) {
#pragma omp parallel for num_threads(4)
    for (int i = 0; i < 100; i++) engine_add(engine, 1);
    engine_add_in_parallel(engine, 40);
}

static void calls_what_is_left_out(void) {
#pragma omp parallel for num_threads(4)
    for (int i = 0; i < 100; i++) engine_add_one(engine);
}

static void overlaps(void) {
    int numbers[] = {1, 2, 3, 4, 5, 6, 7, 8}, unused;
    char text[] = "abcdef";
    for (int to = 0; to < 5; to++) printf("%ld ", engine_copy(numbers + to, numbers + 2, 4));
    engine_reverse(text, text, 6), engine_reverse(text + 1, text, 4), puts(text);
    for (int end = 1; end < 9; end += 7) printf("%d ", engine_count(numbers + 1, numbers + end));
    Point point = {1, 2};
    engine_mirror(&point, &point);
    printf("%d %d ", point.x + point.y, engine_place(text, text) + engine_place(text, text + 3));
    engine_divide(9, &unused, &unused);
}

static void ends_a_range_untyped(void) {
    int numbers[] = {1, 2};
    printf("%d\n", engine_ends_at(2, numbers, numbers + 2));
}

static void copies_in_place(void) { engine_copy(zeros, zeros, 4); }
static void copies_apart(void) { engine_copy(zeros, zeros + 4, 4); }

// The library has only the second.
void engine_double(Engine engine) __attribute__((weak));
int label_value(int label) __attribute__((weak));

static void tests_weak_references(void) { printf("%d %d\n", !engine_double, !label_value); }

static void looks_up_what_is_left_out(void) {
    void (*set)(Engine, int) = dlsym(dlopen("libengine.so", RTLD_NOW), "engine_set");
    set(engine, 3);
    dlsym(RTLD_DEFAULT, "engine_clear");
    dlsym(dlopen("plugin.so", RTLD_NOW), "plugin_add");
}

int main(int count, char **arguments) {
    struct { const char *name; void (*run)(void); } cases[] = {
        {"starts_children", starts_children},
        {"takes_versions", takes_versions},
        {"opens_apart", opens_apart},
        {"writes_to_a_result", writes_to_a_result},
        {"reads_a_result", reads_a_result},
        {"calls_a_method", calls_a_method},
        {"passes_a_wild_text", passes_a_wild_text},
        {"passes_wild_numbers", passes_wild_numbers},
        {"gets_a_name", gets_a_name},
        {"reuses_an_address", reuses_an_address},
        {"overlaps", overlaps},
        {"copies_in_place", copies_in_place},
        {"copies_apart", copies_apart},
        {"ends_a_range_untyped", ends_a_range_untyped},
        {"tests_weak_references", tests_weak_references},
        {"looks_up_what_is_left_out", looks_up_what_is_left_out},
        {"lends_a_pool", lends_a_pool},
        {"calls_what_is_left_out", calls_what_is_left_out},
    };
    if (!strcmp(arguments[1], "child")) {
        const char *mine = getenv("MINE");
        return child(), printf("%d %s\n", count, mine ? mine : ""), 0;
    }
    realpath("/proc/self/exe", self);
    engine = engine_new();
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        if (!strcmp(arguments[1], cases[i].name)) cases[i].run();
    printf("%d\n", engine_sum(engine));
}
