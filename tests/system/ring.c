/* An MPI program with a planted imbalance: rank 0 works three times as long as each other rank,
 * and those wait for it in MPI. The word in its input file says how it ends. */
#define _GNU_SOURCE
#include <mpi.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static inline __attribute__((always_inline)) void spin(double seconds) {
    struct timespec start, now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    do {
        for (volatile int step = 0; step < 500000; step++) {}
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    } while (now.tv_sec - start.tv_sec + (now.tv_nsec - start.tv_nsec) / 1e9 < seconds);
}

__attribute__((noinline)) void heavy(void) { spin(0.9); }
__attribute__((noinline)) void light(void) { spin(0.3); }

static void print_cpus(void) {
    cpu_set_t cpus;
    sched_getaffinity(0, sizeof cpus, &cpus);
    printf("cpus");
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &cpus)) printf(" %d", cpu);
    printf("\n");
}

int main(int count, char **arguments) {
    int rank;
    char how[32] = "";
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (fscanf(fopen(arguments[count - 1], "r"), "%31s", how) < 0) how[0] = 0;
    if (rank == 0) heavy(); else light();
    print_cpus();
    fflush(stdout);

    if (!strcmp(how, "hangs")) while (1) light();
    if (!strcmp(how, "grows")) {
        char *volatile block = malloc(100 << 20);
        memset(block, 1, 100 << 20);
        pause();
    }
    if (rank == 0 && !strcmp(how, "crashes")) raise(SIGSEGV);
    if (rank == 0 && !strcmp(how, "aborts")) MPI_Abort(MPI_COMM_WORLD, 3);
    if (rank == 0 && !strcmp(how, "announces")) MPI_Abort(MPI_COMM_WORLD, 10);
    if (rank == 0 && !strcmp(how, "leaves")) exit(10);
    if (rank == 0 && !strcmp(how, "starves")) {
        /* The test puts this file in the place of /proc/vmstat. */
        FILE *counts = fopen("vmstat", "w");
        fprintf(counts, "oom_kill 1\n");
        fclose(counts);
        raise(SIGKILL);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    if (!strcmp(how, "lingers")) {
        if (rank == 0) return 10;
        sleep(4);
        printf("written\n");
    }
    return strcmp(how, "solves") ? 0 : 10;
}
