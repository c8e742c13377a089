/* The manual's `solver`. Its work comes from --size, a file or standard input, times EFFORT. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static volatile unsigned long state;

int main(int count, char **arguments) {
    long size = count == 3 ? atol(arguments[2]) : 0;
    FILE *input = count == 2 ? fopen(arguments[1], "r") : stdin;
    if (!size && (!input || fscanf(input, "%ld", &size) != 1)) return 3;
    for (long step = 0; step < size * EFFORT * 200000; step++) state = state * 31 + step;
    usleep(2000);
    puts("s SAT");
    return 0;
}
