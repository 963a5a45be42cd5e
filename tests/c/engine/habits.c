// One case for each thing that a library does beyond the arguments of one call.
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "engine.h"

static Engine engine;

static void loads(void) {
    ((void (*)(Engine, int))engine_find("engine_add"))(engine, 5);
    ((void (*)(Engine))engine_find("engine_double"))(engine);
    printf("%d\n", !engine_find("engine_missing"));
}

static void loads_a_secret(void) { ((void (*)(Engine))engine_find("engine_secret"))(engine); }

static void averages(void) {
    printf("%g\n", engine_average(9, 1, .5, 2, .5, 3, .5, 4, .5, 5, .5, 6, .5, 7, .5, 8, .5, 9, .5));
}

static int odd(int value, void *unused) { return value % 2 * (value + 2); }
static void visits(void) { printf("%d\n", engine_visit(4, odd, NULL)); }

static void waits(void) {
    int sum = 0;
    engine_sum_later(engine, &sum);
    engine_add(engine, 42);
    engine_wait(engine);
    printf("%d\n", sum);
}

static void maps(void) {
    unsigned char *bytes = engine_map(engine, 100000);
    for (int i = 1; i <= 3; i++) {
        bytes[0] = 0, bytes[i * 5000] = i;
        printf("%d\n", engine_run(engine));
    }
    engine_run(engine);
    bytes[99999] = 9;
    engine_unmap(engine);
}

static pthread_barrier_t both;
static int label;

// The two threads get the same number for different counters.
static void *count(void *is_second) {
    engine_use(is_second ? engine_join(engine) : engine);
    int counter = counter_new();
    if (!is_second) label = label_new(77), counter_next(counter);
    pthread_barrier_wait(&both);
    int next = counter_next(counter), value = label_value(label);
    if (!is_second) pthread_barrier_wait(&both);
    printf("%d %d\n", next, value);
    if (is_second) pthread_barrier_wait(&both);
    return NULL;
}

static void counts_on_two_threads(void) {
    pthread_t thread;
    pthread_barrier_init(&both, NULL, 2);
    pthread_create(&thread, NULL, count, &thread);
    count(NULL);
    pthread_join(thread, NULL);
}

static void adds_to_two(void) {
    engine_add(engine, 1);
    engine_sum(engine_new());
    engine_add(engine, 2);
}

int main(int count, char **arguments) {
    struct { const char *name; void (*run)(void); } cases[] = {
        {"loads", loads}, {"loads_a_secret", loads_a_secret}, {"averages", averages},
        {"visits", visits}, {"waits", waits}, {"maps", maps},
        {"counts_on_two_threads", counts_on_two_threads}, {"adds_to_two", adds_to_two},
    };
    engine = engine_new();
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        if (!strcmp(arguments[1], cases[i].name)) return cases[i].run(), printf("%d\n", engine_sum(engine)), 0;
    return 2;
}
