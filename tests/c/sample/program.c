// Uses the sample library in the way that its argument names, and prints what it gets.
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sample.h"

static void on_heard(int value, Store made, void *userdata) {
    printf("%s %d %d\n", (char *)userdata, value, store_put(made, "inside", 6));
}

static void handles(void) {
    char text[64];
    size_t length = sizeof text;
    store_close(store_open("first"));
    Store store = store_open("second"), other, none = store_open("");
    printf("%d %d\n", store_open_into("other", &other), none == NULL);
    store_put(store, "hello", 5);
    store_put_twice(store, "ab", 2);
    store_set_row(other, 3);
    store_put_row(other, (const uint8_t *)"xyz and more");
    printf("%.*s\n", store_get(other, text, sizeof text), text);
    store_listen(store, on_heard, "heard");
    char *described = store_describe(store);
    printf("%s, %s\n", store_name(other), described);
    text_free(described);
    store_take(store, text, &length);
    printf("%.*s\n", (int)length, text);
    printf("%d\n", page_print(&(Page){"title \"?\?/\\", 2, (const char *[]){"one", "two"}, store}));
    printf("%d\n", chain_count(&(Link){0, &(StoreLink){{1, &(Link){0}}, other}}));
    store_borrow(other, "borrowed");
    for (int i = 0; i < 600; i++) sum_three((int[]){i, 2, 3});
    printf("%s\n", store_name(other));
    store_mix(store, -3, 1, 0.5f, -1e100, -1, other);
    printf("%s\n", store_name(store));
}

static void values(void) {
    static float many[2000] = {[1999] = 2};
    static uint8_t bytes[5000];
    float few[] = {1.5f, -2, 1e30f};
    uint64_t again;
    printf("%d\n", sum_window((int[]){7, 7, -1, -2, -3}, 2, 5));
    scale(few, 3, 1e30f);
    scale(many, 2000, 3);
    // The sizes at which the hash of a result changes its method.
    size_t sizes[] = {0, 1, 3, 4, 8, 9, 16, 17, 32, 33, 97, 128, 129, 160, 240, 241, 1024, 1025, 2048, 5000};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) fill(bytes, sizes[i]);
    Point point = midpoint((Point){1, 2, 3}, (Point){3, 6, 0.25});
    move_right(&point);
    printf("%g %g %g %g %g %d\n", few[2], many[1999], point.x, point.y, point.weight, bytes[4999]);
    now(&again);
    errno = EXDEV;
    int before = fail_with(ENOTTY);
    printf("%d %d\n", before == -EXDEV, errno == ENOTTY);
}

static void streams(void) {
    struct { uint8_t in[10], out[4]; } buffers = {"abcdefghi"};
    Stream streams[2] = {{buffers.in, 10}, {buffers.in, 6}};
    Digest digests[2];
    for (int i = 0; i < 2; i++) stream_init(&streams[i]), digest_init(&digests[i]);
    for (int i = 0; i < 6; i++) {
        streams[i % 2].out = buffers.out, streams[i % 2].out_left = sizeof buffers.out;
        int left = stream_run(&streams[i % 2]);
        printf("%d %d %lu\n", left, buffers.out[0], digest_add(&digests[i % 2], i));
    }
}

static void *churn(void *name) {
    for (int i = 0; i < 500; i++) {
        char data[8];
        Store store = store_open(name);
        store_put(store, &i, sizeof i);
        store_get(store, data, sizeof data);
        store_close(store);
    }
    return NULL;
}

static void threads(void) {
    pthread_t threads[4];
    for (int i = 0; i < 4; i++) pthread_create(&threads[i], NULL, churn, "churn");
    for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
}

static void forks(void) {
    Store store = store_open("parent");
    if (!fork()) return;
    wait(NULL);
    if (!fork()) return (void)store_put(store_open("child"), "c", 1);
    wait(NULL);
    store_put(store, "p", 1);
}

static int identity(int value) { return value; }

static void gaps(void) {
    static char large[5000];
    Store store = store_open("gaps");
    store_set_row(store, 1);
    store_put_row(store, (const uint8_t *)"x");
    printf("%d %d\n", store_put(store, large, sizeof large), apply(identity, 4));
}

static void crashes(void) {
    store_put(store_open("unrelated"), "x", 1);
    crash_if(0);
    crash_if(1);
}

static int visit(void *name, int value) { return printf("%s %c\n", (char *)name, value); }

static void habits(void) {
    uint8_t bytes[] = "abc";
    int next[2];
    Store store = store_open("habits");
    cursor_put(cursor_open(store), "xyz", (void *)-1);
    printf("%d\n", store_get(store, bytes, 3));
    store_each(store, visit, "first");
    store_each(store, visit, "second");
    pipe_run(&(Pipe){bytes, bytes, 3});
    printf("%s %d\n", bytes, ranks(-7, next));
}

static void misdescribed(void) {
    Store store = store_open("misdescribed");
    store_put(store, "abc", 3);
    store_each_once(store, visit, "once");
}

int main(int count, char **arguments) {
    struct { const char *name; void (*run)(void); } cases[] = {
        {"handles", handles}, {"values", values}, {"streams", streams}, {"threads", threads},
        {"forks", forks},     {"gaps", gaps},     {"crashes", crashes}, {"habits", habits},
        {"misdescribed", misdescribed},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        if (count == 2 && !strcmp(arguments[1], cases[i].name)) return cases[i].run(), 0;
    return 2;
}
