// One case for each way in which a linked program can leave the recorder behind.
#include <dlfcn.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engine.h"

static Engine engine;
static jmp_buf jump;

static void add_100(void) {
    for (int i = 0; i < 100; i++) engine_add(engine, 1);
}

// The calls come from deeper in the stack than the one that was left.
static void descend(int depth) {
    volatile char room[1024] = {0};
    depth ? descend(depth - 1) : add_100();
}

static void jumps(void) {
    if (!setjmp(jump)) engine_fail(engine, jump);
    add_100();
}

static void jumps_deeper(void) {
    if (!setjmp(jump)) engine_fail(engine, jump);
    descend(20);
}

static void jump_within(int value, void *unused) { jumps(); }
static void jumps_in_callback(void) { engine_ask(engine, jump_within, NULL); }

static void shares_a_pool(void) {
    engine_add_in_parallel(engine, 40);
#pragma omp parallel for num_threads(4)
    for (int i = 0; i < 100; i++) engine_add(engine, 1);
    engine_add_in_parallel(engine, 40);
}

static void on_signal(int signal) { add_100(); }

static void handles_a_signal(void) {
    signal(SIGUSR1, on_signal);
    engine_raise(engine, SIGUSR1);
}

static void adds_and_fails(void) { add_100(), engine_sum(engine), exit(3); }
static void adds_at_exit(void) {}
static void crash(void) { engine_raise(engine, SIGKILL); }

static uintptr_t expected;
static void check_userdata(int value, void *userdata) { expected ^= (uintptr_t)userdata; }

static long peak_after(uintptr_t first, uintptr_t count) {
    for (uintptr_t i = first; i < first + count; i++) {
        expected = 0xFEDCBA9800000000 + i;
        engine_ask(engine, check_userdata, (void *)expected);
        if (expected) abort();
    }
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

static void asks_often(void) {
    long before = peak_after(0, 100000);
    fprintf(stderr, "grew by %ld KiB\n", peak_after(100000, 100000) - before);
}

static void binds_deeply(void) {
    void (*add)(Engine) = dlsym(dlopen("plugin.so", RTLD_NOW | RTLD_DEEPBIND), "plugin_add");
    add(engine);
}

static void leaves_from_a_child(void) {
    if (!fork()) {
        engine_sum(engine_new());
        _exit(7);
    }
    wait(NULL);
    if (!vfork()) _exit(9);
    wait(NULL);
    add_100();
}

static void executes(void) {
    add_100();
    execlp("true", "true", NULL);
}

static void closes_descriptors(void) {
    closefrom(3);
    for (char name[] = "mine.0"; name[5] < '8'; name[5]++) fputs("my data\n", fopen(name, "w"));
    fflush(NULL);
    for (int i = 0; i < 500; i++) add_100();
}

int main(int count, char **arguments) {
    struct { const char *name; void (*run)(void); } cases[] = {
        {"adds", add_100},
        {"adds_and_fails", adds_and_fails},
        {"jumps", jumps},
        {"jumps_deeper", jumps_deeper},
        {"jumps_in_callback", jumps_in_callback},
        {"shares_a_pool", shares_a_pool},
        {"handles_a_signal", handles_a_signal},
        {"adds_at_exit", adds_at_exit},
        {"crashes_at_exit", adds_at_exit},
        {"asks_often", asks_often},
        {"binds_deeply", binds_deeply},
        {"executes", executes},
        {"closes_descriptors", closes_descriptors},
        {"leaves_from_a_child", leaves_from_a_child},
    };
    // Registered before the first call, so that they run after any handler of the recorder's.
    if (!strcmp(arguments[1], "adds_at_exit")) atexit(add_100);
    if (!strcmp(arguments[1], "crashes_at_exit")) atexit(crash);
    engine = engine_new();
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        if (!strcmp(arguments[1], cases[i].name)) return cases[i].run(), printf("%d\n", engine_sum(engine)), 0;
    return 2;
}
