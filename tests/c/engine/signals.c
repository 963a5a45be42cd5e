// Prints each signal that it gets, and ends at SIGUSR2.
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "engine.h"

static void show(int signal) {
    dprintf(1, "%d\n", signal);
    if (signal == SIGUSR2) _exit(3);
}

int main(void) {
    struct sigaction action = {.sa_handler = show};
    sigfillset(&action.sa_mask);
    for (int signal = SIGHUP; signal <= SIGTERM; signal++) sigaction(signal, &action, NULL);
    engine_new();
    show(0);
    for (;;) pause();
}
