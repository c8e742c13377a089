/* A program to profile. Its input file holds millions of steps; without a number, it fails. */
#include <stdio.h>

static volatile unsigned long state;

static void heavy(long steps) {
    for (long step = 0; step < 4 * steps; step++) state = state * 31 + step;
}

static void light(long steps) {
    for (long step = 0; step < steps; step++) state = state * 31 + step;
}

int main(int count, char **arguments) {
    long millions;
    FILE *input = count > 1 ? fopen(arguments[1], "r") : NULL;
    if (!input || fscanf(input, "%ld", &millions) != 1) return 3;
    heavy(millions * 1000000);
    light(millions * 1000000);
    return 0;
}
