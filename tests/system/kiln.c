/* A program with a shared callee, a recursion and a cycle. Its argument is thousands of steps. */
#include <stdlib.h>

static volatile unsigned long heat;
static long steps;

static void stoke(long count) {
    for (long step = 0; step < count; step++) heat = heat * 31 + step;
}

static void glaze(int layers) {
    for (long step = 0; step < steps; step++) heat = heat * 17 + step;
    if (layers > 1) glaze(layers - 1);
}

static void cool(int turns);

static void fire(int turns) {
    stoke(2 * steps);
    if (turns > 0) cool(turns);
}

static void cool(int turns) {
    for (long step = 0; step < steps / 2; step++) heat = heat * 13 + step;
    fire(turns - 1);
}

int main(int count, char **arguments) {
    steps = 1000 * (count > 1 ? atol(arguments[1]) : 1);
    stoke(steps);
    glaze(3);
    fire(2);
    return 0;
}
